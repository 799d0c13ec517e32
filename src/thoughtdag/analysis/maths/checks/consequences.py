"""Checks that an equation is consistent with the values and equations that earlier statements established."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable, Value, add, equal, shown
from thoughtdag.analysis.maths.algebra.equations import Equation
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator
from thoughtdag.analysis.maths.algebra.linear import Form, is_constant, linear_form, value_of, with_equation
from thoughtdag.analysis.maths.algebra.rounding import could_be_rounded, has_rounded, within
from thoughtdag.analysis.maths.checks.cues import Cue
from thoughtdag.analysis.maths.checks.knowledge import MOST_EQUATIONS, Knowledge
from thoughtdag.analysis.maths.checks.verdicts import HOLDS, Fails, StatementVerdict, at_point, false_value
from thoughtdag.analysis.maths.grammar.trees import Symbol, lone_numeral

_CONVERSIONS = (12, 24, 60, 100, 1000, 3600, 10**6, 10**9)
_ROUNDING = 0.02


def learned(equation: Equation, knowledge: Knowledge, evaluator: Evaluator) -> Knowledge:
    """The knowledge with one more equation. One that contradicts the others is taken to begin a new case."""
    if equation.symbols & knowledge.disputed:
        return knowledge
    rounded = knowledge.rounded or has_rounded(equation.residual)
    try:
        zero = linear_form(equation.residual, knowledge.solved, evaluator)
        if not is_constant(zero):
            return knowledge._replace(solved=with_equation(knowledge.solved, zero), rounded=rounded)
    except Undecidable:
        return knowledge._replace(pending=(*knowledge.pending, equation)[-MOST_EQUATIONS:], rounded=rounded)
    if not zero or not knowledge.solved:
        return knowledge
    if equation.is_assignment and not rounded:  # `x = 2`, then `x = 3`: either may be meant from here on
        return knowledge.in_a_new_case()._replace(disputed=equation.symbols)
    return learned(equation, knowledge.in_a_new_case(), evaluator)


def check_against_solved(equation: Equation, cue: Cue, knowledge: Knowledge, evaluator: Evaluator) -> StatementVerdict:
    """Check an equation against the unknowns solved so far: `x = 3`, then `2x + 1 = 8`."""
    zero = linear_form(equation.residual, knowledge.solved, evaluator)
    if not zero:
        return HOLDS
    if not cue.derives or equation.is_ambiguous:
        return None
    if not is_constant(zero):
        return _check_as_solution(equation, cue, knowledge, evaluator)
    earlier = [each for each in knowledge.equations if each.symbols & equation.symbols]
    rewritten = cue.rewrites and knowledge.previous in earlier[-1:] and equation.is_assignment
    if not rewritten and not all(_is_linear(each, evaluator) for each in earlier):
        return None  # an equation with several solutions, taken in turn
    if equation.is_assignment and (
        not earlier or any(each.is_assignment and each.left == equation.left for each in earlier)
    ):
        return None
    if cue.is_silent and earlier and earlier[-1].left == equation.left and lone_numeral(earlier[-1].right):
        return None  # `3s = 200`, `3s = 240`: a list of cases
    if cue.is_silent and isinstance(equation.left, Symbol) and not equation.is_assignment:
        return None  # one more line in a list of lines
    if _follows_from_one(equation, knowledge, evaluator):
        return None
    values = knowledge.values
    if equation.symbols <= values.keys():
        return _mismatch(equation, knowledge, values, evaluator)
    if knowledge.rounded or has_rounded(equation.residual) or isinstance(equation.left, Symbol):
        return None
    return Fails(
        f"{equation.text} cannot hold: by what is stated before, its sides differ by {shown(abs(value_of(zero)))}"
    )


def _follows_from_one(equation: Equation, knowledge: Knowledge, evaluator: Evaluator) -> bool:
    """Whether it is an earlier equation with stated values put in. Then the contradiction arose before it."""
    stated: Mapping[str, Form] = {}
    for each in knowledge.equations:
        if each.is_assignment and each.left != equation.left:
            with suppress(Undecidable):
                stated = {**stated, **dict.fromkeys(each.symbols, linear_form(each.right, {}, evaluator))}
    for each in knowledge.equations:
        with suppress(Undecidable):
            zero = linear_form(each.residual, stated, evaluator)
            if not is_constant(zero) and not linear_form(equation.residual, with_equation(stated, zero), evaluator):
                return True
    return False


def _is_linear(equation: Equation, evaluator: Evaluator) -> bool:
    try:
        linear_form(equation.residual, {}, evaluator)
    except Undecidable:
        return False
    return True


def _check_as_solution(equation: Equation, cue: Cue, knowledge: Knowledge, evaluator: Evaluator) -> StatementVerdict:
    """Check a stated solution of the previous equation: `x^2 = 49`, so `x = 9`."""
    if not equation.is_assignment or not knowledge.pending or knowledge.pending[-1] is not knowledge.previous:
        return None
    source, values = knowledge.pending[-1], learned(equation, knowledge, evaluator).values
    if source.is_ambiguous or equation.symbols != source.symbols or not source.symbols <= values.keys():
        return None
    if equal(evaluator.value(source.left, values), evaluator.value(source.right, values)):
        return HOLDS
    if _brackets_a_solution(equation, source, values, evaluator):
        return None
    fails = None if cue.uses_more else _mismatch(source, knowledge, values, evaluator)
    return fails and Fails(fails.witness)  # the values that differ are not this statement's


def _brackets_a_solution(
    equation: Equation, source: Equation, values: Mapping[str, Value], evaluator: Evaluator
) -> bool:
    """Whether the stated value is a solution rounded."""
    (name,), numeral = equation.symbols, lone_numeral(equation.right)
    if numeral is None:
        return False
    step = Fraction(10) ** -numeral.places * Fraction(99, 100)
    below, above = (
        evaluator.value(source.residual, {**values, name: add(values[name], each)}) for each in (-step, step)
    )
    return not (below.imag or above.imag) and (below < 0) != (above < 0)


def _mismatch(
    equation: Equation, knowledge: Knowledge, values: Mapping[str, Value], evaluator: Evaluator
) -> Fails | None:
    left, right = evaluator.value(equation.left, values), evaluator.value(equation.right, values)
    if could_be_rounded(equation.left, equation.right, evaluator, values):
        return None
    if knowledge.rounded and (within(left, right, _ROUNDING) or not (left and right)):
        return None
    if equation.has_units and any(
        within(left * n, right, 0.005) or within(left, right * n, 0.005) for n in _CONVERSIONS
    ):
        return None
    point = {name: values[name] for name in equation.symbols}
    value = false_value(right, left, equation.result) if equation.result else None
    if equation.is_assignment:
        return Fails(f"{equation.text} is false: what is stated before gives {at_point(point)}", value=value)
    return Fails(
        f"{equation.text} is false where {at_point(point)}: the sides are {shown(left)} and {shown(right)}", value=value
    )
