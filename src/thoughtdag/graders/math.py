"""The grader for numbers, formulas, sets and intervals."""

from typing import Any

from thoughtdag.graders.base import Grade, Row
from thoughtdag.graph.labels import as_text
from thoughtdag.maths import compare_answers, find_answer


def math(output: Any, row: Row) -> Grade:
    answer = find_answer(as_text(output))
    if row["gold"] is None:
        return Grade(answer, None, "math")
    return Grade(answer, answer is not None and compare_answers(as_text(row["gold"]), answer), "math")
