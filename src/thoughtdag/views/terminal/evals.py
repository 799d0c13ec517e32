"""Terminal output of an eval's report: the figures that `compare` prints, and what each strategy has cost."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rich.console import Console, ConsoleOptions, RenderResult

from thoughtdag.analysis.audits.outcomes import OUTCOMES
from thoughtdag.common.strings import counted
from thoughtdag.views.figures import OUTCOME_NAMES, figures_for, warnings_of
from thoughtdag.views.terminal.comparisons import pair_parts
from thoughtdag.views.terminal.scores import table
from thoughtdag.views.terminal.widgets import inert

if TYPE_CHECKING:
    from thoughtdag.strategies.evals.reports import EvalReport, StrategyResult

_IN_OTHER_ROWS = ("traces", "problems", "mean output", "mean tokens", "mean cost")


class EvalView:
    """A row for each measure and a column for each strategy, which stays readable in a narrow terminal."""

    def __init__(self, report: "EvalReport") -> None:
        self._report = report

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        report, results = self._report, self._report.results
        size = f"{counted(results[0].scores.problems, 'problem')}, {counted(results[0].samples, 'sample')} each"
        yield from (inert(f"{size}, on {report.model}", "bold"), "")
        rows, summaries = table("", *(result.strategy for result in results)), [result.scores for result in results]
        for figure in figures_for(summaries):
            if figure.label not in _IN_OTHER_ROWS:
                rows.add_row(inert(figure.label), *(inert(figure.cell(each) or "–") for each in summaries))
        for label, cell in _rows(report.task):
            if any(cells := [cell(result) for result in results]):
                rows.add_row(label, *(each or "–" for each in cells))
        yield from (rows, "", *pair_parts(report.comparison))
        yield from (inert(each, "yellow") for each in warnings_of({r.strategy: r.scores for r in results}))
        if report.skipped:
            yield inert(f"Left out {counted(report.skipped, 'row')} that could not be read.", "yellow")
        for failure in report.failures:
            yield inert(f"Failed: {failure}", "red")


def _rows(task: str) -> Iterator[tuple[str, Callable[["StrategyResult"], str]]]:
    def tokens(result: "StrategyResult", total: int) -> str:
        return f"{'~' if result.estimated else ''}{total / result.scores.traces:,.0f}"

    def count(outcome: str) -> Callable[["StrategyResult"], str]:
        return lambda r: f"{r.outcomes[outcome]:,}" if r.outcomes[outcome] else ""

    yield "verified, yet wrong", lambda r: f"{r.verified_but_wrong:,} of {r.verified:,}" if r.verified else ""
    yield from ((OUTCOME_NAMES.get(outcome, outcome), count(outcome)) for outcome in OUTCOMES[1:6] if task == "math")
    yield "malformed answers", lambda r: f"{r.malformed:,}"
    yield "unparsable samples", lambda r: f"{r.unparsable:,}" if r.unparsable else ""
    yield "samples an answer", lambda r: f"{r.cost.samples / r.scores.traces:,.1f}"
    yield "tokens in", lambda r: tokens(r, r.cost.input_tokens)
    yield "tokens out", lambda r: tokens(r, r.cost.output_tokens)
    yield "seconds", lambda r: f"{r.seconds:,.1f}"
    yield "dollars in all", lambda r: "" if r.dollars is None else f"{r.dollars:,.4f}"
