"""Evaluate conditions and policy rules, for both real runs and dry runs."""

from collections.abc import Mapping

from thoughtdag.graph import Json
from thoughtdag.processes.definition import Process
from thoughtdag.processes.elements import Condition, Element, Rule, negation
from thoughtdag.processes.expressions import ExpressionError, holds


def tests_of(process: Process, element: Element) -> list[str]:
    """The expressions that a condition or a rule evaluates."""
    if not isinstance(element.work, Condition | Rule):
        return []
    if element.work.expression:
        return [element.work.expression]
    return list(dict.fromkeys(edge.condition for edge in process.outgoing[element.id] if edge.condition))


def judge(process: Process, element: Element, names: Mapping[str, Json]) -> tuple[bool, list[str]]:
    """A node's value, and the conditions of the edges taken. Raises ExpressionError, also for a violated rule."""
    tests = tests_of(process, element)
    true = [test for test in tests if holds(test, names)]
    match element.work:
        case Rule() if not true:
            named = f"{element.id} ({element.title})" if element.title else element.id
            raise ExpressionError(f"the policy rule {named} does not hold: `{tests[0]}`")
        case Condition(str(test)) if not true:
            return False, [negation(test)]
    return bool(true), true
