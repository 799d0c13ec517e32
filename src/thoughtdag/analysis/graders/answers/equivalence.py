"""Comparison of two parsed answers (see `shapes`) by their values, units and members."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction

from thoughtdag.analysis.graders.answers.shapes import INFINITY, Quantity, RelationShape, Several, Shape
from thoughtdag.analysis.maths import units
from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable, Value, equal, less, multiply
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator, constant, sample
from thoughtdag.analysis.maths.grammar.trees import (
    Apply,
    Numeral,
    Symbol,
    Tree,
    apply,
    difference,
    operator_of,
    parts,
    symbols,
)

_POINTS = 12
_AXES = {Symbol("x"), Symbol("y"), Symbol("z")}


def same_shape(left: Shape, right: Shape) -> bool | None:
    """Whether two parsed answers are equivalent, or None if that cannot be decided."""
    try:
        return _Comparison().shapes(left, right)
    except Undecidable:
        return None


def number_of(quantity: Quantity) -> float | None:
    """The value of a real number that has no variable in it."""
    if symbols(quantity.trees[0]):
        return None
    with suppress(Undecidable, OverflowError, TypeError):
        return float(Evaluator().value(quantity.trees[0], {}))
    return None


def all_of(verdicts: Iterable[bool | None]) -> bool | None:
    """`all`, where None is undecided."""
    found = set(verdicts)
    return False if False in found else None if None in found else True


def any_of(verdicts: Iterable[bool | None]) -> bool | None:
    """`any`, where None is undecided."""
    found = set(verdicts)
    return True if True in found else None if None in found else False


class _Comparison:
    def __init__(self) -> None:
        self.evaluator = Evaluator()

    def shapes(self, left: Shape, right: Shape) -> bool | None:
        self.evaluator.spend(1)
        if isinstance(left, Quantity) and isinstance(right, Quantity):
            if left.name and right.name and left.name != right.name and {left.name, right.name} <= _AXES:
                return self.relations(
                    RelationShape(left.name, "=", left.trees[0]), RelationShape(right.name, "=", right.trees[0])
                )
            return self.quantities(left, right)
        if isinstance(left, Several) and isinstance(right, Several):
            table = [[self.members(mine, theirs) for theirs in right.items] for mine in left.items]
            found = all_of(map(any_of, [*table, *zip(*table, strict=True)]))
            return (
                len(left.items) == len(right.items) and found
                if not (found and len(left.items) != len(right.items))
                else None
            )
        if isinstance(left, Several) or isinstance(right, Several):
            several, other = (left, right) if isinstance(left, Several) else (right, left)
            assert isinstance(several, Several)
            return self.as_tuple(several, other)
        relations = _as_relation(left), _as_relation(right)
        return self.relations(relations[0], relations[1]) if relations[0] and relations[1] else False

    def members(self, left: Shape, right: Shape) -> bool | None:
        if (
            isinstance(left, Quantity)
            and isinstance(right, Quantity)
            and left.name
            and right.name
            and left.name != right.name
        ):
            return False
        return self.shapes(left, right)

    def as_tuple(self, several: Several, other: Shape) -> bool | None:
        """`x = 1, y = 2` against `(1, 2)`."""
        if len(several.items) == 1:
            return self.shapes(several.items[0], other)
        items = [item for item in several.items if isinstance(item, Quantity)]
        if not isinstance(other, Quantity) or len(items) < len(several.items):
            return None if all_of(self.shapes(item, other) for item in several.items) is not False else False
        if not items or operator_of(other.trees[0]) != "()":
            return None if items and all_of(self.shapes(item, other) for item in items) else False
        names = {item.name for item in items}
        if len(names) == len(items) and all(isinstance(name, Symbol) for name in names):
            items.sort(key=lambda item: repr(item.name))
            return self.trees(apply("()", *(item.trees[0] for item in items)), other.trees[0])
        in_order = self.trees(apply("()", *(item.trees[0] for item in items)), other.trees[0])
        return None if in_order and len(items) == 2 else in_order  # (1, 2) may be an interval

    def quantities(self, left: Quantity, right: Quantity) -> bool | None:
        if units.name_other_things(left.unit, right.unit):
            return False
        sizes = units.size(left.unit), units.size(right.unit)
        scales = [units.SCALES.get(units.head(each.unit), 1) for each in (left, right)]
        if sizes[0] and sizes[1]:
            if sizes[0][0] != sizes[1][0] or (power := units.power(left.unit)) != units.power(right.unit):
                return False
            rates = units.rate(left.unit), units.rate(right.unit)
            per = rates if all(rates) else (None, None)
            return self.trees(
                _times(left, sizes[0][1] ** power / (per[0] or 1)), _times(right, sizes[1][1] ** power / (per[1] or 1))
            )
        if scales[0] != scales[1]:
            return self.trees(_times(left, scales[0]), _times(right, scales[1])) or (
                None if self.trees(left.trees[0], right.trees[0]) else False
            )
        if (verdict := self.trees(left.trees[0], right.trees[0])) is not False or (
            left.marks and left.marks == right.marks
        ):
            return verdict
        if not any_of(self.trees(mine, theirs) for mine in left.trees for theirs in right.trees):
            return False
        return True if left.marks != right.marks else None  # 50% is 50 or 0.5, but what is 1/2x?

    def trees(self, left: Tree, right: Tree) -> bool | None:
        if left == right:
            return True
        if _is_bracketed(left) or _is_bracketed(right):
            if not (isinstance(left, Apply) and isinstance(right, Apply)):
                return False
            if left.operator != right.operator or len(left.operands) != len(right.operands):
                return False
            if left.operator == "⦃⦄":
                return self.shapes(
                    *(Several(tuple(Quantity((each,)) for each in tree.operands)) for tree in (left, right))
                )
            return all_of(self.trees(*pair) for pair in zip(left.operands, right.operands, strict=True))
        if {left, right} & {INFINITY, apply("negative", INFINITY)}:
            return False
        pairs = self.sampled(left, right)
        return all(equal(*pair) for pair in pairs) if pairs else False if _plainly_differ(left, right) else None

    def relations(self, left: RelationShape, right: RelationShape) -> bool | None:
        """Two equations or inequalities are equivalent if one is a multiple of the other."""
        if left.relation != right.relation:
            return False
        pairs = self.sampled(difference(left.left, left.right), difference(right.left, right.right))
        if not (anchor := next((pair for pair in pairs if pair[0] and pair[1]), None)):
            return None
        if all(equal(multiply(mine, anchor[1]), multiply(theirs, anchor[0])) for mine, theirs in pairs):
            return left.relation in "=≠" or less(Fraction(0), multiply(*anchor))
        # `y = 1/x` and `xy = 1` are no multiples of each other.
        sides = (left.left, left.right, right.left, right.right)
        hidden = any(
            isinstance(part, Apply) and part.operator not in ("+", "*", "negative", "^") and symbols(part)
            for side in sides
            for part in parts(side)
        )
        return None if hidden else False

    def sampled(self, left: Tree, right: Tree) -> list[tuple[Value, Value]]:
        """The values of both trees at each sample point. Empty if too few points can be evaluated."""
        names = symbols(left) | symbols(right)
        known = {name: constant(name) for name in names & {"e", "i"}}
        signed = any(operator_of(part) == "abs" for tree in (left, right) for part in parts(tree))
        attempts = _POINTS if names - known.keys() else 1
        pairs = []
        for attempt in range(attempts):
            point = sample(names, attempt)
            if signed and attempt % 2:
                point = {name: -value if value % 3 else value for name, value in point.items()}
            with suppress(Undecidable):
                pairs.append((self.evaluator.value(left, point | known), self.evaluator.value(right, point | known)))
        return pairs if len(pairs) >= min(attempts, 3) else []


def _as_relation(shape: Shape) -> RelationShape | None:
    if isinstance(shape, Quantity) and shape.name:
        return RelationShape(shape.name, "=", shape.trees[0])
    return shape if isinstance(shape, RelationShape) else None


def _times(quantity: Quantity, factor: Fraction | int) -> Tree:
    return apply("*", quantity.trees[0], Numeral(Fraction(factor)))


def _is_bracketed(tree: Tree) -> bool:
    return operator_of(tree)[:1] in ("(", "[", "{", "⦃", "⟦")


def _plainly_differ(left: Tree, right: Tree) -> bool:
    """For numbers too large to work out: the same but for one numeral, which the value depends on."""
    if isinstance(left, Numeral) and isinstance(right, Numeral):
        return left.value != right.value
    if not (isinstance(left, Apply) and isinstance(right, Apply)) or left.operator != right.operator:
        return False
    if left.operator not in ("+", "*", "^", "!", "reciprocal", "negative") or len(left.operands) != len(right.operands):
        return False
    pairs = list(zip(left.operands, right.operands, strict=True))
    if left.operator == "^" and not all(isinstance(base, Numeral) and base.value > 1 for base in pairs[0]):
        return False
    if left.operator == "*" and not all(isinstance(one, Numeral) and one.value for one, other in pairs if one == other):
        return False
    if left.operator == "!" and not all(isinstance(each, Numeral) and each.value > 1 for each in pairs[0]):
        return False
    different = [pair for pair in pairs if pair[0] != pair[1]]
    return len(different) == 1 and _plainly_differ(*different[0])
