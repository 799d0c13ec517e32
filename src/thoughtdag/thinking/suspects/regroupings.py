"""Detection of calculations that are part of a correct solution's, only done in another order.

Where a right solution has `80 - 21 + 7`, another may well work out `80 - 21`, but not `80 + 21`.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations, islice, pairwise, product

from thoughtdag.maths.algebra.arithmetic import Undecidable
from thoughtdag.maths.algebra.evaluator import Evaluator
from thoughtdag.maths.grammar.statements import Statement
from thoughtdag.maths.grammar.trees import Apply, Tree, operator_of
from thoughtdag.thinking.quantities import rounded

_INVERSES = {"+": "negative", "*": "reciprocal"}
_MOST_OPERANDS, _MOST_PARTS = 12, 24

Parts = dict[float, int]
"""The numbers in a sum or a product: 1 for one that is added or multiplied by, -1 for the inverse."""


class Regroupings:
    """Which numbers the right solutions add, subtract, multiply or divide, also by way of their earlier results."""

    def __init__(self, right: Iterable[Statement]) -> None:
        self._parts: dict[tuple[str, float], Parts] = {}
        self._pairs: set[tuple[str, float, float, int]] = set()
        self._stands_for: dict[float, float] = {}
        for operator, value, operands in _operations(right):
            inside = [self._inside(operator, *operand) for operand in operands]
            for first, second in combinations(inside, 2):
                for (a, sign), (b, other) in product(first.items(), second.items()):
                    self._pairs |= {(operator, a, b, sign * other), (operator, b, a, sign * other)}
            merged = (part for each in inside for part in each.items())
            self._parts.setdefault((operator, value), dict(islice(merged, _MOST_PARTS)))

    def _inside(self, operator: str, value: float, sign: int) -> Parts:
        found = {value: 1} | self._parts.get((operator, value), {})
        if operator == "*":  # a factor of a sum is a factor of each term
            found |= dict.fromkeys(self._parts.get(("+", value), {}), 1)
        return {part: sign * own for part, own in found.items()}

    def among(self, statements: Iterable[Statement]) -> set[float]:
        """The values of those of a solution's calculations that are regroupings. Later ones may build on them."""
        found = set()
        for operator, value, operands in _operations(statements):
            if all(self._are_paired(operator, *pair) for pair in pairwise(operands)):
                self._stands_for.setdefault(value, self._stands_for.get(operands[0][0], operands[0][0]))
                found.add(value)
        return found

    def _are_paired(self, operator: str, first: tuple[float, int], second: tuple[float, int]) -> bool:
        names = ({value, self._stands_for.get(value, value)} for value, _ in (first, second))
        return any((operator, a, b, first[1] * second[1]) in self._pairs for a, b in product(*names))


def _operations(statements: Iterable[Statement]) -> Iterator[tuple[str, float, list[tuple[float, int]]]]:
    """Each sum and product of numbers, inner ones first: its operator, its value, and its operands with their signs."""
    evaluator = Evaluator()
    for statement in statements:
        for side in statement.sides if statement.relations else ():
            if side.trees and not side.symbols:
                with suppress(Undecidable, OverflowError, TypeError):  # the last two: no float holds it
                    yield from _of_tree(side.trees[0], evaluator)


def _of_tree(tree: Tree, evaluator: Evaluator) -> Iterator[tuple[str, float, list[tuple[float, int]]]]:
    if not isinstance(tree, Apply):
        return
    for operand in tree.operands:
        yield from _of_tree(operand, evaluator)
    if tree.operator in _INVERSES and len(tree.operands) <= _MOST_OPERANDS:
        signed = [
            (each.operands[0], -1)
            if isinstance(each, Apply) and operator_of(each) == _INVERSES[tree.operator]
            else (each, 1)
            for each in tree.operands
        ]
        yield tree.operator, _size(tree, evaluator), [(_size(each, evaluator), sign) for each, sign in signed]


def _size(tree: Tree, evaluator: Evaluator) -> float:
    return rounded(float(abs(evaluator.value(tree))))
