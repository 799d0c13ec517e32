"""How the answer changes during the thinking: when the final one first appears, and whether a right one is lost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from thoughtdag.graders import Row, grade, same_answer
from thoughtdag.thinking.candidates import CandidateAnswer


@dataclass(frozen=True, slots=True)
class Held:
    """An answer that the thinking holds from one step until it states another."""

    step: int
    characters: int
    """The length of the thinking up to the end of that step."""
    answer: str
    correct: bool | None
    """None without a gold answer, or when undecided."""


@dataclass(frozen=True, slots=True)
class History:
    characters: int
    """The length of the thinking."""
    first_step: int | None
    """Where the final answer was first reached. None if there is none, or it was not found in the thinking."""
    first_at: float | None
    """The share of the characters up to the end of that step."""
    right_step: int | None
    """Where a right answer was stated, if the trace then ends on another that is wrong."""
    left_step: int | None
    """Where that right answer was left for good. None also if only the reply leaves it."""
    held: tuple[Held, ...]
    """Each change of the stated answer. Nothing that comes later has a part in finding these."""

    def held_at(self, characters: float) -> Held | None:
        """The answer that stood when the thinking had reached this length."""
        return next((each for each in reversed(self.held) if each.characters <= characters), None)


def history_of(steps: Sequence[str], candidates: Sequence[CandidateAnswer], row: Row, final: str | None) -> History:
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
        >>> history.first_step, history.right_step, history.left_step, history.held_at(20).correct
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
            held.append(Held(each.step, ends[each.step], each.answer, is_correct(each.answer)))
    first = next((each.step for each in candidates if final is not None and is_same(each.answer, final)), None)
    right_step = left_step = None
    rights = [number for number, each in enumerate(held) if each.correct]
    if rights and is_correct(held[-1].answer if final is None else final) is False:
        right_step = held[rights[0]].step
        left_step = next((each.step for each in held[rights[-1] + 1 :]), None)
    first_at = None if first is None else ends[first] / max(length, 1)
    return History(length, first, first_at, right_step, left_step, tuple(held))
