"""The check of equalities, inequalities, congruences and divisibility between two sides with no unknowns."""

from fractions import Fraction

from thoughtdag.analysis.maths import units
from thoughtdag.analysis.maths.algebra.arithmetic import (
    ORDERS,
    Undecidable,
    Value,
    equal,
    inexact,
    integer,
    is_exact,
    order,
    shown,
    subtract,
)
from thoughtdag.analysis.maths.algebra.rounding import could_be_rounded, within
from thoughtdag.analysis.maths.checks.accusations import is_a_calculation, is_a_slip
from thoughtdag.analysis.maths.checks.exemptions import is_exempt
from thoughtdag.analysis.maths.checks.numeric_labels import is_label
from thoughtdag.analysis.maths.checks.side_pairs import SidePair
from thoughtdag.analysis.maths.checks.tallies import is_tally, is_worked_in_parts
from thoughtdag.analysis.maths.checks.verdicts import HOLDS, Fails, Loose, StatementVerdict, false_value
from thoughtdag.analysis.maths.grammar.parser import numeral
from thoughtdag.analysis.maths.grammar.statements import Side, split
from thoughtdag.analysis.maths.grammar.trees import lone_numeral, operator_of


def check_values(link: SidePair) -> StatementVerdict:
    try:
        if link.statement.modulus or link.relation == "≡":
            return _congruence(link)
        if link.relation in ORDERS:
            return _order(link)
        if link.relation in "∣∤":
            return _divisibility(link)
        if link.relation not in "=≈":
            return None
        if operator_of(link.left.trees[0]) == "()" or any(token.text == "±" for token in link.left.tokens):
            return None
        return _measures(link) or _equality(link)
    except Undecidable:
        return None


def _equality(link: SidePair) -> StatementVerdict:
    if any(equal(link.value(left), link.value(right)) for left, right in link.readings()):
        return HOLDS
    left, right = link.value(link.left.trees[0]), link.value(link.right.trees[0])
    if any(could_be_rounded(*pair, link.evaluator, link.known) for pair in link.readings()):
        return None if link.is_bare else HOLDS
    if is_tally(link, left):
        return Loose(f"{link.text} is a running tally: the two sides are not equal")
    if is_exempt(link, left, right):
        return None
    if is_worked_in_parts(link, left, right):
        return Loose(f"{link.text} works out only a part: the two sides are not equal")
    if is_a_slip(link, left, right):
        return Loose(f"{_witness(link, left, right)}, which may come from rounding")
    if not (link.is_bare or is_a_calculation(link, left)):
        return None
    is_working = not (link.is_first or link.is_last or lone_numeral(link.right.trees[0]))
    if any(token.text == "°" for token in link.right.tokens):  # shown in degrees, like the other side
        left = min(map(link.value, link.left.trees), key=lambda value: inexact(abs(subtract(value, right))))
    value = false_value(right, left, link.right)
    return Fails(_witness(link, left, right), is_working, value)


def _witness(link: SidePair, left: Value, right: Value) -> str:
    decimal = "." in link.text or "$" in link.text
    left_is, right_is = (shown(value, as_decimal=decimal) for value in (left, right))
    if link.is_bare:
        return f"{link.left.text} is not {link.right.text}"
    if operator_of(link.right.trees[0]) == "%" and not gives_percent(link.left):
        left_is = shown(left * 100, as_decimal=True) + "%"
    if lone_numeral(link.right.trees[0]) or right_is == link.right.text:
        return f"{link.left.text} is {left_is}, not {link.right.text}"
    if lone_numeral(link.left.trees[0]) or left_is == link.left.text:
        return f"{link.right.text} is {right_is}, not {link.left.text}"
    return f"{link.left.text} is {left_is}, but {link.right.text} is {right_is}"


def gives_percent(side: Side) -> bool:
    """`3/4 * 100` is already a number of percent."""
    return side.tokens[-1].text == "100" and side.tokens[-2:][0].text == "*"


def _measures(link: SidePair) -> StatementVerdict:
    """`4 feet - 40 inches = 8 inches`, where every number has a unit of one kind."""
    left, right = _measured(link.left), _measured(link.right)
    sizes = {size for _, size in left + right}
    if not left or len(right) != 1 or len(sizes) < 2 or len({kind for kind, _ in sizes}) > 1:
        return None
    ((stated, (_, unit)),) = right
    total = sum(amount * size for amount, (_, size) in left) / unit
    if total == stated:
        return HOLDS
    if len(left) == 1 or abs(total - stated) < 1 or within(total, stated, 0.02) or not _are_fixed(link):
        raise Undecidable
    return Fails(
        f"{link.left.text} is {shown(total, as_decimal=True)} {units.head(link.right.units[0])}, not {link.right.text}",
        value=false_value(stated, total, link.right),
    )


def _measured(side: Side) -> list[tuple[Fraction, tuple[int, Fraction]]]:
    """Each term's amount and the size of its unit; nothing, unless all terms are measures."""
    if not side.units:
        return []
    terms, signs = split(side.tokens, lambda token: token.text in ("+", "-"))
    found = []
    for sign, term in zip(["+", *signs], terms, strict=True):
        if [token.kind for token in term] != ["number", "unit"] or not (size := units.size(term[1].text)):
            return []
        found.append((numeral(term[0].text).value * (1 if sign == "+" else -1), size))
    return found


def _are_fixed(link: SidePair) -> bool:
    """A day may be 8 hours, a quarter may be counted as one coin, and `hours a day` are no hours."""
    named = link.left.units + link.right.units
    return not any(units.head(unit) in units.VARIABLE for unit in named) and all(
        " " not in unit for unit in link.left.units
    )


def _order(link: SidePair) -> StatementVerdict:
    values = [(link.value(left), link.value(right)) for left, right in link.readings()]
    if link.left.units != link.right.units:
        return None
    if any(not equal(*pair) if link.relation == "≠" else order(*pair) in ORDERS[link.relation] for pair in values):
        return HOLDS
    left, right = values[0]
    if link.relation != "≠" and equal(left, right) and not (is_exact(left) and is_exact(right)):  # too close to tell
        return None
    after_word = link.statement.before.rstrip(" ")[-1:].isalpha() and not link.statement.leads_in
    if link.is_first and after_word and not link.statement.in_formula and is_label(link, left, right):
        return None
    if link.is_bare:  # unless it is given as a reason, it may be a condition that is being tried
        is_reason = (
            link.statement.before.rstrip().endswith(("since", "because", "so")) or not link.statement.before.strip()
        )
        return Fails(f"{link.text} is false") if is_reason and link.is_first else None
    return Fails(f"{link.text} is false: the sides are {shown(left)} and {shown(right)}", firm=link.relation == "≠")


def _congruence(link: SidePair) -> StatementVerdict:
    written = link.statement.modulus
    if not written or not written.trees or link.relation not in "=≡":
        return None
    if (modulus := integer(link.value(written.trees[0]))) < 2:
        return None
    residues = [[link.evaluator.residue(tree, modulus, link.known) for tree in pair] for pair in link.readings()]
    if any(left == right for left, right in residues):
        return HOLDS
    if not lone_numeral(written.trees[0]) and link.right.text == str(modulus):  # 1000 mod 2^8=256 is 232
        return None
    left, right = (shown(Fraction(residue)) for residue in residues[0])
    value = false_value(Fraction(residues[0][1]), Fraction(residues[0][0]), link.right)
    if right == link.right.text:
        return Fails(f"modulo {shown(Fraction(modulus))}, {link.left.text} is {left}, not {right}", value=value)
    return Fails(
        f"modulo {shown(Fraction(modulus))}, {link.left.text} is {left}, but {link.right.text} is {right}", value=value
    )


def _divisibility(link: SidePair) -> StatementVerdict:
    divisor, number = (integer(link.value(side.trees[0])) for side in (link.left, link.right))
    if not divisor:
        return None
    if (number % divisor == 0) == (link.relation == "∣"):
        return HOLDS
    return Fails(f"{link.text} is false: the remainder is {shown(Fraction(number % abs(divisor)))}")
