"""Detection of loosely used equals signs: running tallies (`2 + 3 = 5 × 2 = 10`) and side calculations."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable, Value, add, equal, subtract
from thoughtdag.analysis.maths.algebra.rounding import could_be_rounded, within
from thoughtdag.analysis.maths.checks.side_pairs import SidePair
from thoughtdag.analysis.maths.grammar.parser import numeral
from thoughtdag.analysis.maths.grammar.spellings import OPERATORS
from thoughtdag.analysis.maths.grammar.statements import Side, split
from thoughtdag.analysis.maths.grammar.tokens import NUMERAL
from thoughtdag.analysis.maths.grammar.trees import Apply, Numeral, Tree, lone_numeral, numerals, operator_of, parts

_REACH = 300
_MOST_OPERANDS = 24
_PLAIN = ("", "+", "*", "negative", "reciprocal", "^")
_NUMBER = re.compile(NUMERAL)
_HAS_OWN_RESULT = re.compile(
    r",? *(?:which )?(?:is|gives|makes|leaves|yields|goes|equals|comes to|→|->|=>|⇒) [^.,;]{0,12}\d"
)
_RETRACTION = re.compile(r"\b(?:wait|no|oops|actually|wrong|mistake)\b", re.IGNORECASE)
_END_OF_WORKING = re.compile(rf"\.\s|\n\n|{_RETRACTION.pattern}", re.IGNORECASE)
_WORKS_ON = re.compile(r"[ ,;.]*(?:(?:and|then) )*(?:[-+×/]|plus|minus|times|add|subtract|multipl|divid)")


def is_tally(link: SidePair, left: Value) -> bool:
    """`2 + 3 = 5 × 2`: the right side begins with the left one's value, and works on."""
    first = link.right.trees[0]
    if link.statement.in_formula and (link.is_last or link.statement.relations[-1] == "≈"):
        return False
    if _is_bracketed(link.right):  # the whole of the left side, rewritten
        return False
    is_grouped = link.right.tokens[0].text in ("(", "frac")
    if lone_numeral(first) or (
        is_grouped and (link.is_last or (link.statement.in_formula and operator_of(first) != "+"))
    ):
        return False
    if lone_numeral(link.left.trees[0]) and (link.is_first or link.is_last):
        return False
    operands = first.operands if isinstance(first, Apply) and first.operator in ("+", "*") else ()
    if not (link.is_last or link.statement.in_formula) and left in (link.value(each) for each in operands):
        return True
    while isinstance(first, Apply) and first.operator in ("+", "*", "^"):
        first = first.operands[0]
        if equal(link.value(first), left):
            return True
        if (written := lone_numeral(first)) and written.places and within(link.value(first), left, 0.02):
            return True
    return False


def is_worked_in_parts(link: SidePair, left: Value, right: Value) -> bool:
    """Whether the equals sign speaks of a part of its left side, and the text goes on with the rest."""
    if _is_bracketed(link.left) and _is_bracketed(link.right):
        return False
    if link.is_bare and not link.is_first:  # the `25 = 75` of `100 - 5^2=25 = 75`
        return (before := _neighbour(link, -1)) is not None and _is_side_calculation(before)
    if _begins_with_a_part(link, left, right) or _is_side_calculation(link):
        return True
    if _is_the_total(link, left, right):
        return True
    following = _neighbour(link, 1)
    return following is not None and _is_side_calculation(following)


def _is_the_total(link: SidePair, left: Value, right: Value) -> bool:
    """`900 + 2*120=240 + 16 = 1156`: the last number is the sum of it all, without the side calculations."""
    total, before = left, _neighbour(link, -1)
    for _ in range(_MOST_OPERANDS):
        if before is None or not _annotates(before):
            break
        total = add(total, subtract(link.value(before.left.trees[0]), numerals(before.right.trees[0])[0].value))
        if equal(total, right):
            return True
        before = _neighbour(before, -1)
    return False


def _begins_with_a_part(link: SidePair, left: Value, right: Value) -> bool:
    """`1 + 2 + 3 + 4 = 1 + 2 = 3, 3 + 4 = 7`, and `1 + 2 + 3 + 4 = 3, 6, 10`."""
    whole, part = (Counter(each.value for each in numerals(side.trees[0])) for side in (link.left, link.right))
    later = _later_numbers(link.right)
    reaches_the_total = _is_among(left, later)
    goes_on = _WORKS_ON.match(link.statement.after) if link.is_last else not lone_numeral(link.right.trees[0])
    if goes_on and abs(right) < abs(left) and _is_among(left, _later_numbers(link.right, until=_END_OF_WORKING)):
        return True  # 13 * 17 = 13 * 10 = 130, 13 * 7 = 91, total 221
    if lone_numeral(link.right.trees[0]):
        works_on = goes_on and any(each.value in whole for each in later)
        return bool(reaches_the_total or works_on) and _is_value_of_a_part(link, right)
    if link.is_last and not _HAS_OWN_RESULT.match(link.statement.after):
        return reaches_the_total and part < whole
    is_plain = all(operator_of(each) in _PLAIN for each in parts(link.left.trees[0]))
    rest = (whole - part).keys()
    taken_up = rest & {each.value for each in later[1:]}
    takes_up_the_rest = is_plain and bool(taken_up) and (taken_up == rest or not link.statement.in_formula)
    if part < whole or _is_value_of_a_part(link, right):
        return reaches_the_total or takes_up_the_rest
    # `800 / 96 = 800 / 32 = 25; 96 / 32 = 3` cancels above, then below.
    return takes_up_the_rest and len(link.left.tokens) == 3 and link.left.tokens[1].text in "/÷" and bool(part & whole)


def _is_side_calculation(link: SidePair) -> bool:
    """`40 + 2*7=14 + 9`: the number after the sign is the value of only the last part before it."""
    with suppress(Undecidable):
        left, right = link.value(link.left.trees[0]), link.value(link.right.trees[0])
        if equal(left, right) or not _annotates(link):
            return False
        works_on = not lone_numeral(link.right.trees[0]) and not (link.is_last and link.statement.in_formula)
        if works_on or _is_among(left, _later_numbers(link.right)):
            return True
        if link.is_last and _HAS_OWN_RESULT.match(link.statement.after):
            return True
        if (before := _neighbour(link, -1)) is not None:
            return _annotates(before) or (equal(link.value(before.left.trees[0]), left) and _is_tight(link))
    return False


def _is_bracketed(side: Side) -> bool:
    return side.tokens[0].text == "(" and not split(side.tokens, lambda token: token.text in OPERATORS)[1]


def _is_tight(link: SidePair) -> bool:
    """The sign has no spaces, where the one before it has."""
    source, first, last = link.left.source, link.left.tokens[0], link.left.tokens[-1]
    return source[last.end : link.right.tokens[0].start] == "=" and source[: first.start].endswith("= ")


def _annotates(link: SidePair) -> bool:
    written = [token for token in link.right.tokens if token.text != "$"]
    if written[written[0].text == "-"].kind != "number":
        return False
    stated = numerals(link.right.trees[0])[:1]
    return any(
        could_be_rounded(sized, each, link.evaluator, link.known)
        if each.places
        else equal(link.value(sized), each.value)
        for each in stated
        for end in _ends(link.left.trees[0])
        for sized in [Apply("abs", (end,))]
    )


def _ends(tree: Tree) -> Iterator[Tree]:
    """The calculations with which an expression ends, apart from itself."""
    while isinstance(tree, Apply) and tree.operands:
        if tree.operator in ("+", "*"):
            last = len(tree.operands) - 1
            yield from (Apply(tree.operator, tree.operands[at:]) for at in range(max(1, last - _MOST_OPERANDS), last))
        tree = tree.operands[0 if tree.operator == "root" else -1]
        if numerals(tree) and not lone_numeral(tree) and operator_of(tree) != "reciprocal":
            yield tree


def _is_value_of_a_part(link: SidePair, value: Value) -> bool:
    tree = link.left.trees[0]
    found = [part for part in parts(tree) if isinstance(part, Apply) and part is not tree and not lone_numeral(part)]
    if isinstance(tree, Apply) and tree.operator in ("+", "*"):
        found += (Apply(tree.operator, tree.operands[:at]) for at in range(2, min(len(tree.operands), _MOST_OPERANDS)))
    return any(equal(link.value(part), value) for part in found[: 2 * _MOST_OPERANDS])


def _neighbour(link: SidePair, offset: int) -> SidePair | None:
    """The link before or after, if it too is an equality of numbers."""
    sides, at = link.statement.sides, link.position + offset
    if not 0 <= at < len(sides) - 1 or link.statement.relations[at] != "=":
        return None
    left, right = sides[at : at + 2]
    is_numeric = left.trees and right.trees and not (left.symbols or right.symbols)
    return replace(link, left=left, right=right, position=at) if is_numeric else None


def _later_numbers(side: Side, until: re.Pattern[str] = _RETRACTION) -> list[Numeral]:
    end = side.tokens[-1].end
    return [numeral(written) for written in _NUMBER.findall(until.split(side.source[end : end + _REACH])[0])]


def _is_among(value: Value, written: list[Numeral]) -> bool:
    size = abs(value)
    return any(within(size, each.value, 0.001) if each.places else equal(size, each.value) for each in written)
