"""An eval's report, and the aggregation of attempts into scores and paired differences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from statistics import fmean

from thoughtdag.auditing.outcomes import OUTCOMES
from thoughtdag.auditing.stats.metrics import ByProblem, Estimate, Metrics, Scores, bootstrap
from thoughtdag.errors import Paused
from thoughtdag.evals.attempts import Attempt
from thoughtdag.graph import Json, codec
from thoughtdag.models.prices import TokenCounts, own_price
from thoughtdag.notebooks import Displayed
from thoughtdag.runtime.usage import Cost, Usage

FORMAT = "thoughtdag.eval"
VERSION = 1
KIND = "eval"
REPORT = "report"
"""The name of an eval's report among its run's results."""
_MOST_FAILURES_NAMED = 10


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


@dataclass(frozen=True)
class StrategyResult:
    """One strategy's totals in an `EvalReport`.

    Attributes:
        strategy: The strategy's name.
        samples: Attempts at each problem.
        scores: pass@1, pass@k and the other metrics, with their intervals.
        errors: For the benchmark tasks, the mean number of errors in an answer.
        score: For `merge`, the model's mean mark out of ten; else the mean of a grader that gives numbers.
        malformed: Attempts that ended in no readable, well-formed answer.
        unparsable: Samples that could not be parsed, whether or not asking again helped.
        failed: Attempts that ended in an error or a refusal.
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
    scores: Scores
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
        scores = self.scores
        estimates = {
            "pass_at_1": scores.pass_at_1,
            "prr": scores.prr,
            "auc": scores.auc,
            "mean_errors": self.errors,
            "mean_score": self.score,
        }
        plain = {name: value for name, value in asdict(self).items() if name not in ("scores", "errors", "score")}
        return plain | {
            "problems": scores.problems,
            "undecided": self.outcomes["undecided"],
            **{name: each and each.value for name, each in estimates.items()},
            "pass_at_k": {str(k): each.value for k, each in scores.pass_at_k.items()},
            "intervals": {name: [each.low, each.high] for name, each in estimates.items() if each},
            "curve": scores.curve,
        }


@dataclass(frozen=True)
class Difference:
    """The paired difference between two strategies on one metric, over the same problems.

    Attributes:
        strategy, baseline: The strategies' names. The baseline is the one that was listed earlier.
        metric: `pass_at_1`, `mean_errors` or `mean_score`.
        value: The strategy's mean minus the baseline's.
        low, high: A 95% interval, from a bootstrap over the problems.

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


@dataclass(frozen=True, slots=True)
class RowResult:
    """One strategy's attempt at one problem, in `EvalReport.rows`.

    Attributes:
        id: The problem's id.
        strategy: The strategy's name.
        sample: Which of its attempts at this problem it is, from 1.
        answer, gold: Its answer and the reference answer, cut at 200 characters. None for the benchmark tasks.
        correct: None if it was not graded. An undecided answer is not correct.
        outcome: `correct`, `wrong`, `no-answer` or another outcome, as in an audit.
        score: The grader's number or, for `merge`, the model's mark.
        errors: For the benchmark tasks, the number of errors in the answer.

    Example:
        >>> report = evaluate("examples/problems.csv", ["cot"], limit=2, model=lambda text: "The answer is 19.")
        >>> [(row.id, row.gold, row.correct) for row in report.rows]
        [('jars', '19', True), ('tiles', '17', False)]
    """

    id: str
    strategy: str
    sample: int
    answer: str | None
    gold: str | None
    correct: bool | None
    outcome: str | None
    score: float | None
    errors: int | None


@dataclass(frozen=True)
class EvalReport(Displayed):
    """The result of `evaluate`: each strategy's scores and cost, and how the strategies differ.

    Attributes:
        run: The run's id.
        task: `math` for problems in words, or the benchmark task's name.
        model: The model's name.
        results: Each strategy's totals, in the order given.
        differences: The paired difference for each two strategies and each metric.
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
    differences: list[Difference]
    failures: list[str]
    skipped: int
    usage: Usage
    seconds: float
    rows: list[RowResult] = field(default_factory=list)

    def to_stored(self) -> Json:
        """The report as the store keeps it: without the rows, since the run keeps each attempt."""
        return replace(self, rows=[]).to_json()

    def to_json(self) -> Json:
        """The whole report as JSON data, with the format's version."""
        return {
            "format": FORMAT,
            "version": VERSION,
            **vars(self),
            "results": [result.to_json() for result in self.results],
            "differences": [asdict(difference) for difference in self.differences],
            "usage": asdict(self.usage),
            "rows": [codec.encode(row) for row in self.rows],
        }


class EvalPaused(Paused):
    """An eval paused. `report` covers the problems that were finished."""

    def __init__(self, pause: Paused, report: EvalReport) -> None:
        super().__init__(str(pause))
        self.report = report
        self.details = pause.details | {name: report.to_json()[name] for name in ("results", "rows")}


@dataclass
class _Totals:
    metrics: Metrics = field(default_factory=Metrics)
    means: ByProblem = field(default_factory=lambda: ByProblem("errors", "score"))
    counts: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str | None] = field(default_factory=Counter)
    graders: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    cost: Cost = field(default_factory=Cost)
    seconds: float = 0.0

    def add(self, problem: str, attempt: Attempt) -> None:
        self.metrics.add(problem, attempt.correct, attempt.closeness, attempt.malformed or bool(attempt.failure))
        self.means.add(problem, attempt.errors, attempt.score)
        verified = attempt.verified and attempt.correct is not None
        self.counts.update(
            attempts=1,
            refuted=attempt.refuted,
            graded=attempt.correct is not None,
            correct=bool(attempt.correct),
            malformed=attempt.malformed,
            unparsable=attempt.unparsable,
            failed=attempt.failure is not None,
            verified=verified,
            verified_but_wrong=verified and not attempt.correct,
            estimated=attempt.estimated,
        )
        # An attempt that version 0.1 stored has no outcome.
        self.outcomes[attempt.outcome or {True: "correct", False: "wrong", None: None}[attempt.correct]] += 1
        self.graders.update([attempt.grader] if attempt.grader and attempt.correct is not None else [])
        self.usage += attempt.usage
        self.cost += attempt.cost
        self.seconds += attempt.seconds


class EvalTally:
    """Accumulates an eval's attempts, one problem at a time and in any order of problems, into a report."""

    def __init__(self, strategies: Sequence[str], samples: int) -> None:
        self._totals = {strategy: _Totals() for strategy in strategies}
        self._samples = samples
        self._gaps: dict[tuple[str, str, str], Counter[float]] = {}
        self._rows: dict[int, list[RowResult]] = {}
        self.problems = 0
        self.failures: list[str] = []

    def add(self, attempts: Sequence[Attempt], number: int | None = None) -> None:
        """`number` is the problem's place in the data. By default it is the next."""
        self._rows[self.problems if number is None else number] = [
            RowResult(
                a.problem, a.strategy, at % self._samples + 1, a.answer, a.gold, a.correct, a.outcome, a.score, a.errors
            )
            for at, a in enumerate(attempts)
        ]
        self.problems += 1
        for attempt in attempts:
            self._totals[attempt.strategy].add(str(self.problems), attempt)
            if attempt.failure and len(self.failures) < _MOST_FAILURES_NAMED:
                self.failures.append(f"problem {attempt.problem}, {attempt.strategy}: {attempt.failure}")
        for metric, name in (("pass_at_1", "correct"), ("mean_errors", "errors"), ("mean_score", "score")):
            values: dict[str, list[float]] = {}
            for attempt in attempts:
                if (value := getattr(attempt, name)) is not None:
                    values.setdefault(attempt.strategy, []).append(value)
            for baseline, strategy in combinations(values, 2):
                gap = round(fmean(values[strategy]) - fmean(values[baseline]), 6)
                self._gaps.setdefault((strategy, baseline, metric), Counter())[gap] += 1

    def so_far(self, spent: Usage) -> str:
        """Each strategy's running accuracy, for a progress bar."""
        counts = {strategy: totals.counts for strategy, totals in self._totals.items()}
        figures = [f"{name} {c['correct'] / c['graded']:.0%}" for name, c in counts.items() if c["graded"]]
        return "Problems: " + ", ".join([*figures, f"{spent.tokens:,} tokens"])

    def report(self, run: str, model: str, terms: EvalTerms, usage: Usage, seconds: float) -> EvalReport:
        results = [self._result(strategy, totals, terms.seed, terms.price) for strategy, totals in self._totals.items()]
        differences = self._differences(terms.seed)
        rows = [row for number in sorted(self._rows) for row in self._rows[number]]
        return EvalReport(
            run, terms.task, model, results, differences, self.failures, terms.skipped, usage, seconds, rows
        )

    def _differences(self, seed: int) -> list[Difference]:
        order = list(self._totals)
        pairs = sorted(self._gaps, key=lambda key: (key[2], order.index(key[1]), order.index(key[0])))
        differences = []
        for strategy, baseline, metric in pairs:
            gaps, bounds = self._gaps[strategy, baseline, metric], (-1, 1) if metric == "pass_at_1" else None
            if gap := bootstrap(list(gaps), list(gaps.values()), seed=seed, bounds=bounds):
                differences.append(Difference(strategy, baseline, metric, gap.value, gap.low, gap.high))
        return differences

    def _result(self, strategy: str, totals: _Totals, seed: int, price: tuple[float, ...] | None) -> StrategyResult:
        counts, cost = totals.counts, totals.cost
        if price:  # it may be given only now, for attempts that were kept without one
            tokens = TokenCounts(cost.input_tokens, cost.output_tokens, cached=cost.cached_tokens)
            cost = replace(cost, dollars=own_price(price)(tokens))
        return StrategyResult(
            strategy,
            self._samples,
            totals.metrics.scores(seed),
            totals.means.mean("errors", seed),
            totals.means.mean("score", seed),
            counts["malformed"],
            counts["unparsable"],
            counts["failed"],
            counts["verified"],
            counts["verified_but_wrong"],
            totals.usage,
            cost,
            bool(counts["estimated"]),
            totals.seconds / max(1, counts["attempts"]),
            cost.dollars,
            {outcome: totals.outcomes[outcome] for outcome in OUTCOMES},
            dict(totals.graders),
            counts["refuted"],
        )
