"""A digest of a flow's prompt code and full inputs, by which an edited flow is recognised as a new run."""

import functools
import inspect
import sysconfig
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from thoughtdag.flows.prompts import Prompt
from thoughtdag.graph import Json
from thoughtdag.graph.bytecode import changed_names, code_digest, methods_of, used_names
from thoughtdag.graph.identity import captured, defaults, identity
from thoughtdag.graph.traits import is_constant, traits_of
from thoughtdag.graph.values import digest

_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
_DEEPEST = 5


def definition_of(builders: Iterable[object], inputs: Iterable[object] = ()) -> str:
    """A digest of the inputs, and of every prompt that the code of these prompts, flows and strategies refers to."""
    texts = set()
    for each in _reachable(builders):
        if isinstance(each, Prompt):
            texts.add(digest(_text_of(each.render), each.settings()))
        elif isinstance(each, FunctionType) and not _is_library(each) and "prompt" in used_names(each.__code__):
            texts.add(digest(_text_of(each)))  # it makes prompts as it goes
    # A flow's shape shows JSON values in full already.
    unshown = tuple(each for each in inputs if type(each) not in (str, int, float, bool))
    return digest(sorted(texts), traits_of(None, unshown).constants)


def _text_of(render: object) -> Json:
    """Digests of the code that renders a prompt, and of the templates and helpers that it refers to."""
    own = traits_of(render)
    parts = {digest(own.constants, [code_digest(code) for code in own.code])}
    for function in _reachable([render]):
        if isinstance(function, FunctionType) and not _is_library(function):
            changed = changed_names(function.__code__)
            values = {k: v for k, v in _named_by(function).items() if k not in changed and _is_text(v)}
            parts.add(digest(code_digest(function.__code__), identity(values, lambda _: None)))
    return sorted(parts)


def _is_text(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_constant, value.values() if isinstance(value, dict) else value))
    return is_constant(value) and not isinstance(value, ModuleType)


def _reachable(roots: Iterable[object]) -> Iterator[object]:
    seen = {id(root): root for root in _callables(list(roots))}
    found = list(seen.values())
    for each in found:  # grows as it is walked
        yield each
        for other in _references(each):
            if id(other) not in seen:
                seen[id(other)] = other
                found.append(other)


def _references(value: Any) -> Iterable[object]:
    if isinstance(value, Prompt):  # one prompt's text may be built from another's
        return _callables(value.render)
    if isinstance(value, functools.partial):
        return _callables([value.func, value.args, value.keywords])
    if inspect.ismethod(value):
        return [value.__func__, *_callables(_attributes(value.__self__))]
    if isinstance(value, FunctionType):
        return _callables(captured(value) if _is_library(value) else _named_by(value))
    return []


def _attributes(owner: object) -> list[object]:
    """The attributes of an object that its methods refer to."""
    names = sorted({name for code in methods_of(type(owner)) for name in used_names(code)})
    return [inspect.getattr_static(owner, name, None) for name in names]


def _callables(value: object, depth: int = 0) -> Iterator[object]:
    if isinstance(value, Prompt | FunctionType | functools.partial) or inspect.ismethod(value):
        yield value
    elif isinstance(value, dict | list | tuple) and depth < _DEEPEST:
        for item in list(value.values() if isinstance(value, dict) else value):
            yield from _callables(item, depth + 1)
    elif inspect.isroutine(value) and hasattr(value, "__wrapped__"):
        yield value.__wrapped__


def _named_by(function: FunctionType) -> dict[str, Any]:
    names = sorted(used_names(function.__code__))
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    found |= defaults(function) | captured(function)
    for name, owner in list(found.items()):  # as in `prompts.ask`
        if isinstance(owner, ModuleType | type) and not _is_library(owner):
            found |= {f"{name}.{member}": vars(owner)[member] for member in names if member in vars(owner)}
    return found


def _is_library(value: Any) -> bool:
    names = value.__globals__ if isinstance(value, FunctionType) else vars(inspect.getmodule(value) or value)
    module = str(names.get("__name__"))
    if module.partition(".")[0] == "thoughtdag":
        return not module.startswith("thoughtdag.strategies")
    is_built_in = getattr(names.get("__spec__"), "origin", None) == "built-in"
    return is_built_in or str(names.get("__file__")).startswith(_LIBRARIES)
