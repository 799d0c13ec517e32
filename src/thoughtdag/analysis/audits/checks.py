"""Step checks: their type, the built-in check of mathematics, and applying them to a trace."""

import inspect
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any, TypeAlias

from thoughtdag.analysis.audits.closeness import is_summary
from thoughtdag.analysis.graders import GraderRow
from thoughtdag.analysis.maths import StepCheck, check_steps
from thoughtdag.common.strings import shorten
from thoughtdag.errors import InputError, ThoughtdagError, describe_exception
from thoughtdag.graph import Graph, Json, Node, Opinion, Proposition, Step, Trace
from thoughtdag.graph.node_text import as_text, text_of
from thoughtdag.inputs.plugins import find_plugin

_COMPARISONS: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "gt": (">", operator.gt),
    "lt": ("<", operator.lt),
    "ge": ("≥", operator.ge),
    "le": ("≤", operator.le),
    "eq": ("=", operator.eq),
    "ne": ("≠", operator.ne),
}
_OTHER_SPELLINGS = {"gte": "ge", "geq": "ge", "lte": "le", "leq": "le", "neq": "ne"}
Check: TypeAlias = Callable[[Any, GraderRow], Any]
"""Takes a step's text and the row. Gives None if it has nothing to check, True, or else False or the reason.

If its first parameter is named `steps`, it takes them all at once, and gives a list.
"""
CheckChoice: TypeAlias = str | Check

MATH, CRITIC, NONE = "math", "critic", "none"
_UNCHECKED = StepCheck("unchecked")


def math(steps: Sequence[str], row: GraderRow) -> list[StepCheck]:
    """The exact check of mathematics. Thinking reuses its variables, so there each step stands alone."""
    return check_steps(steps, row["parents"], row["problem"], alone=row["part"] == "thinking")


CHECKS: dict[str, Check] = {MATH: math}


@dataclass(slots=True)
class StepVerdicts:
    """The checks' verdicts and the critic's opinions on one step."""

    verdicts: dict[str, StepCheck] = field(default_factory=dict)
    """By the check's name."""
    opinions: list[Opinion] = field(default_factory=list)

    @property
    def gravest(self) -> tuple[str, StepCheck]:
        """The deciding check's name and verdict. One refutation outweighs any number of verifications."""
        if len(self.verdicts) == 1:
            return next(iter(self.verdicts.items()))
        order = ("refuted", "verified", "unchecked")
        return min(self.verdicts.items(), key=lambda each: order.index(each[1].status), default=("", _UNCHECKED))

    @property
    def status(self) -> str:
        return self.gravest[1].status

    @property
    def witness(self) -> str:
        """Why the step is false, after the check's name if that is a user's."""
        name, verdict = self.gravest
        return verdict.witness if name == MATH else f"{name}: {verdict.witness}"


def find_check(choice: CheckChoice) -> tuple[str, Check]:
    """A check and its name, from a name, `FILE.py:NAME` or an entry point. A function stands for itself."""
    if not isinstance(choice, str):
        name, found = getattr(choice, "__name__", type(choice).__name__), choice
    else:
        name, found = choice.rpartition(":")[2], CHECKS.get(choice) or find_plugin("check", choice, [*CHECKS, CRITIC])
    if not callable(found):
        raise InputError(f"The check {name} must be a function of a step's text and the row.")
    return name, found


def check_trace(trace: Trace, support: Graph, checks: Mapping[str, Check], row: GraderRow) -> dict[str, StepVerdicts]:
    """The verdicts on each step and summary, by id. A critic's turn is not checked: it quotes what it rejects."""
    nodes = [node for node in support if isinstance(node.content, Step) or is_summary(node)]
    positions = {node.id: position for position, node in enumerate(nodes)}
    parents = [[positions[parent] for parent in node.parents if parent in positions] for node in nodes]
    is_revised = any(isinstance(node.content, Step) and node.content.revision for node in nodes)
    is_a_chain = not trace.declares_parents and support is trace.graph and not is_revised
    about = {"part": "reply", "parents": None if is_a_chain else parents}
    found = check_texts({node.id: statements_of(node) for node in nodes}, checks, {**row, **about})
    found = {node.id: found.get(node.id) or StepVerdicts() for node in nodes}
    if MATH in checks:
        for id, checked in found.items():
            own = checked.verdicts.get(MATH, _UNCHECKED)
            checked.verdicts[MATH] = with_propositions(own, trace.graph.marks(id, Proposition))
    return found


def check_texts(steps: Mapping[str, str], checks: Mapping[str, Check], row: GraderRow) -> dict[str, StepVerdicts]:
    """Run the checks on steps given by id. Each check's row also has their `ids`, and their `statuses` so far.

    A step of which no check says anything is left out.
    """
    found: defaultdict[str, StepVerdicts] = defaultdict(StepVerdicts)
    texts = list(steps.values())
    if not steps:
        return {}
    for name, check in checks.items():
        whole = {**row, "steps": texts, "ids": list(steps)}
        if check is not math:
            whole["statuses"] = [found[id].status if id in found else "unchecked" for id in steps]
        for id, result in zip(steps, results_of_check(name, check, texts, whole), strict=True):
            if isinstance(result, Opinion):
                found[id].opinions.append(result)
            elif (verdict := _verdict(name, result)).status != "unchecked" or verdict.warnings:
                found[id].verdicts[name] = verdict
    return dict(found)


def statements_of(node: Node) -> str:
    """The text to check: a step's justification, which often holds the calculation, and its conclusion."""
    content = node.content
    why = content.justification if isinstance(content, Step) else ""
    return f"{why}\n\n{text_of(content)}" if why.strip() else text_of(content)


def results_of_check(name: str, check: Check, texts: list[str], row: GraderRow) -> list[object]:
    try:
        if check is math or next(iter(inspect.signature(check).parameters), None) == "steps":
            results = list(check(texts, row))
        else:
            results = [check(text, {**row, "position": position}) for position, text in enumerate(texts)]
    except ThoughtdagError:
        raise
    except Exception as error:
        raise ThoughtdagError(f"The check {name} failed: {describe_exception(error)}") from error
    if len(results) != len(texts):
        raise InputError(f"The check {name} gave {len(results)} results for {len(texts)} steps.")
    return results


def _verdict(name: str, result: object) -> StepCheck:
    if isinstance(result, StepCheck):
        return result
    result = result.item() if hasattr(result, "item") else result
    if result is None or result is True:
        return replace(_UNCHECKED, status="verified") if result else _UNCHECKED
    if result is False or (isinstance(result, str) and result):
        return StepCheck("refuted", result or "it fails the check")
    raise InputError(f"The check {name} must give None, True, False or a reason in words, not {result!r}.")


def with_propositions(check: StepCheck, propositions: list[Proposition]) -> StepCheck:
    if check.status == "refuted":
        return check
    for proposition in propositions:
        if not isinstance(proposition.value, dict):
            continue
        for name, operands in proposition.value.items():
            comparison = _COMPARISONS.get(_OTHER_SPELLINGS.get(name.lower(), name.lower()))
            if comparison and isinstance(operands, list) and len(operands) > 1 and all(map(_is_number, operands)):
                sign, holds = comparison
                if not all(map(holds, operands, operands[1:])):
                    stated = f" {sign} ".join(shorten(as_text(operand), 30) for operand in operands[:10])
                    return replace(check, status="refuted", witness=f"its @prop says {stated}, which is false")
                check = replace(check, status="verified")
    return check


def _is_number(value: Json) -> bool:
    return type(value) is int or (type(value) is float and isfinite(value))
