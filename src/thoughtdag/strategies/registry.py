"""Strategies by name: built in, from an installed package, or from a user's file."""

import importlib
import inspect
import json
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from thoughtdag import plugins
from thoughtdag.errors import InputError
from thoughtdag.flows.thoughts import Thought
from thoughtdag.formats import read_reply
from thoughtdag.graph import Trace
from thoughtdag.models.function import name_of

Strategy: TypeAlias = Callable[[Thought[str]], Thought[Trace]]
Builder: TypeAlias = Callable[..., Thought[Any]]

BUILT_IN = ("checked", "direct", "cot", "vote", "dag-math", "tree", "graph", "diagram", "atoms")
_SETTINGS = re.compile(r"(?:@\w+=[^@/\\]*)*$")


def find_strategy(choice: str | Builder) -> Strategy:
    """A strategy for problems in words. One of a user's own may give its reasoning as text."""
    if callable(choice):
        build = choice
    else:
        name, settings = split_settings(choice)
        build = configured(choice, built_in(name) if name in BUILT_IN else find_plugin(name, BUILT_IN), settings)
        if name in BUILT_IN:
            return build
    return lambda problem: built(build, problem).map(read_result)


def name_of_strategy(choice: str | Builder) -> str:
    return name_of(choice) if callable(choice) else choice


def find_plugin(name: str, own: Iterable[str]) -> Builder:
    found = plugins.find_plugin("strategy", name, own)
    if not callable(found):
        raise InputError(f"The strategy {name} must be a function from a thought to a thought.")
    builder: Builder = found
    return builder


def split_settings(choice: str) -> tuple[str, dict[str, Any]]:
    """`vote@n=3` is the strategy `vote` with its keyword argument `n` set."""
    name = _SETTINGS.sub("", choice.strip(), count=1)
    pairs = (pair.split("=", 1) for pair in choice.strip()[len(name) :].split("@")[1:])
    return name, {key: _value(text) for key, text in pairs}


def configured(choice: str, build: Builder, settings: dict[str, Any]) -> Builder:
    defaults = {name: p.default for name, p in inspect.signature(build).parameters.items() if p.default is not p.empty}
    for name, value in settings.items():
        if name not in defaults:
            raise InputError(
                f"{choice}: there is no setting {name}. The settings are: {', '.join(defaults) or 'none'}."
            )
        kind = type(defaults[name])
        if kind in (int, bool) and (type(value) is not kind or value < 0):
            raise InputError(f"{choice}: {name} must be {'true or false' if kind is bool else 'a whole number'}.")
    return lambda *thoughts: build(*thoughts, **settings)


def built(build: Builder, input: Thought[Any]) -> Thought[Any]:
    thought = build(input)
    if not isinstance(thought, Thought):
        raise InputError(f"A strategy must return a thought, not a {type(thought).__name__}.")
    return thought


def read_result(result: object) -> Trace:
    if not isinstance(result, Trace | str | int | float):
        raise InputError(f"A strategy must come to text, a number or a Trace, not a {type(result).__name__}.")
    return result if isinstance(result, Trace) else read_reply(str(result))


def built_in(name: str) -> Builder:
    module = name.replace("-", "_")
    builder: Builder = getattr(importlib.import_module(f"thoughtdag.strategies.{module}"), module)
    return builder


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text
