"""Paired tests of two systems on their shared problems: the difference in pass@1, its interval and its p-value."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from thoughtdag.auditing.stats.facts import Facts
from thoughtdag.auditing.stats.metrics import bootstrap

_PERMUTATIONS = 20_000
_LEAST_AGREEMENT = 0.8
"""The share of equal ids whose gold answers must agree, for the ids to be taken to mean the same problems."""


@dataclass(frozen=True)
class Pair:
    r"""The paired test of two systems, on the problems that are graded for both.

    Attributes:
        a, b: The systems' names.
        problems: How many they share. With none, `difference`, `low`, `high` and `p` are None.
        difference: b's pass@1 minus a's.
        low, high: The difference's 95% bootstrap confidence interval.
        p: The two-sided p-value.
        only_a, only_b: The problems that a does better on, and those that b does.
        paired_by: What matched the problems: "id", "text" or "order".
        unpaired_a, unpaired_b: How many graded problems only a has, and only b. They are left out.
        test: "mcnemar" for McNemar's exact test, with one sample a problem; else "permutation".

    Example:
        >>> from pathlib import Path
        >>> _ = Path("log.csv").write_text("model,id,response,gold\nbase,q1,41,42\ntuned,q1,42,42")
        >>> (pair,) = compare("log.csv").pairs
        >>> pair.difference, pair.only_b, pair.test
        (1.0, ['q1'], 'mcnemar')
    """

    a: str
    b: str
    problems: int
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    only_a: list[str]
    only_b: list[str]
    paired_by: str
    unpaired_a: int
    unpaired_b: int
    test: str


class Match(NamedTuple):
    """A problem that two systems share, with the positions of its graded traces among those of each system."""

    problem: str
    a: list[int]
    b: list[int]


@dataclass(eq=False)
class _Problem:
    name: str
    keys: dict[str, str | None]
    gold: str | None
    grades: list[bool] = field(default_factory=list)
    places: list[int] = field(default_factory=list)


@dataclass
class Grades:
    """One system's grades, by problem."""

    across_files: bool
    problems: dict[str, _Problem] = field(default_factory=dict)
    traces: int = 0

    def add(self, facts: Facts) -> None:
        self.traces += 1
        if facts.correct is None:
            return
        key = facts.problem(across_files=self.across_files) or f"{facts.source} {facts.id}"
        if key not in self.problems:
            is_a_place = facts.id.startswith(f"{Path(facts.source).name}#")
            id = facts.problem_id or (None if is_a_place else facts.id)
            order = None if id or facts.problem_text else str(len(self.problems))
            keys = {"id": id, "text": facts.problem_text, "order": order}
            self.problems[key] = _Problem(id or facts.id.partition("/")[0], keys, facts.gold)
        self.problems[key].grades.append(facts.correct)
        self.problems[key].places.append(self.traces - 1)


def pair_of(a: str, first: Grades, b: str, second: Grades, seed: int) -> Pair:
    """Test two systems, with their problems matched by id, by text or by order, whichever matches the most."""
    ways = {by: _matched(first, second, by) for by in ("id", "text", "order")}
    by = max(ways, key=lambda way: len(ways[way]))
    gaps = [(ours.name, fmean(theirs.grades) - fmean(ours.grades)) for ours, theirs in ways[by]]
    differences = [gap for _, gap in gaps]
    mean = bootstrap(differences, seed=seed, bounds=(-1, 1))
    return Pair(
        a,
        b,
        problems=len(gaps),
        difference=mean.value if mean else None,
        low=mean.low if mean else None,
        high=mean.high if mean else None,
        p=p_value(differences, seed) if mean else None,
        only_a=[name for name, gap in gaps if gap < 0],
        only_b=[name for name, gap in gaps if gap > 0],
        paired_by=by,
        unpaired_a=len(first.problems) - len(gaps),
        unpaired_b=len(second.problems) - len(gaps),
        test="mcnemar" if all(len(each.grades) == 1 for both in ways[by] for each in both) else "permutation",
    )


def matches_of(pair: Pair, first: Grades, second: Grades) -> list[Match]:
    return [Match(ours.name, ours.places, theirs.places) for ours, theirs in _matched(first, second, pair.paired_by)]


def p_value(differences: Sequence[float], seed: int = 0) -> float:
    """The two-sided p-value of a sign-flip permutation test on paired differences.

    Where all that are not zero have one size, that is the exact sign test, and for grades of 0 and 1 McNemar's.
    """
    sizes = Counter(round(abs(each), 9) for each in differences if round(each, 9))
    if len(sizes) <= 1:
        flips, ahead = sizes.total(), sum(round(each, 9) > 0 for each in differences)
        ways = itertools.accumulate(
            range(min(ahead, flips - ahead)), lambda c, i: c * (flips - i) // (i + 1), initial=1
        )
        return min(1.0, float(2 * sum(ways) / 2**flips))
    import numpy as np

    generator = np.random.default_rng(abs(seed))
    sums = sum(size * (2 * generator.binomial(count, 0.5, _PERMUTATIONS) - count) for size, count in sizes.items())
    return (1 + int(np.sum(np.abs(sums) >= abs(math.fsum(differences)) - 1e-6))) / (1 + _PERMUTATIONS)


def _matched(first: Grades, second: Grades, by: str) -> list[tuple[_Problem, _Problem]]:
    """The shared problems. Every data set has an id 1, so an id or position counts only if texts or golds agree."""
    waiting: defaultdict[str | None, list[_Problem]] = defaultdict(list)
    for problem in second.problems.values():
        waiting[problem.keys[by]].append(problem)
    candidates = []
    for ours in first.problems.values():
        if ours.keys[by] and (rivals := waiting[ours.keys[by]]):
            theirs = max(rivals, key=lambda each: (_has_same_text(ours, each), ours.gold == each.gold))
            rivals.remove(theirs)
            candidates.append((ours, theirs))
    agreeing = [
        (ours, theirs) for ours, theirs in candidates if _has_same_text(ours, theirs) or ours.gold == theirs.gold
    ]
    if len(agreeing) >= _LEAST_AGREEMENT * len(candidates):
        return agreeing
    return [both for both in agreeing if _has_same_text(*both)]


def _has_same_text(one: _Problem, other: _Problem) -> bool:
    return one.keys["text"] is not None and one.keys["text"] == other.keys["text"]
