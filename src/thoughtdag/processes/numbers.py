"""Numbers that keep their spelling: `3.10` is 3.1 in a sum, and `3.10` wherever it is passed on."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from thoughtdag.graph import Json
from thoughtdag.graph.values import as_json

JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


class Spelled:
    """A number that Python would write another way."""

    text: str

    def __repr__(self) -> str:
        return self.text


class SpelledFloat(Spelled, float):
    pass


class SpelledInt(Spelled, int):
    pass


def spelled(number: float, text: str) -> Json:
    if repr(number) == text:
        return number
    kept = SpelledInt(number) if isinstance(number, int) else SpelledFloat(number)
    kept.text = text
    return kept


def read_float(text: str) -> Json:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return spelled(number, text)


def read_int(text: str) -> Json:
    return spelled(int(text), text)


def loads(text: str) -> Json:
    """Raises ValueError if it is not JSON."""
    try:
        return json.loads(text, parse_float=read_float, parse_int=read_int, parse_constant=read_float)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def json_or_text(text: str) -> Json:
    try:
        return loads(text)
    except ValueError:
        return text


def as_written(value: Json) -> str:
    """Text as it is, and anything else as JSON in which each number has its own spelling."""
    return str(value) if isinstance(value, str | Spelled) else _dumps(value)


def plain(value: object) -> Json:
    """A Python value as JSON, detached from the original."""
    return with_spellings(as_json(value), spellings_in(value))


def spellings_in(value: object) -> list[Json]:
    """What JSON would lose: the path to each spelled number, and its text."""
    return [[list(path), number.text] for path, number in _spelled_in(value)]


def with_spellings(value: Json, spellings: list[Json]) -> Json:
    """The reverse of `spellings_in`, in place."""
    root = [value]
    for path, text in spellings:
        holder: Any = root
        *outer, last = [0, *list(path)]
        for key in outer:
            holder = holder[key]
        holder[last] = spelled(holder[last], text)
    return root[0]


def _spelled_in(value: object) -> Iterator[tuple[tuple[str | int, ...], Spelled]]:
    pending: list[tuple[tuple[str | int, ...], object]] = [((), value)]
    while pending:
        path, each = pending.pop()
        if isinstance(each, Spelled):
            yield path, each
        elif isinstance(each, dict):
            pending += [((*path, key), item) for key, item in each.items() if isinstance(key, str)]
        elif isinstance(each, list | tuple):
            pending += [((*path, index), item) for index, item in enumerate(each)]


def _dumps(value: Json) -> str:
    if isinstance(value, Spelled) and JSON_NUMBER.fullmatch(value.text):
        return value.text
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_dumps(key)}: {_dumps(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_dumps, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
