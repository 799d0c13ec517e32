"""Comparison of each step's numbers with those of correct solutions to the same problem."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from thoughtdag.maths.algebra.arithmetic import Undecidable, is_exact
from thoughtdag.maths.algebra.equations import equation_of
from thoughtdag.maths.algebra.evaluator import Evaluator
from thoughtdag.maths.algebra.linear import Form, is_constant, linear_form, value_of, with_equation
from thoughtdag.maths.checks.step_reader import MOST_CHARACTERS
from thoughtdag.maths.grammar.statements import CALCULATOR_MARK, Statement, statements
from thoughtdag.thinking.quantities import Clause, clauses, outcomes, rounded, values
from thoughtdag.thinking.suspects.regroupings import Regroupings

_EVERYDAY = frozenset({1, 100})
_MOST_TRIED = 40


class References:
    """The numbers of a problem and of its right solutions."""

    def __init__(self, references: Sequence[str], problem: str) -> None:
        self.given = set(values(problem))
        self.clauses = [clause for text in references for clause in clauses(CALCULATOR_MARK.sub("", text))]
        stated = {each.value for clause in self.clauses for each in clause.quantities}
        self.results = {each.value for clause in self.clauses for each in clause.results} | (stated - self.given)
        stated |= self.given
        self.known = stated | _EVERYDAY | {rounded(value / 100) for value in stated}
        self.regroupings = Regroupings(each for text in references for each in statements(text[-MOST_CHARACTERS:]))
        self._tried = sorted(stated)[-_MOST_TRIED:]

    def are_one_step_from(self, value: float, operands: set[float]) -> bool:
        """Whether one more operation gives one of their results, without undoing what made the value."""
        return any(
            (outcomes(value, other) & self.results) - operands - {value, other, 1}
            for other in self._tried
            if other not in operands
        )


@dataclass(frozen=True, slots=True)
class Stray:
    """A number that no correct solution has in the same role: as a result if it is computed, else at all."""

    value: float
    origin: Literal["computes", "uses", "solves"]
    source: str
    """The clause or the equation that gives it."""
    operands: frozenset[float] = frozenset()
    is_near: bool = False
    """One more operation would make it a right result."""
    is_regrouped: bool = False
    """It is a part of a right calculation, done in another order."""


@dataclass(slots=True)
class Departure:
    """How one step's numbers compare with the correct solutions'."""

    strays: list[Stray] = field(default_factory=list)
    """Those that it is the first to state, and from which the solution never comes back to a right result."""
    reaches: bool = False
    """It is the first to state a number that a right solution works out."""
    calculates: bool = False
    numbers: list[float] = field(default_factory=list)


def departures(steps: Sequence[str], right: References) -> list[Departure]:
    """Compare each step with the correct solutions."""
    comparison = _Comparison(right)
    found = [comparison.of_step(step[:MOST_CHARACTERS]) for step in steps]
    returning = comparison.returning()
    for departure in found:
        departure.strays = [each for each in departure.strays if each.value not in returning]
    return found


class _Comparison:
    """A solution, read from its first step to its last."""

    def __init__(self, right: References) -> None:
        self.right = right
        self.seen: set[float] = set()
        self.computed: set[float] = set()
        self.working: list[tuple[Clause, set[float]]] = []
        self.solved: Mapping[str, Form] = {}

    def of_step(self, step: str) -> Departure:
        departure, written = Departure(), statements(step) if "=" in step else []
        regrouped = self.right.regroupings.among(written)
        for clause in clauses(CALCULATOR_MARK.sub("", step)):
            self._read(clause, regrouped, departure)
        for text, solutions in self._solutions(written):
            if self.right.results.isdisjoint(solutions):
                departure.strays.append(Stray(solutions[0], "solves", text))
            else:  # the equation is sound, so its coefficients are no strays
                departure.reaches = True
                departure.strays = [each for each in departure.strays if each.origin == "computes"]
        return departure

    def _read(self, clause: Clause, regrouped: set[float], departure: Departure) -> None:
        right, numbers = self.right, [each.value for each in clause.quantities if not each.is_spelled]
        results = {each.value for each in clause.results}
        computed = results if len(results) == 1 and len(clause.operands) > 1 else set()
        new = (set(numbers) - self.seen) | (computed - self.computed)
        for value in sorted(new):
            if value not in (right.results if value in computed else right.known):
                operands = set(clause.operands) - (set() if value in computed else {value})
                departure.strays.append(
                    Stray(
                        value,
                        "computes" if value in computed else "uses",
                        clause.text,
                        frozenset(operands),
                        right.are_one_step_from(value, operands),
                        value in regrouped,
                    )
                )
        departure.reaches |= any(value in computed or value not in right.given for value in new & right.results)
        departure.calculates |= bool(computed)
        departure.numbers += numbers
        self.working.append((clause, new))
        self.seen |= new
        self.computed |= computed

    def _solutions(self, written: list[Statement]) -> Iterator[tuple[str, list[float]]]:
        """Each linear equation that settles unknowns, with their values."""
        evaluator = Evaluator()
        for equation in filter(None, map(equation_of, written)):
            with suppress(Undecidable, OverflowError):
                if equation.is_assignment or is_constant(
                    zero := linear_form(equation.residual, self.solved, evaluator)
                ):
                    continue
                before, self.solved = self.solved, with_equation(self.solved, zero)
                settled = [
                    value_of(form)
                    for name, form in self.solved.items()
                    if is_constant(form) and before.get(name) != form
                ]
                if solutions := [rounded(abs(float(value))) for value in settled if is_exact(value)]:
                    yield equation.text, solutions

    def returning(self) -> set[float]:
        """The numbers from which the solution goes on to calculate a right result."""
        found: set[float] = set()
        for clause, new in reversed(self.working):
            results = {each.value for each in clause.results}
            is_right = len(results) == 1 and (results & new & self.right.results) - self.right.given
            if is_right or results & new & found:
                found.update(each.value for each in clause.quantities if each.value not in self.right.results)
        return found
