"""An eval's report: the comparison of its strategies, with what each has cost."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

from thoughtdag.analysis.stats.intervals import Estimate, Tested
from thoughtdag.analysis.stats.pairs import Pair
from thoughtdag.analysis.stats.rows import RowResult
from thoughtdag.analysis.stats.summary import Summary
from thoughtdag.analysis.stats.systems import Sorter
from thoughtdag.auditing.comparison import Comparison, comparison_of
from thoughtdag.common.notebooks import Displayed
from thoughtdag.engine.models.prices import TokenCounts, own_price
from thoughtdag.engine.runtime.run_records import records_of
from thoughtdag.engine.runtime.storage.store import Store
from thoughtdag.errors import Paused
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Cost, Usage
from thoughtdag.strategies.evals.attempts import Attempt, Spending, attempt_in

FORMAT = "thoughtdag.eval"
VERSION = 2
"""Version 2 adds `pairs`, and each result's `summary`."""
KIND = "eval"
REPORT = "report"
"""The name of an eval's report among its run's results."""
_MOST_FAILURES_NAMED = 10
_OF_A_ROW = ("id", "strategy", "sample", "answer", "gold", "correct", "outcome", "score", "errors")


@dataclass(frozen=True)
class EvalTerms:
    """An eval's configuration, apart from its problems and its model."""

    task: str
    strategies: tuple[str, ...]
    samples: int
    seed: int
    price: tuple[float, ...] | None
    """The price that was given for every model, if any."""
    skipped: int
    grader: str = "auto"
    checks: tuple[str, ...] = ()
    analyses: tuple[str, ...] = ()
    cluster: str | None = None


@dataclass(frozen=True)
class StrategyResult:
    """One strategy's totals in an `EvalReport`.

    Attributes:
        strategy: The strategy's name.
        samples: Attempts at each problem.
        scores: Its `Summary`, as `compare` gives it.
        errors: For the benchmark tasks, the mean number of errors in an answer.
        score: For `merge`, the model's mean mark out of ten; else the mean of a grader that gives numbers.
        malformed: Attempts that ended in no readable, well-formed answer.
        unparsable: Samples that could not be parsed, whether or not asking again helped.
        failed: Attempts that ended in an error or a refusal. They are not scored.
        verified: Graded answers with a verified step behind them, and no refuted one.
        verified_but_wrong: Those of them that are not correct.
        usage: What this invocation spent on the strategy.
        cost: What all its samples cost, replayed or not.
        estimated: Whether any token count is an estimate.
        seconds: The mean time for which an attempt had a request in flight.
        dollars: The same as `cost.dollars`.
        outcomes: How many attempts had each outcome, such as `correct`, `wrong` or `no-answer`.
        graders: How many attempts each grader decided.
        with_refuted: Attempts in which a check refuted a step.

    Example:
        >>> report = evaluate("examples/problems.csv", ["cot"], limit=2, model=lambda text: "The answer is 19.")
        >>> report.results[0].scores.pass_at_1.value, report.results[0].outcomes["wrong"]
        (0.5, 1)
    """

    strategy: str
    samples: int
    scores: Summary
    errors: Estimate | None
    score: Estimate | None
    malformed: int
    unparsable: int
    failed: int
    verified: int
    verified_but_wrong: int
    usage: Usage
    cost: Cost
    estimated: bool
    seconds: float
    dollars: float | None
    outcomes: dict[str, int]
    graders: dict[str, int]
    with_refuted: int

    def to_json(self) -> Json:
        """The totals as JSON data, with each metric's value at the top and its bounds under `intervals`."""
        summary = self.scores.to_json()
        shared = ("problems", "scored", "pass_at_1", "prr", "auc", "mean_errors", "mean_score", "curve")
        own = {name: value for name, value in vars(self).items() if name not in ("scores", "errors", "score")}
        return own | {
            **{name: summary[name] for name in shared},
            "undecided": self.outcomes["undecided"],
            "pass_at_k": {k: each["value"] for k, each in summary["pass_at_k"].items()},
            "intervals": {name: ends for name, ends in summary["intervals"].items() if ends},
            "usage": asdict(self.usage),
            "cost": asdict(self.cost),
            "summary": summary,
        }


@dataclass(frozen=True)
class Difference:
    """The paired difference between two strategies on one metric, over the same problems.

    Attributes:
        strategy, baseline: The strategies' names. The baseline is their pair's `a`.
        metric: `pass_at_1`, `mean_errors` or `mean_score`.
        value: The strategy's mean minus the baseline's.
        low, high: The 95% interval of their `Pair`.

    Example:
        >>> def model(text):
        ...     return "The answer is 19." if "step by step" in text else "20"
        >>> (gap,) = evaluate("examples/problems.csv", ["direct", "cot"], limit=2, model=model).differences
        >>> gap.strategy, gap.baseline, gap.metric, gap.value
        ('cot', 'direct', 'pass_at_1', 0.5)
    """

    strategy: str
    baseline: str
    metric: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class EvalReport(Displayed):
    """The result of `evaluate`: each strategy's scores and cost, and how the strategies differ.

    Attributes:
        run: The run's id.
        task: `math` for problems in words, or the benchmark task's name.
        model: The model's name.
        results: Each strategy's totals, in the order given.
        comparison: The strategies as systems, as `compare` gives them for this run.
        failures: The first ten attempts that failed, with their reasons.
        skipped: How many rows of the data could not be read.
        usage: What this invocation spent.
        seconds: How long this invocation took.
        rows: Every attempt, in the order of the data.

    Example:
        >>> report = evaluate("examples/problems.csv", ["direct", "cot"], limit=2, model=lambda text: "It is 19.")
        >>> [result.strategy for result in report.results], len(report.rows)
        (['direct', 'cot'], 4)
    """

    run: str
    task: str
    model: str
    results: list[StrategyResult]
    comparison: Comparison
    failures: list[str]
    skipped: int
    usage: Usage
    seconds: float
    rows: list[RowResult] = field(default_factory=list)

    @property
    def pairs(self) -> list[Pair]:
        """The paired tests between the strategies."""
        return self.comparison.pairs

    @property
    def differences(self) -> list[Difference]:
        """The pairs' differences, one for each metric."""
        found = []
        for pair in self.pairs:
            tests: dict[str, Tested] = {
                name: test for name, test in pair.others.items() if name in ("mean_errors", "mean_score")
            }
            if pair.difference is not None:
                tests["pass_at_1"] = Tested(pair.difference, pair.low or 0.0, pair.high or 0.0, pair.p or 0.0)
            found += [Difference(pair.b, pair.a, metric, *test[:3]) for metric, test in tests.items()]
        return sorted(found, key=lambda difference: difference.metric)

    def to_stored(self) -> Json:
        """The report as the store keeps it: without the rows, since the run keeps each attempt."""
        return replace(self, rows=[]).to_json()

    def to_json(self) -> Json:
        """The whole report as JSON data, with the format's version."""
        return {
            "format": FORMAT,
            "version": VERSION,
            **{name: value for name, value in vars(self).items() if name != "comparison"},
            "pairs": [pair.to_json() for pair in self.pairs],
            "results": [result.to_json() for result in self.results],
            "differences": [asdict(difference) for difference in self.differences],
            "usage": asdict(self.usage),
            "rows": [{name: getattr(row, name) for name in _OF_A_ROW} for row in self.rows],
        }


class EvalPaused(Paused):
    """An eval paused. `report` covers the problems that were finished."""

    def __init__(self, pause: Paused, report: EvalReport) -> None:
        super().__init__(str(pause))
        self.report = report
        self.details = pause.details | {name: report.to_json()[name] for name in ("results", "pairs", "rows")}


class Progress:
    """Each strategy's running accuracy, for a progress bar."""

    def __init__(self) -> None:
        self.problems = 0
        self._grades: defaultdict[str, Counter[bool]] = defaultdict(Counter)

    def add(self, attempts: Iterable[Attempt]) -> None:
        self.problems += 1
        for row, _ in attempts:
            if row.correct is not None:
                self._grades[row.strategy][row.correct] += 1

    def so_far(self, spent: Usage) -> str:
        figures = [f"{name} {grades[True] / grades.total():.0%}" for name, grades in self._grades.items()]
        return "Problems: " + ", ".join([*figures, f"{spent.tokens:,} tokens"])


def report_of(
    store: Store, run: str, model: str, terms: EvalTerms, usage: Usage, seconds: float, since: float = 0.0
) -> EvalReport:
    """The report on a run's stored attempts. Those that ended before `since` count as replayed, at no cost."""
    sorter, rows, failures = Sorter([run]), [], list[str]()
    totals: defaultdict[str, Spending] = defaultdict(Spending)
    for name, record in records_of(store, run):
        row, spent = attempt_in(name, record)
        sorter.add(row)
        rows.append(RowResult(*(getattr(row, name) for name in _OF_A_ROW)))
        if spent.failure and len(failures) < _MOST_FAILURES_NAMED:
            failures.append(f"problem {row.id}, {row.strategy}: {spent.failure}")
        total = totals[row.strategy]
        totals[row.strategy] = Spending(
            unparsable=total.unparsable + spent.unparsable,
            estimated=total.estimated or spent.estimated,
            seconds=total.seconds + spent.seconds,
            usage=total.usage + (spent.usage if spent.ended >= since else Usage(replayed=spent.cost.samples)),
            cost=total.cost + spent.cost,
        )
    compared = comparison_of(sorter, sorter.sides()) if rows else Comparison([], [], [])
    results = [_result(each.name, each.summary, totals[each.name], terms) for each in compared.systems]
    return EvalReport(run, terms.task, model, results, compared, failures, terms.skipped, usage, seconds, rows)


def _result(strategy: str, summary: Summary, spent: Spending, terms: EvalTerms) -> StrategyResult:
    cost = spent.cost
    if terms.price:  # It may be given only now, for attempts that were kept without one.
        tokens = TokenCounts(cost.input_tokens, cost.output_tokens, cached=cost.cached_tokens)
        cost = replace(cost, dollars=own_price(terms.price)(tokens))
    return StrategyResult(
        strategy=strategy,
        samples=terms.samples,
        scores=summary,
        errors=summary.mean_errors,
        score=summary.mean_score,
        malformed=summary.malformed,
        unparsable=spent.unparsable,
        failed=summary.outcomes["failed"],
        verified=summary.verified,
        verified_but_wrong=summary.verified_but_wrong,
        usage=spent.usage,
        cost=cost,
        estimated=spent.estimated,
        seconds=spent.seconds / summary.traces,
        dollars=cost.dollars,
        outcomes=summary.outcomes,
        graders=summary.graders,
        with_refuted=summary.with_refuted,
    )
