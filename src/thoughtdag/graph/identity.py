"""What a plain value or a plain function is, as JSON to make a key from. It is the same in any process."""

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
from types import ModuleType, SimpleNamespace
from typing import Any
from uuid import UUID

from thoughtdag.graph.nodes import Json
from thoughtdag.graph.traces import Trace
from thoughtdag.graph.values import HUGE, canonical, is_array, is_model, is_record, unwrapped

LOADED_FILE = "_thoughtdag_"
"""How the module's name starts for a user's file that was named as `FILE.py:NAME`."""

_DEEPEST = 100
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


class NotPlain(Exception):
    """A value has no identity. The message says what it is, as in "a Connection"."""


def identity(value: object, *, lenient: bool = False) -> Json:
    """A value's type and contents as JSON. Stored keys are made with it, so that of data must never change.

    Args:
        value: Data, or a function that holds nothing but data. docs/concepts.md lists the kinds.
        lenient: Leave out each part that is not plain, in place of the error.

    Raises:
        NotPlain: It is, or holds, something else, such as a connection or a closure.

    Example:
        >>> identity((1, "a")) == identity([1, "a"])
        False
    """
    return _Walk(lenient).of(value)


def qualified_name(function: Any) -> str:
    """A function's module and name. A script has its file's name, however it was started."""
    named = function if hasattr(function, "__qualname__") else type(function)
    name = getattr(named, "__module__", None) or ""
    if name == "__main__" or name.startswith(LOADED_FILE):
        module = sys.modules.get(name)
        if name == "__main__" and (spec := getattr(module, "__spec__", None)):
            name = spec.name
        elif file := getattr(module, "__file__", None):
            name = PurePath(file).stem
    return f"{name}.{named.__qualname__}"


class _Walk:
    def __init__(self, lenient: bool) -> None:
        self._lenient = lenient
        self._open: list[int] = []

    def of(self, value: Any) -> Json:
        kind = type(value)
        if value is None or kind in (str, bool) or (kind is int and abs(value) < HUGE):
            return value
        if kind is float and math.isfinite(value):
            return value
        if type(plain := unwrapped(value)) is not kind:
            return self.of(plain)
        is_endless = id(value) in self._open or len(self._open) > _DEEPEST
        self._open.append(id(value))
        try:
            if is_endless:
                raise NotPlain(f"a {kind.__name__} that holds itself or is nested too deep")
            return ["Path" if isinstance(value, PurePath) else kind.__qualname__, self._contents(value)]
        except NotPlain:
            if not self._lenient:
                raise
            return [qualified_name(value), None]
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
        if isinstance(value, functools.partial):
            return self.of([value.func, value.args, value.keywords])
        if callable(value):
            return self._function(value)
        if is_model(value):
            fields = vars(value) | (value.__pydantic_extra__ or {}) | (value.__pydantic_private__ or {})
            return {name: self.of(part) for name, part in fields.items()}
        if is_record(value):
            names = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
            return {name: self.of(getattr(value, name)) for name in names}
        return self._instance(value)

    def _array(self, items: Any) -> Json:
        mask = self.of(items.mask) if hasattr(items, "mask") else None
        whole = self.of(items.tolist()) if items.dtype.hasobject else hashlib.sha256(items.tobytes()).hexdigest()
        return [str(items.dtype), list(items.shape), whole, mask]

    def _function(self, function: Any) -> Json:
        if not hasattr(function, "__qualname__"):
            raise NotPlain(f"a {type(function).__name__}")
        owner = getattr(function, "__self__", None)
        if not isinstance(owner, type | ModuleType | None):
            raise NotPlain(f"a method of a {type(owner).__name__} object")
        if "<lambda>" in function.__qualname__:
            raise NotPlain("a lambda")
        if isinstance(function, type):
            if "<locals>" in function.__qualname__:
                raise NotPlain("a class that was defined inside a function")
            return qualified_name(function)
        function = getattr(function, "__func__", function)
        holds_more = getattr(function, "__closure__", None) or getattr(function, "__dict__", None)
        if holds_more and not _is_found_by_name(function):
            raise NotPlain("a closure")
        inner = inspect.unwrap(function)
        return [qualified_name(function), self.of(owner if isinstance(owner, type) else None), self._defaults(inner)]

    def _defaults(self, function: Any) -> Json:
        """A default is an argument like any other: `def pay(to=user)` may be another call for each user."""
        return self.of([getattr(function, "__defaults__", None), getattr(function, "__kwdefaults__", None)])

    def _instance(self, value: Any) -> Json:
        """All of an object's attributes. If one is not plain, the others may be a connection's, and none counts."""
        if (attributes := _attributes(value)) is None:
            raise NotPlain(f"a {type(value).__name__}")
        lenient, self._lenient = self._lenient, False
        try:
            return {name: self.of(part) for name, part in attributes.items()}
        finally:
            self._lenient = lenient


def _is_found_by_name(function: Any) -> bool:
    """Whether its name leads to this very object, as that of a decorated function does."""
    first, *rest = function.__qualname__.split(".")
    found = getattr(inspect.unwrap(function), "__globals__", {}).get(first)
    for name in rest:
        found = getattr(found, name, None)
    return getattr(found, "__func__", found) is function


def _attributes(value: object) -> dict[str, Any] | None:
    """An instance's attributes, or None if they may not be its whole state, as with a class written in C."""
    if type(value) is SimpleNamespace:
        return vars(value)
    if type(value) is object:  # A sentinel differs from another only by its address.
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


def _is_python(kind: type) -> bool:
    """Whether a class is written in Python. A class statement leaves one of these two attributes; C leaves neither."""
    return "__slots__" in vars(kind) or (
        "__module__" in vars(kind) and not inspect.isbuiltin(vars(kind).get("__new__"))
    )
