"""Incremental Gaussian elimination: linear equations are solved one at a time, as a text states them."""

from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable, Value, add, bits, multiply
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator
from thoughtdag.analysis.maths.grammar.trees import Apply, Numeral, Symbol, Tree

MOST_SOLVED = 32
_MOST_BITS = 2000
_MOST_TERMS = 12

Form: TypeAlias = Mapping[str, Value]
"""A linear expression: the coefficient of each unknown, and under CONSTANT the constant term. None is zero."""

CONSTANT = ""
_ZERO, _ONE, _MINUS_ONE = Fraction(0), Fraction(1), Fraction(-1)


def linear_form(tree: Tree, solved: Mapping[str, Form], evaluator: Evaluator) -> Form:
    """The tree in terms of the unknowns not yet solved for. Raises Undecidable if it is not linear in them."""
    evaluator.spend(2)
    if isinstance(tree, Numeral):
        return constant_form(tree.value)
    if isinstance(tree, Symbol):
        return solved.get(tree.name, {tree.name: _ONE})
    forms = [linear_form(operand, solved, evaluator) for operand in tree.operands]
    unknown = [form for form in forms if not is_constant(form)]
    if not unknown:
        return constant_form(evaluator.value(Apply(tree.operator, tuple(Numeral(value_of(form)) for form in forms))))
    result: Form = {}
    if tree.operator in ("+", "negative"):
        for form in forms:
            result = _plus(result, form, _ONE if tree.operator == "+" else _MINUS_ONE)
    elif tree.operator == "*" and len(unknown) == 1:
        result = unknown[0]
        for form in filter(is_constant, forms):
            result = _plus({}, result, value_of(form))
    else:
        raise Undecidable
    return result


def with_equation(solved: Mapping[str, Form], zero: Form) -> dict[str, Form]:
    """The solved unknowns after adding the equation `zero = 0`, which is not constant. The oldest are forgotten."""
    name = next(name for name in zero if name != CONSTANT)
    solution = _plus({}, {other: each for other, each in zero.items() if other != name}, -1 / zero[name])
    updated = {
        other: _plus({key: each for key, each in form.items() if key != name}, solution, form[name])
        if name in form
        else form
        for other, form in list(solved.items())[-MOST_SOLVED:]
    }
    return updated | {name: solution}


def constant_form(value: Value) -> Form:
    return {CONSTANT: value} if value else {}


def is_constant(form: Form) -> bool:
    return len(form) == (CONSTANT in form)


def value_of(form: Form) -> Value:
    return form.get(CONSTANT, _ZERO)


def _plus(form: Form, other: Form, times: Value) -> Form:
    result = dict(form)
    for name, coefficient in other.items():
        term = coefficient if times is _ONE else multiply(coefficient, times)
        result[name] = total = add(result[name], term) if name in result else term
        if bits(total) > _MOST_BITS or len(result) > _MOST_TERMS:
            raise Undecidable
        if not total:
            del result[name]
    return result
