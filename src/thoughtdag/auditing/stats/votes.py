"""Metrics over several samples of a problem: majority@k, best-of-k, and majority voting that stops early."""

import functools
import itertools
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from thoughtdag.auditing.stats.metrics import SHARE, ByProblem, Estimate, bootstrap
from thoughtdag.graders import same_answer

_RIGHT = -1
_MOST_SUBSETS = 2000
_MOST_RIVALS = 50
"""How many distinct wrong answers a new one is compared with. Past that, only the same text is the same answer."""


class Ballot(NamedTuple):
    """One sample's part in a vote. One with no answer abstains."""

    answer: str | None
    correct: bool
    score: float | None
    size: int


@dataclass(frozen=True, slots=True)
class EarlyStop:
    """A vote that takes the samples in the log's order, and stops by a rule."""

    accuracy: float
    samples_saved: float
    output_saved: float


@dataclass(frozen=True)
class Votes:
    """The metrics that need several samples of a problem. `Summary` explains the attributes."""

    majority_at_k: dict[int, Estimate]
    best_of_k: dict[int, Estimate]
    early_stop: dict[str, EarlyStop]


RULES: dict[str, Callable[[int, int], bool]] = {
    "decided": operator.gt,
    "two-ahead": lambda lead, remaining: lead >= 2,
}


class BallotBox:
    """Accumulates `Votes`, one graded sample at a time, and keeps the samples on disk."""

    def __init__(self) -> None:
        self._table = ByProblem("system", *Ballot._fields)

    def add(self, problem: str, system: str, ballot: Ballot) -> None:
        answer = ballot.answer and ballot.answer[:500].encode(errors="replace").decode()
        self._table.add(problem, ascii(system), answer, *ballot[1:])

    def votes(self, ks: Iterable[int], seed: int) -> Votes:
        ks = list(ks)
        majority: defaultdict[int, Counter[float]] = defaultdict(Counter)
        best: defaultdict[int, Counter[float]] = defaultdict(Counter)
        stopped: defaultdict[str, Counter[str]] = defaultdict(Counter)
        scored = True
        rows = self._table.rows("SELECT * FROM trace ORDER BY problem, system, rowid") if ks else ()
        for _, group in itertools.groupby(rows, operator.itemgetter(0, 1)):
            ballots = [Ballot(*row[2:]) for row in group]
            classes = _classes(ballots)
            scored = scored and all(each.score is not None for each in ballots)
            for k in (k for k in ks if k <= len(ballots)):
                majority[k][majority_at_k(classes, k)] += 1
                best[k][best_of_k(ballots, k) if scored else 0] += 1
            for name, rule in RULES.items():
                stopped[name].update(_stop_early(ballots, classes, rule))
        stops = {
            name: EarlyStop(n["right"] / n["problems"], n["saved"] / n["samples"], n["unwritten"] / max(1, n["size"]))
            for name, n in stopped.items()
        }
        return Votes(_estimates(majority, seed), _estimates(best, seed) if scored else {}, stops)


def majority_at_k(classes: Sequence[int | None], k: int) -> float:
    """The mean over all subsets of k samples or, where they are too many, over 2,000 seeded ones."""
    counts = Counter(classes)
    right, silent = counts.pop(_RIGHT, 0), counts.pop(None, 0)
    return _majority((right, silent, *sorted(counts.values())), k) if right else 0.0


def best_of_k(ballots: Sequence[Ballot], k: int) -> float:
    """The exact chance that the best-scored of k samples is right: it is picked, and none with a higher score is."""
    total, left = 0.0, len(ballots)
    for _, group in itertools.groupby(sorted(ballots, key=lambda each: -(each.score or 0)), lambda each: each.score):
        tied = [each.correct for each in group]
        chance = (math.comb(left, k) - math.comb(left - len(tied), k)) / math.comb(len(ballots), k)
        total, left = total + chance * sum(tied) / len(tied), left - len(tied)
    return total


@functools.lru_cache(maxsize=4096)
def _majority(counts: tuple[int, ...], k: int) -> float:
    """`counts` are of the right answer, of no answer, and of each wrong one."""
    import numpy as np

    if math.comb(sum(counts), k) <= _MOST_SUBSETS:
        samples = np.eye(len(counts), dtype=int).repeat(counts, axis=0)
        subsets = samples[list(itertools.combinations(range(len(samples)), k))].sum(axis=1)
    else:
        subsets = np.random.default_rng(0).multivariate_hypergeometric(counts, k, _MOST_SUBSETS, method="count")
    subsets[:, 1] = 0
    leads = subsets == subsets.max(axis=1, keepdims=True)
    return float(np.mean((subsets[:, 0] > 0) * leads[:, 0] / leads.sum(axis=1)))


def _classes(ballots: Sequence[Ballot]) -> list[int | None]:
    """A number for each sample, which is the same for the same answer however it is written."""
    rivals: list[str] = []

    @functools.cache
    def number(answer: str) -> int:
        same = (at for at, rival in enumerate(rivals[:_MOST_RIVALS]) if same_answer(rival, answer, {}))
        if (at := next(same, len(rivals))) == len(rivals):
            rivals.append(answer)
        return at

    return [_RIGHT if b.correct else number(b.answer) if b.answer else None for b in ballots]


def _stop_early(
    ballots: Sequence[Ballot], classes: Sequence[int | None], rule: Callable[[int, int], bool]
) -> dict[str, float]:
    counts: Counter[int] = Counter()
    taken = first = 0
    for taken, each in enumerate(classes, 1):
        counts.update([] if each is None else [each])
        first, second, *_ = [*sorted(counts.values(), reverse=True), 0, 0]
        if rule(first - second, len(classes) - taken):
            break
    leaders = [each for each, count in counts.items() if count == first]
    return {
        "problems": 1,
        "right": 1 / len(leaders) if _RIGHT in leaders else 0,
        "samples": len(ballots),
        "saved": len(ballots) - taken,
        "size": sum(each.size for each in ballots),
        "unwritten": sum(each.size for each in ballots[taken:]),
    }


def _estimates(by_k: dict[int, Counter[float]], seed: int) -> dict[int, Estimate]:
    found = {k: bootstrap(list(each), list(each.values()), seed=seed, bounds=SHARE) for k, each in by_k.items()}
    return {k: estimate for k, estimate in found.items() if estimate}
