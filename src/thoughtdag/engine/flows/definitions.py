"""A flow's definition: a digest of its inputs and of the words in its prompts. Another definition is another run.

It only gives an edited flow a record and a budget of its own. No reply and no side effect is looked up by it.
"""

import contextlib
import functools
import inspect
import sysconfig
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.graph import Json
from thoughtdag.graph.identity import identity
from thoughtdag.graph.values import digest

_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
_DEEPEST = 5


def definition_of(builders: Iterable[object], inputs: Iterable[object] = ()) -> str:
    """A digest of the inputs, and of every prompt that these prompts, flows and strategies refer to."""
    texts = set()
    for each in _reachable(builders):
        if isinstance(each, Prompt):
            texts.add(digest(_words_of(each.render), each.settings()))
        elif isinstance(each, FunctionType) and not _is_library(each) and "prompt" in _mentions(each.__code__)[0]:
            texts.add(digest(_words_of(each)))  # it makes prompts as it goes
    # A flow's shape shows the simplest values in full already.
    unshown = [each for each in inputs if type(each) not in (str, int, float, bool)]
    return digest(sorted(texts), identity(unshown, lenient=True))


def _words_of(render: object) -> Json:
    """The texts and numbers in a function and in the helpers that it names, and the templates that they name."""
    words = set()
    for each in _reachable([render]):
        if isinstance(each, functools.partial):
            words.add(digest(identity(each, lenient=True)))
        elif isinstance(each, FunctionType) and not _is_library(each):
            templates = {name: value for name, value in _named_by(each).items() if _is_text(value)}
            words.add(digest(_mentions(each.__code__), identity(templates)))
    return sorted(words)


def _is_text(value: object, depth: int = 0) -> bool:
    """Whether it is a constant or a table of texts. A list or a counter may change as the flow runs."""
    if type(value) is dict:
        return all(type(item) is str for item in value.values())
    if type(value) is tuple and depth < _DEEPEST:
        return all(_is_text(item, depth + 1) for item in value)
    return type(value) in (str, int, float, bool)


@functools.lru_cache(maxsize=1024)
def _mentions(code: CodeType) -> tuple[list[str], list[str]]:
    """The names and the literals in a function, with those of the functions inside it."""
    names, literals = list(code.co_names), []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner_names, inner_literals = _mentions(constant)
            names += inner_names
            literals += inner_literals
        elif _is_text(constant):
            literals.append(repr(constant))
    return names, literals


def _reachable(roots: Iterable[object]) -> Iterator[object]:
    seen: dict[object, object] = {}
    waiting = list(_callables(list(roots)))
    for each in waiting:  # grows as it is walked
        name = each if inspect.ismethod(each) else id(each)  # a bound method is a new object each time
        if name not in seen:
            seen[name] = each
            yield each
            waiting += _callables(_references(each))


def _references(value: Any) -> object:
    if isinstance(value, Prompt):  # one prompt's text may be built from another's
        return value.render
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value) and isinstance(function := value.__func__, FunctionType):
        owner = value.__self__
        members = [inspect.getattr_static(owner, name, None) for name in _mentions(function.__code__)[0]]
        return [function, [each.__get__(owner) if isinstance(each, FunctionType) else each for each in members]]
    if isinstance(value, FunctionType):
        return captured(value) if _is_library(value) else _named_by(value)
    return None


def _callables(value: object, depth: int = 0) -> Iterator[object]:
    if isinstance(value, Prompt | FunctionType | functools.partial) or inspect.ismethod(value):
        yield value
    elif isinstance(value, dict | list | tuple) and depth < _DEEPEST:
        for item in _items(value):
            yield from _callables(item, depth + 1)
    elif inspect.isroutine(value) and hasattr(value, "__wrapped__"):  # as by functools.cache
        yield value.__wrapped__


def _items(container: Any) -> list[object]:
    return list(container.values() if isinstance(container, dict) else container)


def captured(function: object) -> dict[str, Any]:
    """The values that a function closed over, by name."""
    found = {}
    if isinstance(function, FunctionType):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # a name that is not bound yet
                found[name] = cell.cell_contents
    return found


def _named_by(function: FunctionType) -> dict[str, Any]:
    names = _mentions(function.__code__)[0]
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    found |= captured(function) | {"(defaults)": function.__defaults__, "(keywords)": function.__kwdefaults__}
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
