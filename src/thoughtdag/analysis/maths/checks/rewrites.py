"""The check that an equation follows from the one that it is said to rewrite."""

from contextlib import suppress
from dataclasses import replace

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable
from thoughtdag.analysis.maths.algebra.equations import Equation, clash, counterexample, is_combination
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator
from thoughtdag.analysis.maths.algebra.rounding import has_rounded
from thoughtdag.analysis.maths.checks.cues import Cue
from thoughtdag.analysis.maths.checks.knowledge import Knowledge
from thoughtdag.analysis.maths.checks.verdicts import HOLDS, Fails, StatementVerdict, at_point
from thoughtdag.analysis.maths.grammar.trees import (
    Apply,
    Symbol,
    Tree,
    numerals,
    operator_of,
    parts,
    substituted,
    symbols,
)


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
