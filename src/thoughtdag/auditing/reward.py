"""A reward for reinforcement learning and search, in the shape that TRL's `reward_funcs` take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from thoughtdag.auditing.traces import audit_trace
from thoughtdag.errors import InputError
from thoughtdag.formats.answers import stated_answer
from thoughtdag.formats.replies import read_reply
from thoughtdag.graders import grade
from thoughtdag.graph.labels import as_text
from thoughtdag.inputs.rows import Fields
from thoughtdag.readers.fields import USUAL_NAMES
from thoughtdag.readers.messages import chat_in, of_chat, problem_in

_GOLD_COLUMNS = (*USUAL_NAMES["gold"], "answer", "solution")


@dataclass(frozen=True)
class Reward:
    """`correct` × right + `closeness` × closeness − `refuted` × the share of steps that are refuted.

    It keeps no state, so threads and processes can share one. `column` names the data set's gold answers.
    """

    correct: float = 1.0
    closeness: float = 0.25
    refuted: float = 0.25
    column: str | None = None

    __name__ = "thoughtdag"  # TRL logs a reward under its function's name

    def __post_init__(self) -> None:
        if not all(math.isfinite(weight) and weight >= 0 for weight in (self.correct, self.closeness, self.refuted)):
            raise InputError("A reward's weights must be finite, and none may be negative.")
        if self.correct <= self.closeness + self.refuted:
            raise InputError("correct must outweigh closeness + refuted, or a wrong answer could outscore a right one.")

    def __call__(self, completions: Sequence[Any], gold: Sequence[Any] | None = None, **columns: Any) -> list[float]:
        """One reward for each completion, a string or a list of chat messages."""
        names = (self.column,) if self.column else _GOLD_COLUMNS
        golds = Fields(columns, gold=gold).find(*names)
        if golds is None:
            raise InputError(f"There are no gold answers. Pass {' or '.join(names[:2])}=, or name them with column=.")
        if isinstance(completions, str) or isinstance(golds, str) or len(golds) != len(completions):
            raise InputError("Give a list of completions, and a list with one gold answer for each.")
        prompts = columns.get("prompts") or [""] * len(completions)
        return [
            self.score(_text(completion), answer, problem_in(prompt))
            for completion, answer, prompt in zip(completions, golds, prompts, strict=True)
        ]

    def score(self, completion: str, gold: object, problem: str = "") -> float:
        """The reward of one completion. A malformed one earns nothing for its closeness."""
        trace = replace(read_reply(completion), problem=problem)
        audit = audit_trace(trace)
        right = grade(
            completion, {"gold": stated_answer(gold.item() if hasattr(gold, "item") else gold)}, stated=trace.answer
        ).correct
        closeness = (audit.closeness or 0.0) if audit.well_formed else 0.0
        false_share = len(audit.refuted) / max(1, len(audit.refuted), len(trace.steps()))
        return self.correct * bool(right) + self.closeness * closeness - self.refuted * false_share


def _text(value: Any) -> str:
    return as_text(of_chat(chat).text if (chat := chat_in(value)) else value or "")
