"""Text as people and models really write it: encodings, reasoning blocks, JSON with LaTeX in it."""

import codecs
import difflib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from thoughtdag.errors import InputError

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(head: bytes) -> str:
    """The encoding of a file that starts with these bytes."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 4 and (head[0] == head[2] == 0) != (head[1] == head[3] == 0):
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"


def read_text(path: str | Path) -> str:
    """A whole file, or standard input for `-`, in any usual encoding and with plain line ends."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not text (at byte {error.start}). Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n")).expandtabs(4)


def shorten(text: str, width: int = 80) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def plain_name(name: str) -> str:
    """`Problem ID`, `problemId` and `problem_id` are one name."""
    return re.sub(r"[\W_]+", "", name).lower()


def sentence(message: str) -> str:
    return message if message.endswith((".", "?", "!")) else f"{message}."


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    return "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(word, list(known), 1, cutoff))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def split_reasoning(text: str) -> tuple[str, str]:
    """A reply's `<think>` block and its answer. Some templates open the block in the prompt."""
    before, closed, after = text.partition("</think>")
    opened = before.lstrip().startswith("<think>")
    if opened or (closed and "<think>" not in before):
        return before.lstrip().removeprefix("<think>").strip(), after.strip()
    if closed:
        lead, _, reasoning = before.partition("<think>")
        return reasoning.strip(), (lead + after).strip()
    return "", text


# JSON reads \b, \f, \n, \r and \t as control characters. No reply means a backspace or a form feed,
# but a line end, a return or a tab may be meant, so for those only known LaTeX commands count.
_LATEX_LIKE_AN_ESCAPE = (
    r"[bf][a-zA-Z]"
    r"|(?:n(?:eq|e|eg|abla|otin|ot|mid|leq|geq|ewline|u)|r(?:ight[a-z]*|ho|angle|floor|ceil|m|vert)"
    r"|t(?:imes|ext[a-z]*|heta|anh?|au|o|op|frac|binom|ilde|riangle[a-z]*|herefore))(?![a-zA-Z])"
)
_BACKSLASH = re.compile(rf'(\\(?!{_LATEX_LIKE_AN_ESCAPE})(?:["\\/bfnrt]|u[0-9a-fA-F]{{4}}))|\\')


def escape_latex(json_text: str) -> str:
    """Double the backslashes that a model meant as LaTeX inside JSON strings."""
    return _BACKSLASH.sub(lambda match: match[1] or "\\\\", json_text)


_OPENING = re.compile(r"[\[{]")
_DECODER = json.JSONDecoder(strict=False)
_MOST_FALSE_STARTS = 200


def json_values(text: str) -> Iterator[Any]:
    """The outermost JSON objects and arrays in a text, which may have prose and fences around them."""
    position = false_starts = 0
    while (opening := _OPENING.search(text, position)) and false_starts < _MOST_FALSE_STARTS:
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            # What lies inside a broken value is a fragment, not the reply.
            position = max(error.pos, opening.end())
            false_starts += 1
        except (ValueError, RecursionError):  # thousands of digits, or of brackets
            return
        else:
            yield value


def json_or_text(text: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return text
    return value
