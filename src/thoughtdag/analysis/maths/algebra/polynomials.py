"""Polynomials in one variable, enough to tell whether two equations have a solution in common."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import zip_longest
from typing import TypeAlias

from thoughtdag.analysis.maths.algebra.arithmetic import (
    Undecidable,
    Value,
    add,
    bits,
    integer,
    multiply,
    power,
    subtract,
)
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator
from thoughtdag.analysis.maths.grammar.trees import Apply, Symbol, Tree, symbols

MOST_DEGREE = 12
_MOST_BITS = 2000

Polynomial: TypeAlias = list[Value]
"""Coefficients from the constant term up. The last is not zero."""

_ZERO, _ONE = Fraction(0), Fraction(1)


def numerator(tree: Tree, variable: str, evaluator: Evaluator, known: Mapping[str, Value]) -> Polynomial:
    """The polynomial that is zero where the tree is. Raises Undecidable unless the tree is a rational function."""

    def times(left: Polynomial, right: Polynomial) -> Polynomial:
        evaluator.spend(2 * len(left) * len(right))
        if len(left) + len(right) - 2 > MOST_DEGREE or any(bits(each) > _MOST_BITS for each in left + right):
            raise Undecidable
        result = [_ZERO] * (len(left) + len(right) - 1)
        for i, a in enumerate(left):
            for j, b in enumerate(right):
                result[i + j] = add(result[i + j], multiply(a, b))
        return _trimmed(result)

    def ratio(part: Tree) -> tuple[Polynomial, Polynomial]:
        if variable not in symbols(part):
            return _trimmed([evaluator.value(part, known)]), [_ONE]
        match part:
            case Symbol():
                return [_ZERO, _ONE], [_ONE]
            case Apply("negative", (inner,)):
                above, below = ratio(inner)
                return [-each for each in above], below
            case Apply("reciprocal", (inner,)):
                return ratio(inner)[::-1]
            case Apply("+", terms):
                above, below = [], [_ONE]
                for top, bottom in map(ratio, terms):
                    pairs = zip_longest(times(above, bottom), times(top, below), fillvalue=_ZERO)
                    above, below = _trimmed([add(*pair) for pair in pairs]), times(below, bottom)
                return above, below
            case Apply("*", factors):
                ratios = [ratio(factor) for factor in factors]
            case Apply("^", (base, exponent)) if variable not in symbols(exponent):
                if abs(count := integer(evaluator.value(exponent, known))) > MOST_DEGREE:
                    raise Undecidable
                ratios = [ratio(base) if count > 0 else ratio(base)[::-1]] * abs(count)
            case _:
                raise Undecidable
        above, below = [_ONE], [_ONE]
        for top, bottom in ratios:
            above, below = times(above, top), times(below, bottom)
        return above, below

    above, below = ratio(tree)
    if not below:
        raise Undecidable
    return _divided(above, common_factor(above, below, evaluator))[0] if len(below) > 1 else above


def common_factor(left: Polynomial, right: Polynomial, evaluator: Evaluator) -> Polynomial:
    while right:
        evaluator.spend(len(left) * len(right) * (1 + max(map(bits, right)) ** 2 // 200_000))
        left, right = right, _divided(left, right)[1]
    return left


def roots(polynomial: Polynomial) -> list[Value]:
    """The roots of a polynomial of degree one or two."""
    if len(polynomial) == 2:
        return [multiply(-polynomial[0], 1 / polynomial[1])]
    if len(polynomial) != 3:
        raise Undecidable
    c, b, a = polynomial
    root = power(subtract(multiply(b, b), multiply(4 * a, c)), Fraction(1, 2))
    return [multiply(add(-b, each), 1 / (2 * a)) for each in ((root, -root) if root else (root,))]


def _divided(above: Polynomial, below: Polynomial) -> tuple[Polynomial, Polynomial]:
    rest, result = list(above), []
    while len(rest) >= len(below):
        result.append(factor := multiply(rest.pop(), 1 / below[-1]))
        for place, coefficient in enumerate(below[:-1], len(rest) - len(below) + 1):
            rest[place] = subtract(rest[place], multiply(factor, coefficient))
    return result[::-1], _trimmed(rest)


def _trimmed(coefficients: Polynomial) -> Polynomial:
    while coefficients and not coefficients[-1]:
        coefficients.pop()
    return coefficients
