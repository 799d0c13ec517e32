"""Terminal output of a problem's graph: a line for each result that is shown, and then for each answer."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from thoughtdag.analysis.audits import TraceAudit
from thoughtdag.analysis.audits.problem_graph import ProblemGraph
from thoughtdag.common.strings import counted, shorten
from thoughtdag.views.roads import Place, Roads, roads_of
from thoughtdag.views.terminal.widgets import Grid, inert

_BAR = 10
_MOST_SUSPECTS = 10
_LEGEND = "● marks results that right answers use, ? where a wrong sample leaves them, and ○ any other result."


def problem_parts(graph: ProblemGraph) -> Iterator[RenderableType]:
    roads = roads_of(graph)
    is_graded = any(answer.correct is not None for answer in graph.answers)
    right = f", {graph.right:,} right" if is_graded else ""
    yield inert(f"Problem {shorten(graph.id, 60)}: {counted(graph.samples, 'sample')}{right}", "bold")
    if graph.problem:
        yield inert(shorten(graph.problem, 400))
    headings = ("", "result", "samples", "right" if is_graded else "", "from", "")
    rows = [[inert(heading, "bold") for heading in headings]]
    rows += [_row(place, roads, graph.samples, is_graded) for place in roads.places.values()]
    yield from ("", Grid(rows))
    yield inert(f"{_LEGEND} {roads.notice}".strip(), "dim")
    lost = [(path.name, path.audit) for path in graph.paths if path.audit and path.audit.parting]
    told = [
        (inert(shorten(name, 40), "bold"), inert(f"step {audit.suspect} {audit.parting.reason}{_refutation(audit)}"))
        for name, audit in lost[:_MOST_SUSPECTS]
        if audit.parting
    ]
    if told:
        yield from ("", Grid(told))
    if len(lost) > _MOST_SUSPECTS:
        yield inert(f"--all gives the suspect steps of the other {len(lost) - _MOST_SUSPECTS:,}.", "dim")


def _refutation(audit: TraceAudit) -> str:
    found = (each for each in audit.findings if each.code == "false-statement" and each.node == audit.suspect)
    return next((f"\nThat step is false: {shorten(each.message, 200)}" for each in found), "")


def _row(place: Place, roads: Roads, samples: int, is_graded: bool) -> list[Text]:
    bar = "█" * max(bool(place.samples), round(_BAR * place.samples / samples))
    count = Text(f"{place.samples:>{len(f'{samples:,}')},} {bar}")
    parents = inert(shorten(", ".join(roads.places[parent].value for parent in place.parents), 12))
    if place.result is None:
        mark, style = {True: ("✓", "green"), False: ("✗", "red"), None: ("·", "")}[place.correct]
        name = {0: "no answer", 1: f"answer {shorten(place.value, 10)}"}.get(len(place.answers), "other answers")
        rest = "" if place.value in name else shorten(place.value, 60)
        return [Text(mark, style), inert(name, f"bold {style}"), count, Text(), parents, inert(rest, "dim")]
    mark, style = ("?", "yellow") if place.turning_off else ("●", "green") if place.is_main else ("○", "")
    right = Text(f"{place.result.right:,}" if is_graded else "")
    how = inert(shorten(place.result.calculation, 60), "dim")
    return [Text(mark, style), inert(shorten(place.value, 16), style), count, right, parents, how]
