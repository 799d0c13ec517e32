"""Expression trees: their node types, and functions that build, walk and rewrite them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Numeral:
    value: Fraction
    places: int = 0
    """How many decimals it was written with."""


@dataclass(frozen=True, slots=True)
class Symbol:
    """A variable, or anything else whose value the text does not give, such as `f(2)` or `a_{n+1}`."""

    name: str


@dataclass(frozen=True, slots=True)
class Apply:
    """An operator, a function, a constant, or a pair of brackets around several items."""

    operator: str
    operands: tuple["Tree", ...] = ()


Tree: TypeAlias = Numeral | Symbol | Apply

PI = Apply("π")


def whole(value: int) -> Numeral:
    return Numeral(Fraction(value))


def apply(operator: str, *operands: Tree) -> Apply:
    return Apply(operator, operands)


def quotient(above: Tree, below: Tree) -> Apply:
    return apply("*", above, apply("reciprocal", below))


def difference(left: Tree, right: Tree) -> Apply:
    return apply("+", left, apply("negative", right))


def operator_of(tree: Tree) -> str:
    return tree.operator if isinstance(tree, Apply) else ""


def parts(tree: Tree) -> Iterator[Tree]:
    """The tree and everything in it, in the order of writing."""
    pending = [tree]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, Apply):
            pending += reversed(part.operands)


def numerals(tree: Tree) -> list[Numeral]:
    return [part for part in parts(tree) if isinstance(part, Numeral)]


def symbols(tree: Tree) -> frozenset[str]:
    found: set[str] = set()
    pending = [tree]
    for part in pending:
        if type(part) is Symbol:
            found.add(part.name)
        elif type(part) is Apply and part.operator in ("sum", "prod"):
            found |= frozenset[str]().union(*map(symbols, part.operands)) - symbols(part.operands[0])
        elif type(part) is Apply:
            pending += part.operands
    return frozenset(found)


def lone_numeral(tree: Tree) -> Numeral | None:
    """The numeral of a tree that is just a written number, such as `-3`, `12%` or `1.2 × 10^5`."""
    match tree:
        case Numeral():
            return tree
        case Apply("negative" | "%", (inner,)):
            return lone_numeral(inner)
        case Apply("*", (inner, Apply("^", (Numeral(10), _)))):
            return lone_numeral(inner)
    return None


def substituted(tree: Tree, new: Mapping[Tree, Tree]) -> Tree:
    if tree in new:
        return new[tree]
    if isinstance(tree, Apply):
        return Apply(tree.operator, tuple(substituted(operand, new) for operand in tree.operands))
    return tree


def replaced(tree: Tree, old: Tree, new: Tree) -> Tree:
    """The tree with another part in the place of that very object."""
    if tree is old:
        return new
    if isinstance(tree, Apply):
        return Apply(tree.operator, tuple(replaced(operand, old, new) for operand in tree.operands))
    return tree


def both_signs(tree: Tree) -> list[Tree]:
    """The two trees that one with a `±` stands for."""
    signs = [part for part in parts(tree) if isinstance(part, Apply) and part.operator == "±"]
    if len(signs) != 1:
        return [tree]
    return [replaced(tree, signs[0], each) for each in (signs[0].operands[0], apply("negative", *signs[0].operands))]
