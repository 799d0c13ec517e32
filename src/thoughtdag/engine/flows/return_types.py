"""Serialising a side effect's result as JSON, and reading it back as the function's annotated return type."""

import contextlib
import functools
import inspect
import json
import typing
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from thoughtdag.engine.flows.stable_values import with_ordered_sets
from thoughtdag.graph import Json, Trace
from thoughtdag.graph.codec import first_problem
from thoughtdag.graph.values import as_json, is_array, to_json

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_HUGE = "thoughtdag.integer"
_AS_THEY_ARE = (Any, object, type(None), str, int, bool, dict, list)


class ReturnType:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._kind = _annotation(function)

    def write(self, value: object) -> Json:
        if self._kind is Trace and isinstance(value, Trace):
            return value.to_json()
        # The type's own form knows its aliases and serialisers, but only counts if it can be read back.
        with contextlib.suppress(Exception):
            if adapter := self._adapter():
                dumped = adapter.dump_json(value, round_trip=True, warnings="error")
                if adapter.validate_json(dumped, by_name=True) == value:
                    return json.loads(dumped)
        return encoded(value)

    def read(self, stored: Json) -> Any:
        """The stored value as the annotated type. Raises ValueError if it does not fit."""
        value = decoded(stored)
        if self._kind is Trace:
            return Trace.from_json(stored)
        if getattr(typing.get_origin(self._kind) or self._kind, "__name__", "") in ("ndarray", "NDArray"):
            import numpy

            return numpy.array(value) if isinstance(value, list) else value
        if (adapter := self._adapter()) is None:
            return value
        try:
            if value != stored:  # it holds an integer that JSON cannot
                return adapter.validate_python(value, by_name=True)
            return with_ordered_sets(adapter.validate_json(json.dumps(value), by_name=True))
        except ValueError as error:
            raise ValueError(first_problem(error)) from error

    def _adapter(self) -> "TypeAdapter[Any] | None":
        return None if any(self._kind is kind for kind in _AS_THEY_ARE) else _adapter(self._kind)


def encoded(value: object) -> Json:
    def leaf(part: Any) -> Json:
        if is_array(part):
            return encoded(part.tolist())
        return {_HUGE: hex(part)} if type(part) is int else as_json(part)

    return to_json(value, leaf)


def decoded(stored: Json) -> Any:
    if isinstance(stored, list):
        return [decoded(item) for item in stored]
    if isinstance(stored, dict):
        return int(stored[_HUGE], 16) if _HUGE in stored else {key: decoded(item) for key, item in stored.items()}
    return stored


def _annotation(function: Any) -> Any:
    """The return annotation alone: a parameter's may name a type that only the type checker imports."""
    while isinstance(function, functools.partial):
        function = function.func
    if isinstance(function, type):
        return function
    function = inspect.unwrap(function if inspect.isroutine(function) else function.__call__)

    def probe() -> None: ...

    try:
        probe.__annotations__ = {"return": function.__annotations__["return"]}
        names = inspect.getclosurevars(function).nonlocals
        return typing.get_type_hints(probe, function.__globals__, dict(names), include_extras=True)["return"]
    except (AttributeError, KeyError, NameError, TypeError, ValueError):
        return Any


def _adapter(kind: Any) -> "TypeAdapter[Any] | None":
    from pydantic import ConfigDict, PydanticUserError, TypeAdapter

    # A model or a dataclass has a configuration of its own, and refuses ours.
    for config in (ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"), None):
        with contextlib.suppress(PydanticUserError):
            return TypeAdapter(kind, config=config)
    return None
