"""Strategies by name: built in, from an installed package, or from a user's file."""

import functools
import importlib
import inspect
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import Enum
from typing import Any, TypeAlias

from thoughtdag.analysis.audits.checks import CHECKS, NONE, Check, CheckChoice, results_of_check
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.formats import read_reply
from thoughtdag.analysis.formats.plain import read_steps
from thoughtdag.analysis.graders import GraderRow, grade
from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.engine.models.function import name_of, parameters_of
from thoughtdag.errors import InputError, ThoughtdagError
from thoughtdag.graph import Trace
from thoughtdag.graph.node_text import as_text
from thoughtdag.graph.values import as_json
from thoughtdag.inputs import plugins

Strategy: TypeAlias = Callable[[Thought[str]], Thought[Trace]]
Builder: TypeAlias = Callable[..., Thought[Any]]

BUILT_IN = ("checked", "direct", "cot", "vote", "dag-math", "tree", "graph", "diagram", "atoms")
_SETTINGS = re.compile(r"(?:@\w+=[^@/\\]*)*$")


def find_strategy(choice: str | Builder, method: Method | None = None) -> Strategy:
    """A strategy for one problem in words, which comes to a trace."""
    build = with_checks(find_builder(choice), method, {})
    if isinstance(choice, str) and split_settings(choice)[0] in BUILT_IN:
        return build
    return lambda problem: applied(build, problem, problem.map(as_row)).map(read_result)


def find_builder(choice: str | Builder) -> Builder:
    """The function itself, with its settings. One of a user's own may come to any value."""
    if callable(choice):
        return choice
    name, settings = split_settings(choice)
    return configured(choice, built_in(name) if name in BUILT_IN else find_plugin(name, BUILT_IN), settings)


def with_checks(build: Builder, method: Method | None, columns: GraderRow) -> Builder:
    """A strategy with a parameter named `checks` gets those of the audit. They see the row's `columns`."""
    if method is None or not method.checks or "checks" not in parameters_of(build):
        return build
    found = method.found_checks
    return functools.partial(build, checks=[NONE, *(_for_strategy(*each, columns) for each in found.items())])


def _for_strategy(name: str, check: Check, columns: GraderRow) -> CheckChoice:
    def checking(steps: Sequence[str], row: GraderRow) -> list[object]:
        try:
            return results_of_check(name, check, list(steps), {**columns, **row})
        except ThoughtdagError:  # it may need the gold answer; if it is broken, the audit says so
            return [None] * len(steps)

    checking.__name__ = name
    return name if CHECKS.get(name) is check else checking


def row_place(build: Builder) -> int | None:
    """The position of the parameter that is named `row`, if the strategy has one."""
    parameters = parameters_of(build)
    return parameters.index("row") if "row" in parameters else None


def applied(build: Builder, problem: Thought[Any], row: Thought[Any]) -> Thought[Any]:
    """A strategy takes the problem, the `row` that holds it, or both."""
    place = row_place(build)
    return built(functools.partial(build, row=row) if place else build, row if place == 0 else problem)


def as_row(problem: str) -> dict[str, Any]:
    return {"problem": problem, "choices": []}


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
    return functools.partial(build, **settings) if settings else build


def built(build: Builder, input: Thought[Any]) -> Thought[Any]:
    thought = build(input)
    if not isinstance(thought, Thought):
        raise InputError(f"A strategy must return a thought, not a {type(thought).__name__}.")
    return thought


def read_result(result: object) -> Trace:
    """Any other value than text is a trace of one step, which states it."""
    if isinstance(result, Trace):
        return result
    if is_text(result):
        return read_reply(str(result))
    return replace(read_steps([as_text(as_json(result))]), answer=grade(result, {}).answer or as_text(as_json(result)))


def is_text(value: object) -> bool:
    return isinstance(value, str) and not isinstance(value, Enum)


def built_in(name: str) -> Builder:
    module = name.replace("-", "_")
    builder: Builder = getattr(importlib.import_module(f"thoughtdag.strategies.{module}"), module)
    return builder


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text
