"""The grader for Python literals. They are parsed, and never run."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from thoughtdag.analysis.graders.answers.declarations import declarations
from thoughtdag.analysis.graders.base import Grade, GraderRow
from thoughtdag.analysis.graders.typed_values import answer_field, plain_value

MOST_CHARACTERS = 100_000
_LONGEST_LINE = 5000

_FENCE = re.compile(r"```[\w+]*\n(.*?)```", re.DOTALL)
_RESULT = re.compile(r"==|->|→|\b(?:returns?|is|be|outputs?|prints?|result|gives|get|evaluates to)\b:?|: ", re.I)
_PROSE_AFTER = re.compile(r"[.!](?:\s|\Z)|,? (?:because|since|which|as)\b| #|\n")


class Literal(NamedTuple):
    text: str
    value: Any


def python(output: Any, row: GraderRow) -> Grade:
    gold = plain_value(row["gold"])
    wanted = gold_literal(gold)
    if isinstance(output, str):
        found = find_literal(output)
        if wanted and isinstance(wanted.value, str) and not isinstance(gold, str) and found is None:
            found = Literal(output.strip(), output.strip())
    else:
        value = plain_value(output)
        value = value if wanted is None or isinstance(wanted.value, dict) else answer_field(value)
        found = Literal(repr(value), value)
    if found is None:
        return Grade(None, False if wanted else None, "python")
    declared = isinstance(output, str) and (found.text == output.strip() or bool(declarations(output)))
    if wanted is None:
        return Grade(found.text, None, "python", declared=declared)
    # JSON has no tuples, so a gold answer that came as data cannot ask for one.
    correct = same_literal(wanted.value, found.value, loose=not isinstance(gold, str))
    return Grade(found.text, correct, "python", declared=declared)


def gold_literal(gold: Any) -> Literal | None:
    """Text that is no literal stands for that string."""
    if not isinstance(gold, str):
        return None if gold is None else Literal(repr(gold), gold)
    return (literal(gold) or (declarations(gold) and find_literal(gold)) or Literal(repr(gold), gold)) if gold else None


def literal(text: str) -> Literal | None:
    """All of a text as a Python or JSON literal."""
    text = text.strip()
    if not 0 < len(text) <= MOST_CHARACTERS:
        return None
    with warnings.catch_warnings(action="ignore"):  # of escapes such as "\d"
        for parse in (ast.literal_eval, json.loads):
            try:
                return Literal(text, parse(text))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
                continue
    return None


def same_literal(one: Any, other: Any, *, loose: bool = False) -> bool:
    """As `==`, but True is not 1. With `loose`, a tuple is a list."""
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        is_alike = (loose or type(one) is type(other)) and len(one) == len(other)
        return is_alike and all(same_literal(a, b, loose=loose) for a, b in zip(one, other, strict=True))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_literal(one[key], other[key], loose=loose) for key in one)
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def find_literal(reply: str) -> Literal | None:
    """The whole reply, else its declared answer, else its last block of code, else what its last line ends with."""
    if whole := literal(reply):
        return whole
    for declaration in declarations(reply)[:5]:
        stated = declaration.text
        if declaration.form == "box":
            stated = re.sub(r"\\(?:text|texttt|mathrm)\{([^{}]*)\}|\\(?:left|right| )|\\([{}_])", r"\1\2", stated)
        below = reply[declaration.start : declaration.start + MOST_CHARACTERS].partition("\n\n")[0]
        if (found := _in(stated) or literal(below)) or declaration.form != "phrase":
            return found
    last = reply.strip().rpartition("\n")[2]
    blocks = _FENCE.findall(reply[-MOST_CHARACTERS:])
    return (None if last == "```" else _in(last)) or (_in(blocks[-1]) if blocks else None)


def _in(text: str) -> Literal | None:
    return next(filter(None, map(literal, _candidates(text.strip()[-MOST_CHARACTERS:]))), None)


def _candidates(text: str) -> Iterator[str]:
    yield text
    line = text.rpartition("\n")[2]
    if len(line) > _LONGEST_LINE:
        return
    if re.match(r"\s+return\b|def |[\"']", line) and not re.match(r"([\"']).*\1(?:\.|,? (?:because|since))", line):
        return  # a program, or a string that was cut off
    for start in (0, *(cue.end() for cue in list(_RESULT.finditer(line))[:8])):
        if re.search(r"\bnot\b|n't|\bif\b", line[:start]):
            return
        rest = line[start:].strip()
        for end in (len(rest), *(cut.start() for cut in list(_PROSE_AFTER.finditer(rest))[:4])):
            yield rest[:end].removesuffix(".").strip("`*$ ")
