"""The types of grading: `Grader`, the row that it takes, and the `Grade` that it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

GraderRow: TypeAlias = Mapping[str, Any]
"""A record's own columns, with `problem`, `gold` (None if there is none) and `choices` (the options' texts, or [])."""


@dataclass(frozen=True, slots=True)
class Grade:
    """A grader's verdict on one output. `grade` returns one, and a custom grader may.

    Args:
        answer: The answer that the output states. None if it states none of the kind that was looked for.
        correct: None without a gold answer, or when undecided. An output with no answer is not correct.
        grader: The name of the grader that decided. For `auto`, the one that it picked.
        score: From 0 to 1, where the grader gave a number. Only 1 is correct.
        by_model: Whether the verdict is a model's opinion.
        declared: Whether the output states its answer as an answer: in a box, after a mark such as "the answer is",
            or alone on its last line. False where the answer is only its last number, or an option that it mentions.

    Example:
        >>> grade("So the total is 1/2.", {"gold": "0.5"})
        Grade(answer='1/2', correct=True, grader='math', score=None, by_model=False)
    """

    answer: str | None
    correct: bool | None
    grader: str = ""
    score: float | None = None
    by_model: bool = False
    declared: bool = field(default=False, repr=False, compare=False)


Grader: TypeAlias = Callable[[Any, GraderRow], Grade | bool | float | None]
"""Takes the reply, without its thinking, or a strategy's typed value; and the row."""
GraderChoice: TypeAlias = str | Grader


class Stated(str):
    """An answer that a format, a field or a type has singled out. All of it is the answer, even if it is unreadable."""

    __slots__ = ()
