"""Terminal output of an eval's report."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table

from thoughtdag.auditing.outcomes import OUTCOMES
from thoughtdag.auditing.stats.summary import score_warnings
from thoughtdag.strings import counted
from thoughtdag.views.percentages import percent
from thoughtdag.views.terminal.widgets import inert

if TYPE_CHECKING:
    from thoughtdag.auditing.stats.metrics import Estimate
    from thoughtdag.evals.reports import Difference, EvalReport, StrategyResult

_METRICS = {"pass_at_1": ("pass@1", 100, " points"), "mean_errors": ("errors", 1, ""), "mean_score": ("mark", 1, "")}


class EvalView:
    """A row for each measure and a column for each strategy, which stays readable in a narrow terminal."""

    def __init__(self, report: "EvalReport") -> None:
        self._report = report

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        report, results = self._report, self._report.results
        size = f"{counted(results[0].scores.problems, 'problem')}, {counted(results[0].samples, 'sample')} each"
        yield inert(f"{size}, on {report.model}", "bold")
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        table.add_column(overflow="fold")
        for result in results:
            table.add_column(inert(result.strategy), justify="right", overflow="fold")
        for label, cell in _rows(results[0], report.task):
            if any(cells := [cell(result) for result in results]):
                table.add_row(label, *(each or "–" for each in cells))
        yield table
        for difference in report.differences:
            if (difference.metric == "pass_at_1") == (report.task == "math"):
                yield inert(_sentence(difference))
        yield inert("Intervals are 95%, from a bootstrap over problems; differences are paired.", "dim")
        if graders := ", ".join(dict.fromkeys(name for result in results for name in result.graders)):
            yield inert(f"Graded by {graders}.", "dim")
        for result in results:
            doubts = score_warnings(result.outcomes, sum(result.outcomes.values()))
            yield from (inert(f"{result.strategy}: {doubt}", "yellow") for doubt in doubts)
        if report.skipped:
            yield inert(f"Left out {counted(report.skipped, 'row')} that could not be read.", "yellow")
        for failure in report.failures:
            yield inert(f"Failed: {failure}", "red")


def _rows(first: "StrategyResult", task: str) -> Iterator[tuple[str, Callable[["StrategyResult"], str]]]:
    def each(result: "StrategyResult", total: float) -> float:
        return total / result.scores.traces

    def tokens(result: "StrategyResult", total: int) -> str:
        return f"{'~' * result.estimated}{each(result, total):,.0f}"

    def at_k(k: int) -> Callable[["StrategyResult"], str]:
        return lambda r: percent(r.scores.pass_at_k.get(k), 0)

    def count(outcome: str) -> Callable[["StrategyResult"], str]:
        return lambda r: f"{r.outcomes[outcome]:,}" if r.outcomes[outcome] else ""

    yield "errors", lambda r: _number(r.errors)
    yield (
        ("mean score", lambda r: percent(r.score, 0))
        if task == "math"
        else ("mark out of 10", lambda r: _number(r.score))
    )
    yield "pass@1", lambda r: percent(r.scores.pass_at_1, 0)
    yield from ((f"pass@{k}", at_k(k)) for k in first.scores.pass_at_k)
    yield "PRR", lambda r: percent(r.scores.prr, 0)
    yield "AUC", lambda r: percent(r.scores.auc, 0)
    yield "with a false step", lambda r: f"{r.with_refuted:,}" if r.with_refuted else ""
    yield "verified, yet wrong", lambda r: f"{r.verified_but_wrong:,} of {r.verified:,}" if r.verified else ""
    yield from ((outcome.replace("-", " "), count(outcome)) for outcome in OUTCOMES[1:6] if task == "math")
    yield "malformed answers", lambda r: f"{r.malformed:,}"
    yield "unparsable samples", lambda r: f"{r.unparsable:,}" if r.unparsable else ""
    yield "failed", lambda r: f"{r.failed:,}" if r.failed else ""
    yield "samples an answer", lambda r: f"{each(r, r.cost.samples):,.1f}"
    yield "tokens in", lambda r: tokens(r, r.cost.input_tokens)
    yield "tokens out", lambda r: tokens(r, r.cost.output_tokens)
    yield "seconds", lambda r: f"{r.seconds:,.1f}"
    yield "dollars in all", lambda r: "" if r.dollars is None else f"{r.dollars:,.4f}"


def _number(estimate: "Estimate | None") -> str:
    return f"{estimate.value:.1f} ({estimate.low:.1f}–{estimate.high:.1f})" if estimate else ""


def _sentence(gap: "Difference") -> str:
    name, scale, unit = _METRICS[gap.metric]
    verdict = ", which may be chance" if gap.low <= 0 <= gap.high else ""
    interval = f"{scale * gap.low:+.1f} to {scale * gap.high:+.1f}"
    return f"{gap.strategy} against {gap.baseline}: {name} {scale * gap.value:+.1f}{unit} ({interval}){verdict}"
