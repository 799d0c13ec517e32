"""Checks before a run starts, so that it does not fail days later for a reason known today."""

from collections.abc import Iterator, Mapping

from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.processes.definition import Process
from thoughtdag.processes.document.blocks import DEEPEST
from thoughtdag.processes.document.references import reads_at
from thoughtdag.processes.elements import Decision, Element, ModelStep, Rule, ToolStep
from thoughtdag.processes.execution.tool_functions import Toolbox
from thoughtdag.processes.numbers import plain
from thoughtdag.processes.state import OFFERED
from thoughtdag.strategies.registry import find_strategy


def checked_variables(variables: Mapping[str, Json] | None) -> dict[str, Json]:
    given = dict(variables or {})
    if "steps" in given:
        raise InputError("A variable cannot be called steps: that name holds the steps' outputs.")
    check_depth(given, "A variable")
    return dict(plain(given))


def check_depth(value: object, what: str) -> None:
    level: list[Json] = [value]
    for _ in range(DEEPEST + 1):
        groups = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        level = [item for group in groups for item in group]
    if level:
        raise InputError(f"{what} is nested too deeply: the limit is {DEEPEST} levels.")


def check_runnable(process: Process) -> None:
    for element in process.nodes.values():
        try:
            match element.work:
                case Rule(None):
                    raise InputError('A policy rule needs an "expression" to be run.')
                case Decision(options) if not options:
                    raise InputError("A decision needs a conditional edge for each option to be run.")
                case ModelStep(_, str(strategy)):
                    find_strategy(strategy)
        except InputError as error:
            raise _about(element, error) from error


def check_tools(process: Process, tools: Toolbox) -> None:
    for element in process.nodes.values():
        if isinstance(element.work, ToolStep):
            try:
                tools.find(element.work.name)
            except InputError as error:
                raise _about(element, error) from error


def names_read(process: Process, element: Element) -> set[str]:
    """The variables that a node reads, and `steps` if it reads outputs."""
    return set(reads_at(process, element).names.difference(OFFERED if element.does_work else ()))


def warnings_about(process: Process, variables: Mapping[str, Json]) -> Iterator[str]:
    known = {"steps", *variables}
    for id in process.order:
        element = process.nodes[id]
        for name in sorted(names_read(process, element) - known):
            known.add(name)  # once is enough
            yield f"{id} reads {name}, which is not defined, and will fail if the run reaches it."
        if element.type == "flow" and (element.retry or element.timeout):
            yield f"The flow {id} has no work of its own to retry or to time. Give those fields to its steps."


def _about(element: Element, error: InputError) -> InputError:
    return InputError(f"{element.id}, at line {element.line}: {error}")
