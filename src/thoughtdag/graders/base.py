"""What a grader is, and what it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

Row: TypeAlias = Mapping[str, Any]
"""A record's own columns, with `problem`, `gold` (None if there is none) and `choices` (the options' texts, or [])."""


@dataclass(frozen=True, slots=True)
class Grade:
    """What a grader made of one reply."""

    answer: str | None
    """The answer that the reply states. None if it states none of the kind that was looked for."""
    correct: bool | None
    """None without a gold answer, or when undecided. A reply with no answer is not correct."""
    grader: str = ""
    """The name of the grader that decided. For `auto`, the one that it picked."""
    score: float | None = None
    """From 0 to 1, where the grader gave a number. Only 1 is correct."""
    by_model: bool = False
    """The verdict is a model's opinion."""


Grader: TypeAlias = Callable[[Any, Row], Grade | bool | float | None]
"""Takes the reply, without its thinking, or a strategy's typed value; and the row."""
GraderChoice: TypeAlias = str | Grader


class Stated(str):
    """An answer that a format, a field or a type has singled out. All of it is the answer, even if it is unreadable."""

    __slots__ = ()
