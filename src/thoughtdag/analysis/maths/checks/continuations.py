"""Equalities that are spread over two statements, with words in place of the equals sign."""

import re

from thoughtdag.analysis.maths.checks.cues import Cue
from thoughtdag.analysis.maths.grammar.statements import Side, Statement, plain
from thoughtdag.analysis.maths.grammar.trees import lone_numeral

_SAME = re.compile(
    r"""[ ,.]*(?:(?:which|this|that|it)\ )?
        (?:(?:further\ )?(?:simplifie|reduce|expand|evaluate)s\ (?:further\ )?to|factors\ (?:as|into)
          |is\ equal\ to|equals|can\ be\ (?:further\ )?(?:(?:re)?written\ as
          |simplified\ (?:to|as)|factored\ (?:as|into)))[ :\n]*
       |,?\ we\ can\ (?:re)?write\ (?:it|this)\ as[ :\n]*
       |[ ,.\n]*(?:(?:now|next|then),?\ )?(?:simplif|expand|calculat|comput|evaluat|combin)[a-z]+
        (?:\ (?:this|it|further|each\ term|(?:the\ |like\ |these\ )+(?:terms|expression)))*
        (?:,?\ (?:we\ get|we\ have|gives(?:\ us)?))?[ :\n]*""",
    re.VERBOSE,
)
_JOINS = re.compile(r"is|simpl|reduc|expand|evalu|factor|equal|writ|calcul|comput|combin", re.IGNORECASE)
_SUBJECT = re.compile(
    r"(?:\A|[.:,;(\n]|\b(?:since|because|as|that|so|and|then|is|get|have|expression|term|gives))[ \n]*\Z"
)
_COMPLETE = re.compile(r" *(?:\Z|[.,;)\n])")
_LABEL = re.compile(r"[a-z][a-z' ]*\Z")


def said_equal(first: Statement, second: Statement) -> Statement | None:
    """The equality that words state: `2(x + 1)`, which simplifies to `2x + 1`; `20% of 50` is `12`."""
    left, right = first.sides[-1], second.sides[0]
    if len(left.tokens) < 3 or not 0 < second.start - first.end < 80 or set(first.relations) - {"="} or first.modulus:
        return None
    if not _JOINS.search(first.source, first.end, second.start):
        return None
    words = plain(first.source[first.end : second.start])
    if not (_SAME.fullmatch(words) or (words == " is " and _is_spoken(left) and not left.symbols | right.symbols)):
        return None
    if not (left.trees and right.trees) or lone_numeral(left.trees[0]) or not _COMPLETE.match(second.after):
        return None
    # After an equation, "which simplifies to" speaks of the equation.
    if any(side.symbols & left.symbols for side in first.sides[:-1]):
        return None
    if not first.relations and not _SUBJECT.search(first.before):
        return None
    return Statement([left, right], ["="], first.source, first.start, second.end)


def resumed(last: Statement | None, statement: Statement, cue: Cue) -> Statement | None:
    """The equality that a repeated left side implies: `Total = 3 + 4`, then `Total = 8`, gives `3 + 4 = 8`."""
    if last is None or cue.branches or {last.relations[-1], statement.relations[0]} != {"="}:
        return None
    unfinished, next_side = last.sides[-1], statement.sides[1]
    if sum(token.kind == "number" for token in unfinished.tokens) + bool(last.modulus) < 2:
        return None
    if not (unfinished.trees and next_side.trees) or unfinished.symbols != next_side.symbols:
        return None
    if not (name := _name(statement)) or name != _name(last):
        return None
    if lone_numeral(unfinished.trees[0]) and not last.modulus:
        return None
    begun = [token.text for token in next_side.tokens]
    if len(statement.sides) > 2 and begun == [token.text for token in unfinished.tokens[: len(begun)]]:
        return None  # a long calculation, worked through from its left end
    between = Cue(cue.words.rstrip().removesuffix(name))
    if unfinished.symbols:  # `y = 2x + 1` and `y = 3x` may be two lines
        goes_on = between.is_silent and len(name) > 4 and not statement.sides[0].trees
    else:
        goes_on = between.is_silent or between.rewrites
    if not goes_on:
        return None
    modulus = last.modulus or statement.modulus
    return Statement([unfinished, next_side], ["="], statement.source, statement.start, statement.end, modulus)


def _is_spoken(side: Side) -> bool:
    """Whether its operators are words. After a formula, "is" can mean many things."""
    return any(token.kind == "sign" and side.source[token.start].isalpha() for token in side.tokens)


def _name(statement: Statement) -> str:
    """What stands before the first equals sign, be it a formula or words."""
    first = statement.sides[0]
    if first.tokens:
        return "" if first.trees and not first.symbols else first.text
    return label[0].strip() if (label := _LABEL.search(statement.before)) else ""
