"""A task's final answer, with the model's mark for it where code cannot count errors."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.strategies.tasks.base import BenchmarkTask


@dataclass(frozen=True)
class Graded:
    answer: Any
    score: float | None = None


def graded(
    task: BenchmarkTask[Any, Any], build: Callable[[Thought[Any]], Thought[Any]], input: Thought[Any]
) -> Thought[Any]:
    """`grade_of` reads its value. Where there is no mark, the graph ends at the answer itself."""
    answer = build(input)
    return answer.map(with_marks, task.appraised(answer, input)) if task.is_judged else answer


def grade_of(value: Any) -> Graded:
    return value if isinstance(value, Graded) else Graded(value)


def with_marks(answer: Any, marks: list[float]) -> Graded:
    return Graded(answer, statistics.fmean(marks) if marks else None)
