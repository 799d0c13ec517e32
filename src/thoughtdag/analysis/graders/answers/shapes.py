"""Parsing an answer into its shape: a quantity, an interval, an equation or inequality, or a set of these."""

import re
from dataclasses import dataclass
from typing import TypeAlias

from thoughtdag.analysis.maths import units
from thoughtdag.analysis.maths.grammar.parser import readings
from thoughtdag.analysis.maths.grammar.prose import interpreted
from thoughtdag.analysis.maths.grammar.statements import split
from thoughtdag.analysis.maths.grammar.tokens import Token, tokenize
from thoughtdag.analysis.maths.grammar.trees import Apply, Symbol, Tree, apply, both_signs, operator_of, parts, symbols

MOST_ITEMS = 60

INFINITY = Apply("∞")
_FLIPPED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}
_TRAILING_WORDS = re.compile(r"(?<=[\d}$)]) ?([A-Za-z]+)((?:[ /][A-Za-z]+){0,6})(\^[23]|[²³]|)\Z")
_NOT_UNITS = re.compile(r"pi|sqrt|ln|log|sin|cos|tan")


@dataclass(frozen=True)
class Quantity:
    trees: tuple[Tree, ...]
    unit: str = ""
    name: Tree | None = None
    """The `x` of `x = 3`."""
    marks: frozenset[str] = frozenset()
    """Percent and degree signs."""


@dataclass(frozen=True)
class RelationShape:
    left: Tree
    relation: str
    right: Tree


@dataclass(frozen=True)
class Several:
    """An unordered collection of answers, such as the roots of an equation."""

    items: tuple["Shape", ...]


Shape: TypeAlias = Quantity | RelationShape | Several


def shape_of(text: str) -> Shape | None:
    """Parse a normalised answer. None if the text is not wholly mathematics."""
    if (words := _TRAILING_WORDS.search(text[-80:])) and _is_unit(words[1], spaced=words[0][0] == " "):
        text = f"{text.removesuffix(words[0])}\\text{{{words[1]}{words[2].replace('/', ' per ')}}}{words[3]}"
    tokens = [token for token in tokenize(text, in_formula=True) if token.text != "\\quad"]
    pieces, _ = split(interpreted(tokens), lambda token: token.text in (",", ";", "and", "or", "∪"))
    if len(pieces) > MOST_ITEMS:
        return None
    items: list[Shape] = []
    for piece in filter(None, pieces):
        if (item := _item(piece)) is None:
            return None
        items += item.items if isinstance(item, Several) else [item]
    return items[0] if len(items) == 1 else Several(tuple(items)) if any(pieces) else None


def _is_unit(word: str, *, spaced: bool) -> bool:
    if len(word) == 1:
        return spaced and word in "mgLshJKNVW"
    return not _NOT_UNITS.fullmatch(word) and (units.is_measure(word) or (spaced and len(word) > 2))


def _item(tokens: list[Token]) -> Shape | None:
    pieces, relations = split(tokens, lambda token: token.kind == "relation")
    sides = [readings(piece) for piece in pieces]
    kinds = {token.kind for token in tokens}
    if not sides[-1] or ("unit" in kinds and "number" not in kinds and not any(token.text == "π" for token in tokens)):
        return None
    if not relations or (set(relations) <= {"=", "∈"} and _is_named(sides)):
        return _quantity(pieces[-1], sides[-1], sides[0][0] if relations and sides[0] else None)
    if not all(sides):
        return None
    trees = [side[0] for side in sides]
    if interval := _interval(trees, relations):
        return Quantity((interval,))
    if relations == ["≠"] and isinstance(trees[0], Symbol) and not symbols(trees[1]):
        ends = (apply("negative", INFINITY), trees[1]), (trees[1], INFINITY)
        return Several(tuple(Quantity((apply("()", *each),)) for each in ends))
    if len(relations) > 1:
        return None
    if relations[0] in ">≥":
        return RelationShape(trees[1], _FLIPPED[relations[0]], trees[0])
    return RelationShape(trees[0], relations[0], trees[1])


def _is_named(sides: list[tuple[Tree, ...]]) -> bool:
    """Whether the answer is the last side alone, as in `x = 3`, `(x, y) = (1, 2)` and `2 + 3 = 5`."""
    if not sides[0] or len(sides) > 2:
        return True
    first, last = sides[0][0], sides[-1][0]
    if isinstance(first, Symbol):
        return first not in parts(last)
    return operator_of(first) == "()" or not any(isinstance(part, Symbol) for part in (*parts(first), *parts(last)))


def _quantity(tokens: list[Token], trees: tuple[Tree, ...], name: Tree | None) -> Shape | None:
    tree = trees[0]
    if isinstance(tree, Apply) and tree.operator == "⦃⦄":
        members = [each for member in tree.operands for each in both_signs(member)]
        return Several(tuple(Quantity((each,)) for each in members)) if len(members) <= MOST_ITEMS else None
    if len(signed := both_signs(tree)) > 1:
        return Several(tuple(Quantity((each,), name=name) for each in signed))
    unit = " ".join(token.text for token in tokens if token.kind == "unit")
    unit = unit or ("$" if tokens[0].text == "$" else "")
    return Quantity(trees, unit, name, frozenset(token.text for token in tokens) & {"%", "°"})


def _interval(trees: list[Tree], relations: list[str]) -> Tree | None:
    """`t ≥ 3` as `[3, ∞)`."""
    if set(relations) <= {">", "≥"}:
        trees, relations = trees[::-1], [_FLIPPED[relation] for relation in reversed(relations)]
    unknown = [any(isinstance(part, Symbol) and part.name != "e" for part in parts(tree)) for tree in trees]
    if not set(relations) <= {"<", "≤"} or sum(unknown) != 1 or not isinstance(trees[unknown.index(True)], Symbol):
        return None
    if unknown == [True, False]:
        trees, relations = [apply("negative", INFINITY), *trees], ["<", *relations]
    elif unknown == [False, True]:
        trees, relations = [*trees, INFINITY], [*relations, "<"]
    elif unknown != [False, True, False]:
        return None
    return apply(("(" if relations[0] == "<" else "[") + (")" if relations[1] == "<" else "]"), trees[0], trees[2])
