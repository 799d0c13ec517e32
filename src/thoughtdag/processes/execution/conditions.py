"""Evaluate conditions and policy rules, for both real runs and dry runs."""

import re
from collections.abc import Mapping

from thoughtdag.graph import Json
from thoughtdag.processes.definition import Process
from thoughtdag.processes.elements import Condition, Element, Rule, negation
from thoughtdag.processes.expressions import ExpressionError, holds, reads_of
from thoughtdag.processes.state import RunState

_IS_AMONG_STEPS = re.compile(r"""(["'])([^"']+)\1\s+in\s+steps\b""")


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


def check_rules(state: RunState, id: str) -> None:
    """Raise ExpressionError unless the rules that govern this node hold now."""
    process = state.process
    for rule, targets in process.governed.items():
        if id in targets or (not targets and rule != id and _can_be_evaluated(state, process.nodes[rule])):
            judge(process, process.nodes[rule], state.names())


def _can_be_evaluated(state: RunState, rule: Element) -> bool:
    """Whether every step that the rule names has ended, and every value that it reads is there."""
    (test,) = tests_of(state.process, rule)
    reads = reads_of(test)
    steps = reads.steps | {name for _, name in _IS_AMONG_STEPS.findall(test)}
    if ("steps" in reads.names and not steps) or not all(s in state.nodes and state.nodes[s].settled for s in steps):
        return False
    try:
        holds(test, state.names())
    except ExpressionError:  # The rule's own node reports that.
        return False
    return True
