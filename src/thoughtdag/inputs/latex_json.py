"""Parsing JSON: exactly for a file, and for a model's reply with the LaTeX that has single backslashes recovered."""

import itertools
import json
import math
import re
from collections.abc import Iterator

from thoughtdag.graph import Json

DEEPEST = 100
"""Deeper values could be read, but not always written again or sent to another process."""
_TOO_DEEP = f"it is nested more than {DEEPEST} deep"

# JSON has no NaN or Infinity, and none may reach ours. pandas writes NaN for a blank.
DECODER = json.JSONDecoder(
    strict=False,
    parse_constant=lambda name: None if name == "NaN" else name,
    parse_float=lambda digits: number if math.isfinite(number := float(digits)) else digits,
)

# `\nu` and `\to` may well be a line end and a tab before a word. These cannot be anything but LaTeX.
_SURELY_LATEX = (
    r"[bf][a-zA-Z]|n(?:eq|abla|otin|mid|[lg]eq)(?![a-zA-Z])|r(?:ight|floor|ceil|angle|ho\b)"
    r"|t(?:imes(?![a-zA-Z_(.\[]| ?[-+]?=)|ext[a-z]{0,6} ?\{|heta|frac|ilde|riangle|herefore|an(?=[ (\\^{]))"
)
_ESCAPE = re.compile(rf'\\(?:({_SURELY_LATEX})|["\\/bfnrt]|u[0-9a-fA-F]{{4}}|(.))', re.DOTALL)
# JSON reads \b, \f, \n, \r and \t as control characters. No reply means a backspace or a form feed,
# but a line end, a return or a tab may be meant, so for those only known LaTeX commands count.
_LATEX_LIKE_AN_ESCAPE = (
    r"[bf][a-zA-Z]"
    r"|(?:n(?:eq|e|eg|abla|otin|ot|mid|leq|geq|ewline|u)|r(?:ight[a-z]*|ho|angle|floor|ceil|m|vert)"
    r"|t(?:imes|ext[a-z]*|heta|anh?|au|o|op|frac|binom|ilde|riangle[a-z]*|herefore))(?![a-zA-Z])"
)
_BACKSLASH = re.compile(rf'(\\(?!{_LATEX_LIKE_AN_ESCAPE})(?:["\\/bfnrt]|u[0-9a-fA-F]{{4}}))|\\')
_OPENING = re.compile(r"[\[{]")
_MOST_FALSE_STARTS = 200
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)


def repaired(text: str) -> str:
    """The text with its LaTeX escaped. Text that shows no sign of single backslashes is left alone."""
    if not any(match.lastindex for match in _ESCAPE.finditer(text)):
        return text
    return _BACKSLASH.sub(lambda match: match[1] or "\\\\", text)


def loads(text: str) -> tuple[Json, bool]:
    """The value in a model's reply, and whether LaTeX had to be recovered. Raises ValueError with the reason."""
    mended = repaired(text)
    return loads_exactly(mended), mended != text


def loads_exactly(text: str) -> Json:
    """The value as it is written, which is how a file is read. Raises ValueError with the reason."""
    value, end = value_at(text, len(text) - len(text.lstrip()))
    if text[end:].strip():
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def value_at(text: str, start: int) -> tuple[Json, int]:
    """The value that starts there, and its end. Raises ValueError with the reason."""
    try:
        value, end = DECODER.raw_decode(text, start)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [value]
    for _ in range(DEEPEST):
        inner = (each.values() if type(each) is dict else each for each in level if type(each) in (dict, list))
        if not (level := list(itertools.chain.from_iterable(inner))):
            return value, end
    raise ValueError(_TOO_DEEP)


def dumps(value: Json, indent: int | None = None) -> str:
    """JSON that `loads` reads back exactly: a control character is never written so that it looks like LaTeX."""

    def unmistakable(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        return f"\\u{ord(json.loads(chr(34) + match[0][:2] + chr(34))):04x}{match[1][1:]}"

    return _ESCAPE.sub(unmistakable, json.dumps(value, indent=indent))


def values_in(text: str) -> Iterator[Json]:
    """The outermost JSON objects and arrays in a text, which may have prose and fences around them."""
    text = repaired(text)
    position = false_starts = 0
    while (opening := _OPENING.search(text, position)) and false_starts < _MOST_FALSE_STARTS:
        try:
            value, position = DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            # What lies inside a broken value is a fragment, not the reply.
            position = max(error.pos, opening.end())
            false_starts += 1
        except (ValueError, RecursionError):  # thousands of digits, or of brackets
            return
        else:
            yield value


def end_of_value(text: str, start: int, stop: int | None = None) -> int | None:
    """Where the bracket at `start` is closed, whether or not what lies between is valid."""
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start, len(text) if stop is None else stop):
        if (first := text[token.start()]) != '"':
            depth += 1 if first in "[{" else -1
            if depth <= 0:
                return token.end()
    return None


def is_cut_off(text: str) -> bool:
    return text.startswith(("[", "{")) and end_of_value(text, 0) is None and not text.rstrip().endswith("]}")


def reason_of(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        place = f"line {error.lineno} of the record, " if error.lineno > 1 else ""
        return f"{error.msg.removesuffix(' at').lower()} at {place}column {error.colno}"
    return str(error).partition(":")[0]
