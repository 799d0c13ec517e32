"""Graders, which extract the answer from a model's output and compare it with the gold answer."""

from thoughtdag.analysis.graders.answers.extraction import find_answer
from thoughtdag.analysis.graders.base import Grade, Grader, GraderChoice, GraderRow
from thoughtdag.analysis.graders.equality import compare_answers, same_answer, shown_gold
from thoughtdag.analysis.graders.registry import find_grader, grade

__all__ = [
    "Grade",
    "Grader",
    "GraderChoice",
    "GraderRow",
    "compare_answers",
    "find_answer",
    "find_grader",
    "grade",
    "same_answer",
    "shown_gold",
]
