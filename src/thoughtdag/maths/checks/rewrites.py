"""The check that an equation, inequality or congruence follows from the one that it is said to rewrite."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from thoughtdag.maths.algebra.arithmetic import ORDERS, Undecidable, Value, floor, integer, order
from thoughtdag.maths.algebra.equations import Equation, clash, counterexample, is_combination
from thoughtdag.maths.algebra.evaluator import Evaluator
from thoughtdag.maths.algebra.polynomials import numerator, roots
from thoughtdag.maths.algebra.rounding import has_rounded
from thoughtdag.maths.checks.cues import Cue
from thoughtdag.maths.checks.knowledge import Knowledge
from thoughtdag.maths.checks.verdicts import HOLDS, Fails, StatementVerdict, at_point
from thoughtdag.maths.grammar.statements import Statement
from thoughtdag.maths.grammar.trees import (
    Apply,
    Symbol,
    Tree,
    difference,
    numerals,
    operator_of,
    parts,
    substituted,
    symbols,
)

_LARGEST_MODULUS = 400


def check_rewriting(equation: Equation, cue: Cue, knowledge: Knowledge, evaluator: Evaluator) -> StatementVerdict:
    """`2(x + y) = 10`, which simplifies to `2x + y = 10`."""
    source = knowledge.previous
    if source is None or source.is_assignment or source.symbols != equation.symbols:
        return None
    if is_combination(equation, [source], evaluator):
        return HOLDS
    if cue.branches or equation.is_assignment or not _is_rewritten(equation, source, cue, knowledge, evaluator):
        return None
    return _refutation(equation, source, knowledge, evaluator)


def _is_rewritten(equation: Equation, source: Equation, cue: Cue, knowledge: Knowledge, evaluator: Evaluator) -> bool:
    if cue.rewrites or (len(equation.symbols) == 1 and cue.derives and not cue.uses_more and not cue.is_silent):
        return True
    if not cue.is_silent or len(equation.symbols) > 1:
        return False
    # With no words between them, two equations may be a system or two cases, unless they belong together.
    return knowledge.rewriting or any(
        symbols(mine)
        and not isinstance(mine, Symbol)
        and counterexample(mine, theirs, equation.symbols, evaluator, {}) is None
        for mine, theirs in ((equation.left, source.left), (equation.right, source.right))
    )


def _refutation(equation: Equation, source: Equation, knowledge: Knowledge, evaluator: Evaluator) -> Fails | None:
    if has_rounded(source.residual) or has_rounded(equation.residual):
        return None
    if any(each.places for each in numerals(equation.residual)) and {"root", "π"} & set(
        map(operator_of, parts(source.residual))
    ):
        return None
    others = [each for each in knowledge.equations if each.symbols <= equation.symbols]
    if is_combination(equation, others, evaluator):
        return None
    values = {name: value for name, value in knowledge.values.items() if name in equation.symbols}
    with suppress(Undecidable):
        if values and len(values) < len(equation.symbols) and clash(source, equation, evaluator, values) is None:
            return None
    said = f"{equation.text} does not follow from {source.text}"
    if not (source.is_ambiguous or equation.is_ambiguous):
        for first, second, which in ((source, equation, "latter"), (equation, source, "former")):
            with suppress(Undecidable):
                if (point := clash(first, second, evaluator, {})) is None:
                    return None
                return Fails(
                    f"{said}: {f'only the {which} holds at {at_point(point)}' if point else 'their solutions differ'}"
                )
    if (plain := _with_atoms(source, equation)) and clash(*plain, evaluator, {}) is not None:
        return Fails(f"{said}: their solutions differ")
    return None


def _with_atoms(first: Equation, second: Equation) -> tuple[Equation, Equation] | None:
    """The two with an unknown in place of each `sin x` or `log x`, if both have the same ones and none are related."""
    atoms = [{part for part in parts(each.residual) if _is_atom(part)} for each in (first, second)]
    if not atoms[0] or atoms[0] != atoms[1] or sum(len(symbols(atom)) for atom in atoms[0]) > len(first.symbols):
        return None
    if len({symbols(atom) for atom in atoms[0]}) < len(atoms[0]):
        return None
    names: dict[Tree, Tree] = {atom: Symbol(f"#{at}") for at, atom in enumerate(sorted(atoms[0], key=repr))}

    def renamed(equation: Equation) -> Equation:
        left, right = substituted(equation.left, names), substituted(equation.right, names)
        return replace(equation, left=left, right=right, symbols=symbols(left) | symbols(right))

    return renamed(first), renamed(second)


def _is_atom(tree: Tree) -> bool:
    if not isinstance(tree, Apply) or tree.operator in ("+", "*", "negative", "reciprocal"):
        return False
    return bool(symbols(tree.operands[1] if tree.operator == "^" else tree))


def check_condition(statement: Statement, cue: Cue, knowledge: Knowledge, evaluator: Evaluator) -> StatementVerdict:
    """`2x < 8`, so `x < 3`; and `3x ≡ 1 (mod 7)`, so `x ≡ 4 (mod 7)`. A whole number must show it false."""
    source = knowledge.last
    if source is None or cue.branches or not (cue.rewrites or (cue.is_silent and knowledge.rewriting)):
        return None
    if statement.after.startswith(" and ") or source.before.endswith(" and "):  # one of a pair of conditions
        return None
    sides = source.sides + statement.sides
    if len(names := frozenset[str]().union(*(side.symbols for side in sides))) != 1 or any(
        len(side.trees) != 1 for side in sides
    ):
        return None
    if not all(any(side.symbols for side in each.sides) for each in (source, statement)):
        return None
    (name,) = names
    if source.modulus and statement.modulus:
        candidates = range(max(_modulus(source, evaluator), _modulus(statement, evaluator)))
        # Dividing a congruence is often loose about its modulus, so one shared solution is enough.
        solutions = [{name: Fraction(each)} for each in candidates if _holds(source, {name: Fraction(each)}, evaluator)]
        if not solutions or any(_holds(statement, point, evaluator) for point in solutions):
            return None
        point = solutions[0]
    elif set(source.relations + statement.relations) <= set("<≤>≥"):
        points = ({name: Fraction(each)} for each in _near_bounds(name, (source, statement), evaluator))
        if not (
            point := next(
                (at for at in points if _holds(source, at, evaluator) and not _holds(statement, at, evaluator)), {}
            )
        ):
            return None
    else:
        return None
    return Fails(f"{statement.text} does not follow from {source.text}: only the latter holds at {at_point(point)}")


def _modulus(statement: Statement, evaluator: Evaluator) -> int:
    if not statement.modulus or not statement.modulus.trees or set(statement.relations) - {"=", "≡"}:
        raise Undecidable
    if not 1 < (modulus := integer(evaluator.value(statement.modulus.trees[0]))) <= _LARGEST_MODULUS:
        raise Undecidable
    if any(
        _is_atom(part) or operator_of(part) == "reciprocal" for side in statement.sides for part in parts(side.trees[0])
    ):
        raise Undecidable
    return modulus


def _holds(statement: Statement, point: dict[str, Value], evaluator: Evaluator) -> bool:
    if statement.modulus:
        modulus = _modulus(statement, evaluator)
        return len({evaluator.residue(side.trees[0], modulus, point) for side in statement.sides}) == 1
    return all(
        order(evaluator.value(left.trees[0], point), evaluator.value(right.trees[0], point)) in ORDERS[relation]
        for left, relation, right in statement.links()
    )


def _near_bounds(name: str, statements: tuple[Statement, ...], evaluator: Evaluator) -> list[int]:
    """Positive whole numbers on both sides of each bound, since the unknown may be a count."""
    bounds = []
    for statement in statements:
        for left, _, right in statement.links():
            if has_rounded(gap := difference(left.trees[0], right.trees[0])):
                raise Undecidable
            bounds += roots(numerator(gap, name, evaluator, {}))
    return sorted({floor(bound) + step for bound in bounds for step in (-1, 0, 1) if floor(bound) + step > 0})
