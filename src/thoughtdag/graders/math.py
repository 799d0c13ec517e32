"""The grader for numbers, formulas, sets and intervals."""

import re
from functools import lru_cache, partial
from typing import Any

from thoughtdag.graders.base import Grade, Row, Stated
from thoughtdag.graders.gold import gold_texts, verdict_on
from thoughtdag.graders.typed_values import reply_text
from thoughtdag.maths.answers.equality import same_value
from thoughtdag.maths.answers.extraction import find_answer, find_value


def math(output: Any, row: Row) -> Grade:
    reply = reply_text(output)
    golds = [gold_value(text) for text in gold_texts(row)]
    answer = find_value(reply, factorials=any("!" in gold for gold in golds))
    if answer is None and isinstance(reply, Stated):
        answer = reply.strip() or None
    return Grade(answer, verdict_on(answer, golds, row, partial(same_value, problem=row["problem"])), "math")


@lru_cache(maxsize=1024)
def gold_value(text: str) -> str:
    """A bare value as it is, and a sentence's or a worked solution's answer."""
    return find_value(text, factorials=not re.search(r"[a-z]{2} ", text)) or find_answer(text) or text
