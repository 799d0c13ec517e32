"""The paired test of two systems on their shared problems, and what the difference between them is made of."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from thoughtdag.analysis.stats.intervals import Mean, Tested
from thoughtdag.analysis.stats.rows import Cluster
from thoughtdag.analysis.stats.tally import problem_means, score_of
from thoughtdag.graph import Json

_LEAST_AGREEMENT = 0.8
"""The share of equal ids whose gold answers must agree, for the ids to be taken to mean the same problems."""


@dataclass(frozen=True)
class Pair:
    r"""The paired test of two systems, on the problems that are scored for both.

    Attributes:
        a, b: The systems' names.
        problems: How many they share. With none, `difference`, `low`, `high` and `p` are None.
        difference: b's pass@1 minus a's.
        low, high: The difference's 95% confidence interval. It leaves out 0 exactly when `p` is below 0.05.
        p: The two-sided p-value.
        comparisons: For how many comparisons the intervals and the p-values are corrected.
        gap: The difference, split by the outcome of the side that was not right. The shares add up to `difference`.
        both_answer: On how many `problems` both give an answer that is graded, and how many `a` and `b` have right.
        others: The same test, with `difference`, `low`, `high` and `p`, of `mean_score`, `mean_errors` and each
            analysis that gives numbers.
        only_a, only_b: The problems that a does better on, and those that b does.
        paired_by: What matched the problems: "id", "text" or "order".
        unpaired_a, unpaired_b: How many scored problems only a has, and only b. They are left out.
        test: "mcnemar" where it is McNemar's exact test, as with one sample a problem; else "bootstrap".

    Example:
        >>> from pathlib import Path
        >>> _ = Path("log.csv").write_text("model,id,response,gold\nbase,q1,41,42\ntuned,q1,42,42")
        >>> (pair,) = compare("log.csv").pairs
        >>> pair.difference, pair.only_b, pair.gap
        (1.0, ['q1'], {'wrong': 1.0})
    """

    a: str
    b: str
    problems: int
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    comparisons: int
    gap: dict[str, float]
    both_answer: dict[str, float]
    others: dict[str, Tested]
    only_a: list[str]
    only_b: list[str]
    paired_by: str
    unpaired_a: int
    unpaired_b: int
    test: str

    def to_json(self) -> Json:
        """The pair as `thoughtdag compare --json` prints it."""
        return vars(self) | {"others": {name: each._asdict() for name, each in self.others.items()}}


@dataclass(eq=False, slots=True)
class Problem:
    """One system's results on one problem."""

    name: str
    task: str | None
    key: str | None
    id: str | None
    text: str | None
    gold: str | None
    cluster: int
    outcomes: dict[str, float]
    """Each outcome's share of the scored samples."""
    numbers: dict[str, float]
    positions: list[int]
    """Those of its scored rows in their table."""
    order: str | None = None

    @property
    def right(self) -> float:
        return self.outcomes.get("correct", 0.0)


class Match(NamedTuple):
    a: Problem
    b: Problem


def problems_of(clusters: Iterable[Cluster]) -> list[Problem]:
    """A system's problems that have a grade or a mark, in the order in which they were read."""
    problems, starts = [], []
    for number, cluster in enumerate(clusters):
        for rows in cluster:
            starts.append(rows[0].position)
            if not (scored := [row for row in rows if row.correct is not None or row.score is not None]):
                continue
            first, graded = scored[0], [row for row in scored if row.correct is not None]
            is_a_place = first.trace.startswith(f"{PurePath(first.source).name}#")
            id = first.id or (None if is_a_place else first.trace)
            outcomes = Counter("correct" if row.correct else row.outcome or "wrong" for row in graded)
            problem = Problem(
                name=id or first.trace.partition("/")[0],
                task=first.labels.get("task"),
                key=first.key,
                id=id,
                text=first.text,
                gold=first.gold,
                cluster=number,
                outcomes={outcome: count / len(graded) for outcome, count in outcomes.items()},
                numbers=_numbers([scored]),
                positions=[row.position for row in scored],
            )
            problems.append(problem)
    problems.sort(key=lambda problem: problem.positions[0])
    starts.sort()
    for problem in problems:
        if not (problem.id or problem.text):  # A problem that was not scored keeps its place in the order.
            problem.order = str(bisect.bisect(starts, problem.positions[0]))
    return problems


def _numbers(problem: Cluster) -> dict[str, float]:
    means = {"mean_score": problem_means(problem, score_of), "mean_errors": problem_means(problem, lambda r: r.errors)}
    values = defaultdict(list)
    for row in problem[0]:
        for name, value in row.analyses.items():
            if isinstance(value, int | float):
                values[name].append(value)
    return {name: sum(each) / len(each) for name, each in (values | means).items() if each}


def matched(first: Sequence[Problem], second: Sequence[Problem]) -> tuple[str, list[Match]]:
    """The shared problems, matched by id, by text or by order, whichever matches the most."""
    ways = {by: _matched(first, second, by) for by in ("id", "text", "order")}
    by = max(ways, key=lambda way: len(ways[way]))
    return by, ways[by]


def pair_of(
    names: tuple[str, str],
    sizes: tuple[int, int],
    matches: list[Match],
    by: str,
    comparisons: int,
    numbers: Iterable[str],
) -> Pair:
    """`sizes` are the systems' numbers of problems, and `numbers` names what to test beside pass@1."""
    clusters = defaultdict(list)
    for match in matches:
        clusters[match.a.cluster].append(match)
    right, others = Mean(), {name: Mean() for name in numbers}
    for cluster in clusters.values():
        right.add([b.right - a.right for a, b in cluster if a.outcomes and b.outcomes])
        for name, mean in others.items():
            mean.add([b.numbers[name] - a.numbers[name] for a, b in cluster if name in a.numbers and name in b.numbers])
    found = right.tested(1, comparisons)
    tested = {name: mean.tested(float(name == "mean_score"), comparisons) for name, mean in others.items()}
    is_suite = len({a.task for a, _ in matches}) > 1
    is_plain = len(clusters) == len(matches) and all(len(each.positions) == 1 for match in matches for each in match)
    return Pair(
        *names,
        problems=len(matches),
        difference=found.difference if found else None,
        low=found.low if found else None,
        high=found.high if found else None,
        p=found.p if found else None,
        comparisons=comparisons,
        gap=_gap([match for match in matches if match.a.outcomes and match.b.outcomes]),
        both_answer=_where_both_answer(matches),
        others={name: each for name, each in tested.items() if each},
        only_a=[name_of(a, is_suite) for a, b in matches if a.right > b.right],
        only_b=[name_of(a, is_suite) for a, b in matches if a.right < b.right],
        paired_by=by,
        unpaired_a=sizes[0] - len(matches),
        unpaired_b=sizes[1] - len(matches),
        test="mcnemar" if is_plain else "bootstrap",
    )


def name_of(problem: Problem, is_suite: bool) -> str:
    if is_suite and problem.task and not problem.name.startswith(f"{problem.task}/"):
        return f"{problem.task}/{problem.name}"
    return problem.name


def _gap(matches: list[Match]) -> dict[str, float]:
    """Each sample of a meets each of b. Where just one is right, the point goes to the outcome of the other."""
    shares: defaultdict[str, float] = defaultdict(float)
    for a, b in matches:
        for outcome in (a.outcomes.keys() | b.outcomes.keys()) - {"correct"}:
            shares[outcome] += b.right * a.outcomes.get(outcome, 0) - a.right * b.outcomes.get(outcome, 0)
    largest_first = sorted(shares.items(), key=lambda each: (-abs(each[1]), each[0]))
    return {outcome: share / len(matches) for outcome, share in largest_first if abs(share) > 1e-12}


def _where_both_answer(matches: list[Match]) -> dict[str, float]:
    totals = {"problems": 0.0, "a": 0.0, "b": 0.0}
    for a, b in matches:
        a_answers, b_answers = (each.right + each.outcomes.get("wrong", 0) for each in (a, b))
        totals["problems"] += a_answers * b_answers
        totals["a"] += a.right * b_answers
        totals["b"] += b.right * a_answers
    return {name: round(total, 6) for name, total in totals.items()}


def _matched(first: Sequence[Problem], second: Sequence[Problem], by: str) -> list[Match]:
    """Every data set has an id 1, so an id or a position counts only if the texts, or the tasks and golds, agree."""
    waiting: defaultdict[str | None, list[Problem]] = defaultdict(list)
    for problem in second:
        waiting[getattr(problem, by)].append(problem)
    # Two harnesses may have other names for the one task that each has run.
    tasks_tell = any(len({problem.task for problem in side}) > 1 for side in (first, second))
    candidates = []
    for ours in first:
        rivals = waiting[key] if (key := getattr(ours, by)) else []
        fitting = [
            each for each in rivals if _has_same_text(ours, each) or not tasks_tell or _may_share_task(ours, each)
        ]
        if fitting:
            theirs = max(fitting, key=lambda each: _likeness(ours, each))
            rivals.remove(theirs)
            candidates.append(Match(ours, theirs))
    agreeing = [match for match in candidates if _has_same_text(*match) or match.a.gold == match.b.gold]
    if len(agreeing) >= _LEAST_AGREEMENT * len(candidates):
        return agreeing
    return [match for match in agreeing if _has_same_text(*match)]


def _likeness(one: Problem, other: Problem) -> tuple[bool, ...]:
    return one.key == other.key, _has_same_text(one, other), one.task == other.task, one.gold == other.gold


def _may_share_task(one: Problem, other: Problem) -> bool:
    return one.task == other.task or None in (one.task, other.task)


def _has_same_text(one: Problem, other: Problem) -> bool:
    return one.text is not None and one.text == other.text
