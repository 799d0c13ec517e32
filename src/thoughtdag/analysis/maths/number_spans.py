"""Finding a text's numbers and plain calculations, with their offsets, so that a wrong result can be rewritten."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from thoughtdag.analysis.maths.algebra.arithmetic import Undecidable, is_exact
from thoughtdag.analysis.maths.algebra.evaluator import Evaluator
from thoughtdag.analysis.maths.checks.arithmetic import check_values, gives_percent
from thoughtdag.analysis.maths.checks.conventions import Conventions, conventions
from thoughtdag.analysis.maths.checks.side_pairs import SidePair
from thoughtdag.analysis.maths.checks.tallies import is_tally
from thoughtdag.analysis.maths.checks.verdicts import Fails, Holds
from thoughtdag.analysis.maths.grammar.parser import numeral
from thoughtdag.analysis.maths.grammar.statements import Side, Statement, statements
from thoughtdag.analysis.maths.grammar.tokens import tokenize
from thoughtdag.analysis.maths.grammar.trees import lone_numeral


@dataclass(frozen=True, slots=True)
class Number:
    """A number as it is written, at `text[start:end]`."""

    value: Fraction
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Calculation:
    """Arithmetic on numbers alone, said to equal one number."""

    expression: str
    value: Fraction
    """The true value of the expression."""
    stated: Number
    holds: bool
    """True also where the stated number is the value rounded."""


def numbers(text: str) -> list[Number]:
    """Each number written in digits, without its sign. The 2 of `x2` or `x_2` is part of a name."""
    return [
        Number(numeral(token.text).value, token.start, token.end)
        for token in tokenize(text)
        if token.kind == "number"
        and text[token.start : token.end] == token.text
        and not _ends_a_name(text, token.start)
    ]


def _ends_a_name(text: str, position: int) -> bool:
    before = text[max(0, position - 2) : position]
    is_cross = len(before) == 2 and before[0].isdigit() and before[1] == "x"
    return (before[-1:].isalpha() and not is_cross) or before.endswith(("_", "_{"))


def calculations(text: str) -> list[Calculation]:
    """The calculations that can be read beyond doubt, in order. Of a chain, its first expression and last number."""
    evaluator, agreed = Evaluator(), conventions(text)
    found: list[Calculation] = []
    for statement in statements(text):
        if statement.relations and not statement.modulus:
            with suppress(Undecidable):
                found += _calculation(statement, evaluator, agreed)
    return found


def _calculation(statement: Statement, evaluator: Evaluator, agreed: Conventions) -> Iterator[Calculation]:
    positions = {id(side): position for position, side in enumerate(statement.sides)}

    def link(left: Side, right: Side) -> SidePair:
        return SidePair(
            left=left,
            relation="=",
            right=right,
            statement=statement,
            evaluator=evaluator,
            known={},
            conventions=agreed,
            position=positions[id(left)],
        )

    last, sides = statement.sides[-1], _expressions(statement)
    if not sides or not (stated := _stated(last)):
        return
    first = sides[0]
    for side, following in pairwise(sides):  # a running tally begins anew at each equals sign
        if is_tally(link(side, following), evaluator.value(side.trees[0])):
            first = following
    verdict, value = check_values(link(first, last)), evaluator.value(first.trees[0])
    if isinstance(verdict, Holds | Fails) and is_exact(value):
        in_percent = last.tokens[-1].text == "%" and not gives_percent(first)
        yield Calculation(first.text, value * 100 if in_percent else value, stated, isinstance(verdict, Holds))


def _expressions(statement: Statement) -> list[Side]:
    """The sides that lead up to the last by equals signs, and are arithmetic on numbers."""
    sides = []
    for side, relation in zip(statement.sides[-2::-1], reversed(statement.relations), strict=True):
        if relation != "=" or not side.trees or side.symbols:
            break
        if not lone_numeral(side.trees[0]):
            sides.append(side)
    return sides[::-1]


def _stated(side: Side) -> Number | None:
    tokens = [token for token in side.tokens if token.kind != "unit" and token.text not in ("$", "%", "{", "}")]
    if not side.trees or [token.text for token in tokens[:-1]] not in ([], ["-"]) or tokens[-1].kind != "number":
        return None
    value = numeral(tokens[-1].text).value
    return Number(-value if len(tokens) == 2 else value, tokens[0].start, tokens[-1].end)
