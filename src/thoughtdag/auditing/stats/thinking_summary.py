"""The summary of many traces' thinking, with the estimated accuracy under caps on its length."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from thoughtdag.graph import Json, codec

if TYPE_CHECKING:
    from thoughtdag.auditing.thinking import ThinkingAudit

CAPS = tuple(size * 2**power for power in range(12) for size in (1000, 1500))
"""The lengths of thinking, in characters, at which accuracy is estimated."""


@dataclass(frozen=True, slots=True)
class Cap:
    """An estimate of the accuracy, had the thinking been stopped at so many characters."""

    characters: int
    accuracy: float
    """If a trace that is stopped gives the answer that it last stated."""
    finished: float
    """If it gives none: the share that are right, and end within the cap."""
    thinking_saved: float


@dataclass(frozen=True)
class ThinkingSummary:
    """Figures over the traces that have thinking. All but the counts of checked steps is inferred from the text.

    Attributes:
        traces: How many have thinking.
        characters: The length of all of it.
        answered: How many have their final answer somewhere in their thinking.
        first_answer_at: Over those, the median share of the thinking up to where that answer is first reached.
        after_answer: The share of their thinking that comes after that point.
        in_loops: The share of all the thinking that is spent in repetition loops.
        counts: Of steps, checked steps, approaches, abandoned approaches, self-checks, right answers given up and
            loops; and of the false steps that were corrected, abandoned or carried into the answer.
        caps: Over the graded traces, had the thinking been stopped at so many `characters`: the `accuracy` of the
            last stated answer, the share that is right and has `finished`, and the share of `thinking_saved`.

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
    after_answer: float | None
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
    right_at_caps: list[bool]
    """For each cap below its length, whether the answer held at that point was right."""

    @classmethod
    def of(cls, thinking: "ThinkingAudit") -> "ThinkingFacts":
        counts = Counter(step.fate or "" for step in thinking.refuted)
        kinds = Counter(episode.kind for episode in thinking.episodes)
        counts.update(
            steps=len(thinking.steps),
            checked=sum(step.status != "unchecked" for step in thinking.steps),
            approaches=1 + kinds["change"],
            abandoned_approaches=sum(episode.abandoned for episode in thinking.episodes),
            checks=kinds["check"],
            right_answers_left=thinking.history.right_step is not None,
            loops=thinking.loop_at is not None,
        )
        held = (thinking.history.held_at(cap) for cap in CAPS if cap < thinking.characters)
        right = [bool(each and each.correct) for each in held]
        return cls(thinking.characters, thinking.first_answer_at, thinking.loop_at, dict(counts), right)


class ThinkingTally:
    def __init__(self) -> None:
        self._counts = Counter(dict.fromkeys(("corrected", "abandoned", "carried"), 0))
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
            self._sums.update(answered=size, after=round(size * (1 - first)))
        if correct is not None:
            self._sums.update(graded=1, graded_characters=size)
            for position, (cap, sums) in enumerate(self._at_caps.items()):
                is_cut = cap < size
                right = facts.right_at_caps[position] if is_cut else correct
                sums.update(right=right, finished=correct and not is_cut, saved=max(0, size - cap))

    def summary(self) -> ThinkingSummary | None:
        sums = self._sums
        if not sums["traces"]:
            return None
        caps: list[Cap] = []
        for cap, at in self._at_caps.items() if sums["graded"] else ():
            graded = sums["graded"]
            caps.append(
                Cap(cap, at["right"] / graded, at["finished"] / graded, at["saved"] / sums["graded_characters"])
            )
            if not at["saved"]:
                break
        return ThinkingSummary(
            sums["traces"],
            sums["characters"],
            self._firsts.total(),
            self._median(),
            sums["after"] / sums["answered"] if sums["answered"] else None,
            sums["loops"] / sums["characters"],
            {name: int(count) for name, count in self._counts.items()},
            caps,
        )

    def _median(self) -> float | None:
        passed = 0
        for first in sorted(self._firsts):
            if 2 * (passed := passed + self._firsts[first]) >= self._firsts.total():
                return first / 1000
        return None
