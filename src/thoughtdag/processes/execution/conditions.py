"""Evaluate conditions and policy rules, for both real runs and dry runs."""

from collections.abc import Mapping

from thoughtdag.graph import Json
from thoughtdag.processes.definition import Process
from thoughtdag.processes.elements import Condition, Element, Rule, negation
from thoughtdag.processes.expressions import ExpressionError, holds, reads_of
from thoughtdag.processes.state import RunState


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
            raise _violation(element, tests[0])
        case Condition(str(test)) if not true:
            return False, [negation(test)]
    return bool(true), true


def check_rules(state: RunState, id: str) -> None:
    """Raise ExpressionError unless the rules that govern this node hold now."""
    process = state.process
    for rule, targets in process.governed.items():
        if id in targets:
            judge(process, process.nodes[rule], state.names())
        elif not targets and rule != id:
            _check_whole_process_rule(state, process.nodes[rule])


def _check_whole_process_rule(state: RunState, rule: Element) -> None:
    """The rule is passed over until every step that it names has ended, and every value that it reads is there."""
    (test,) = tests_of(state.process, rule)
    reads = reads_of(test)
    steps = reads.steps | reads.tested
    if ("steps" in reads.names and not steps) or not all(s in state.nodes and state.nodes[s].settled for s in steps):
        return
    try:
        is_kept = holds(test, state.names())
    except ExpressionError:  # The rule's own node reports that.
        return
    if not is_kept:
        raise _violation(rule, test)


def _violation(rule: Element, test: str) -> ExpressionError:
    named = f"{rule.id} ({rule.title})" if rule.title else rule.id
    return ExpressionError(f"the policy rule {named} does not hold: `{test}`")
