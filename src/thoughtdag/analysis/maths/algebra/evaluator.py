"""The evaluator of expression trees. Its budget counts operations, not time, so verdicts are reproducible."""

import zlib
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache

from thoughtdag.analysis.maths.algebra.arithmetic import (
    FOLDS,
    MOST_BITS,
    OPERATIONS,
    Undecidable,
    Value,
    bits,
    integer,
    is_exact,
    precise,
)
from thoughtdag.analysis.maths.grammar.trees import Apply, Numeral, Symbol, Tree

WORK = 60_000
"""In additions of small fractions: about a fifth of a second."""

_INEXACT_WORK = 20
_CHEAP = ("negative", "reciprocal", "%", "abs")
_SMALL = 2**400
_MOST_TERMS = 2000
_NOTHING: Mapping[str, Value] = {}


class Evaluator:
    def __init__(self) -> None:
        self.work_left = WORK
        self._constant: dict[int, tuple[Tree, Value]] = {}
        self._results: dict[tuple[object, ...], Value] = {}  # the same roots and sines come up again and again

    def spend(self, work: int) -> None:
        self.work_left -= work
        if self.work_left < 0:
            raise Undecidable

    def value(self, tree: Tree, known: Mapping[str, Value] = _NOTHING) -> Value:
        """Evaluate a tree. Raises Undecidable if its value is undefined, unknown or over the budget."""
        return _as_value(self._computed(tree, known))

    def _computed(self, tree: Tree, known: Mapping[str, Value]) -> Value:
        """A whole number stays an int as long as it can: arithmetic on Fractions takes ten times as long."""
        if not isinstance(tree, Apply):
            value = tree.value if isinstance(tree, Numeral) else known.get(tree.name)
            if value is None:
                raise Undecidable
            if type(value) is not Fraction:
                return value
            above, below = value.as_integer_ratio()
            return above if below == 1 else value
        operator = tree.operator
        self.spend(len(tree.operands))
        if operator in ("sum", "prod"):
            return self._series(tree, known)
        if operator not in FOLDS and operator not in OPERATIONS:
            raise Undecidable
        operands = [self._computed(operand, known) for operand in tree.operands]
        if (small := _of_small_ratios(operator, operands)) is not None:
            return small
        values = list(map(_as_value, operands))
        if operator in FOLDS:
            return self._folded(operator, values)
        try:
            if operator in _CHEAP:
                return self._paid(OPERATIONS[operator](*values))
            if (key := (operator, *operands, *map(type, operands))) not in self._results:
                self._results[key] = OPERATIONS[operator](*values)
            return self._paid(self._results[key])
        except (ZeroDivisionError, OverflowError):
            raise Undecidable from None

    def remembered(self, tree: Tree) -> Value:
        """The value of a tree without unknowns. Each side of a chain is asked for more than once."""
        if id(tree) not in self._constant:
            self._constant[id(tree)] = tree, self.value(tree)  # the tree is kept, so that its id stays its own
        return self._constant[id(tree)][1]

    def residue(self, tree: Tree, modulus: int, known: Mapping[str, Value]) -> int:
        """The value modulo a number, also of a power that is too large to write out."""
        self.spend(1 + modulus.bit_length() ** 2 // 10_000)
        try:
            match tree:
                case Apply("+" | "*" as operator, operands):
                    residues = [Fraction(self.residue(operand, modulus, known)) for operand in operands]
                    return int(self._folded(operator, residues) % modulus)
                case Apply("negative", (inner,)):
                    return -self.residue(inner, modulus, known) % modulus
                case Apply("reciprocal", (inner,)):
                    return pow(self.residue(inner, modulus, known), -1, modulus)
                case Apply("^", (base, exponent)):
                    times = integer(self.value(exponent, known))
                    self.spend(times.bit_length() * (1 + modulus.bit_length() ** 2 // 100_000) // 10)
                    return pow(self.residue(base, modulus, known), times, modulus)
        except ValueError:  # no inverse
            pass
        return integer(self.value(tree, known)) % modulus

    def _folded(self, operator: str, values: list[Value]) -> Value:
        result = values[0]
        for value in values[1:]:
            result = self._paid(FOLDS[operator](result, value))
        return result

    def _series(self, tree: Apply, known: Mapping[str, Value]) -> Value:
        index, first, last, term = tree.operands
        start, stop = integer(self.value(first, known)), integer(self.value(last, known))
        if not isinstance(index, Symbol) or not 0 <= stop - start < _MOST_TERMS:
            raise Undecidable
        self.spend(stop - start)
        terms = [self.value(term, {**known, index.name: Fraction(at)}) for at in range(start, stop + 1)]
        return self._folded("+" if tree.operator == "sum" else "*", terms)

    def _paid(self, value: Value) -> Value:
        size = bits(value)
        if size > MOST_BITS:
            self.spend(size)
            raise Undecidable
        if size > 500 or not is_exact(value):
            self.spend(size * size // 500_000 if is_exact(value) else _INEXACT_WORK)
        return value


def _as_value(computed: Value) -> Value:
    return Fraction(computed) if type(computed) is int else computed


def _of_small_ratios(operator: str, operands: list[Value]) -> Value | None:
    """The commonest operations, on numerators and denominators. None if anything is inexact or large."""
    above, below = (0 if operator == "+" else 1), 1
    if operator == "^":
        if type(times := operands[1]) is not int or not 0 < times < 8:
            return None
        operands = operands[:1] * times
    elif operator not in ("+", "*", "negative", "reciprocal"):
        return None
    for operand in operands:
        if type(operand) is not int and type(operand) is not Fraction:
            return None
        top, bottom = operand.as_integer_ratio()
        above, below = above * bottom + top * below if operator == "+" else above * top, below * bottom
        if not -_SMALL < above < _SMALL > below:
            return None
    if operator == "reciprocal":
        return Fraction(below, above) if above else None
    above = -above if operator == "negative" else above
    return above if below == 1 else Fraction(above, below)


def constant(name: str) -> Value:
    """The value of `e` or `i` as a mathematical constant."""
    return +precise().e if name == "e" else precise().mpc(0, 1)


def sample(names: Iterable[str], attempt: int) -> dict[str, Value]:
    """Positive whole values for variables, which depend only on their names and the attempt."""
    return {name: _sampled(name, attempt) for name in names}


@lru_cache(maxsize=1024)
def _sampled(name: str, attempt: int) -> Fraction:
    return Fraction(2 + zlib.crc32(f"{attempt}{name}{attempt}".encode()) % (9 + 30 * attempt))
