"""How much of a right trace's working other right samples share, and how much of it leads nowhere.

Each figure has a control, and is given only if it differs from its control by more than chance.
"""

import random
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from thoughtdag.analysis.stats.intervals import LEVEL, SHARE, Estimate, Mean
from thoughtdag.analysis.thinking.results import Working, working_of
from thoughtdag.analysis.thinking.steps import split_steps

MOST_SAMPLES = 4
_MOST_PROBLEMS = 200
_LEAST_PROBLEMS = 20
_MOST_CHARACTERS = 500_000
"""Once it has the least number of problems, it reads no more than this."""


class RightSample(NamedTuple):
    problem: str
    thinking: str
    reply: tuple[str, ...]
    answer: str | None


@dataclass(frozen=True, slots=True)
class Sharing:
    """What the right samples of one system's problems have in common. A figure that fails its control is None.

    Attributes:
        problems: How many problems it is counted on. Each has at least two right samples that compute something.
        shared: The share of a right trace's results that another right sample computes too.
        shared_control: The same for a right sample of another problem.
        dead_ends: The share of its results that the answer does not rest on, where the answer is a result.
        dead_ends_control: The same with the trace's steps shuffled.

    Example:
        >>> audit("examples/traces.jsonl").summary.sharing.shared is None  # Two problems are too few.
        True
    """

    problems: int
    shared: Estimate | None
    shared_control: float | None
    dead_ends: Estimate | None
    dead_ends_control: float | None


class _Controlled:
    """A figure and its control, a problem at a time."""

    def __init__(self) -> None:
        self.figure, self.control, self._gap = Mean(), Mean(), Mean()

    def add(self, pairs: Sequence[tuple[float, float]]) -> None:
        if pairs:
            figure, control = map(statistics.fmean, zip(*pairs, strict=True))
            self.figure.add([figure])
            self.control.add([control])
            self._gap.add([figure - control])

    def estimate(self, *, is_higher: bool) -> Estimate | None:
        gap = self._gap.tested(widest=1)
        passes = gap is not None and gap.p < LEVEL and (gap.difference > 0) == is_higher
        return self.figure.estimate(SHARE) if passes else None


def sharing_of(problems: Iterable[Sequence[RightSample]]) -> Sharing | None:
    """`problems` gives the right samples of each problem that has several."""
    values: list[list[set[float]]] = []
    dead_ends, characters, order = _Controlled(), 0, random.Random(0)
    for samples in problems:
        if len(values) >= _MOST_PROBLEMS or (len(values) >= _LEAST_PROBLEMS and characters > _MOST_CHARACTERS):
            break
        sizes, unused = [], []
        for sample in samples:
            steps = [*split_steps(sample.thinking), *sample.reply]
            characters += sum(map(len, steps))
            if (working := working_of(steps, sample.problem, sample.answer)).results:
                sizes.append({result.size for result in working.results})
            if working.answers:
                order.shuffle(steps)
                shuffled = working_of(steps, sample.problem, sample.answer)
                if shuffled.results:
                    unused.append((_unused(working), _unused(shuffled)))
        if len(sizes) > 1:
            values.append(sizes)
            dead_ends.add(unused)
    if not values:
        return None
    shared = _Controlled()
    for number, samples_sizes in enumerate(values if len(values) > 1 else []):
        others = values[number - 1]
        shared.add([(_reached(own, samples_sizes), _reached(own, others)) for own in samples_sizes])
    return Sharing(
        problems=len(values),
        shared=shared.estimate(is_higher=True),
        shared_control=shared.control.value,
        dead_ends=dead_ends.estimate(is_higher=False),
        dead_ends_control=dead_ends.control.value,
    )


def _reached(own: set[float], samples: list[set[float]]) -> float:
    """The mean over the other samples, so that it does not rise with their number."""
    return statistics.fmean(len(own & other) / len(own) for other in samples if other is not own)


def _unused(working: Working) -> float:
    used = {working.results[position].size for position in working.behind(working.answers)}
    return 1 - len(used) / len({result.size for result in working.results})
