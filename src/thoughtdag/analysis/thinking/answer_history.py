"""How the answer changes during the thinking: where the final one is first written, and whether a right one is lost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from thoughtdag.analysis.graders import GraderRow, grade, same_answer
from thoughtdag.analysis.thinking.candidates import CandidateAnswer


@dataclass(frozen=True, slots=True)
class Held:
    """An answer that the thinking holds from the step that declares it until it declares another."""

    step: int
    answer: str
    correct: bool | None
    """None without a gold answer, or when undecided."""


@dataclass(frozen=True, slots=True)
class History:
    characters: int
    """The length of the thinking."""
    first_step: int | None
    """Where the final answer was first written. None if there is none, or it was not found in the thinking."""
    first_at: float | None
    """The share of the characters up to the end of that step."""
    right_step: int | None
    """Where a right answer was first declared, in a trace that ends on a wrong answer or on none."""
    left_step: int | None
    """Where that right answer was left for good. None also if only the reply leaves it."""
    is_left: bool
    """Whether the trace declared a right answer, and its last answer is a wrong one."""
    held: tuple[Held, ...]
    """Each change of the declared answer."""


def history_of(
    steps: Sequence[str], candidates: Sequence[CandidateAnswer], row: GraderRow, final: str | None
) -> History:
    """Compare the candidate answers with the final answer and the gold one.

    Args:
        steps: The steps of the thinking.
        candidates: From `candidates_of`.
        row: The record's columns, with `gold` if there is one.
        final: The reply's answer, if there is one.

    Example:
        >>> steps = ["The answer is 12. ", "No, the answer is 14."]
        >>> candidates = [CandidateAnswer(0, "12"), CandidateAnswer(1, "14")]
        >>> history = history_of(steps, candidates, {"gold": "12"}, "14")
        >>> history.first_step, history.right_step, history.left_step, history.is_left
        (1, 0, 1, True)
    """
    ends = list(accumulate(map(len, steps)))
    length = ends[-1] if ends else 0

    @cache
    def is_correct(answer: str) -> bool | None:
        return None if row.get("gold") is None else grade(answer, row, stated=answer).correct

    @cache
    def is_same(one: str, other: str) -> bool:
        return same_answer(one, other, row)

    held: list[Held] = []
    for each in candidates:
        if each.stated and not (held and is_same(each.answer, held[-1].answer)):
            held.append(Held(each.step, each.answer, is_correct(each.answer)))
    first = next((each.step for each in candidates if final is not None and is_same(each.answer, final)), None)
    right_step = left_step = None
    is_left = False
    rights = [number for number, each in enumerate(held) if each.correct]
    if rights and (final is None or is_correct(final) is False):
        right_step = held[rights[0]].step
        is_left = final is not None or held[-1].correct is False
        left_step = next((each.step for each in held[rights[-1] + 1 :] if each.correct is False), None)
    return History(
        characters=length,
        first_step=first,
        first_at=None if first is None else ends[first] / max(length, 1),
        right_step=right_step,
        left_step=left_step,
        is_left=is_left,
        held=tuple(held),
    )
