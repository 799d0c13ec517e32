"""One link of a chain such as `a = b = c`: a relation and its two sides, which is what most checks take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from thoughtdag.analysis.maths.algebra.arithmetic import Value
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator, constant
from thoughtdag.analysis.maths.checks.conventions import Conventions
from thoughtdag.analysis.maths.grammar.statements import Side, Statement
from thoughtdag.analysis.maths.grammar.trees import Apply, Symbol, Tree, lone_numeral, numerals, operator_of, parts


@dataclass(slots=True)
class SidePair:
    left: Side
    relation: str
    right: Side
    statement: Statement
    evaluator: Evaluator
    known: Mapping[str, Value]
    """The values of `e` and `i`, where they are no variables."""
    conventions: Conventions
    position: int = 0
    """The index of the relation in its statement."""

    def value(self, tree: Tree) -> Value:
        return self.evaluator.value(tree, self.known) if self.known else self.evaluator.remembered(tree)

    def readings(self) -> Iterator[tuple[Tree, Tree]]:
        for pair in product(self.left.trees, self.right.trees):
            self.evaluator.spend(5)
            yield pair

    @property
    def text(self) -> str:
        return f"{self.left.text} {self.relation} {self.right.text}"

    @property
    def unknowns(self) -> frozenset[str]:
        return (self.left.symbols | self.right.symbols).difference(self.known)

    @property
    def is_first(self) -> bool:
        return self.left is self.statement.sides[0]

    @property
    def is_last(self) -> bool:
        return self.right is self.statement.sides[-1]

    @property
    def is_bare(self) -> bool:
        """`1 = 12` is a label, a change of unit or a contradiction on purpose, but no calculation."""
        return all(lone_numeral(side.trees[0]) for side in (self.left, self.right))


def constants(sides: list[Side], conventions: Conventions) -> dict[str, Value]:
    """`i` and `e`, where these sides use them as the numbers. In `2i + 1 = 7` and `e^2 = 4` they are unknowns."""
    if not any("e" in side.letters or "i" in side.letters for side in sides):
        return {}
    names = {name for side in sides for name in side.symbols} & {"e", "i"}
    if not names:
        return {}
    everything = [part for side in sides for tree in side.trees[:1] for part in parts(tree)]
    bases = [part.operands[0] for part in everything if isinstance(part, Apply) and part.operator in ("^", "ln")]
    e, i = Symbol("e"), Symbol("i")
    is_number = {
        "i": not conventions.i_is_index and (i in bases or everything.count(i) > 1 or "e" in names),
        "e": e in bases
        and ("i" in names or any(operator_of(part) == "ln" or _is_decimal_power(part) for part in everything)),
    }
    return {name: constant(name) for name in names if is_number[name]}


def _is_decimal_power(tree: Tree) -> bool:
    return isinstance(tree, Apply) and tree.operator == "^" and any(each.places for each in numerals(tree.operands[1]))
