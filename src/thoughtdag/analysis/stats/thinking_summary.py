"""The summary of many traces' thinking, with the share that is right within caps on its length."""

from collections import Counter
from dataclasses import dataclass

from thoughtdag.analysis.stats.rows import RowResult
from thoughtdag.graph import Json, codec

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


class ThinkingTally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._sums: Counter[str] = Counter()
        self._firsts: Counter[int] = Counter()
        self._at_caps = {cap: Counter[str]() for cap in CAPS}

    def add(self, row: RowResult) -> None:
        size, loop = row.thinking["characters"], row.analyses.get("loop_at")
        self._counts.update({name: count for name, count in row.thinking.items() if name != "characters"})
        self._sums.update(traces=1, characters=size, loops=0 if loop is None else round(size * (1 - loop)))
        if (first := row.analyses.get("first_answer_at")) is not None:
            self._firsts[round(1000 * first)] += 1
        if row.correct is not None:
            self._sums.update(graded=1, graded_characters=size)
            for cap, sums in self._at_caps.items():
                sums["finished"] += row.correct and size <= cap
                sums["saved"] += max(0, size - cap)

    def summary(self) -> ThinkingSummary | None:
        sums = self._sums
        if not sums["traces"]:
            return None
        caps: list[Cap] = []
        if sums["graded"]:
            for cap, at in self._at_caps.items():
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
