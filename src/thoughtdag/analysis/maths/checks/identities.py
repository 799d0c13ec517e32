"""The check of an expansion, factorisation or simplification.

The hard part is to tell one from an equation that is still to be solved, which looks just the same.
"""

from collections.abc import Iterable
from contextlib import suppress

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable, equal, shown
from thoughtdag.analysis.maths.algebra.equations import Equation, clash, counterexample, is_combination
from thoughtdag.analysis.maths.algebra.evaluator import sample
from thoughtdag.analysis.maths.algebra.polynomials import numerator
from thoughtdag.analysis.maths.algebra.rounding import claims_every_digit, has_rounded, has_rounded_factor, within
from thoughtdag.analysis.maths.checks.cues import Cue
from thoughtdag.analysis.maths.checks.knowledge import Knowledge
from thoughtdag.analysis.maths.checks.side_pairs import SidePair
from thoughtdag.analysis.maths.checks.unit_prefixes import has_units_as_letters
from thoughtdag.analysis.maths.checks.verdicts import HOLDS, Fails, StatementVerdict, at_point
from thoughtdag.analysis.maths.grammar.trees import Apply, Symbol, Tree, difference, operator_of, parts, symbols


def check_identity(
    link: SidePair, cue: Cue, knowledge: Knowledge, later: Iterable[Equation] | None
) -> StatementVerdict:
    """`later` are the next few equations, or None where the words themselves call the two sides the same."""
    left, right, unknowns = link.left.trees[0], link.right.trees[0], link.unknowns
    if not isinstance(left, Apply) or not link.right.symbols <= link.left.symbols:
        return None
    points = [counterexample(*pair, unknowns, link.evaluator, link.known) for pair in link.readings()]
    if (point := points[0]) is None or None in points:
        return HOLDS
    if not unknowns <= link.right.symbols or "i" in unknowns or link.conventions.moduli:
        return None
    if isinstance(right, Symbol) or _is_conditional(left) or _is_conditional(right):
        return None
    if has_units_as_letters(link) or any(name[::-1] in unknowns - {name} for name in unknowns):  # AD is DA
        return None
    equation = Equation(left, right, unknowns, link.text)
    if not _never_meet(link, unknowns):
        may_be_posed = later is not None and link.is_first
        if may_be_posed and (cue.poses or not (cue.expands or _is_expansion(link, unknowns))):
            return None
        if _may_rest_on_others(equation, link, knowledge) or (later is not None and _is_solved(equation, link, later)):
            return None
    values = [link.evaluator.value(tree, {**link.known, **point}) for tree in (left, right)]
    if has_rounded(equation.residual) and not claims_every_digit(left, right) and within(values[0], values[1], 0.01):
        return None
    if has_rounded_factor(left, right, link.evaluator, {**link.known, **point}):
        return None
    sides = " and ".join(shown(value, as_decimal="." in link.text) for value in values)
    return Fails(
        f"{link.text} is false: at {at_point(point)} the sides are {sides}", firm=not (link.is_first or link.is_last)
    )


def _never_meet(link: SidePair, unknowns: frozenset[str]) -> bool:
    """Whether the sides differ by a constant, as in `2(x + 3) = 2x + 5`, so that there is no solution to look for."""
    left, right = link.left.trees[0], link.right.trees[0]
    if isinstance(left, Apply) and isinstance(right, Apply) and left.operator == right.operator == "root":
        left, right = left.operands[0], right.operands[0]
    with suppress(Undecidable):
        points = ({**link.known, **sample(unknowns, attempt)} for attempt in range(5))
        gaps = (link.evaluator.value(difference(left, right), point) for point in points)
        first = next(gaps)
        return bool(first) and all(equal(gap, first) for gap in gaps)
    return False


def _is_conditional(tree: Tree) -> bool:
    """`|x| = -x` and `⌊n + ε⌋ = n` hold in some range, which the words may give."""
    return any(operator_of(part) in ("abs", "floor", "ceil", "min", "max", "mod", "gcd", "lcm") for part in parts(tree))


def _is_expansion(link: SidePair, unknowns: frozenset[str]) -> bool:
    """One side is a product of sums, and the other a sum of plain terms that begins as its expansion would."""
    for factored, expanded in ((link.left, link.right), (link.right, link.left)):
        product, total = factored.trees[0], expanded.trees[0]
        if operator_of(product) in ("*", "^") and _sums(product) and operator_of(total) == "+" and _sums(total) == 1:
            # An expansion has its numbers worked out, and `y^2 + 12^2` is one side of an equation.
            has_powers = any(operator_of(part) == "^" and not symbols(part) for part in parts(total))
            return not has_powers and _are_alike(link, unknowns)
    return False


def _sums(tree: Tree) -> int:
    return sum(operator_of(part) == "+" and bool(symbols(part)) for part in parts(tree))


def _are_alike(link: SidePair, unknowns: frozenset[str]) -> bool:
    """Whether the sides are of one degree and have the same leading term, in some unknown."""
    for variable in sorted(unknowns)[:3]:
        others = {**link.known, **sample(unknowns - {variable}, 1)}
        with suppress(Undecidable):
            left, right = (
                numerator(side.trees[0], variable, link.evaluator, others) for side in (link.left, link.right)
            )
            if len(left) == len(right) > 1 and equal(left[-1], right[-1]):
                return True
    return False


def _may_rest_on_others(equation: Equation, link: SidePair, knowledge: Knowledge) -> bool:
    """Whether earlier equations in the same unknowns could make it true."""
    others = [each for each in knowledge.equations if each.symbols <= equation.symbols]
    if not others:
        return False
    if not link.known and is_combination(equation, others, link.evaluator):
        return True
    values = {name: value for name, value in knowledge.values.items() if name in equation.symbols}
    if (
        values
        and counterexample(
            equation.left, equation.right, equation.symbols - values.keys(), link.evaluator, {**link.known, **values}
        )
        is None
    ):
        return True
    for other in others:
        try:
            if clash(other, equation, link.evaluator, link.known) is None:
                return True
        except Undecidable:
            return True
    return False


def _is_solved(equation: Equation, link: SidePair, later: Iterable[Equation]) -> bool:
    """Whether the text goes on to solve it, which shows that it is an equation and not an identity."""
    if "solv" in link.statement.after or "equation" in link.statement.after[:40]:
        return True
    for other in later:
        if other.symbols <= equation.symbols:
            with suppress(Undecidable):
                if clash(equation, other, link.evaluator, link.known) is None or (
                    other.is_assignment and len(equation.symbols) > 1
                ):
                    return True
    return False
