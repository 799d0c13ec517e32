"""Evaluate CEL expressions. Integers and decimals can be mixed, and an undefined name is always an error."""

import functools
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from thoughtdag.common.strings import shorten
from thoughtdag.graph import Json
from thoughtdag.processes.numbers import Spelled, plain

LONGEST_EXPRESSION = 4000

_MACROS = ("all", "exists", "exists_one", "filter", "map")
_MEMBERS = ("member_dot", "member_index")
_TYPES = frozenset(("bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"))


class ExpressionError(ValueError):
    """An expression cannot be parsed or evaluated."""


@dataclass(frozen=True, slots=True)
class Reads:
    """The variables and step outputs that an expression or a template refers to."""

    names: frozenset[str] = frozenset()
    steps: frozenset[str] = frozenset()
    structured: frozenset[str] = frozenset()
    """The steps of whose output it takes a field or an item."""
    tested: frozenset[str] = frozenset()
    """The steps of which it asks whether they have an output, as in `"ID" in steps`."""

    def __or__(self, other: "Reads") -> "Reads":
        return Reads(
            names=self.names | other.names,
            steps=self.steps | other.steps,
            structured=self.structured | other.structured,
            tested=self.tested | other.tested,
        )


@functools.lru_cache(maxsize=1 << 15)  # a large document's worth, since each is asked for more than once
def reads_of(expression: str) -> Reads:
    """What an expression refers to, found without evaluating it."""
    names, bound, steps, structured, tested = set(), set(), set(), set(), set()
    for tree in _parse(expression).iter_subtrees():
        if tree.data in ("ident", "dot_ident"):
            names.add(str(tree.children[0]))
        elif tree.data == "member_dot_arg" and tree.children[1] in _MACROS and len(tree.children) > 2:
            bound.add(_only_token(tree.children[2].children[0]))
        elif step := _step_read(tree):
            steps.add(step)
        elif tree.data in _MEMBERS and (step := _step_read(tree.children[0])):
            structured.add(step)
        elif step := _step_tested(tree):
            tested.add(step)
    return Reads(frozenset(names - bound - _TYPES), frozenset(steps), frozenset(structured), frozenset(tested))


def holds(expression: str, names: Mapping[str, Json]) -> bool:
    value = evaluate(expression, names)
    if not isinstance(value, bool):
        raise ExpressionError(f"`{shorten(expression)}` must be true or false, and it is {shorten(repr(value), 40)}")
    return value


def evaluate(expression: str, names: Mapping[str, Json]) -> Json:
    # Checked first, since CEL would forgive `undefined && false`.
    if undefined := sorted(reads_of(expression).names - names.keys()):
        raise undefined_name(undefined[0])
    used = names.keys() & set(re.findall(r"\w+", expression))
    try:
        program = _environment().program(_parse(expression), _operators())
        value = program.evaluate({name: _to_cel(names[name]) for name in used})
        if isinstance(value, Exception):
            raise value
        return plain(_from_cel(value))
    except Exception as error:  # the library lets Python's own through
        raise ExpressionError(f"`{shorten(expression)}` has no value: {_reason(error)}") from None


def undefined_name(name: str) -> ExpressionError:
    return ExpressionError(f"the name {name} is not defined. Add --var {name}=VALUE to `run` or `resume`")


def _reason(error: Exception) -> str:
    """The library's message, without its own classes and without a dump of every variable."""
    match error.args:
        case ("no such key", _, (key,)):
            return shorten(f"no such key {key}", 200)
        case (message, *_):
            noise = r"\(in activation.*|Token\('RULE', '\w+'\) applied to |<class '(?:[\w.]*\.)?|(?:Type)?'>"
            return shorten(re.sub(noise, "", str(message), flags=re.DOTALL), 200)
    return type(error).__name__


@functools.cache
def _environment() -> Any:
    import celpy

    return celpy.Environment()


@functools.lru_cache(maxsize=256)
def _parse(expression: str) -> Any:
    from celpy.celparser import CELParseError

    if len(expression) > LONGEST_EXPRESSION:
        raise ExpressionError(f"the expression is too long: the limit is {LONGEST_EXPRESSION:,} characters")
    try:
        return _environment().compile(expression)
    except CELParseError as error:
        where = f" (at column {error.column})" if error.column else ""
        raise ExpressionError(f"`{shorten(expression)}` is not a CEL expression{where}") from None


def _step_read(tree: Any) -> str | None:
    """The id in `steps.ID` or `steps["ID"]`."""
    while len(getattr(tree, "children", ())) == 1:
        tree = tree.children[0]
    if getattr(tree, "data", None) not in _MEMBERS or _only_token(tree.children[0]) != "steps":
        return None
    if tree.data == "member_dot":
        return str(tree.children[1])
    return _string_literal(tree.children[1])


def _step_tested(tree: Any) -> str | None:
    """The id in `"ID" in steps`."""
    if tree.data != "relation" or len(tree.children) != 2 or tree.children[0].data != "relation_in":
        return None
    return _string_literal(tree.children[0]) if _only_token(tree.children[1]) == "steps" else None


def _string_literal(tree: Any) -> str | None:
    quoted = re.fullmatch(r"""(["'])([^"'\\]*)\1""", _only_token(tree))
    return quoted[2] if quoted else None


def _only_token(tree: Any) -> str:
    while len(getattr(tree, "children", ())) == 1:
        tree = tree.children[0]
    return str(tree) if isinstance(tree, str) else ""


def _to_cel(value: Json) -> Any:
    from celpy import celtypes

    match value:
        case Spelled():
            number = _to_cel(value + 0)  # type: ignore[operator]
            number.spelled = value  # lost in any sum, and kept if the number is only picked
            return number
        case bool():
            return celtypes.BoolType(value)
        case int() if -(2**63) <= value < 2**63:
            return celtypes.IntType(value)
        case int() | float():
            return celtypes.DoubleType(float(value))
        case str():
            return celtypes.StringType(value)
        case list():
            return celtypes.ListType([_to_cel(item) for item in value])
        case dict():
            return celtypes.MapType({_to_cel(key): _to_cel(item) for key, item in value.items()})
    return value


def _from_cel(value: Any) -> Any:
    from celpy import celtypes

    if isinstance(value, Exception):
        raise value
    if isinstance(value, celtypes.BoolType | bool):
        return bool(value)
    if isinstance(value, list):
        return [_from_cel(item) for item in value]
    if isinstance(value, dict):
        return {_from_cel(key): _from_cel(item) for key, item in value.items()}
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "spelled"):
        return value.spelled
    return next((kind(value) for kind in (int, float) if isinstance(value, kind)), value)


def _kind(value: Any) -> str:
    kinds = {bool: "a boolean", int: "a number", float: "a number", str: "text", list: "a list", dict: "a map"}
    named = (words for kind, words in kinds.items() if isinstance(value, kind))
    return "null" if value is None else next(named, type(value).__name__)


@functools.cache
def _operators() -> dict[str, Callable[..., Any]]:
    from celpy import celtypes
    from celpy.evaluation import CELEvalError, base_functions

    def comparison(compare: Callable[[Any, Any], bool]) -> Callable[..., Any]:
        def apply(*sides: Any) -> Any:
            try:
                left, right = map(_from_cel, sides)
            except CELEvalError as error:
                return error
            with_null = compare in (operator.eq, operator.ne) and None in (left, right)
            if compare is not _is_in and _kind(left) != _kind(right) and not with_null:
                return CELEvalError(f"cannot compare {_kind(left)} with {_kind(right)}")
            if compare is _is_in and not isinstance(right, list | dict):
                return CELEvalError(f"`in` needs a list or a map, not {_kind(right)}")
            return celtypes.BoolType(compare(left, right))

        return apply

    def arithmetic(name: str) -> Callable[..., Any]:
        def apply(*sides: Any) -> Any:
            if {type(side) for side in sides} == {celtypes.IntType, celtypes.DoubleType}:
                sides = tuple(celtypes.DoubleType(float(side)) for side in sides)
            result: Any = base_functions[name](*sides)
            return _to_cel(result) if type(result) in (float, str, list) else result

        return apply

    def string(value: Any) -> Any:
        return celtypes.StringType(value.spelled.text) if hasattr(value, "spelled") else base_functions["string"](value)

    names = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
    comparisons = {f"_{sign}_": comparison(getattr(operator, name)) for sign, name in names.items()}
    sums = {f"_{sign}_": arithmetic(f"_{sign}_") for sign in "+-*/"}
    return comparisons | sums | {"_in_": comparison(_is_in), "string": string}


def _is_in(item: Any, container: Any) -> bool:
    return any(_kind(item) == _kind(each) and item == each for each in container)
