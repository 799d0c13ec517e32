"""What probes of thinking show: where each trace's answer settles, and accuracy against the share of the thinking."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from thoughtdag.analysis.stats.intervals import SHARE, Estimate, Mean
from thoughtdag.graph import Json, Trace, codec

COLUMN = "thoughtdag.probes"
"""The column of a trace's row in which a run keeps its probes."""
_VERSION = 1


@dataclass(frozen=True, slots=True)
class Probe:
    """What a model answered when it was stopped at one place in its thinking.

    Attributes:
        at: The share of the thinking's characters that was asked for.
        steps: How many steps of the thinking it was given: as many as come nearest to that share.
        answer: None if it gave none.
        correct: None without a gold answer.

    Example:
        >>> Probe(0.5, 12, "42", True).at
        0.5
    """

    at: float
    steps: int
    answer: str | None
    correct: bool | None


@dataclass(frozen=True, slots=True)
class Fall:
    """The step of some thinking across which the chance of a right answer falls.

    Attributes:
        step: Its id, such as `t12`.
        text: What it says.
        before, after: The share of the rollouts that ended right, from just before it and from just after it.
        drop: Their difference. If its interval holds 0, the fall may be chance.

    Example:
        >>> Fall.counted("t3", "So 4 + 6 = 10.", before=8, after=1, rollouts=8).drop.value
        0.875
    """

    step: str
    text: str
    before: Estimate
    after: Estimate
    drop: Estimate

    @classmethod
    def counted(cls, step: str, text: str, *, before: int, after: int, rollouts: int) -> "Fall":
        """The interval of the difference is Newcombe's, from the exact interval of each share."""
        one, other = (_share([1.0] * right + [0.0] * (rollouts - right)) for right in (before, after))
        drop = one.value - other.value
        low = drop - math.hypot(one.value - one.low, other.high - other.value)
        high = drop + math.hypot(one.high - one.value, other.value - other.low)
        return cls(step, text, one, other, Estimate(drop, low, high))


@dataclass(frozen=True)
class ProbedTrace:
    """The probes of one trace.

    Attributes:
        id, problem: The trace's id, and a key that the samples of its problem share.
        answer, correct: The trace's own answer, and its grade.
        probes: In the order of the thinking.
        settled_at: The `at` of the first probe from which all give the last one's answer. None if that has none.
        agrees: Whether the last probe gives the trace's own answer. None if the trace gave none.
        fall: For a trace that is not right, with `rollouts`: where the chance of a right answer falls.

    Example:
        >>> probes = (Probe(0, 0, "42", True), Probe(1, 9, "41", False))
        >>> ProbedTrace("1", "q1", "41", False, probes, 1, True).lost_a_right_answer
        True
    """

    id: str
    problem: str
    answer: str | None
    correct: bool | None
    probes: tuple[Probe, ...]
    settled_at: float | None
    agrees: bool | None
    fall: Fall | None = None

    @property
    def lost_a_right_answer(self) -> bool:
        """Whether a probe was right, and neither the last probe nor the trace is."""
        return any(probe.correct for probe in self.probes) and not (self.probes[-1].correct or self.correct)

    def to_json(self) -> Json:
        """Its fields as JSON data."""
        probes = list(map(asdict, self.probes))
        return asdict(self) | {"probes": probes, "lost_a_right_answer": self.lost_a_right_answer}


def stored_probes(probed: ProbedTrace) -> dict[str, Json]:
    return {COLUMN: {"format": COLUMN, "version": _VERSION, "probed": probed.to_json()}}


def probes_of(trace: Trace) -> ProbedTrace | None:
    """The probes that `probe` stored with a trace."""
    if not isinstance(stored := trace.row.get(COLUMN), dict):
        return None
    codec.check_format(stored, COLUMN, _VERSION)
    return codec.decode(ProbedTrace, stored.get("probed"))


def curve_of(traces: Sequence[ProbedTrace]) -> dict[float, Estimate]:
    """The accuracy at each `at`, as a mean within each problem and then over problems."""
    grades: dict[float, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trace in traces:
        for probe in (each for each in trace.probes if each.correct is not None):
            grades[probe.at][trace.problem].append(float(bool(probe.correct)))
    return {at: _share([sum(own) / len(own) for own in grades[at].values()]) for at in sorted(grades)}


def enough_at(curve: dict[float, Estimate]) -> float | None:
    """The least share of the thinking from which on the accuracy is never below that of all of it."""
    enough = None
    for at in sorted(curve, reverse=True):
        if curve[at].value < curve[max(curve)].value:
            break
        enough = at
    return enough


def _share(values: list[float]) -> Estimate:
    estimate = Mean.of(values).estimate(SHARE)
    assert estimate is not None
    return estimate
