"""Conversion of Python values to JSON, and content digests."""

import hashlib
import json
import math
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from thoughtdag.graph.nodes import Json
from thoughtdag.graph.traces import Trace

HUGE = 10**4300
"""From here on, Python refuses to write an integer in decimal or to read it."""

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: Json, length: int = 32) -> str:
    """A SHA-256 digest of the parts' canonical JSON. Stored keys are made with it, so it must never change."""
    return hashlib.sha256(canonical(parts).encode()).hexdigest()[:length]


def as_json(value: object) -> Json:
    """A value as the graph shows it, detached from the original. It may lose detail, so no key is made from it."""
    return to_json(value, _shown)


def released_json(value: object) -> Json:
    """A value as JSON, for a run's id. Stored runs are found by it, so it must never change."""
    return to_json(value, lambda leaf: _shown(leaf) if type(leaf) is int else _foreign(leaf))


def unwrapped(value: Any) -> Any:
    """A numpy scalar as Python's own, and anything else as it is."""
    numpy = sys.modules.get("numpy")  # if it is not loaded, this is none of its values
    return value.item() if numpy and isinstance(value, numpy.generic) else value


def is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and isinstance(value, numpy.ndarray))


def is_model(value: object) -> bool:
    """Whether it is a pydantic model, without importing pydantic."""
    return hasattr(type(value), "__pydantic_fields_set__")


def is_record(value: object) -> bool:
    """Whether it is an instance of a dataclass."""
    return hasattr(type(value), "__dataclass_fields__")


def to_json(value: Any, leaf: Callable[[Any], Json]) -> Json:
    """Containers and records as JSON, with `leaf` for each value in them that JSON has no form for."""
    if value is None or type(value) in (str, bool) or (type(value) is int and abs(value) < HUGE):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, list | tuple):
        return [to_json(item, leaf) for item in value]
    if isinstance(value, Mapping):
        return {k if isinstance(k, str) else canonical(to_json(k, leaf)): to_json(v, leaf) for k, v in value.items()}
    if isinstance(value, set | frozenset):  # their order changes with the hash seed
        return sorted((to_json(item, leaf) for item in value), key=canonical)
    if isinstance(value, Trace):  # the whole of it is stored once, beside the graph
        return {"steps": {id: step.text for id, step in value.steps().items()}, "answer": value.answer}
    if is_record(value):
        return {name: to_json(getattr(value, name), leaf) for name in value.__dataclass_fields__}
    return to_json(value.model_dump(), leaf) if is_model(value) else leaf(value)


def _shown(value: object) -> Json:
    if type(value) is int:
        return str(Decimal(value))
    return as_json(plain) if type(plain := unwrapped(value)) is not type(value) else _foreign(value)


def _foreign(value: object) -> Json:
    from pydantic_core import to_jsonable_python

    if hasattr(value, "__next__"):  # reading an iterator would use it up
        return _describe(value)
    return to_jsonable_python(value, fallback=_describe, bytes_mode="base64")


def _describe(value: object) -> str:
    text = repr(value)
    return f"<{type(value).__qualname__}>" if " at 0x" in text else text
