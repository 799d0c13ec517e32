"""Equations with unknowns, and tests at sample points of whether one is an identity or two are consistent."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable, Value, equal, multiply, subtract
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator, sample
from thoughtdag.analysis.maths.algebra.polynomials import common_factor, numerator, roots
from thoughtdag.analysis.maths.grammar.statements import Side, Statement
from thoughtdag.analysis.maths.grammar.trees import Symbol, Tree, difference, symbols

_ATTEMPTS = 4


@dataclass(frozen=True, slots=True)
class Equation:
    left: Tree
    right: Tree
    symbols: frozenset[str]
    text: str
    is_ambiguous: bool = False
    """A side has other readings than this one."""
    has_units: bool = False
    result: Side | None = field(default=None, compare=False, repr=False)
    """Where the right side is written."""
    _sampled: list[Value] = field(default_factory=list, init=False, compare=False, repr=False)

    def residuals(self, count: int, evaluator: Evaluator) -> list[Value]:
        """Left minus right at the first few sample points, which are the same for every equation."""
        while len(self._sampled) < count:
            self._sampled.append(evaluator.value(self.residual, sample(self.symbols, len(self._sampled) + 1)))
        return self._sampled[:count]

    @property
    def is_assignment(self) -> bool:
        return isinstance(self.left, Symbol) and not symbols(self.right)

    @property
    def residual(self) -> Tree:
        return difference(self.left, self.right)


def equation_of(statement: Statement) -> Equation | None:
    """A chain of equalities as one equation, from its first side to its last."""
    if set(statement.relations) != {"="} or statement.modulus:
        return None
    left, right = statement.sides[0], statement.sides[-1]
    if not (left.trees and right.trees and (unknowns := left.symbols | right.symbols)):
        return None
    if isinstance(right.trees[0], Symbol) and not left.symbols:
        left, right = right, left
    ambiguous = len(left.trees) + len(right.trees) > 2
    text = f"{left.text} = {right.text}"
    return Equation(
        left=left.trees[0],
        right=right.trees[0],
        symbols=unknowns,
        text=text,
        is_ambiguous=ambiguous,
        has_units=bool(left.units or right.units),
        result=right,
    )


def counterexample(
    left: Tree, right: Tree, unknowns: frozenset[str], evaluator: Evaluator, known: Mapping[str, Value]
) -> dict[str, Value] | None:
    """A point where the two differ, or None if they are the same function. Raises Undecidable if that is unclear."""
    agreed = 0
    for attempt in range(2 * _ATTEMPTS):
        point = sample(unknowns, attempt)
        with suppress(Undecidable):
            if not equal(evaluator.value(left, {**known, **point}), evaluator.value(right, {**known, **point})):
                return point
            if (agreed := agreed + 1) == _ATTEMPTS:
                return None
    raise Undecidable


def is_combination(target: Equation, others: Sequence[Equation], evaluator: Evaluator) -> bool:
    """Whether the equation is a sum of multiples of the others."""
    basis: list[tuple[int, list[Value]]] = []

    def reduced(equation: Equation) -> list[Value]:
        row = equation.residuals(len(others) + 2, evaluator)
        for pivot, other in basis:
            evaluator.spend(4 * len(row))
            factor = multiply(row[pivot], 1 / other[pivot])
            row = [subtract(mine, multiply(factor, theirs)) for mine, theirs in zip(row, other, strict=True)]
        return row

    for other in others:
        with suppress(Undecidable):
            if any(row := reduced(other)):
                basis.append((next(place for place, entry in enumerate(row) if entry), row))
    return not any(reduced(target))


def clash(
    first: Equation, second: Equation, evaluator: Evaluator, known: Mapping[str, Value]
) -> dict[str, Value] | None:
    """None if the two equations are consistent. Else a solution of the first alone, or {} if none is simple.

    Raises Undecidable where neither is a rational function of any unknown.
    """
    unknowns = (first.symbols | second.symbols) - known.keys()
    found: list[dict[str, Value]] = []
    for variable in sorted(unknowns & first.symbols & second.symbols)[:3]:
        with suppress(Undecidable):
            for attempt in range(1 if len(unknowns) == 1 else 2):
                others = sample(unknowns - {variable}, attempt)
                solutions = _own_solutions(first, second, variable, evaluator, {**known, **others})
                if solutions is None:
                    return None
                found.append({**others, variable: solutions[0]} if solutions else {})
    if not found:
        raise Undecidable
    return max(found, key=lambda point: (bool(point), all(isinstance(value, Fraction) for value in point.values())))


def _own_solutions(
    first: Equation, second: Equation, variable: str, evaluator: Evaluator, known: Mapping[str, Value]
) -> list[Value] | None:
    """Solutions of the first, or None if the second shares one."""
    polynomial = numerator(first.residual, variable, evaluator, known)
    if len(polynomial) < 2:
        raise Undecidable
    solutions = roots(polynomial) if len(polynomial) <= 3 else []
    try:
        other = numerator(second.residual, variable, evaluator, known)
    except Undecidable:
        if not solutions:
            raise
        shared = any(not evaluator.value(second.residual, {**known, variable: each}) for each in solutions)
    else:
        shared = len(common_factor(polynomial, other, evaluator)) > 1
    return None if shared else solutions
