"""`tune`: try a strategy's settings on labelled rows, and measure the best on rows that did not choose it."""

import contextlib
import itertools
import math
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack

from thoughtdag.analysis.stats.intervals import SHARE, Estimate, Mean, Tested
from thoughtdag.analysis.stats.rows import RowResult
from thoughtdag.common.events import Listener
from thoughtdag.common.strings import counted
from thoughtdag.engine.runtime.storage.store import open_store
from thoughtdag.errors import InputError, Paused
from thoughtdag.graph import Json
from thoughtdag.graph.node_text import as_text
from thoughtdag.graph.usage import Usage
from thoughtdag.strategies.evals.evaluate import EvalOptions, evaluate, prepared
from thoughtdag.strategies.evals.problems import Data, Problem
from thoughtdag.strategies.evals.reports import EvalReport, StrategyResult
from thoughtdag.strategies.tasks import MATH

_FIRST_ROWS = 3
_MOST_SETTINGS = 200
_MOST_DRAWS = 64
_BUDGETS = {"max_requests": "requests", "max_tokens": "tokens", "max_dollars": "dollars"}


@dataclass(frozen=True)
class Trial:
    """How one strategy, with its settings, did on some rows.

    Attributes:
        strategy: With its settings, as `eval` takes it.
        rows: How many rows it was tried on.
        quality: The mean of the tuning's metric. None if every attempt failed.
        tokens: The mean for a row, in and out, whether or not the journal had the replies.
        dollars: The same in dollars. None if the price is unknown.
        is_baseline: Whether it is one call, or the best of n.
        dropped: Whether it was given up early, because it failed on a row, or a setting that costs no more was
            clearly better.

    Example:
        >>> rows = [{"question": f"{n} + 1?", "answer": n + 1} for n in range(6)]
        >>> tuning = tune(rows, "vote", {"n": [2, 3]}, model=lambda text: "The answer is 1.")
        >>> [(trial.strategy, trial.rows) for trial in tuning.trials if not trial.is_baseline]
        [('vote@n=2', 3), ('vote@n=3', 3)]
    """

    strategy: str
    rows: int
    quality: Estimate | None
    tokens: float
    dollars: float | None
    is_baseline: bool = False
    dropped: bool = False


@dataclass(frozen=True)
class Tuning:
    """The result of `tune`.

    Attributes:
        metric: `mean_errors`, of which fewer are better; or `pass_at_1` or `mean_score`.
        trials: Each setting and the baselines, on the rows that choose. These figures flatter the winner.
        best: The strategy with its winning settings.
        held_out: The winner, one call, and the best of n at no fewer tokens, on the other rows.
        leads: For each baseline, the winner's mean minus its own on those rows, with the paired interval.
        runs: The ids of the evals that it ran. The last is on the held-out rows.
        usage: What this invocation spent.

    Example:
        >>> rows = [{"question": f"{n} + 1?", "answer": n + 1} for n in range(6)]
        >>> tune(rows, "vote", {"n": [2, 3]}, model=lambda text: "The answer is 1.").best
        'vote@n=2'
    """

    metric: str
    trials: list[Trial]
    best: str
    held_out: list[Trial]
    leads: dict[str, Tested]
    runs: list[str]
    usage: Usage

    @property
    def frontier(self) -> list[Trial]:
        """The settings that are better than every cheaper one, from the cheapest."""
        found: list[Trial] = []
        for trial in sorted((t for t in self.trials if not (t.is_baseline or t.dropped)), key=lambda t: t.tokens):
            if not found or _standing(self.metric, trial) > _standing(self.metric, found[-1]):
                found.append(trial)
        return found

    def to_json(self) -> Json:
        """The result as `thoughtdag tune --json` prints it."""
        leads = {name: lead._asdict() for name, lead in self.leads.items()}
        return asdict(self) | {"leads": leads, "frontier": [trial.strategy for trial in self.frontier]}


def tune(
    data: Data,
    strategy: str,
    settings: Mapping[str, Sequence[Any]],
    *,
    baseline: str | None = None,
    cost: float | None = None,
    held_out: int | None = None,
    evaluate: Callable[..., EvalReport] = evaluate,
    **options: Unpack[EvalOptions],
) -> Tuning:
    """Try every combination of a strategy's settings on labelled rows. The same call again resumes it.

    The settings are tried on 3 rows, then 6, 12 and so on, and after each round the hopeless ones are dropped. Calls
    that settings have in common are paid for once. The winner is then measured on the rows that were held out.

    Args:
        data: A file or rows, as for `evaluate`.
        strategy: A built-in name, or `FILE.py:NAME`.
        settings: The values to try for each of its keyword arguments.
        baseline: A strategy that answers in one call, and has a setting `n` for the best of n. By default it is
            `cot`, with `vote` for the best of n; and for a benchmark task, `direct`.
        cost: Choose only among the settings that take at most so many tokens a row.
        held_out: How many rows to keep from the choice; half by default. They are drawn by the seed.
        evaluate: What runs each round, such as `cluster.evaluate` with its `temporal` bound.
        options: As for `evaluate`. A budget is for the whole, and at most half of it goes on choosing.

    Returns:
        Each setting's quality and cost, the best, and how it does against one call and the best of n.

    Raises:
        InputError: A setting is unknown, there are fewer than two graded rows, or nothing fits `cost`.
        Paused: The budget does not reach to the first rows.

    Example:
        >>> rows = [{"question": f"{n} + 1?", "answer": n + 1} for n in range(6)]
        >>> tuning = tune(rows, "vote", {"n": [2, 3]}, model=lambda text: "The answer is 1.")
        >>> [trial.rows for trial in tuning.held_out]
        [3, 3, 3]
    """
    names = _combinations(strategy, settings)
    with prepared(data, [*names, *([f"{baseline}@n=2"] if baseline else [])], options.copy()) as (setup, run_settings):
        problems = list(setup.problems)
    random.Random(run_settings.seed).shuffle(problems)
    kept = len(problems) // 2 if held_out is None else held_out
    if not 0 < kept < len(problems):
        raise InputError(
            f"Of {counted(len(problems), 'row')}, some are needed for tuning and some must be held out, "
            f"so --held-out cannot be {kept:,}."
        )
    options.pop("limit", None)
    rounds = _Rounds(evaluate, options, run_settings.listener)
    one_call, best_of = ("cot", "vote") if setup.terms.task == MATH and not baseline else (baseline or "direct",) * 2
    trials = rounds.race(problems[kept:], names, one_call)
    standing = [each for each in trials if not (each.is_baseline or each.dropped)]
    if not standing:
        raise InputError(f"Every setting failed on some row. `thoughtdag view {rounds.runs[-1]}` shows why.")
    if not (affordable := [each for each in standing if cost is None or each.tokens <= cost]):
        cheapest = min(standing, key=lambda each: each.tokens)
        raise InputError(
            f"No setting takes {cost:,.0f} tokens or fewer. {cheapest.strategy} takes {cheapest.tokens:,.0f}."
        )
    best = max(affordable, key=lambda each: (_standing(rounds.metric, each), -each.tokens))
    best_of_n = f"{best_of}@n={rounds.draws_for(best.tokens, one_call)}"
    finalists = list(dict.fromkeys([best.strategy, one_call, best_of_n]))
    rounds.measure(problems[:kept], finalists)
    final = [rounds.trial(name, is_baseline=name != best.strategy) for name in finalists]
    leads = {name: lead for name in finalists[1:] if (lead := rounds.lead(best.strategy, name))}
    return Tuning(rounds.metric, trials, best.strategy, final, leads, rounds.runs, rounds.usage)


def _combinations(strategy: str, settings: Mapping[str, Sequence[Any]]) -> list[str]:
    if not isinstance(strategy, str):
        raise InputError("tune names each setting after its strategy, so give that by name, as in FILE.py:NAME.")
    if not settings or not all(settings.values()):
        raise InputError("Give the values to try for at least one setting, as in --try tokens=100,200,400.")
    if (count := math.prod(map(len, settings.values()))) > _MOST_SETTINGS:
        raise InputError(f"That makes {count:,} combinations, and at most {_MOST_SETTINGS} are tried.")
    choices = ([f"@{name}={as_text(value)}" for value in values] for name, values in settings.items())
    return list(dict.fromkeys(strategy + "".join(each) for each in itertools.product(*choices)))


def _merit(metric: str, value: float) -> float:
    return -value if metric == "mean_errors" else value


def _standing(metric: str, trial: Trial) -> float:
    return _merit(metric, trial.quality.value) if trial.quality else -math.inf


class _Rounds:
    """The evals of one tuning, under one budget. Each is on the rows of the last and as many more, which it replays."""

    def __init__(self, evaluate: Callable[..., EvalReport], options: EvalOptions, listener: Listener) -> None:
        self._evaluate, self._options, self._listener = evaluate, options, listener
        self.runs: list[str] = []
        self._all_runs: list[str] = []
        """With those that the budget ended."""
        self.usage = Usage()
        self.metric = ""
        self._last: EvalReport

    def race(self, problems: list[Problem], names: list[str], one_call: str) -> list[Trial]:
        trials: dict[str, Trial] = {}
        for size in _sizes(len(problems), _FIRST_ROWS):
            tried = list(dict.fromkeys([*names, one_call]))
            if not self._ran(problems[:size], tried, share=0.5, is_needed=not trials):
                break
            trials |= {name: self.trial(name, is_baseline=name not in names) for name in tried}
            hopeless = [name for name in names if size < len(problems) and self._is_hopeless(name, names, trials)]
            trials |= {name: replace(trials[name], dropped=True) for name in hopeless}
            if not (names := [name for name in names if not trials[name].dropped]):
                break
        return list(trials.values())

    def measure(self, problems: list[Problem], names: list[str]) -> None:
        """Under a budget the rows come a few at a time, so that some are finished when it ends."""
        has_budget = any(self._options.get(option) is not None for option in _BUDGETS)
        for number, size in enumerate(_sizes(len(problems), 1 if has_budget else len(problems))):
            if not self._ran(problems[:size], names, share=1, is_needed=not number):
                break

    def _ran(self, problems: list[Problem], names: list[str], *, share: float, is_needed: bool) -> bool:
        """Run one eval, within a share of the budget. If that ends it, the last whole one stands."""
        options: dict[str, Any] = dict(self._options)
        with contextlib.closing(open_store(options.get("store"), create=False)) as store:
            spent = sum((info.spent for info in map(store.run, self._all_runs) if info), Usage())
        for option, name in _BUDGETS.items():
            if (budget := options.get(option)) is not None:
                left = max(0, budget * share - (getattr(spent, name) or 0))
                options[option] = left if name == "dollars" else int(left)
        try:
            self._last = report = self._evaluate(problems, names, **options)
        except Paused as pause:
            if is_needed and any(options.get(option) is not None for option in _BUDGETS):
                rows = counted(len(problems), "row")
                raise Paused(
                    f"Paused: the budget is too small for {rows}. Raise it and run again to resume."
                ) from pause
            if is_needed:
                raise
            self._all_runs += filter(None, [pause.details.get("run")])
            self.usage += Usage(**pause.details.get("usage", {}))
            self._listener.notice(f"The budget for this stage is too small for {counted(len(problems), 'row')}.")
            return False
        self.runs.append(report.run)
        self._all_runs.append(report.run)
        self.usage += report.usage
        self.metric = self.metric or _metric_of(report.rows)
        return True

    def _values(self, name: str) -> dict[int, float]:
        """The metric for each problem of the last eval. An attempt that failed is left out."""
        field = {"mean_errors": "errors", "mean_score": "score", "pass_at_1": "correct"}[self.metric]
        rows, by_problem = [row for row in self._last.rows if row.strategy == name], defaultdict(list)
        for number, row in enumerate(rows):
            if (value := getattr(row, field)) is not None:
                by_problem[number // self._result(name).samples].append(float(value))
        return {problem: statistics.fmean(values) for problem, values in by_problem.items()}

    def _result(self, name: str) -> StrategyResult:
        return next(each for each in self._last.results if each.strategy == name)

    def trial(self, name: str, *, is_baseline: bool) -> Trial:
        values, result = self._values(name), self._result(name)
        cost, attempts = result.cost, result.scores.traces
        return Trial(
            strategy=name,
            rows=len(values),
            quality=Mean.of(values.values()).estimate(SHARE if self.metric == "pass_at_1" else None),
            tokens=(cost.input_tokens + cost.output_tokens) / attempts,
            dollars=None if cost.dollars is None else cost.dollars / attempts,
            is_baseline=is_baseline,
            dropped=result.failed > 0 and not is_baseline,
        )

    def _gaps(self, ours: str, theirs: str) -> list[float]:
        one, other = self._values(ours), self._values(theirs)
        return [one[problem] - other[problem] for problem in one if problem in other]

    def lead(self, ours: str, theirs: str) -> Tested | None:
        return Mean.of(self._gaps(ours, theirs)).tested(widest=1)

    def _is_hopeless(self, name: str, names: list[str], trials: dict[str, Trial]) -> bool:
        """Whether a setting that costs no more is ahead of it by over two standard errors."""
        for rival in names:
            gaps = [_merit(self.metric, gap) for gap in self._gaps(rival, name)]
            if len(gaps) < _FIRST_ROWS or trials[rival].dropped or trials[rival].tokens > trials[name].tokens:
                continue
            if statistics.fmean(gaps) > 2 * statistics.stdev(gaps) / math.sqrt(len(gaps)):
                return True
        return False

    def draws_for(self, tokens: float, one_call: str) -> int:
        """How many samples of the one call take at least so many tokens, if their prompt is read once."""
        cost = self._result(one_call).cost
        read, written = cost.input_tokens / max(1, cost.samples), cost.output_tokens / max(1, cost.samples)
        return min(_MOST_DRAWS, max(2, math.ceil((tokens - read) / max(1, written))))


def _sizes(rows: int, first: int) -> list[int]:
    sizes = itertools.takewhile(lambda size: size < rows, (first * 2**round for round in itertools.count()))
    return [*sizes, rows]


def _metric_of(rows: list[RowResult]) -> str:
    for metric, name in (("mean_errors", "errors"), ("mean_score", "score"), ("pass_at_1", "correct")):
        if any(getattr(row, name) is not None for row in rows):
            return metric
    raise InputError("No row could be graded, so there is nothing to tune by. See --field gold=NAME.")
