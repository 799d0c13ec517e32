"""pass@1, pass@k, the perfect reasoning rate, its curve and AUC, averaged within each problem, then over problems."""

import math
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from thoughtdag.graph.values import digest

RESAMPLES = 1000
_CELLS_AT_ONCE = 100_000

Bounds = tuple[float, float] | None
SHARE = (0, 1)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over problems, with its 95% bootstrap confidence interval.

    Attributes:
        value: The mean.
        low, high: The ends of the interval. For a share that is equal on all problems, they are Clopper-Pearson's.

    Example:
        >>> estimate = audit("examples/traces.jsonl").summary.prr
        >>> round(estimate.value, 2), round(estimate.low, 2), round(estimate.high, 2)
        (0.5, 0.33, 0.67)
    """

    value: float
    low: float
    high: float


def bootstrap(
    values: Sequence[float], counts: Sequence[int] | None = None, *, seed: int = 0, bounds: Bounds = None
) -> Estimate | None:
    """The mean of one value a problem, with a percentile interval. Give differences for a paired comparison.

    `counts` says how many problems have each value. The order of the values does not matter.
    `bounds` are the least and the most that a value could be.
    """
    import numpy as np

    if not len(values):
        return None
    distinct, which = np.unique(np.asarray(values, float), return_inverse=True)
    weights = np.bincount(which, counts)
    total = round(weights.sum())
    mean = math.fsum(distinct * weights) / total
    if len(distinct) == 1:
        # Resampling equal values would claim certainty. So large a share of problems may yet differ (Clopper-Pearson).
        value, unseen = float(distinct[0]), 1 - 0.025 ** (1 / total)
        return Estimate(value, *(value + unseen * (bound - value) for bound in bounds or (value, value)))
    # Sampling how often each distinct value is taken costs the same for a million problems as for ten.
    generator, rows = np.random.default_rng(abs(seed)), max(1, _CELLS_AT_ONCE // len(distinct))
    sizes = (min(rows, RESAMPLES - done) for done in range(0, RESAMPLES, rows))
    sums = [(generator.multinomial(total, weights / total, size) * distinct).sum(axis=1) for size in sizes]
    low, high = np.quantile(np.concatenate(sums) / total, [0.025, 0.975])
    return Estimate(mean, float(low), float(high))


def pass_at_k(samples: int, correct: int, k: int) -> float:
    """The chance that k of these samples include a correct one: the unbiased estimator of Chen et al. (2021)."""
    return 1 - math.comb(samples - correct, k) / math.comb(samples, k)


class ByProblem:
    """A table of numbers about traces, to be averaged by problem. It spills into a temporary file, to bound memory."""

    def __init__(self, *columns: str) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(f"PRAGMA cache_size = -256; CREATE TABLE trace (problem, {', '.join(columns)})")
        self._insert = f"INSERT INTO trace VALUES (?{', ?' * len(columns)})"
        self.traces = 0

    def add(self, problem: str | None, *values: float | str | None) -> None:
        """A trace without a problem is a problem of its own. A value of None is left out of its mean."""
        self.traces += 1
        self._database.execute(self._insert, (self.traces if problem is None else digest(problem, length=20), *values))

    def mean(self, column: str, seed: int, having: str = "1", bounds: Bounds = None) -> Estimate | None:
        rows = self.query(
            f"SELECT mean, count(*) FROM (SELECT avg({column}) AS mean FROM trace GROUP BY problem"
            f" HAVING {having}) WHERE mean IS NOT NULL GROUP BY mean"
        )
        return _estimate(rows, seed, bounds)

    def query(self, sql: str) -> list[tuple[float, ...]]:
        return list(self.rows(sql))

    def rows(self, sql: str) -> Iterator[Any]:
        return self._database.execute(sql)


@dataclass(frozen=True)
class Scores:
    """The accuracy metrics of a set of traces, each averaged within a problem and then over problems.

    An estimate is None without the gold answers or declared parents that it needs.

    Attributes:
        traces, problems, malformed: How many there are. A malformed trace counts as incorrect.
        pass_at_1: The share of traces that are correct.
        prr: The perfect reasoning rate: the share that are correct and have no unused step.
        auc: The area under `curve`, which is the mean of correct × closeness.
        pass_at_k: By k, for some k from 2 up to the fewest samples that any problem has from one system.
        curve: (t, the share that is correct with closeness ≥ t), at 0, 1 and each t after which the share falls.

    Example:
        >>> scores = audit("examples/traces.jsonl").summary
        >>> round(scores.pass_at_1.value, 2), scores.pass_at_k[2].value
        (0.67, 1.0)
    """

    traces: int
    problems: int
    malformed: int
    pass_at_1: Estimate | None
    prr: Estimate | None
    auc: Estimate | None
    pass_at_k: dict[int, Estimate]
    curve: list[tuple[float, float]]


class Metrics:
    """Accumulates `Scores`, one trace at a time."""

    # A problem counts if one of its traces was graded. So does a record too broken to tell its problem.
    _COUNTS = "max(graded) OR typeof(problem) = 'integer'"

    def __init__(self) -> None:
        self._table = ByProblem("graded", "correct", "credit", "system")
        self._malformed = 0
        self._any_graded = self._any_closeness = False

    def add(
        self,
        problem: str | None,
        correct: bool | None,
        closeness: float | None,
        malformed: bool = False,
        system: str = "",
    ) -> None:
        """`correct` is None without a gold answer; pass False for an undecided one. A malformed trace is incorrect."""
        graded = correct is not None
        right = (bool(correct) and not malformed) if graded or malformed else None
        credit = None if right is None or (closeness is None and not malformed) else right * (closeness or 0.0)
        self._table.add(problem, graded, right, credit, ascii(system))
        self._malformed += malformed
        self._any_graded |= graded
        self._any_closeness |= graded and closeness is not None

    def scores(self, seed: int = 0) -> Scores:
        table = self._table
        ((problems,),) = table.query("SELECT count(*) FROM (SELECT 1 FROM trace GROUP BY problem)")
        graded, linked = self._any_graded, self._any_closeness
        return Scores(
            table.traces,
            int(problems),
            self._malformed,
            table.mean("correct", seed, self._COUNTS, SHARE) if graded else None,
            table.mean("credit = 1", seed, self._COUNTS, SHARE) if linked else None,
            table.mean("credit", seed, self._COUNTS, SHARE) if linked else None,
            self._pass_at_k(seed),
            self._curve() if linked else [],
        )

    def _pass_at_k(self, seed: int) -> dict[int, Estimate]:
        tallies = self._table.query(
            "SELECT n, c, count(*) FROM (SELECT count(correct) AS n, sum(correct) AS c FROM trace"
            " GROUP BY problem, system HAVING max(graded)) GROUP BY n, c"
        )
        fewest = int(min((n for n, _, _ in tallies), default=1))
        ks = {k for k in (*(2**power for power in range(1, 11)), 5, 10, 100, fewest) if 2 <= k <= fewest}
        estimates = {
            k: _estimate([(pass_at_k(int(n), int(c), k), count) for n, c, count in tallies], seed, SHARE)
            for k in sorted(ks)
        }
        return {k: estimate for k, estimate in estimates.items() if estimate}

    def _curve(self) -> list[tuple[float, float]]:
        sizes = f"SELECT problem, count(credit) AS n FROM trace GROUP BY problem HAVING n AND ({self._COUNTS})"
        ((problems,),) = self._table.query(f"SELECT count(*) FROM ({sizes})")
        rows = self._table.query(  # not a join, which without an index is quadratic
            "SELECT credit, sum(1.0 / n) FROM (SELECT *, count(credit) OVER (PARTITION BY problem) AS n FROM trace)"
            " WHERE correct AND credit IS NOT NULL GROUP BY credit"
        )
        weights = {0.0: 0.0, 1.0: 0.0} | {row[0]: row[1] for row in rows}
        points, above = [], 0.0
        for t in sorted(weights, reverse=True):
            above += weights[t]
            points.append((t, round(above / problems, 12)))
        return points[::-1]


def _estimate(rows: Iterable[tuple[float, ...]], seed: int, bounds: Bounds) -> Estimate | None:
    pairs = list(rows)
    return bootstrap([value for value, _ in pairs], [int(count) for _, count in pairs], seed=seed, bounds=bounds)
