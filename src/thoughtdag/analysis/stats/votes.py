"""Metrics over several samples of a problem: pass@k, pass^k, majority@k, best-of-k, and votes that stop early."""

import functools
import itertools
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from thoughtdag.analysis.graders import same_answer
from thoughtdag.analysis.stats.intervals import SHARE, Estimate, Mean
from thoughtdag.analysis.stats.rows import RowResult

_KS = (*(2**power for power in range(1, 11)), 5, 10, 100)
_MOST_SUBSETS = 2000
_MOST_RIVALS = 50
"""How many distinct answers a new one is compared with. Past that, only the same text is the same answer."""

RULES: dict[str, Callable[[int, int], bool]] = {
    "decided": operator.gt,
    "two-ahead": lambda lead, remaining: lead >= 2,
}


@dataclass(frozen=True, slots=True)
class EarlyStop:
    """A vote that takes the samples in the log's order, and stops by a rule."""

    accuracy: float
    samples_saved: float
    output_saved: float


class Ballot(NamedTuple):
    """Samples that give the same answer have the same ballot. One with no answer has none."""

    answer: int
    correct: bool


class Samples(NamedTuple):
    """The scored samples of one system on one problem, as far as these metrics tell problems apart."""

    size: int
    right: int
    votes: tuple[tuple[bool, int], ...] | None
    """For each distinct answer, whether it is right and how many gave it. None where there are no answers to count."""
    ranks: tuple[tuple[int, int], ...] | None
    """From the best score down: how many samples have that score, and how many of them are right."""
    early_stops: tuple[tuple[float, int, int, int], ...] = ()


def samples_of(rows: Sequence[RowResult]) -> Samples:
    size, right = len(rows), sum(bool(row.correct) for row in rows)
    if size == 1:
        return Samples(size, right, None, None)
    votes, stops, ranks = None, None, None
    # Where only the log can grade, as with an agent's work, a reply's last words are no answer to vote on.
    if all(row.errors is None and (row.gold is not None or row.recorded is None) for row in rows):
        ballots = _ballots(rows)
        votes = tuple(sorted((ballot.correct, n) for ballot, n in Counter(filter(None, ballots)).items()))
        stops = tuple(_stop_early(rows, ballots, rule) for rule in RULES.values())
    if all(row.rank is not None for row in rows):
        tied = itertools.groupby(sorted(rows, key=lambda row: -(row.rank or 0)), lambda row: row.rank)
        grades = [[bool(row.correct) for row in group] for _, group in tied]
        ranks = tuple((len(each), sum(each)) for each in grades)
    return Samples(size, right, votes, ranks, stops or ())


def pass_at_k(samples: Samples, k: int) -> float:
    """The chance that k of the samples include a right one: the unbiased estimator of Chen et al. (2021)."""
    return 1 - math.comb(samples.size - samples.right, k) / math.comb(samples.size, k)


def pass_hat_k(samples: Samples, k: int) -> float:
    """The chance that all of k samples are right, as in tau-bench (Yao et al., 2024)."""
    return math.comb(samples.right, k) / math.comb(samples.size, k)


def majority_at_k(samples: Samples, k: int) -> float | None:
    """The mean over all subsets of k samples or, where they are too many, over 2,000 seeded ones."""
    return None if samples.votes is None else _majority(samples.votes, samples.size, k)


def best_of_k(samples: Samples, k: int) -> float | None:
    """The exact chance that the best-scored of k samples is right: it is picked, and none with a higher score is."""
    total, left = 0.0, samples.size
    for tied, right in samples.ranks or ():
        total += (math.comb(left, k) - math.comb(left - tied, k)) / math.comb(samples.size, k) * right / tied
        left -= tied
    return None if samples.ranks is None else total


class VoteTally:
    """Accumulates these metrics, a cluster at a time."""

    def __init__(self) -> None:
        self._clusters: Counter[tuple[Samples, ...]] = Counter()
        self._stops: defaultdict[str, list[float]] = defaultdict(lambda: [0.0] * 6)
        self._fewest = 0

    def add(self, cluster: Sequence[tuple[Samples, int]]) -> None:
        """Each problem comes with the number of its samples, the lost ones included."""
        self._clusters[tuple(samples._replace(early_stops=()) for samples, _ in cluster)] += 1
        for samples, drawn in cluster:
            self._fewest = min(self._fewest or drawn, drawn)
            for name, stop in zip(RULES, samples.early_stops, strict=False):
                self._stops[name] = list(map(operator.add, self._stops[name], (*stop, samples.size, 1)))

    def by_k(self, metric: Callable[[Samples, int], float | None]) -> dict[int, Estimate]:
        """For k up to the fewest samples that a problem has. One that lost too many is left out for that k."""
        estimates = {}
        for k in sorted(k for k in {*_KS, self._fewest} if 2 <= k <= self._fewest):
            mean = Mean()
            for cluster, times in self._clusters.items():
                values = [metric(samples, k) for samples in cluster if samples.size >= k]
                if None in values:
                    return {}
                mean.add([value or 0.0 for value in values], times)
            if estimate := mean.estimate(SHARE):
                estimates[k] = estimate
        return estimates

    def early_stops(self) -> dict[str, EarlyStop]:
        return {
            name: EarlyStop(right / problems, saved / samples, unwritten / max(1, written))
            for name, (right, saved, unwritten, written, samples, problems) in self._stops.items()
            if self._fewest > 1
        }


@functools.lru_cache(maxsize=4096)
def _majority(votes: tuple[tuple[bool, int], ...], size: int, k: int) -> float:
    if not any(correct for correct, _ in votes):
        return 0.0
    import numpy as np

    counts = [count for _, count in votes]
    counts.append(size - sum(counts))  # those that abstain
    if math.comb(size, k) <= _MOST_SUBSETS:
        samples = np.eye(len(counts), dtype=int).repeat(counts, axis=0)
        subsets = samples[list(itertools.combinations(range(size), k))].sum(axis=1)[:, :-1]
    else:
        subsets = np.random.default_rng(0).multivariate_hypergeometric(counts, k, _MOST_SUBSETS, method="count")[:, :-1]
    leads = (subsets == subsets.max(axis=1, keepdims=True)) & (subsets > 0)
    return float(np.mean((leads & [correct for correct, _ in votes]).sum(axis=1) / leads.sum(axis=1).clip(1)))


def _ballots(rows: Sequence[RowResult]) -> list[Ballot | None]:
    rivals: list[str] = []

    @functools.cache
    def number(answer: str) -> int:
        same = (at for at, rival in enumerate(rivals[:_MOST_RIVALS]) if same_answer(rival, answer, {}))
        if (at := next(same, len(rivals))) == len(rivals):
            rivals.append(answer)
        return at

    def ballot(row: RowResult) -> Ballot | None:
        # A puzzle may have many right answers. Only those that match the gold one are known to be the same.
        if row.correct and (row.matches is not False or not row.answer):
            return Ballot(-1, True)
        return Ballot(number(row.answer), bool(row.correct)) if row.answer and not row.malformed else None

    return list(map(ballot, rows))


def _stop_early(
    rows: Sequence[RowResult], ballots: Sequence[Ballot | None], rule: Callable[[int, int], bool]
) -> tuple[float, int, int, int]:
    """The chance that the vote is right, the samples and the output that it saves, and all the output."""
    counts: Counter[Ballot] = Counter()
    taken = first = 0
    for taken, ballot in enumerate(ballots, 1):
        counts.update([ballot] if ballot else [])
        first, second, *_ = [*sorted(counts.values(), reverse=True), 0, 0]
        if rule(first - second, len(ballots) - taken):
            break
    leaders = [ballot.correct for ballot, count in counts.items() if count == first]
    sizes = [row.tokens or row.characters for row in rows]
    return sum(leaders) / max(1, len(leaders)), len(rows) - taken, sum(sizes[taken:]), sum(sizes)
