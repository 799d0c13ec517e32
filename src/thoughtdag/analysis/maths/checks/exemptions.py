"""Cases in which an equality with unequal sides is not refuted, such as unit conversions, estimates and labels.

An exemption leaves the statement unchecked. It never verifies it.
"""

from fractions import Fraction

from thoughtdag.analysis.maths import units
from thoughtdag.analysis.maths.algebra.arithmetic import OPERATIONS, Value, equal, is_exact, multiply, subtract
from thoughtdag.analysis.maths.algebra.rounding import has_rounded_factor, significant_digits, within
from thoughtdag.analysis.maths.checks.numeric_labels import has_flat_subscripts, is_broken_off, is_label
from thoughtdag.analysis.maths.checks.side_pairs import SidePair
from thoughtdag.analysis.maths.checks.unit_prefixes import differs_by_units
from thoughtdag.analysis.maths.grammar.trees import Apply, Numeral, Tree, lone_numeral, operator_of, parts, whole


def is_exempt(link: SidePair, left: Value, right: Value) -> bool:
    return any(exemption(link, left, right) for exemption in _EXEMPTIONS)


def _changes_unit(link: SidePair, left: Value, right: Value) -> bool:
    """`2 hours * 3 = 360 minutes`, `2 adults + 3 children = $50`."""
    if units.converts(left, right, link.left.units, link.right.units):
        return True
    before, after = ({units.head(unit) for unit in side.units} for side in (link.left, link.right))
    if "th" in before:  # places are counted in either direction
        return True
    if (before | after) & units.SCALES.keys():
        return before != after
    for side, own, other in ((link.left, before, link.right), (link.right, after, link.left)):
        if operator_of(side.trees[0]) == "+" and (len(own) > 1 or (own - {"dollar"} and not other.units)):
            return len(own) > 1 or not lone_numeral(other.trees[0])
    if units.mixed(before) or len({units.measure(unit) for unit in before} - {None, "dollar"}) > 1:
        return True
    is_rate = any("/" in unit or "per " in unit for unit in link.left.units)
    return len(before) == 1 and bool(after) and not before & after and not is_rate


def _has_lost_its_sign(link: SidePair, left: Value, right: Value) -> bool:
    """`— $(3 + 4) = -7$`, where the dash was taken for punctuation."""
    return link.is_first and link.statement.before.rstrip(" ").endswith(tuple("-−–—")) and equal(left, -right)


def _lacks_brackets(link: SidePair, left: Value, right: Value) -> bool:
    """`m = 3 + 5 / 2 = (3 + 5)/2`: the second side shows what the writer meant by the first."""
    mine, theirs = ([token.text for token in side.tokens] for side in (link.left, link.right))
    is_named = link.position == 1 and not link.statement.sides[0].is_numeric
    return is_named and mine[-2:-1] == ["/"] and theirs == ["(", *mine[:-2], ")", *mine[-2:]]


def _adds_a_percentage(link: SidePair, left: Value, right: Value) -> bool:
    """`50 + 10% = 55`."""

    def is_share(term: Tree) -> bool:
        return (
            operator_of(term) in ("%", "negative") and "%" in map(operator_of, parts(term)) and bool(lone_numeral(term))
        )

    return any(
        any(map(is_share, part.operands)) and not is_share(part.operands[0]) and part.operands[0] != whole(1)
        for part in parts(link.left.trees[0])
        if isinstance(part, Apply) and part.operator == "+"
    )


def _is_in_percent(link: SidePair, left: Value, right: Value) -> bool:
    """`3/4 = 75` with the percent sign left out or written as a word."""
    return "percent" in link.statement.before + link.statement.after and within(left * 100, right, 0.02)


def _is_estimate(link: SidePair, left: Value, right: Value) -> bool:
    """`49 × 21 ≈ 1000`; `0.1 * 7 = 0.7000000000000001`; and `√2 * 70 = 98.7`, worked with 1.41."""
    if link.relation == "≈":
        return True
    words = link.statement.before + link.statement.after
    if any(word in words for word in ("approx", "about", "round", "rough")) and within(left, right, 0.05):
        return True
    decimals = [part for side in (link.left, link.right) for part in parts(side.trees[0]) if isinstance(part, Numeral)]
    if not (decimals := [each for each in decimals if each.places > 0]):
        return False
    if max(map(significant_digits, decimals)) > 12:
        return within(left, right, 1e-9)
    if not is_exact(left) and has_rounded_factor(link.left.trees[0], link.right.trees[0], link.evaluator, link.known):
        return True
    is_endless = not is_exact(left) or (left * 10**12).denominator != 1
    return is_endless and any(within(link.value(mine), link.value(theirs), 0.01) for mine, theirs in link.readings())


def _follows_a_convention(link: SidePair, left: Value, right: Value) -> bool:
    """`5 * 3 = 1` modulo 7, `101 + 11 = 1000` in binary."""
    if link.conventions.own_operator and any(token.text == "*" for token in link.left.tokens + link.right.tokens):
        return True
    if not (is_exact(left) and is_exact(right)):
        return False
    if any(subtract(left, right) % modulus == 0 for modulus in link.conventions.moduli):
        return True
    return link.conventions.other_base and any(_holds_in_base(link, base) for base in range(2, 17))


def _holds_in_base(link: SidePair, base: int) -> bool:
    def rebased(tree: Tree) -> Tree:
        if isinstance(tree, Apply):
            return tree if tree.operator == "digits" else Apply(tree.operator, tuple(map(rebased, tree.operands)))
        if not isinstance(tree, Numeral) or tree.value.denominator != 1 or int(max(str(tree.value))) >= base:
            return tree
        return Apply("digits", (whole(base), *(whole(int(digit)) for digit in str(tree.value))))

    left, right = ({link.value(side.trees[0]), link.value(rebased(side.trees[0]))} for side in (link.left, link.right))
    return bool(left & right)


def _has_remainder(link: SidePair, left: Value, right: Value) -> bool:
    """`-17 ÷ 5 = -4 remainder 3`."""
    return any("remainder" in unit for unit in link.right.units)


def _is_another_angle(link: SidePair, left: Value, right: Value) -> bool:
    """`π/3 = π/3 × 180/π` goes over to degrees, and `arctan(-1) = 3π/4` to another quadrant."""
    if equal(multiply(left, Fraction(180)), multiply(right, OPERATIONS["π"]())):
        return True
    return any(operator_of(part).startswith("arc") for part in parts(link.left.trees[0]))


_EXEMPTIONS = (
    is_label,
    has_flat_subscripts,
    is_broken_off,
    _has_lost_its_sign,
    _lacks_brackets,
    _changes_unit,
    differs_by_units,
    _adds_a_percentage,
    _is_in_percent,
    _is_estimate,
    _follows_a_convention,
    _has_remainder,
    _is_another_angle,
)
