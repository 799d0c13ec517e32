"""Detecting a file's character encoding, and reading it as text."""

import codecs
import sys
from pathlib import Path

from thoughtdag.errors import InputError

_UTF_8 = "utf-8-sig"
# Each further candidate makes short files be misjudged. Only UTF-16 and UTF-32 have NUL bytes.
_NARROW = ["cp1252", "gb18030", "utf_16"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ANY_MESS = 10.0
"""charset-normalizer takes mathematics for noise, and would otherwise reject every encoding."""


def encoding_of(sample: bytes) -> str:
    """The encoding of a text that holds these bytes. Raises UnicodeDecodeError if they are not text."""
    try:  # not left to the library, which misjudges one in ten pieces of mathematical UTF-8
        if "\0" not in codecs.getincrementaldecoder(_UTF_8)().decode(sample)[:8]:
            return _UTF_8
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    candidates = _WIDE if b"\0" in sample else _NARROW
    if best := from_bytes(sample, threshold=_ANY_MESS, cp_isolation=candidates, preemptive_behaviour=False).best():
        return best.encoding
    raise UnicodeDecodeError("utf-8", sample, 0, 1, "no usual encoding fits")


def read_text(path: str | Path) -> str:
    """A whole file, or standard input for `-`, in any usual encoding and with plain line ends."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not text. Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")
