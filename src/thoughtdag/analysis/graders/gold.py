"""Reading a row's gold answer and comparing with it. It may be a list of accepted answers, or of one's parts."""

import re
from collections.abc import Callable
from typing import Any

from thoughtdag.analysis.graders.answers.equivalence import all_of, any_of
from thoughtdag.analysis.graders.base import GraderRow
from thoughtdag.analysis.graders.typed_values import answer_field, plain_value, written

_ASKS_FOR_ORDER = re.compile(r"\b(?:sort\w*|order\w*|arrange|rank|sequence|reverse)\b", re.IGNORECASE)
_ASKS_FOR_ALL = re.compile(
    r"\b(?:(?:find|select|choose|name|give|determine) (?:all|both|every)|all that apply|list|roots|solutions|solve"
    r"|which \w+ are|what are|intersection)\b",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[(\[{]|[)\]}]|,? and |[,;\n]")


def gold_of(row: GraderRow) -> Any:
    """The gold answer as plain data. A list of one is its item, and a blank is None."""
    gold = plain_value(row.get("gold"))
    if isinstance(gold, list | tuple) and len(gold) == 1 and not isinstance(gold[0], list | tuple):
        gold = gold[0]
    return None if gold != gold or (isinstance(gold, str) and not gold.strip()) else gold  # NaN is an empty cell


def gold_texts(row: GraderRow) -> list[str]:
    """The gold answer, or each item of it."""
    gold = answer_field(gold_of(row))
    return [written(item).strip() for item in (gold if isinstance(gold, list | tuple) else [gold]) if item is not None]


def asks_for_all(problem: str) -> bool:
    return bool(_ASKS_FOR_ALL.search(problem) or _ASKS_FOR_ORDER.search(problem))


def verdict_on(
    answer: str | None, golds: list[str], row: GraderRow, same: Callable[[str, str], bool | None]
) -> bool | None:
    """Compare an answer with the gold one, or with a list of them.

    Args:
        answer: As it was extracted.
        golds: The items of `gold_texts`, as the grader reads them.
        row: Its problem tells whether all of a list is asked for, and in order.
        same: Compares one gold text with one answer.
    """
    if not golds or answer is None:
        return False if golds else None
    if len(golds) == 1:
        return same(golds[0], answer)
    one = any_of(same(gold, answer) for gold in golds)
    if not one:
        items = _items(answer)
        return _same_items(golds, items, answer, row["problem"], same) if len(items) == len(golds) else one
    if all_of(same(golds[0], gold) for gold in golds[1:]):
        return True
    if asks_for_all(row["problem"]):
        return False
    return all(isinstance(item, str) for item in answer_field(gold_of(row))) or None


def _same_items(
    golds: list[str], items: list[str], answer: str, problem: str, same: Callable[[str, str], bool | None]
) -> bool | None:
    in_order = all_of(map(same, golds, items))
    if in_order or _ASKS_FOR_ORDER.search(problem):
        return in_order
    left = list(items)
    for gold in golds:
        if (match := next((item for item in left if same(gold, item)), None)) is None:
            return in_order
        left.remove(match)
    return True if _ASKS_FOR_ALL.search(problem) or "{" in answer[:2] else False if answer[0] in "[(" else None


def _items(answer: str) -> list[str]:
    if enclosed := re.fullmatch(r"\[(.*)\]|\(([^()]*)\)|\\?\{(.*?)\\?\}", answer, re.DOTALL):
        answer = enclosed[1] or enclosed[2] or enclosed[3] or ""
    items, depth, start = [], 0, 0
    for sign in _SEPARATOR.finditer(answer):
        if sign[0] in "([{)]}":
            depth += 1 if sign[0] in "([{" else -1
        elif not depth:
            items.append(answer[start : sign.start()])
            start = sign.end()
    return [item.strip(" '\"") for item in [*items, answer[start:]]] if items else answer.split()
