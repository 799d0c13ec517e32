"""Graders, which extract the answer from a model's output and compare it with the gold answer."""

from thoughtdag.graders.answers.extraction import find_answer
from thoughtdag.graders.base import Grade, Grader, GraderChoice, Row
from thoughtdag.graders.equality import compare_answers, same_answer, shown_gold
from thoughtdag.graders.registry import find_grader, grade

__all__ = [
    "Grade",
    "Grader",
    "GraderChoice",
    "Row",
    "compare_answers",
    "find_answer",
    "find_grader",
    "grade",
    "same_answer",
    "shown_gold",
]
