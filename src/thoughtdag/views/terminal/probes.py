"""Terminal output of `probe`: each trace's probes in a row, and the curve of accuracy against thinking."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from thoughtdag.analysis.stats.probes import ProbedTrace
from thoughtdag.common.strings import counted, shorten
from thoughtdag.strategies.evals.probe import Probing
from thoughtdag.views.figures import describe_fall, percent
from thoughtdag.views.terminal.widgets import Grid, inert, labelled

_MOST_TRACES = 20
_MOST_MARKS = 21
_BAR = 30
_MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("·", "")}


def probing_parts(probing: Probing) -> Iterator[RenderableType]:
    traces = sorted(probing.traces, key=lambda trace: not (trace.fall or trace.lost_a_right_answer))
    yield Grid(map(_row, traces[:_MOST_TRACES]))
    if len(traces) > _MOST_TRACES:
        yield inert(f"--json has the other {len(traces) - _MOST_TRACES:,}.", "dim")
    yield from (inert(f"Left out {failure}", "yellow") for failure in probing.failures)
    if probing.curve:
        rows = [[inert("thinking", "bold"), inert("right, if made to answer", "bold"), Text()]]
        for at, accuracy in probing.curve.items():
            rows.append([Text(f"{at:8.0%}"), Text(percent(accuracy)), Text("█" * round(_BAR * accuracy.value))])
        yield from ("", Grid(rows))
    yield from ("", labelled(_facts(probing)))


def _row(trace: ProbedTrace) -> list[Text]:
    shown = trace.probes[:: -(-len(trace.probes) // _MOST_MARKS)]
    said = ["gives no answer at the end"]
    if trace.settled_at is not None:
        said = [f"settles on {shorten(trace.probes[-1].answer or '', 24)} at {trace.settled_at:.0%}"]
    if trace.agrees is False:
        said.append(f"its own answer was {shorten(trace.answer or '', 24)}")
    if trace.lost_a_right_answer:
        said.append("had the right answer and lost it")
    if trace.fall:
        said.append(f"step {trace.fall.step}, “{shorten(trace.fall.text, 120)}”: {describe_fall(trace.fall)}")
    marks = Text.assemble(*(_MARKS[probe.correct] for probe in shown))
    return [inert(shorten(trace.id, 32), "bold"), marks, inert("; ".join(said))]


def _facts(probing: Probing) -> dict[str, str]:
    summary, facts = probing.to_json()["summary"], {}
    if summary["median_settled_at"] is not None:
        facts["Settles"] = f"at {summary['median_settled_at']:.0%} of the thinking (median)"
    if summary["enough_at"] is not None and probing.curve[1].value:
        facts["Enough"] = f"from {summary['enough_at']:.0%} on, these traces are right as often as at the end"
    if lost := len(summary["lost_a_right_answer"]):
        facts["Lost"] = f"{counted(lost, 'trace')} had the right answer at a probe, and ended without it"
    if summary["answered"]:
        facts["Control"] = (
            f"the last probe gives the trace's own answer in {summary['agreeing']:,} of {summary['answered']:,}"
        )
    return facts
