"""Split a file into its YAML front matter and the text around it, keeping its encoding and line ends."""

import codecs
import re
from typing import NamedTuple

from thoughtdag.inputs.encodings import encoding_of

_OPENING = re.compile(r"\ufeff?(?:(?:[ \t\r]*+(?:[#%].*+)?\n)*+(?:---|```(?:ya?ml)?(?:\s*\n---)?)[ \t\r]*(?:#.*)?\n)?")
_CLOSING = re.compile(r"^(?:---|\.\.\.|```)(?:\s|\Z)", re.MULTILINE)
_LOSSLESS = {"utf-8-sig": ["utf-8"], "utf-16": ["utf-16-le", "utf-16-be"], "utf-32": ["utf-32-le", "utf-32-be"]}
"""These codecs write a mark and a byte order of their own. Their variants write back what they read."""


class FileText(NamedTuple):
    before: str
    yaml: str
    after: str
    encoding: str
    newline: str

    def encoded(self) -> bytes:
        text = (self.before + self.yaml + self.after).replace("\n", self.newline)
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError:  # an old Windows file that now holds another script
            return text.encode()


def text_of(data: bytes, *, whole: bool = True) -> FileText:
    """Raises UnicodeDecodeError for what is not text."""
    named = codecs.lookup(encoding_of(data)).name
    text = codecs.getincrementaldecoder(named)().decode(data, whole)
    variants = ((each, data.decode(each, "replace")) for each in _LOSSLESS.get(named, ()))
    encoding, text = next((each for each in variants if text in each[1]), (named, text))
    newline = "\r" if "\n" not in text and "\r" in text else "\n"
    if text.count("\r\n") == text.count("\n") > 0:
        newline = "\r\n"
    text = text.replace(newline, "\n")
    start = opening.end() if (opening := _OPENING.match(text)) else 0
    end = closing.start() if (closing := _CLOSING.search(text, start)) else len(text)
    return FileText(text[:start], text[start:end].removesuffix("\n") + "\n", text[end:], encoding, newline)
