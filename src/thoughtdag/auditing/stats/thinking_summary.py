"""The summary of many traces' thinking, with the share that is right within caps on its length."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from thoughtdag.graph import Json, codec

if TYPE_CHECKING:
    from thoughtdag.auditing.thinking import ThinkingAudit

CAPS = tuple(size * 2**power for power in range(12) for size in (1000, 1500))
"""The lengths of thinking, in characters, at which the right traces are counted."""


@dataclass(frozen=True, slots=True)
class Cap:
    """What a cap of so many characters on the thinking would cost and save."""

    characters: int
    finished: float
    """The share of the traces that are right, and whose thinking ends within the cap."""
    thinking_saved: float


@dataclass(frozen=True)
class ThinkingSummary:
    """Figures over the traces that have thinking. All but the counts of checked steps is inferred from the text.

    Attributes:
        traces: How many have thinking.
        characters: The length of all of it.
        answered: How many have their final answer somewhere in their thinking.
        first_answer_at: Over those, the median share of the thinking up to where that answer is first written.
        in_loops: The share of all the thinking that is spent in repetition loops.
        counts: Of steps, checked steps, approaches, self-checks, right answers given up and loops; and of the
            refuted steps, with those that were corrected or carried into the answer.
        caps: Over the graded traces, had the thinking been cut off at so many `characters`: the share that is right
            and has `finished`, and the share of `thinking_saved`.

    Example:
        >>> reply = read_reply("<think>6 * 7 = 42. The answer is 42.</think>The answer is 42.")
        >>> thinking = audit(reply).summary.thinking
        >>> thinking.traces, thinking.answered
        (1, 1)
    """

    traces: int
    characters: int
    answered: int
    first_answer_at: float | None
    in_loops: float
    counts: dict[str, int]
    caps: list[Cap]

    def to_json(self) -> Json:
        """The figures as `thoughtdag audit --json` prints them."""
        return vars(self) | {"caps": [codec.encode(cap) for cap in self.caps]}


class ThinkingFacts(NamedTuple):
    characters: int
    first_answer_at: float | None
    loop_at: float | None
    counts: dict[str, int]

    @classmethod
    def of(cls, thinking: "ThinkingAudit") -> "ThinkingFacts":
        counts = Counter(step.fate for step in thinking.refuted if step.fate)
        kinds = Counter(episode.kind for episode in thinking.episodes)
        counts.update(
            steps=len(thinking.steps),
            checked=sum(step.status != "unchecked" for step in thinking.steps),
            refuted=len(thinking.refuted),
            approaches=1 + kinds["change"],
            checks=kinds["check"],
            right_answers_left=thinking.history.is_left,
            loops=thinking.loop_at is not None,
        )
        return cls(thinking.characters, thinking.first_answer_at, thinking.loop_at, dict(counts))


class ThinkingTally:
    def __init__(self) -> None:
        self._counts = Counter(dict.fromkeys(("corrected", "carried"), 0))
        self._sums: Counter[str] = Counter()
        self._firsts: Counter[int] = Counter()
        self._at_caps = {cap: Counter[str]() for cap in CAPS}

    def add(self, facts: ThinkingFacts, correct: bool | None) -> None:
        size, first = facts.characters, facts.first_answer_at
        self._counts.update(facts.counts)
        self._sums.update(
            traces=1, characters=size, loops=round(size * (0 if facts.loop_at is None else 1 - facts.loop_at))
        )
        if first is not None:
            self._firsts[round(1000 * first)] += 1
        if correct is not None:
            self._sums.update(graded=1, graded_characters=size)
            for cap, sums in self._at_caps.items():
                sums.update(finished=correct and size <= cap, saved=max(0, size - cap))

    def summary(self) -> ThinkingSummary | None:
        sums = self._sums
        if not sums["traces"]:
            return None
        caps: list[Cap] = []
        for cap, at in self._at_caps.items() if sums["graded"] else ():
            caps.append(Cap(cap, at["finished"] / sums["graded"], at["saved"] / sums["graded_characters"]))
            if not at["saved"]:
                break
        return ThinkingSummary(
            traces=sums["traces"],
            characters=sums["characters"],
            answered=self._firsts.total(),
            first_answer_at=self._median(),
            in_loops=sums["loops"] / sums["characters"],
            counts={name: int(count) for name, count in self._counts.items()},
            caps=caps,
        )

    def _median(self) -> float | None:
        passed = 0
        for first in sorted(self._firsts):
            if 2 * (passed := passed + self._firsts[first]) >= self._firsts.total():
                return first / 1000
        return None
