"""Read typed values from a block's fields. Each error names the field's line."""

import math
import re
from collections.abc import Callable, Collection
from typing import TypeVar

from thoughtdag.common.strings import BOOLEANS, plain_name, sentence, suggestion
from thoughtdag.errors import GraphError
from thoughtdag.graph import Json
from thoughtdag.processes.document.blocks import BlockFields, Place
from thoughtdag.processes.durations import seconds
from thoughtdag.processes.templates import has_template, is_well_closed, reads_in

T = TypeVar("T")

_PEOPLE = re.compile(r"approv|review|assign|signer|^who$", re.IGNORECASE)
_NOT_SLIPS = ("outputmap",)
"""Fields of other tools that are close to one of ours."""


class Form:
    """A block's fields under their canonical names.

    Other tools have fields of their own, so an unknown one is ignored. One that looks like a typo is refused:
    a misspelt `requiresApproval` must not let a step run unapproved.
    """

    def __init__(
        self, fields: BlockFields, what: str, known: Collection[str], misplaced: Collection[str] | None
    ) -> None:
        """Fields in `misplaced` are refused too. With None, every unknown field is."""
        self.place, self._what = fields.place, what
        self._fields = BlockFields(fields.place)
        proper = {plain_name(name): name for name in known}
        for key, value in fields.items():
            if name := key if key in known else proper.get(plain_name(key)):
                self._fields.put(name, value, fields.at(key))
            elif misplaced is not None and plain_name(key) in _NOT_SLIPS:
                continue
            elif (hint := suggestion(key, known, 0.8)) or misplaced is None or key in misplaced:
                listing = f" It has {', '.join(known)}."
                raise fields.at(key).error(f"{what} has no field {key}.{hint or listing}")
            elif "approvers" in known and "approvers" not in map(plain_name, fields) and _PEOPLE.search(key):
                raise fields.at(key).error(f"{what} has no field {key}, so anybody could approve. Write approvers.")

    def __contains__(self, name: str) -> bool:
        return self._fields.get(name) is not None

    def at(self, name: str) -> Place:
        return self._fields.at(name)

    def get(self, name: str, read: Callable[[Json], T]) -> T | None:
        return self.need(name, read) if name in self else None

    def need(self, name: str, read: Callable[[Json], T]) -> T:
        if name not in self:
            raise self.at(name).error(f"{self._what} needs {name}.")
        try:
            return read(self._fields[name])
        except ValueError as error:
            if isinstance(error, GraphError):  # a nested form has said where
                raise
            raise self.at(name).error(f"{name}: {sentence(str(error))}") from None


def verbatim(value: Json) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        found = "nothing" if value is None else "a list" if isinstance(value, list) else "a mapping"
        raise ValueError(f"expected text, and found {found}. Put it in quotes")
    return str(value)


def text(value: Json) -> str:
    if not (stripped := verbatim(value).strip()):
        raise ValueError("it is empty")
    return stripped


def literal(value: Json) -> str:
    """Text in a place where no template is filled in."""
    if has_template(written := text(value)):
        raise ValueError("a {{template}} is not filled in here. Write the value itself")
    return written


def template(value: Json) -> str:
    reads_in(written := text(value))
    return written


def people(value: Json) -> tuple[str, ...]:
    """Names, or templates that give them."""
    for name in (names := tuple(map(template, texts(value)))):
        if not is_well_closed(name):
            raise ValueError(f"{name} is neither a name nor a {{{{template}}}}: count its braces")
    return names


def texts(value: Json) -> tuple[str, ...]:
    """One, or a list of them."""
    return () if value is None else tuple(map(text, value if isinstance(value, list) else [value]))


def mapping(value: Json) -> BlockFields:
    if not isinstance(value, BlockFields):
        raise ValueError("expected a mapping of names to values")
    return value


def boolean(value: Json) -> bool:
    if (word := text(value).lower()) not in BOOLEANS:
        raise ValueError(f"expected true or false, not {word!r}")
    return BOOLEANS[word]


def duration(value: Json) -> str:
    seconds(text(value))
    return text(value)


def time_limit(value: Json) -> str:
    if not seconds(text(value)):
        raise ValueError("it must be longer than zero. For no limit, leave it out")
    return text(value)


def number(least: int) -> Callable[[Json], float]:
    def read(value: Json) -> float:
        try:
            parsed = float(text(value))
        except ValueError:
            parsed = math.nan
        if not least <= parsed < math.inf:
            raise ValueError(f"expected a number of at least {least}, not {value!r}")
        return int(parsed) if parsed.is_integer() else parsed

    return read


def count(least: int) -> Callable[[Json], int]:
    def read(value: Json) -> int:
        if not isinstance(parsed := number(least)(value), int):
            raise ValueError(f"expected a whole number, not {value!r}")
        return parsed

    return read


def one_of(*words: T) -> Callable[[Json], T]:
    def read(value: Json) -> T:
        known = {str(word): word for word in words}
        if (word := text(value).lower()) not in known:
            raise ValueError(f"expected one of {', '.join(known)}, not {word!r}.{suggestion(word, known)}")
        return known[word]

    return read
