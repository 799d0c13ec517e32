"""Tracing the fate of each refuted step: whether its error was corrected, or carried into the answer."""

import heapq
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from thoughtdag.errors import InputError
from thoughtdag.maths.checks.verdicts import FalseValue
from thoughtdag.maths.step_check import StepCheck
from thoughtdag.thinking.quantities import Clause, NumberMention, clauses, outcomes, rounded, values

# For how many clauses a number is taken to mean the same quantity. A commoner number is reused sooner.
_NEXT, _NEAR, _FAR = 3, 12, 10**9
_MOST_VISITS = 200
_MOST_QUANTITIES = 40

_NAME = re.compile(r"(?<![\w\\])([A-Za-z](?:_\{?\w\}?)?) *=")
_OPERATION = re.compile(
    r"(?P<plus>\+)|(?P<minus>[-−])|(?P<times>[*×·]|\bx\b|\\times|\\cdot)|(?P<over>[/÷]|\\div|\}\{)|(?P<power>\^)"
)
_ANSWERS = re.compile(r"answer|boxed|答案", re.IGNORECASE)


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
    flow = _Flow(steps, set(values(answer or "")[:_MOST_QUANTITIES]))
    found = {}
    for index, false_values in refuted.items():
        own = [flow.fate(index, each) for each in false_values]
        if Fate("carried") in own:
            found[index] = Fate("carried")
        elif own and own[0] and all(own):
            found[index] = own[0]
    return found


class _Flow:
    """A trace's clauses, and where each number occurs. A place is a clause's position among them."""

    def __init__(self, steps: Sequence[str], answer: set[float]) -> None:
        self.answer = answer
        self.clauses = [clause for index, step in enumerate(steps) for clause in clauses(step, index)]
        self.starts = [(clause.step, clause.start) for clause in self.clauses]
        self.places: dict[float, list[int]] = defaultdict(list)
        self.first_result: dict[float, int] = {}
        for place, clause in enumerate(self.clauses):
            for value in {each.value for each in clause.quantities}:
                self.places[value].append(place)
            for each in clause.quantities if _ANSWERS.search(clause.text) else clause.results[-1:]:
                self.first_result.setdefault(each.value, place)
        self.first_slip: dict[tuple[float, float], int] = {}

    def fate(self, step: int, false: FalseValue) -> Fate | None:
        """The fate of one false value. It must be called in the order of the steps."""
        place = bisect_left(self.starts, (step, false.start + 1)) - 1
        if place < 0 or self.clauses[place].step != step or max(abs(false.stated), abs(false.true)) > 1e300:
            return None
        stated, true = (rounded(abs(float(each))) for each in (false.stated, false.true))
        origin = self.first_slip.setdefault((stated, true), place)
        written = self.clauses[place].quantities
        operands = {each.value for each in written if each.start < false.start}
        rest = [each for each in written if each.start >= false.start]
        if stated != true and len(rest) > 1 and rest[-1].side > rest[0].side and rest[-1].value == true:
            return Fate("corrected", step)  # the same calculation ends on its true value
        wrong = (
            {stated}
            | ({each.value for each in rest} - operands)
            | {each.value for each in self.clauses[place].results[-1:]}
        )
        correction = self._correction(place, false)
        if self._reaches_the_answer(place, origin, wrong, correction):
            return Fate("carried")
        return None if correction is None else Fate("corrected", self.clauses[correction].step)

    def _correction(self, place: int, false: FalseValue) -> int | None:
        """The first later clause that makes the same calculation, and ends on its true value."""
        clause = self.clauses[place]
        before = [each for each in clause.quantities if each.start < false.start]
        if not before or len(calculation := _calculation(clause, before[-1].side)) < 3:
            return None
        for at in self._after(before[-1].value, place):
            later = self.clauses[at]
            sides = range(later.quantities[-1].side)
            if _ends_on(later, float(false.true)) and any(_calculation(later, side) == calculation for side in sides):
                return at
        return None

    def _reaches_the_answer(self, place: int, origin: int, wrong: set[float], correction: int | None) -> bool:
        made = dict.fromkeys(wrong, place)  # each number that rests on the false one, and where it last did
        names = dict.fromkeys(_NAME.findall(self.clauses[place].text)[:1], place)
        pending = [place + 1, *(at for value in wrong for at in self._uses(value, place))]
        heapq.heapify(pending)
        visited = place
        for _ in range(_MOST_VISITS):
            while pending and pending[0] <= visited:
                heapq.heappop(pending)
            if not pending or (visited := pending[0]) >= len(self.clauses):
                break
            if new := self._derived(visited, made, names):
                names.update(dict.fromkeys(_NAME.findall(self.clauses[visited].text)[:1], visited))
            for value in new:
                for at in self._uses(value, visited) if value not in made or self._reach(value, visited) < _FAR else ():
                    heapq.heappush(pending, at)
                made[value] = visited
            if visited - max(made.values()) < 2 or any(visited - at < _NEAR for at in names.values()):
                heapq.heappush(pending, visited + 1)
        reached = [value for value in made if any(_is_given_as(value, stated) for stated in self.answer)]
        return any(self._is_the_answer(value, made[value], origin, correction) for value in reached)

    def _derived(self, place: int, made: dict[float, int], names: dict[str, int]) -> set[float]:
        """The numbers that this clause works out from those that rest on the false one."""
        clause = self.clauses[place]
        written = clause.quantities[:_MOST_QUANTITIES]
        used = [each for each in written if each.value in made and self._is_live(each.value, made[each.value], place)]
        results = clause.results
        if used and results and used[0].side < results[0].side:
            given = {each.value for each in written if each.side <= used[0].side}
            return {each.value for each in results} - (given if len(results) > 1 else set())
        if results and any(place - at <= _NEAR and _is_operand(name, clause) for name, at in names.items()):
            return {results[-1].value} if len(results) == 1 else set()
        if results and results[0].side > written[0].side and len(written) > len(results) + 1:
            return set()  # a calculation of its own
        # In words: "Adding 9 gives 390."
        is_split = self.clauses[place - 1].step == clause.step and len(self.clauses[place - 1].quantities) == 1
        sources = {each.value for each in used} | {value for value, at in made.items() if place - at <= 1 + is_split}
        others = [each.value for each in self.clauses[place - 1].quantities[-3:] + written[:-1]]
        last = written[-1].value
        is_new = last not in sources and last not in others
        return {last} if is_new and any(last in outcomes(a, b) for a in sources for b in others if b != a) else set()

    def _is_the_answer(self, value: float, place: int, origin: int, correction: int | None) -> bool:
        """Whether the answer has this number from here, and not from a calculation of its own."""
        if self.first_result.get(value, origin) < origin and _rarity(value) > 0:
            return False  # it was known before the slip
        if len(self.answer) > 1 and _rarity(value) == 0:
            return False  # one small number in a longer answer
        later = [self.clauses[at] for at in self._after(value, place)]
        is_worked_out_again = any(_works_out(clause, value) for clause in later)
        if _rarity(value) == 0:
            return len(self.clauses) - place <= _NEAR and not is_worked_out_again
        return not (is_worked_out_again and (correction is not None or _rarity(value) == 1))

    def _is_live(self, value: float, made_at: int, place: int) -> bool:
        return place - made_at <= self._reach(value, made_at)

    def _reach(self, value: float, place: int) -> int:
        """For how many clauses a number is followed. One that occurred earlier counts as a commoner one."""
        places = self.places.get(value)
        rarity = _rarity(value) - bool(places and places[0] < place and _rarity(value) < 3)
        return (_NEXT, _NEAR, _FAR, _FAR)[max(0, rarity)]

    def _uses(self, value: float, place: int) -> Iterable[int]:
        reach = self._reach(value, place)
        return (at for at in self._after(value, place) if at - place <= reach)

    def _after(self, value: float, place: int) -> list[int]:
        places = self.places.get(value, [])
        return places[(first := bisect_left(places, place + 1)) : first + _MOST_VISITS // 4]


def _rarity(value: float) -> int:
    """0 for 7 or 0.5; 1 for 45 or 300; 2 for 381 or 390; 3 from four significant digits."""
    if (digits := _digits(value)) < 3:
        return 0 if value <= 12 else 1 if value < 100 or digits < 2 else 2
    return min(3, digits - 1)


def _is_given_as(value: float, answer: float) -> bool:
    """94,839 joules may be answered as 94.84 kilojoules."""
    if value == answer or _rarity(value) < 3 or not answer or (digits := _digits(answer)) < 3:
        return value == answer
    return any(float(f"{value * scale:.{digits}g}") == answer for scale in (1, 1e-3, 1e3))


def _digits(value: float) -> int:
    return len(f"{value:.11e}".partition("e")[0].replace(".", "").rstrip("0"))


def _calculation(clause: Clause, side: int) -> list[str]:
    """One side's numbers, and the operations between them. Both are sorted, since `23 * 17` repeats `17 * 23`."""
    numbers = [each for each in clause.quantities if each.side == side]
    if not numbers:
        return []
    text = clause.text[numbers[0].start - clause.start : numbers[-1].start - clause.start]
    operations = [match.lastgroup or "" for match in _OPERATION.finditer(text)]
    return sorted([*(str(each.value) for each in numbers), *operations])


def _ends_on(clause: Clause, true: float) -> bool:
    """Whether its last side is this value: as a fraction, or as a number to the places that it shows."""
    results = clause.results
    if len(results) not in (1, 2) or _is_negative(clause, results[0]) != (true < 0):
        return False
    if len(results) == 2:
        return bool(results[1].value) and rounded(results[0].value / results[1].value) == rounded(abs(true))
    places = len(results[0].text.partition(".")[2])
    return results[0].value == (round(abs(true), places) if places else rounded(abs(true)))


def _is_negative(clause: Clause, number: NumberMention) -> bool:
    return clause.text[: number.start - clause.start].rstrip().endswith(("-", "−"))


def _works_out(clause: Clause, value: float) -> bool:
    results = clause.results
    return [each.value for each in results] == [value] and len(clause.quantities) > 2


def _is_operand(name: str, clause: Clause) -> bool:
    """In `a + 9 = 390`, and not in `a = 5`."""
    left = clause.text.rpartition("=")[0][-200:]
    name = re.escape(name)
    return bool(re.search(rf"(?:[-+*/×\d] ?{name}(?![\w(])|(?<![A-Za-z\\]){name} ?[-+*/×^])", left))
