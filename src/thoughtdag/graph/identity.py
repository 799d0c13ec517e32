"""Stable identities of Python values for keys: different values differ, and a value is the same in any process."""

import contextlib
import dataclasses
import datetime
import enum
import functools
import hashlib
import inspect
import math
import re
import sys
from array import array
from collections import deque
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from types import CodeType, FunctionType, MethodDescriptorType, ModuleType, SimpleNamespace, WrapperDescriptorType
from typing import Any
from uuid import UUID

from thoughtdag.errors import NoIdentity
from thoughtdag.graph.nodes import Json
from thoughtdag.graph.traces import Trace
from thoughtdag.graph.values import HUGE, canonical, is_array, is_model, is_record, unwrapped

_DEEPEST = 100
_MOST_CYCLES = 1000
# Each type that is written out whole by one function. A subclass comes before its base.
_SCALARS: dict[type, Callable[[Any], Json]] = {
    str: str.__str__,
    int: hex,
    float: float.hex,
    complex: lambda number: [number.real.hex(), number.imag.hex()],
    bytes: lambda data: hashlib.sha256(data).hexdigest(),
    Decimal: str,
    Fraction: lambda number: [hex(number.numerator), hex(number.denominator)],
    UUID: str,
    PurePath: PurePath.as_posix,
    datetime.datetime: lambda moment: [moment.isoformat(), getattr(moment.tzinfo, "key", None)],
    datetime.date: datetime.date.isoformat,
    datetime.time: datetime.time.isoformat,
    datetime.timedelta: lambda span: [span.days, span.seconds, span.microseconds],
    range: lambda numbers: [hex(numbers.start), hex(numbers.stop), hex(numbers.step)],
    re.Pattern: lambda pattern: [identity(pattern.pattern), pattern.flags],
    type(...): lambda _: None,
}
SCALARS: tuple[type, ...] = (type(None), enum.Enum, *_SCALARS)


def identity(value: object, otherwise: Callable[[Any], Json] | None = None) -> Json:
    """A value's type and contents as JSON, to make a key from.

    Args:
        value: Data, an instance of a plain class, or a function. docs/concepts.md lists the kinds.
        otherwise: Returns a stand-in for a part that has no identity, in place of the error.

    Raises:
        NoIdentity: It is, or holds, something else, such as a connection.

    Example:
        >>> identity((1, "a")) == identity([1, "a"])
        False
    """
    return _Walk(otherwise).of(value)


def state_of(value: object) -> dict[str, Any] | None:
    """An instance's attributes, or None if they may not be its whole state, as with a class written in C."""
    if is_model(value):
        model: Any = value
        return {**vars(model), **(model.__pydantic_extra__ or {}), **(model.__pydantic_private__ or {})}
    if is_record(value):
        fields = dataclasses.fields(value)  # type: ignore[arg-type]
        return {field.name: getattr(value, field.name) for field in fields if hasattr(value, field.name)}
    if type(value) is SimpleNamespace:
        return vars(value)
    if type(value) is object:
        return None
    try:
        # Python's own test for hidden state: it refuses to copy such an object by its attributes.
        items, pairs = tuple(object.__reduce_ex__(value, 2))[3:]
        state = object.__getstate__(value)
    except Exception:
        return None
    if items or pairs or not all(base is object or _is_python(base) for base in type(value).__mro__):
        return None
    parts = state if isinstance(state, tuple) else (state,)
    return {name: part for each in parts for name, part in (each or {}).items()}


def captured(function: FunctionType) -> dict[str, Any]:
    """The values that a function closed over, by name."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # a name that is not bound yet
            found[name] = cell.cell_contents
    return found


def defaults(function: FunctionType) -> dict[str, Any]:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    return dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False)) | (function.__kwdefaults__ or {})


def _is_python(kind: type) -> bool:
    """Whether a class is written in Python. A class statement leaves one of these two attributes; C leaves neither."""
    return "__slots__" in vars(kind) or (
        "__module__" in vars(kind) and not inspect.isbuiltin(vars(kind).get("__new__"))
    )


class _Walk:
    def __init__(self, otherwise: Callable[[Any], Json] | None) -> None:
        self._otherwise = otherwise
        self._open: list[int] = []
        self._cycles = 0

    def of(self, value: Any) -> Json:
        value = unwrapped(value)
        kind = type(value)
        if value is None or kind in (str, bool) or (kind is int and abs(value) < HUGE):
            return value
        if kind is float and math.isfinite(value):
            return value
        if id(value) in self._open:
            self._cycles += 1
            return ["cycle", self._open.index(id(value))]
        if len(self._open) > _DEEPEST:
            return self._refuse(value, f"it is nested more than {_DEEPEST} deep")
        self._open.append(id(value))
        try:
            return ["Path" if isinstance(value, PurePath) else kind.__qualname__, self._contents(value)]
        finally:
            self._open.pop()

    def _contents(self, value: Any) -> Json:
        if isinstance(value, enum.Enum):
            return self.of(value.value)
        if isinstance(value, SCALARS):
            return next(write(value) for kind, write in _SCALARS.items() if isinstance(value, kind))
        if isinstance(value, list | tuple | deque | bytearray | array):
            return [self.of(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(map(self.of, value), key=canonical)
        if isinstance(value, Mapping):
            return sorted(([self.of(key), self.of(item)] for key, item in value.items()), key=canonical)
        if isinstance(value, Trace):
            return self.of(value.to_json())
        if is_array(value):
            return self._array(value)
        if (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.DataFrame | pandas.Series):
            return self.of([[axis.tolist() for axis in value.axes], value.to_numpy(object).tolist()])
        if (code := self._code(value)) is not None:
            return code
        if (state := state_of(value)) is not None:
            # A client or a logger reaches much of the process, by many paths. Data has few ways back to itself.
            if self._cycles > _MOST_CYCLES:
                return self._refuse(value, "it is part of a web of objects")
            return {name: self.of(part) for name, part in state.items()}
        return self._refuse(value, "its state cannot be read")

    def _array(self, items: Any) -> Json:
        mask = self.of(items.mask) if hasattr(items, "mask") else None
        whole = self.of(items.tolist()) if items.dtype.hasobject else hashlib.sha256(items.tobytes()).hexdigest()
        return [str(items.dtype), list(items.shape), whole, mask]

    def _code(self, value: Any) -> Json:
        if isinstance(value, type | MethodDescriptorType | WrapperDescriptorType):
            return value.__qualname__
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, CodeType):
            return [value.co_code.hex(), list(value.co_names), self.of(value.co_consts)]
        if isinstance(value, functools.partial):
            return self.of([value.func, value.args, value.keywords])
        if inspect.ismethod(value) or inspect.isbuiltin(value):
            return [value.__qualname__, self.of(value.__self__)]
        if not isinstance(value, FunctionType):
            return None
        if "<" not in value.__code__.co_qualname:  # its name stands for it
            return value.__qualname__
        return self.of([value.__qualname__, value.__code__, captured(value), defaults(value)])

    def _refuse(self, value: object, reason: str) -> Json:
        if self._otherwise is None:
            raise NoIdentity(
                f"A {type(value).__qualname__} cannot be part of a key: {reason}. "
                "Pass what names it instead, such as an id or a path, or a dataclass of plain values."
            )
        return self._otherwise(value)
