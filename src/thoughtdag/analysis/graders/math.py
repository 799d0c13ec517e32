"""The grader for numbers, formulas, sets and intervals."""

import re
from functools import lru_cache, partial
from typing import Any

from thoughtdag.analysis.graders.answers.equality import keeps_form, same_value
from thoughtdag.analysis.graders.answers.extraction import find_answer, find_value, locate_value
from thoughtdag.analysis.graders.answers.languages import verdict_in_language
from thoughtdag.analysis.graders.answers.numerals import plain_characters
from thoughtdag.analysis.graders.base import Grade, GraderRow, Stated
from thoughtdag.analysis.graders.gold import gold_texts, verdict_on
from thoughtdag.analysis.graders.typed_values import reply_text


def math(output: Any, row: GraderRow) -> Grade:
    reply = reply_text(output)
    golds = [gold_value(text) for text in gold_texts(row)]
    answer, declared = locate_value(reply, factorials=any("!" in gold for gold in golds))
    if answer is None and isinstance(reply, Stated):
        answer = reply.strip() or None

    def same(gold: str, answer: str) -> bool | None:
        verdict = verdict_in_language(
            plain_characters(reply), answer, gold, partial(same_value, problem=row["problem"])
        )
        return verdict and keeps_form(gold, answer)

    correct = verdict_on(answer, golds, row, same)
    return Grade(answer, correct, "math", declared=declared)


@lru_cache(maxsize=1024)
def gold_value(text: str) -> str:
    """A bare value as it is, and a sentence's or a worked solution's answer."""
    return find_value(text, factorials=not re.search(r"[a-z]{2} ", text)) or find_answer(text) or text
