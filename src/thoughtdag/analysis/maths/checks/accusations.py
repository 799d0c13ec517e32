"""Which false equalities of numbers are plain enough to be refuted, alone and among the others of their trace."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from fractions import Fraction

from thoughtdag.analysis.maths.algebra.arithmetic import Value
from thoughtdag.analysis.maths.algebra.rounding import significant_digits, within
from thoughtdag.analysis.maths.checks.side_pairs import SidePair
from thoughtdag.analysis.maths.checks.verdicts import FalseValue
from thoughtdag.analysis.maths.grammar.statements import Side
from thoughtdag.analysis.maths.grammar.trees import numerals

_SENTENCE = re.compile(r"(?:[^.?!\n。？]|\.(?=\S))*+(.?)")
_RESULT = re.compile(r"= ?\$?(-?\d[\d,]*(?:\.\d+)?)")
_NOUN = re.compile(r" +[a-z]{2,}s\b")
_FEWEST_FOR_A_MODULUS = 3


def is_a_calculation(link: SidePair, left: Value) -> bool:
    """Whether the link states the result of some arithmetic on numbers, and is no question, stage or shorthand."""
    statement = link.statement
    tokens = [*link.left.tokens, *link.right.tokens]
    rest = _SENTENCE.match(statement.source, link.right.tokens[-1].end)
    assert rest is not None
    if rest[1] in ("?", "？") or any(token.text == "mod" for token in tokens) or _has_a_name(link):
        return False
    if not _is_a_result(link.right):
        # `0.9^3 = 0.9 * 0.9 = 0.81, then * 0.9 = 0.729` gets there in stages.
        later = (Fraction(each.replace(",", "")) for each in _RESULT.findall(rest[0].partition(", ")[2]))
        return not any(within(left, result, 1e-3) for result in later)
    # `4 * 10 = 4 coins` counts what its first number counts.
    repeats = link.right.tokens[0].text in {token.text for token in link.left.tokens if token.kind == "number"}
    is_counted = _NOUN.match(statement.source, link.right.tokens[0].end) and not link.left.units
    return not (repeats and is_counted)


def is_worked_out(link: SidePair) -> bool:
    """Two expressions with nothing before or after them may be an equation that is only being tested."""
    return _is_a_result(link.right) or _is_a_result(link.left) or len(link.statement.sides) > 2


def is_a_slip(link: SidePair, left: Value, right: Value) -> bool:
    """Whether decimals agree in their first two digits. Those may come from inputs that were rounded."""
    decimals = [each for side in (link.left, link.right) for each in numerals(side.trees[0]) if each.places > 0]
    return any(significant_digits(each) > 2 for each in decimals) and within(left, right, 0.01)


def explained(values: Sequence[FalseValue], moduli: Collection[int]) -> set[FalseValue]:
    """The false values of a trace that one convention would make true: a modulus, or a unit or shorthand."""
    found = {value for value in values if any(_is_reduced(value, modulus) for modulus in moduli)}
    whole = {(each.stated, each.true) for each in values if each.stated.denominator == each.true.denominator == 1}
    for modulus in {abs(int(true - stated)) for stated, true in sorted(whole)[:50]} | {_common_gap(whole)}:
        fitting = {
            value for value in values if modulus > 2 and 0 <= value.stated < modulus and _is_reduced(value, modulus)
        }
        if len({(value.stated, value.true) for value in fitting}) >= _FEWEST_FOR_A_MODULUS:
            found |= fitting
    by_factor = defaultdict(set)
    for value in values:
        if value.stated and 1e-99 < abs(value.true / value.stated) < 1e99:
            by_factor[float(f"{float(value.true / value.stated):.4g}")].add(value)
    for factor, alike in by_factor.items():
        if abs(factor - 1) > 0.2 and len({value.true for value in alike}) > 1:
            found |= alike
    return found


def _common_gap(pairs: Collection[tuple[Fraction, Fraction]]) -> int:
    return math.gcd(*(int(true - stated) for stated, true in pairs))


def _is_reduced(value: FalseValue, modulus: int) -> bool:
    """`3^4 = 4`, modulo 7."""
    is_smaller = abs(value.stated) < modulus or (modulus > 10 and 2 * abs(value.stated) < abs(value.true))
    return is_smaller and (value.true - value.stated) % modulus == 0


def _is_a_result(side: Side) -> bool:
    """Whether it is one number, a fraction, or a number in scientific notation."""
    written = "".join("1" if token.kind == "number" else token.text for token in side.tokens if token.kind != "unit")
    return bool(re.fullmatch(r"-?(?:1(?:/1|\*1\^-?1)?|frac-?11?|11/1|1frac11)[%°]?", re.sub(r"[(){}$\\]", "", written)))


def _has_a_name(link: SidePair) -> bool:
    """Whether a letter that was taken for a unit starts a name, as in `3 mπ`."""
    source = link.statement.source
    units = (token for side in (link.left, link.right) for token in side.tokens if token.kind == "unit")
    return any(token.end > token.start and source[token.end : token.end + 1].isalpha() for token in units)
