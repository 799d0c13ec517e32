"""`Row`, one record of a file, and `Fields`, which looks up its fields by loosely spelled names or by paths."""

import functools
import re
from dataclasses import dataclass

from thoughtdag.common.strings import plain_name
from thoughtdag.graph import Json
from thoughtdag.graph.node_text import as_text

BARE = "value"
"""The one field of a record that is not an object, such as a string in a list."""
EACH = "*"
"""In a path: every item of a list."""

NO_VALUE = re.compile(r"|NaN|nan|<NA>|(?i:#?n/a)|#N/D|#NV|#[^\W\d]{3}[\w/]*[!?]|Err:\d{3}")
"""What people, pandas and spreadsheets write where a cell has no value."""

_INDEX = re.compile(r"-?\d{1,9}")
_WHOLE = re.compile(r"(-?\d+)\.0+")
_DECIMAL_COMMA = re.compile(r"-?(?:\d{1,3}(?:[.\s]\d{3})+|\d+)(?:,\d+)?\s?[%€]?")


class Fields(dict[str, Json]):
    """A record's fields, which can be looked up by their usual names."""

    decimal_comma = False
    """The file writes two and a half as 2,5."""

    def name_of(self, *names: str) -> str | None:
        """The record's own spelling of the first of these names that it has."""
        return next((key for key, inner in _matches(tuple(self), names) if not inner), None)

    def find(self, *names: str) -> Json:
        """The first of these fields that is neither absent, null nor blank.

        `a.b` looks inside the object `a`, `a.0` is a list's first item, and `a.*.b` is the `b` of each item.
        """
        return self.named(*names)[1]

    def named(self, *names: str) -> tuple[str | None, Json]:
        """`find`, with the name under which the value stands."""
        for key, inner in _matches(tuple(self), names):
            value = _inside(self[key], inner) if inner else self[key]
            if value is not None and not (isinstance(value, str) and not value.strip()):
                return f"{key}.{inner}" if inner else key, value
        return None, None

    def find_answer(self, *names: str) -> Json:
        """`find`, with a spreadsheet's 1.002,5 as 1002.5, and its #N/A as None."""
        value = self.find(*names)
        if isinstance(value, str) and NO_VALUE.fullmatch(value.strip()):
            return None
        if self.decimal_comma and isinstance(value, str) and _DECIMAL_COMMA.fullmatch(value.strip()):
            return re.sub(r"(?<=\d)[.\s](?=\d)", "", value).replace(",", ".")
        return value


@dataclass(frozen=True, slots=True)
class Row:
    """One record. If it cannot be read, `error` says why, and it has no fields."""

    fields: Fields
    line: int
    """Where it starts. In a file that has no lines, its number."""
    text: str = ""
    """Its JSON as written."""
    error: str | None = None


def identifier(value: Json) -> str | None:
    """The value as a normalised id: 7, 7.0, "7.0" and " 7" are the same."""
    if value is None:
        return None
    text = as_text(value).strip()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


@functools.lru_cache(maxsize=1024)  # a file's records mostly have the same keys
def _matches(keys: tuple[str, ...], names: tuple[str, ...]) -> list[tuple[str, str]]:
    """The key for each name that has one, and what to look for inside it."""
    spellings = {plain_name(key): key for key in reversed(keys)}
    found = []
    for name in names:
        outer, _, inner = name.partition(".")
        if name in keys:
            found.append((name, ""))
        elif inner and plain_name(outer) in spellings:
            found.append((outer if outer in keys else spellings[plain_name(outer)], inner))
        elif plain_name(name) in spellings:
            found.append((spellings[plain_name(name)], ""))
    return found


def _inside(value: Json, path: str) -> Json:
    if isinstance(value, dict):
        return Fields(value).find(path)
    first, _, rest = path.partition(".")
    if not isinstance(value, list):
        return None
    if first == EACH:
        items = [_inside(item, rest) if rest else item for item in value]
        items = [each for item in items for each in item or ()] if EACH in rest.split(".") else items
        return items if any(item is not None for item in items) else None
    if _INDEX.fullmatch(first) and -len(value) <= int(first) < len(value):
        return _inside(value[int(first)], rest) if rest else value[int(first)]
    return None
