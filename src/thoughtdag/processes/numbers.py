"""JSON numbers that keep their original text: `3.10` is 3.1 in arithmetic, and `3.10` wherever it is passed on."""

import json
import math
import re
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from thoughtdag.graph import Json
from thoughtdag.graph.values import as_json

JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


class Spelled:
    """A number whose original text differs from Python's `repr` of it."""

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
    return str(value) if isinstance(value, str | Spelled) else dumps(value, ensure_ascii=False)


def dumps(value: Json, *, indent: int | None = None, ensure_ascii: bool = True) -> str:
    """Like `json.dumps`, but each number keeps its original text."""
    spellings = [(path, text) for path, text in spellings_in(value) if JSON_NUMBER.fullmatch(text)]
    if not spellings:
        return json.dumps(value, indent=indent, ensure_ascii=ensure_ascii)
    mark = uuid.uuid4().hex
    marked = _replaced(as_json(value), spellings, lambda _, text: mark + text)
    return re.sub(f'"{mark}([^"]+)"', r"\1", json.dumps(marked, indent=indent, ensure_ascii=ensure_ascii))


def plain(value: object) -> Json:
    """A Python value as JSON, detached from the original."""
    return with_spellings(as_json(value), spellings_in(value))


def spellings_in(value: object) -> list[Json]:
    """What JSON would lose: the path to each spelled number, and its text."""
    return [[list(path), number.text] for path, number in _spelled_in(value)]


def with_spellings(value: Json, spellings: list[Json]) -> Json:
    """The reverse of `spellings_in`, in place."""
    return _replaced(value, spellings, spelled)


def _replaced(value: Json, spellings: list[Json], replacement: Callable[[Json, str], Json]) -> Json:
    root = [value]
    for path, text in spellings:
        holder: Any = root
        *outer, last = [0, *list(path)]
        for key in outer:
            holder = holder[key]
        holder[last] = replacement(holder[last], text)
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
