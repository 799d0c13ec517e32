"""Tests of whether rounding could explain the difference between two values."""

from collections.abc import Mapping
from fractions import Fraction

from thoughtdag.analysis.maths.algebra.arithmetic import Value, add, inexact, less, subtract
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator
from thoughtdag.analysis.maths.grammar.trees import Numeral, Tree, lone_numeral, numerals, operator_of, parts, replaced

_MOST_ROUNDED = 12


def last_place(numeral: Numeral) -> Fraction:
    return Fraction(10) ** -numeral.places


def looks_rounded(numeral: Numeral) -> bool:
    """Whether a decimal may have been rounded: 3.14 and 0.67 may; 0.5, 0.25 and 12 are taken as exact."""
    digits = numeral.value / last_place(numeral)
    return (numeral.places >= 2 and (digits % 5 != 0 or digits > 1000)) or (
        numeral.places == 1 and digits % 5 != 0 and digits > 30
    )


def has_rounded(tree: Tree) -> bool:
    return any(isinstance(part, Numeral) and looks_rounded(part) for part in parts(tree))


def slack(tree: Tree, evaluator: Evaluator, known: Mapping[str, Value], *, is_result: bool) -> Value:
    """How far the value could move if the numerals were rounded. A result may be rounded to any place, up or down."""
    result = lone_numeral(tree) if is_result else None
    rounded = (
        [result] if result else [part for part in parts(tree) if isinstance(part, Numeral) and looks_rounded(part)]
    )
    return _movement(tree, rounded, evaluator, known)


def _movement(tree: Tree, rounded: list[Numeral], evaluator: Evaluator, known: Mapping[str, Value]) -> Value:
    total, value = Fraction(0), evaluator.value(tree, known)
    for numeral in rounded[:_MOST_ROUNDED]:
        step = last_place(numeral)
        moved = evaluator.value(replaced(tree, numeral, Numeral(numeral.value + step)), known)
        total = add(total, abs(subtract(moved, value)))
    return total


def could_be_rounded(left: Tree, right: Tree, evaluator: Evaluator, known: Mapping[str, Value]) -> bool:
    gap = abs(subtract(evaluator.value(left, known), evaluator.value(right, known)))
    allowed = slack(right, evaluator, known, is_result=True)
    if not claims_every_digit(left, right):
        own = lone_numeral(left)
        allowed = add(allowed, slack(left, evaluator, known, is_result=bool(own and own.places)))
    return less(gap, allowed)


def has_rounded_factor(left: Tree, right: Tree, evaluator: Evaluator, known: Mapping[str, Value]) -> bool:
    """`√8 mc = 2.83 mc`: a decimal on one side stands for a root, a quotient or a constant on the other."""
    gap = abs(subtract(evaluator.value(left, known), evaluator.value(right, known)))
    for exact, short in ((left, right), (right, left)):
        is_one_term = operator_of(short) == "*" and "+" not in map(operator_of, parts(short))
        may_be_endless = any(operator_of(part) not in ("", "+", "*", "negative") for part in parts(exact))
        rounded = [each for each in numerals(short) if each.places > 0 and (is_one_term or may_be_endless)]
        if not rounded and is_one_term and "+" not in map(operator_of, parts(exact)):
            has_quotient = {"reciprocal", "root", "π"} & set(map(operator_of, parts(exact)))
            rounded = [each for each in numerals(short)[:1] if each.value > 10 and has_quotient]
        if less(gap, _movement(short, rounded, evaluator, known)):
            return True
    return False


def claims_every_digit(left: Tree, right: Tree) -> bool:
    """In `0.971 × 1.089 = 1.057419` the result is far finer than the factors, so they are meant exactly."""
    finest = [
        max((significant_digits(part) for part in parts(tree) if isinstance(part, Numeral) and part.places), default=0)
        for tree in (left, right)
    ]
    return finest[1] >= finest[0] + 3 and not lone_numeral(left)


def significant_digits(numeral: Numeral) -> int:
    return len(str(numeral.value.numerator * 10 ** max(0, numeral.places) // numeral.value.denominator).rstrip("0"))


def within(left: Value, right: Value, share: float) -> bool:
    return bool(abs(inexact(subtract(left, right))) <= share * max(abs(inexact(left)), abs(inexact(right))))
