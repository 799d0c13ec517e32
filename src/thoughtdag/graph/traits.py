"""Splits a function call into the constants that identify it and the mutable state that does not.

A partial's arguments identify a call. A list of the calls made so far, a counter or a connection does not.
"""

import functools
import inspect
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any

from thoughtdag.errors import NoIdentity
from thoughtdag.graph.bytecode import changed_names, given_attributes, methods_of, used_names
from thoughtdag.graph.identity import SCALARS, captured, defaults, identity, state_of
from thoughtdag.graph.nodes import Json
from thoughtdag.graph.values import digest, is_model, is_record, unwrapped

_DEEPEST = 8
_CREDENTIAL = re.compile(r"token|key|secret|passw|auth|credential|session|cookie", re.IGNORECASE)
"""Names of attributes that get renewed, and so do not identify a call."""
_NOTHING: frozenset[str] = frozenset()


@dataclass
class Traits:
    """The parts of a function or a call. Each dict holds digests by path, such as `.self.account`."""

    constants: dict[str, str] = field(default_factory=dict)
    """Values that nothing is seen to change."""
    settings: dict[str, str] = field(default_factory=dict)
    """Constants of an object that holds a resource. They may come from its connection, not from its caller."""
    state: dict[str, str] = field(default_factory=dict)
    contents: dict[str, str] = field(default_factory=dict)
    """The part of the state that is lists and dicts which the code only reads."""
    code: list[CodeType] = field(default_factory=list)
    holders: list[object] = field(default_factory=list)
    """The objects that have the settings and the state. In one process, they tell which call it is."""
    resources: list[object] = field(default_factory=list)
    """The parts that have no identity."""


def traits_of(function: object, arguments: tuple[Any, ...] = ()) -> Traits:
    """The traits of a function, or of a call of it. Without a function, those of the arguments alone."""
    reader = _Reader()
    if function is not None:
        reader.function(function, "")
    changed = _NOTHING.union(*map(changed_names, reader.traits.code))
    for position, argument in enumerate(arguments):
        reader.data(argument, f"[{position}]", changed)
    return reader.traits


def is_constant(value: Any) -> bool:
    value = unwrapped(value)
    if isinstance(value, tuple | frozenset):
        return all(map(is_constant, value))
    if is_record(value) and value.__dataclass_params__.frozen:
        return all(map(is_constant, (state_of(value) or {}).values()))
    return isinstance(value, (*SCALARS, type, ModuleType))


def _is_function(value: object) -> bool:
    return inspect.isroutine(value) or isinstance(value, functools.partial)


def _is_container(value: object) -> bool:
    return isinstance(value, list | tuple | set | frozenset | deque | bytearray | Mapping) or hasattr(
        type(value), "__array__"
    )


def _has_identity(value: object) -> bool:
    try:
        identity(value)
    except NoIdentity:
        return False
    return True


class _Reader:
    def __init__(self) -> None:
        self.traits = Traits()
        self._open: list[int] = []

    def function(self, function: Any, path: str) -> None:
        if id(function) in self._open or len(self._open) > _DEEPEST:
            return
        self._open.append(id(function))
        if isinstance(function, functools.partial):
            self._partial(function, path)
        elif inspect.ismethod(function):
            self.function(function.__func__, path)
            self._held(function.__self__, f"{path}.self", _NOTHING, is_self=True)
        elif isinstance(function, FunctionType):
            self._closure(function, path)
        elif inspect.isroutine(function) or isinstance(function, type):
            self._held(getattr(function, "__self__", None), f"{path}.self", _NOTHING)
            if hasattr(function, "__wrapped__"):  # as by functools.cache
                self.function(function.__wrapped__, f"{path}.wrapped")
        else:
            self.function(getattr(type(function), "__call__", None), path)  # noqa: B004
            self._held(function, f"{path}.self", _NOTHING, is_self=True)
        self._open.pop()

    def data(self, value: Any, path: str, changed: frozenset[str]) -> None:
        """Read a value that was passed as an argument. All of it identifies the call, except an object's state."""
        if _is_function(value) or hasattr(type(value), "_stands_for"):
            self._held(value, path, changed)
        elif not (is_constant(value) or _is_container(value) or is_record(value) or is_model(value)):
            self._object(value, path, changed, is_data=True)
        else:
            self.traits.constants[path] = self._digest(value)

    def _partial(self, partial: "functools.partial[Any]", path: str) -> None:
        before = len(self.traits.code)
        self.function(partial.func, path)
        code = self.traits.code[before:]
        changed = _NOTHING.union(*map(changed_names, code))
        names = code[0].co_varnames[inspect.ismethod(partial.func) : code[0].co_argcount] if code else ()
        for position, value in enumerate(partial.args):
            is_changed = not code or (position < len(names) and names[position] in changed)
            self._bound(value, f"{path}({position})", changed, is_changed)
        for name, value in partial.keywords.items():
            self._bound(value, f"{path}({name})", changed, name in changed)

    def _closure(self, function: FunctionType, path: str) -> None:
        self.traits.code.append(code := function.__code__)
        changed = changed_names(code)
        for name, value in defaults(function).items():
            # A default of a named function is a part of its text, and editing that makes no other call.
            if "<" in code.co_qualname:
                self._bound(value, f"{path}.{name}=", changed, name in changed)
            elif name not in changed or is_constant(value):
                self.traits.settings[f"{path}.{name}="] = self._digest(value)
        for name, value in captured(function).items():
            if name in changed and is_constant(value):
                self.traits.state[f"{path}.{name}"] = self._digest(value)
            else:
                self._held(value, f"{path}.{name}", changed)
                self._note_contents(value, f"{path}.{name}", name not in changed)

    def _bound(self, value: Any, path: str, changed: frozenset[str], is_changed: bool) -> None:
        (self._held if is_changed else self.data)(value, path, changed)

    def _held(self, value: Any, path: str, changed: frozenset[str], *, is_self: bool = False) -> None:
        """Read a value that a function holds on to. Only its immutable parts identify the call."""
        if is_constant(value):
            self.traits.constants[path] = self._digest(value)
        elif hasattr(type(value), "_stands_for"):  # a thought
            self.data(value._stands_for(), path, changed)
        elif _is_function(value):
            self.traits.constants[path] = getattr(value, "__qualname__", "")
            self.function(value, path)
        else:
            self._object(value, path, changed, is_self=is_self)

    def _object(
        self, value: Any, path: str, changed: frozenset[str], *, is_data: bool = False, is_self: bool = False
    ) -> None:
        traits, attributes = self.traits, None if _is_container(value) else state_of(value)
        traits.constants[path] = type(value).__qualname__
        if attributes is None or len(self._open) > _DEEPEST:
            traits.holders.append(value)
            traits.state[path] = self._digest(value)
            return
        methods = [] if is_model(value) and not is_self else methods_of(type(value))
        changed = changed.union(*map(changed_names, methods))
        # What none of its methods reads cannot make its call another.
        used = set().union(*map(used_names, methods)) if is_self else attributes
        is_whole, given = _has_identity(value), given_attributes(value.__class__)
        for name, part in attributes.items():
            place = f"{path}.{name}"
            if _is_function(part) and (is_self or name == "__wrapped__"):
                self._held(part, place, changed)
            elif name in used and name not in changed and (is_data or is_constant(part)):
                is_chosen = name in given and is_constant(part) and not _CREDENTIAL.search(name)
                (traits.constants if is_whole or is_chosen else traits.settings)[place] = self._digest(part)
            else:
                traits.state[place] = self._digest(part)
            self._note_contents(part, place, name in used and name not in changed)
        traits.holders.append(value)

    def _note_contents(self, value: object, path: str, is_only_read: bool) -> None:
        digested = self.traits.state.get(path) or self.traits.settings.get(path)
        if is_only_read and digested and _is_container(value) and not is_constant(value):
            self.traits.contents[path] = digested

    def _digest(self, value: object) -> str:
        def by_class(resource: object) -> Json:
            self.traits.resources.append(resource)
            return None

        try:
            return digest(identity(value, by_class), length=16)
        except RuntimeError:  # another thread is changing it
            return ""
