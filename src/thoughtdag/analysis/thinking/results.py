"""The results that a solution computes, and which earlier results each one uses.

A problem's graph, a suspect step, the fate `carried` and the parents that `checked` finds all come from here.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from thoughtdag.analysis.maths.grammar.statements import CALCULATOR_MARK
from thoughtdag.analysis.thinking.quantities import Clause, NumberMention, clauses, outcomes, rounded, values

SMALL = 12
"""A whole number up to this occurs for many reasons."""
_NEAR, _FAR = 12, 30
"""For how many clauses a name or a small number stands for a result, and for how many a number under 100 does."""
_MOST_OPERANDS = 40
_MOST_SOURCES = 4

_EQUALS = re.compile(r"=(?!>)|≈|≡|\\approx|\\equiv")
_OPERATOR = re.compile(r"[-+−*/×÷·^]|\\(?:times|cdot|div)|\bx\b")
# What may stand between an equals sign and its result: white space, a currency, a sign, and markup.
_BEFORE_RESULT = re.compile(
    r"(?:[\s$€£¥₹&~{]|\*\*|\\[$,;!(\[\]]|\\(?:boxed|[dt]?frac|math[a-z]{2}|textbf)|(?P<minus>[-−]))*"
)
# What makes a number only the start of an expression, as in `2x`, `2(a + b)` or `2\sqrt{3}`.
_GOES_ON = re.compile(r"[a-z](?![a-z])|[(^²³!√π]|\s*(?:[-+−/×÷·]\s|\*(?!\*)|\\(?:sqrt|pi|frac|times|cdot|div|left))")
_OVER = re.compile(r"/|\}\{")
_NAME = re.compile(r"(?<![A-Za-z\\'’])[A-Za-z](?:_\{?\w\}?)?(?![A-Za-z'’(])")
_IN_UNKNOWNS = re.compile(r"[\d(][a-z](?![a-z])|(?<![A-Za-z])[a-z]\d?[\^²(]")
_ASSIGNED = re.compile(rf"(?<![\w\\])(?<![-+*/×] )({_NAME.pattern}) *=")
_UNKNOWN = re.compile(rf"(?:[-+*/×] ?|\d)({_NAME.pattern})(?! ?\$?\d)|(?<!\d )({_NAME.pattern}) ?[-+*/×^]")


@dataclass(frozen=True, slots=True)
class StepResult:
    """One result, at the place where it is computed."""

    value: Fraction
    text: str
    """The value in digits, such as `1200`, `-0.5` or `2/3`."""
    step: int
    start: int
    """Where its number starts in that step."""
    clause: Clause
    operands: tuple[float, ...]
    parents: tuple[int, ...]
    """The positions of the earlier results that it uses."""
    size: float
    """The value without its sign, which is how numbers in a text are compared."""

    @property
    def calculation(self) -> str:
        """The clause that computes it, on one line."""
        return " ".join(CALCULATOR_MARK.sub("", self.clause.text).split()).rstrip(".")


@dataclass
class Working:
    """The numbers of one solution."""

    results: list[StepResult] = field(default_factory=list)
    first_stated: dict[float, int] = field(default_factory=dict)
    """The step that first has each number, computed or not. The problem's own numbers have -1."""
    uses: list[tuple[int, int]] = field(default_factory=list)
    """Pairs of steps: one that takes a number, and each that has computed it, or else stated it as a fact."""
    answers: tuple[int, ...] = ()
    """The positions of the results that the final answer states."""

    def behind(self, positions: Iterable[int]) -> set[int]:
        """These results, and all that they are computed from."""
        found = set(positions)
        for position in reversed(range(max(found, default=-1) + 1)):
            if position in found:
                found.update(self.results[position].parents)
        return found


def working_of(
    steps: Sequence[str], problem: str = "", answer: str | None = None, *, with_uses: bool = False
) -> Working:
    """Find the results in a solution's steps. The time is linear in the text.

    A result is a number that stands alone after an equals sign, or, in words, a new number that follows by one
    operation from the numbers just before it. A later use of its value refers to where it was last computed.
    `with_uses` also fills `uses`, which takes longer.

    Example:
        >>> working = working_of(["4 * 6 = 24 jars.", "Taking away 5 leaves 19."], answer="19")
        >>> [(result.text, result.parents) for result in working.results], working.answers
        ([('24', ()), ('19', (0,))], (1,))
    """
    reader = _Reader(problem)
    read = reader.read_with_uses if with_uses else reader.read
    for index, step in enumerate(steps):
        for clause in clauses(step, index):
            read(clause)
    reader.working.answers = reader.sources(values(answer or "")[:_MOST_OPERANDS])
    return reader.working


class _Reader:
    def __init__(self, problem: str) -> None:
        self.working = Working(first_stated=dict.fromkeys(values(problem), -1))
        self._place = 0
        """How many clauses have been read."""
        self._latest: dict[object, tuple[int, float]] = {}
        """For a value, a fraction's two numbers or a name: its result's position, and the last place that it counts."""
        self._computed_in: dict[float, list[int]] = defaultdict(list)
        self._stated_in: dict[float, int] = {}
        self._previous: Clause | None = None
        self._last_result_at = -math.inf

    def read(self, clause: Clause) -> None:
        if clause.quantities[-1].side:
            self._read_equalities(clause)
        else:
            self._read_words(clause)
        for each in clause.quantities:
            self.working.first_stated.setdefault(each.value, clause.step)
        self._previous = clause
        self._place += 1

    def read_with_uses(self, clause: Clause) -> None:
        results, count = self.working.results, len(self.working.results)
        sources = [self._steps_behind(each.value) for each in clause.quantities]
        self.read(clause)
        computed = {result.start for result in results[count:]}
        inputs = (steps for each, steps in zip(clause.quantities, sources, strict=True) if each.start not in computed)
        taken = list(itertools.chain.from_iterable(inputs))
        taken += [results[parent].step for result in results[count:] for parent in result.parents]
        self.working.uses += [(clause.step, step) for step in taken if step >= 0]
        if not computed:
            for each in clause.quantities:
                self._stated_in.setdefault(each.value, clause.step)

    def sources(self, numbers: Sequence[float], names: Sequence[str] = ()) -> tuple[int, ...]:
        """The positions of the results that these numbers and names stand for."""
        found = (self._latest.get(key) for key in (*numbers, *itertools.pairwise(numbers), *names))
        return tuple(dict.fromkeys(each[0] for each in found if each and self._place <= each[1]))

    def _steps_behind(self, value: float) -> list[int]:
        return self._computed_in[value][-_MOST_SOURCES:] or [self._stated_in.get(value, -1)]

    def _read_equalities(self, clause: Clause) -> None:
        starts = [clause.start + sign.end() for sign in _EQUALS.finditer(clause.text)]
        operands: list[NumberMention] = []
        begun = clause.start
        for side, group in itertools.groupby(clause.quantities, key=lambda each: each.side):
            written = list(group)
            end = starts[side] if side < len(starts) else clause.start + len(clause.text)
            if side and (own := _result_at_start(clause, written, starts[side - 1], end)):
                self._add_equality(clause, own, starts[side - 1], operands, _part(clause, begun, starts[side - 1]))
                # In `2 * 3 = 6 and 6 + 4 = 10`, the rest of this side starts the next calculation.
                operands, begun = written[len(own) :] or own, own[-1].start
            else:
                operands += written

    def _add_equality(
        self, clause: Clause, own: list[NumberMention], start: int, operands: list[NumberMention], left: str
    ) -> None:
        numbers = [each.value for each in operands[-_MOST_OPERANDS:]]
        names = [one or other for one, other in _UNKNOWN.findall(left[-200:])]
        is_calculation = len(numbers) + len(names) > 1 and all(name in self._latest for name in names)
        parents = self.sources(numbers, names)
        if not is_calculation and all(each.value in self.working.first_stated for each in own):
            return  # `x = 5` or `2x + 3 = 11` only repeats a number that is known.
        if own[0].value == 0 and _IN_UNKNOWNS.search(left[-200:]):
            return  # `x^2 - 12x + 16 = 0` is an equation to solve.
        if len(numbers) < 2 and not parents and self._previous and self._previous.results:
            # `x = 16` is solved from the equation before it.
            parents = self.sources([each.value for each in self._previous.quantities[-_MOST_OPERANDS:]])
        markup = _BEFORE_RESULT.match(_part(clause, start, own[0].start))
        self._add(clause, own, numbers, parents, is_negative=bool(markup and markup["minus"]))
        for name in _ASSIGNED.findall(left[-200:])[:1]:
            self._latest[name] = len(self.working.results) - 1, self._place + _NEAR

    def _read_words(self, clause: Clause) -> None:
        """As in "381 plus 9 is 390", "Adding 9, we get 390" or "Doubling it gives 762"."""
        *before, last = clause.quantities[-_MOST_OPERANDS:]
        if last.is_spelled or last.value in self.working.first_stated:
            return
        own = [each.value for each in before]
        earlier = [each.value for each in self._previous.quantities[-3:]] if self._previous else []
        if self._place - self._last_result_at <= 2:
            earlier.insert(0, self.working.results[-1].size)
        if operands := _all_giving(last.value, own) or _two_giving(last.value, earlier + own):
            self._add(clause, [last], operands, self.sources(operands))

    def _add(
        self,
        clause: Clause,
        own: list[NumberMention],
        operands: Sequence[float],
        parents: tuple[int, ...],
        *,
        is_negative: bool = False,
    ) -> None:
        text = ("-" if is_negative else "") + "/".join(map(_digits, own))
        value = Fraction(_digits(own[0])) / (Fraction(_digits(own[1])) if own[1:] else 1)
        results = self.working.results
        size = rounded(float(value))
        results.append(
            StepResult(
                value=-value if is_negative else value,
                text=text,
                step=clause.step,
                start=own[0].start,
                clause=clause,
                operands=tuple(operands),
                parents=parents,
                size=size,
            )
        )
        lasts_until = self._place + (math.inf if size % 1 or size >= 100 else _NEAR if size <= SMALL else _FAR)
        self._latest[size] = len(results) - 1, lasts_until
        if len(own) == 2:
            self._latest[own[0].value, own[1].value] = len(results) - 1, lasts_until
        self._computed_in[size].append(clause.step)
        self._last_result_at = self._place


def _result_at_start(clause: Clause, written: list[NumberMention], start: int, end: int) -> list[NumberMention]:
    """The number, or a fraction's two, with which a side starts, unless they are part of a longer expression."""
    if written[0].is_spelled or not _BEFORE_RESULT.fullmatch(_part(clause, start, written[0].start)):
        return []
    is_fraction = len(written) > 1 and _OVER.fullmatch(_part(clause, _end_of(written[0]), written[1].start))
    size = 2 if is_fraction and written[1].value and not written[1].is_spelled else 1
    following = _part(clause, _end_of(written[size - 1]), written[size].start if written[size:] else end)
    has_more_terms = len(written) > size and _OPERATOR.search(following.replace("**", ""))
    is_in_a_fraction = "frac" in _part(clause, start, written[0].start) and size == 1
    return [] if has_more_terms or is_in_a_fraction or _GOES_ON.match(following.lstrip("}%")) else written[:size]


def _all_giving(value: float, numbers: list[float]) -> list[float]:
    """The numbers, if the value is their sum, their product, or the first less the others."""
    if len(numbers) < 3:
        return []
    total = sum(numbers)
    return numbers if value in map(rounded, (total, 2 * numbers[0] - total, math.prod(numbers[:7]))) else []


def _two_giving(value: float, numbers: list[float]) -> list[float]:
    """Two of the last numbers from which one operation, or a percentage, gives the value."""
    for first, second in reversed(list(itertools.combinations(numbers[-5:], 2))):
        if value in outcomes(first, second) or value == rounded(first * second / 100):
            return [first, second]
    return []


def _part(clause: Clause, start: int, end: int) -> str:
    return clause.text[start - clause.start : end - clause.start]


def _end_of(number: NumberMention) -> int:
    return number.start + len(number.text)


def _digits(number: NumberMention) -> str:
    """Without separators, and without zeros that add nothing: `1,200.50` is `1200.5`."""
    whole, _, decimals = re.sub(r"[\\{},]", "", number.text).partition(".")
    return f"{int(whole or 0)}.{decimals}".rstrip("0").rstrip(".")
