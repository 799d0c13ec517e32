"""Tracing the fate of each refuted step: whether its error was corrected, or carried into the answer."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from thoughtdag.analysis.maths.checks.verdicts import FalseValue
from thoughtdag.analysis.maths.step_check import StepCheck
from thoughtdag.analysis.thinking.quantities import Clause, rounded
from thoughtdag.analysis.thinking.results import SMALL, StepResult, working_of
from thoughtdag.errors import InputError

_MOST_COMPARED = 50
_OPERATION = re.compile(
    r"(?P<plus>\+)|(?P<minus>[-−])|(?P<times>[*×·]|\bx\b|\\times|\\cdot)|(?P<over>[/÷]|\\div|\}\{)|(?P<power>\^)"
)


@dataclass(frozen=True, slots=True)
class Fate:
    """What became of a refuted step. Only a carried one is an error of the trace."""

    kind: Literal["corrected", "carried"]
    at: int | None = None
    """The index of the step that corrects it, which may be the step itself."""


def fates(steps: Sequence[str], checks: Sequence[StepCheck], answer: str | None) -> dict[int, Fate]:
    """Follow each false value through the calculations that use it.

    It is carried if they lead to the answer. Otherwise it is corrected if the same calculation is made again with
    its true value.

    Args:
        steps: All steps of a trace in order: its thinking, then its reply.
        checks: The check of each step.
        answer: The final answer, or None if there is none.

    Returns:
        The fate of each refuted step whose text shows one, by its index.

    Example:
        >>> from thoughtdag import check_steps
        >>> steps = ["17 * 23 = 381.", "Then 381 + 9 = 390."]
        >>> fates(steps, check_steps(steps, alone=True), "390")
        {0: Fate(kind='carried', at=None)}
    """
    if len(steps) != len(checks):
        raise InputError(f"There are {len(steps)} steps but {len(checks)} checks.")
    refuted = {index: check.false_values for index, check in enumerate(checks) if check.status == "refuted"}
    if not any(refuted.values()):
        return {}
    flow = _Flow(steps, answer)
    found = {}
    for index, false_values in refuted.items():
        own = [flow.fate(index, each) for each in false_values]
        if Fate("carried") in own:
            found[index] = Fate("carried")
        elif own and own[0] and all(own):
            found[index] = own[0]
    return found


class _Flow:
    """A trace's results, and those of them that its answer rests on."""

    def __init__(self, steps: Sequence[str], answer: str | None) -> None:
        working = working_of(steps, answer=answer)
        self._results = working.results
        self._of_step: dict[int, list[int]] = defaultdict(list)
        self._with_operand: dict[float, list[StepResult]] = defaultdict(list)
        self._first_made: dict[object, int] = {}
        for position, result in enumerate(self._results):
            self._of_step[result.step].append(position)
            self._first_made.setdefault(_what_it_is(result), position)
            for operand in set(result.operands):
                self._with_operand[operand].append(result)
        self._behind_answer = {_what_it_is(self._results[at]) for at in working.behind(working.answers)}
        answers = {self._results[at].size for at in working.answers}
        reaching = (at for at, result in enumerate(self._results) if result.size in answers and result.size > SMALL)
        self._answer_known_at = next(reaching, None)

    def fate(self, step: int, false: FalseValue) -> Fate | None:
        """The fate of the result whose calculation holds this false value."""
        places = (at for at in self._of_step[step] if self._results[at].clause.start <= false.start)
        position = next((at for at in places if self._results[at].start >= false.start), None)
        if position is None or max(abs(false.stated), abs(false.true)) > 1e300:
            return None
        result = self._results[position]
        if result.value == false.true != false.stated:
            return Fate("corrected", step)  # The same calculation ends on its true value.
        slip = _what_it_is(result)
        is_only_a_check = self._answer_known_at is not None and self._answer_known_at < self._first_made[slip]
        if slip in self._behind_answer and not is_only_a_check:
            return Fate("carried")
        correction = self._correction(result, false)
        return None if correction is None else Fate("corrected", correction.step)

    def _correction(self, slip: StepResult, false: FalseValue) -> StepResult | None:
        """The first later result that makes the same calculation, and ends on its true value."""
        before = [each for each in slip.clause.quantities if each.start < false.start]
        if not before or len(calculation := _calculation(slip.clause, before[-1].side)) < 3:
            return None
        others = self._with_operand[before[-1].value]
        after = bisect_right(others, (slip.step, slip.start), key=lambda each: (each.step, each.start))
        for later in others[after : after + _MOST_COMPARED]:
            sides = range(later.clause.quantities[-1].side)
            if _is_true(later, false) and any(_calculation(later.clause, side) == calculation for side in sides):
                return later
        return None


def _what_it_is(result: StepResult) -> object:
    """A calculation that is repeated, as a reply repeats its thinking, is one calculation."""
    return result.value, tuple(sorted(result.operands))


def _is_true(result: StepResult, false: FalseValue) -> bool:
    """Whether a result is the true value, to the decimal places that it shows."""
    places = len(result.text.partition(".")[2])
    true = round(float(false.true), places) if places else float(false.true)
    return rounded(float(result.value)) == rounded(true)


def _calculation(clause: Clause, side: int) -> list[str]:
    """One side's numbers, and the operations between them. Both are sorted, since `23 * 17` repeats `17 * 23`."""
    numbers = [each for each in clause.quantities if each.side == side]
    if not numbers:
        return []
    text = clause.text[numbers[0].start - clause.start : numbers[-1].start - clause.start]
    operations = [match.lastgroup or "" for match in _OPERATION.finditer(text)]
    return sorted([*(str(each.value) for each in numbers), *operations])
