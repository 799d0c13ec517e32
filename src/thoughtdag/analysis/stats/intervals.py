"""Means over problems, with their confidence intervals and p-values. One calculation gives both, so they agree.

Each problem gets a random weight, as in the Bayesian bootstrap, and one more problem is added at the least favourable
value. For grades of 0 and 1 that is exactly Clopper and Pearson's interval, and for pairs of them McNemar's exact test
with the interval of Fay and Lumbard (2021). The weights are integrated over, not drawn, so no seed is involved.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

LEVEL = 0.05
SHARE = (0.0, 1.0)

_HALVINGS = 26
_MOST_TERMS = 200


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over problems, with its 95% confidence interval.

    Attributes:
        value: The mean.
        low, high: The ends of the interval.

    Example:
        >>> estimate = audit("examples/traces.jsonl").summary.prr
        >>> round(estimate.value, 2), round(estimate.low, 2), round(estimate.high, 2)
        (0.5, 0.07, 0.93)
    """

    value: float
    low: float
    high: float


class Tested(NamedTuple):
    """A mean of paired differences. `p` is below 0.05 exactly when the interval leaves out 0."""

    difference: float
    low: float
    high: float
    p: float


class Mean:
    """Accumulates one value for each problem, a cluster of problems at a time."""

    def __init__(self) -> None:
        self._clusters: Counter[tuple[float, float]] = Counter()
        """How many clusters have each total and size. Totals are rounded, so that this stays small."""
        self._total, self.problems = 0.0, 0

    @classmethod
    def of(cls, values: Iterable[float]) -> "Mean":
        """The mean of independent problems."""
        mean = cls()
        for value in values:
            mean.add([value])
        return mean

    def add(self, values: Sequence[float], times: int = 1) -> None:
        if values:
            total = math.fsum(values)
            self._clusters[float(f"{round(total, 9):.4g}"), len(values)] += times
            self._total += total * times
            self.problems += len(values) * times

    @property
    def value(self) -> float | None:
        return round(self._total / self.problems, 12) + 0 if self.problems else None

    def estimate(self, bounds: tuple[float, float] | None = None) -> Estimate | None:
        """`bounds` are the least and the most that a value could be. By default they are those that were seen."""
        if (value := self.value) is None:
            return None
        means = [total / size for total, size in self._clusters]
        least, most = bounds or (min(means), max(means))
        return Estimate(value, self._end(least, LEVEL / 2), self._end(most, LEVEL / 2))

    def tested(self, widest: float, comparisons: int = 1) -> Tested | None:
        """The test of a mean difference against 0, with Bonferroni's correction for so many comparisons.

        The added problem differs by as much as any that was seen, or by `widest` if none differs.
        """
        if (value := self.value) is None:
            return None
        reach, level = max(abs(total) / size for total, size in self._clusters) or widest, LEVEL / 2 / comparisons
        p = 2 * comparisons * min(self._chance_beyond(0, -reach), self._chance_beyond(0, reach)) if reach else 1
        return Tested(value, self._end(-reach, level), self._end(reach, level), min(1.0, p))

    def _end(self, extreme: float, level: float) -> float:
        """The end of the interval that lies between the mean and this extreme."""
        value = self.value or 0.0
        if abs(extreme - value) <= 1e-3 * abs(value):  # Only the rounding of the totals sets them apart.
            return value
        inner, outer = value, extreme
        for _ in range(_HALVINGS):
            # To try 0 first makes the side of 0 on which the end lies agree with the p-value.
            middle = 0.0 if inner * outer < 0 else (inner + outer) / 2
            if self._chance_beyond(middle, extreme) < level:
                outer = middle
            else:
                inner = middle
        return (inner + outer) / 2

    def _chance_beyond(self, point: float, extreme: float) -> float:
        """The chance that the weighted mean lies at this point, or further towards the extreme."""
        side = 1 if extreme > point else -1
        usual = self.problems / self._clusters.total()
        terms = Counter({side * (extreme * usual - point * usual): 1})
        for (total, size), count in self._clusters.items():
            terms[side * (total - point * size)] += count
        del terms[0.0]
        return _chance_of_a_gain(terms)


def _chance_of_a_gain(terms: Counter[float]) -> float:
    """The chance that a sum is above 0, where each term is multiplied by an exponential random weight of its own."""
    least, most = min(terms, default=1.0), max(terms, default=1.0)
    if least > 0 or most < 0:
        return float(least > 0)
    if len(terms) == 2 and min(terms.values()) <= _MOST_TERMS:
        trials, share = terms.total() - 1, -least / (most - least)
        if terms[most] <= terms[least]:
            return _binomial_below(terms[most], trials, share)
        return max(0.0, 1 - _binomial_below(terms[least], trials, 1 - share))
    return _by_saddlepoint(terms, 1 / least, 1 / most)


def _binomial_below(successes: int, trials: int, chance: float) -> float:
    if not 0 < chance < 1:
        return float(chance <= 0)
    logs = (
        math.log(math.comb(trials, count)) + count * math.log(chance) + (trials - count) * math.log1p(-chance)
        for count in range(successes)
    )
    return math.fsum(map(math.exp, logs))


def _by_saddlepoint(terms: Counter[float], below: float, above: float) -> float:
    """Barndorff-Nielsen's approximation, which is within a few percent even for a handful of problems."""
    tilt = 0.0
    for _ in range(100):  # Newton's method, kept between the poles.
        scaled = [(term / (1 - tilt * term), count) for term, count in terms.items()]
        slope = sum(count * term for term, count in scaled)
        curvature = sum(count * term * term for term, count in scaled)
        if slope * slope < 1e-14 * curvature:
            break
        below, above = (below, tilt) if slope > 0 else (tilt, above)
        step = tilt - slope / curvature
        tilt = step if below < step < above else (below + above) / 2
    root = math.copysign(math.sqrt(abs(2 * sum(n * math.log1p(-tilt * term) for term, n in terms.items()))), tilt)
    if abs(root) < 1e-4:
        return 0.5
    return NormalDist().cdf(-root - math.log(tilt * math.sqrt(curvature) / root) / root)
