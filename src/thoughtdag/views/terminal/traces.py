"""Terminal output of one audited trace, drawn as a graph of its steps."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from thoughtdag.analysis.audits import StepStatus, TraceAudit
from thoughtdag.analysis.audits.checks import MATH
from thoughtdag.analysis.audits.closeness import is_summary
from thoughtdag.analysis.formats.graph_of_thoughts import TOTALS
from thoughtdag.common.strings import shorten
from thoughtdag.graph import Effect, Graph, Opinion, Replaced, Review, Score, Step, Turn, Validity, Verdict
from thoughtdag.graph.node_text import call_text, text_of, title_of
from thoughtdag.views.figures import what_was_found
from thoughtdag.views.terminal.widgets import inert

_VERDICTS: dict[StepStatus, tuple[str, str]] = {
    "verified": ("✓ verified", "green"),
    "refuted": ("✗ refuted", "bold red"),
    "unchecked": ("unchecked", "dim"),
}
_MOST_LANES = 8


class TraceView:
    """Each step with its parents and its verdict, beside rails that draw the edges."""

    def __init__(self, audit: TraceAudit) -> None:
        self._audit = audit

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        trace = self._audit.trace
        rails = _rails(trace.graph)
        rail_width = max((len(rail) for rail, _ in rails.values()), default=0)
        id_width = max(map(len, rails), default=0)
        room = max(10, options.max_width - rail_width - id_width - 3)
        for id, (at_node, below) in rails.items():
            content = trace.graph[id].content
            text = text_of(content) if isinstance(content, Step | Turn) else shorten(text_of(content), 200)
            if isinstance(content, Effect) and trace.output:
                text = shorten(call_text(content), 300)
            style = "dim" if trace.graph.marks(id, Replaced) else ""
            lines = [*inert(text, style).wrap(console, room), *self._notes(id).wrap(console, room)]
            for position, line in enumerate(lines):
                rail, label = (below, "") if position else (at_node, id)
                row = Text.assemble(
                    (rail.ljust(rail_width), "cyan"), " ", inert(label.rjust(id_width), "bold"), "  ", line
                )
                row.rstrip()
                yield row

    def _notes(self, id: str) -> Text:
        audit, graph = self._audit, self._audit.trace.graph
        label, style = _VERDICTS[audit.status(id)]
        verdicts = graph.marks(id, Verdict)[-1:]
        witnesses = [
            ("" if each.by == MATH else f" by {each.by}") + (f": {each.witness}" if each.witness else "")
            for each in verdicts
        ]
        node = graph[id]
        is_step = isinstance(node.content, Step)
        notes = [] if is_step else [inert(title_of(node.content), "magenta")]
        if is_step or is_summary(node):
            notes.append(inert(label + "".join(witnesses), style))
        if audit.trace.declares_parents and (is_step or node.edges):
            notes.append(inert(f"from {', '.join(node.parents) or 'the problem'}", "dim"))
        notes += [inert(f"{mark.status} by {mark.by}", "dim") for mark in graph.marks(id, Review)]
        notes += [inert(f"score {mark.value:g}", "dim") for mark in graph.marks(id, Score)]
        notes += [inert(f"{'passes' if m.valid else 'fails'} {m.by}", "dim") for m in graph.marks(id, Validity)]
        notes += [Text("doubted by the critic", "yellow") for mark in graph.marks(id, Opinion) if not mark.sound]
        if id == audit.suspect:
            notes.append(Text("suspect", "yellow"))
        if id in audit.tainted:
            notes.append(Text("rests on a refuted step", "yellow"))
        if id in audit.unused:
            notes.append(Text("unused", "yellow"))
        notes += [inert(f"replaced by {mark.by}", "dim") for mark in graph.marks(id, Replaced)]
        return Text(" · ", "dim").join(notes)


def step_lines(audit: TraceAudit) -> Iterator[Text]:
    """A line for each step. A ~ marks inferred parents."""
    yield inert(audit.trace.id, "bold")
    for step in audit.steps:
        link = "~from" if step.inferred else "from"
        parents = f" {link} {', '.join(step.parents)}" if step.parents else ""
        verdict = f" {step.status}{f', {step.fate}' if step.fate else ''}" if step.status != "unchecked" else ""
        style = "red" if step.status == "refuted" else "green"
        heading = inert(f"{step.id:>6} {step.kind:<11} ", "dim")
        yield Text.assemble(heading, inert(shorten(step.text, 400)), inert(parents, "dim"), inert(verdict, style))


def facts_about(audit: TraceAudit) -> dict[str, str]:
    """What to say beneath the graph."""
    trace, steps = audit.trace, audit.trace.steps()
    counts = Counter(audit.status(id) for id in audit.derivation if id in steps or is_summary(trace.graph[id]))
    tally = ", ".join(f"{counts[status]} {status}" for status in _VERDICTS if counts[status])
    facts = {"Answer": trace.answer or "none"}
    if audit.grade and (trace.gold is not None or audit.correct is not None):
        facts["Class"] = audit.grade + ("" if trace.gold is None else f"; the gold answer is {trace.gold}")
    if audit.outcome in ("unfinished", "looping", "failed", "undecided"):
        facts["Outcome"] = audit.outcome
    facts |= what_was_found(audit)
    if audit.recorded is not None:
        facts["Harness"] = "calls it correct" if audit.recorded else "calls it wrong"
    if counts["refuted"]:
        facts["Rests on"] = f"{tally}. Do not trust this answer."
    elif counts["verified"]:
        checks = sorted({mark.by for mark in trace.graph.all_marks() if isinstance(mark, Verdict)})
        covered = "The check covers arithmetic, not whether the problem was understood."
        facts["Rests on"] = f"{tally}. {covered if checks == [MATH] else 'Checked by ' + ', '.join(checks) + '.'}"
    elif counts:
        facts["Rests on"] = f"{tally}. Nothing could be checked, so this is only the model's word."
    if repaired := [id for id in audit.refuted if trace.graph.marks(id, Replaced)]:
        facts["Repaired"] = f"step {', '.join(repaired)}"
    if trace.labels.get("drafts", 1) != 1 and "agreeing_as_written" in trace.labels:
        facts["Agreement"] = agreement(*(trace.labels[name] for name in ("drafts", "agreeing_as_written", "agreeing")))
    if not audit.well_formed:
        facts["Malformed"] = shorten(" ".join(f.message for f in trace.findings if f.severity == "error"), 300)
    if "prompt_tokens" in trace.labels:
        facts["Spent"] = ", ".join(f"{name} {trace.labels[name]}" for name in TOTALS if name in trace.labels)
    if audit.closeness is None:
        facts["Closeness"] = "not measured, because the steps do not say which earlier ones they use"
    else:
        unused = f"unused steps: {', '.join(audit.unused)}" if audit.unused else "no unused steps"
        facts["Closeness"] = f"{audit.closeness:.2f}, {unused}"
    return facts


def agreement(drafts: int, as_written: int, in_the_end: int) -> str:
    repaired = in_the_end - as_written
    said = f"{as_written} of {drafts} drafts reached this answer"
    more = " more" if as_written else ""
    return f"{said} as written, and {repaired}{more} only after repair" if repaired else said


def _rails(graph: Graph) -> dict[str, tuple[str, str]]:
    """For each node, its own row of the drawing and the row that continues below it.

    A node keeps its lane until its last child. A graph too wide for that gets bullets alone.
    """
    waiting = {node.id: len(graph.children(node.id)) for node in graph}
    lanes: list[str | None] = []
    rows = {}
    for node in graph:
        above = [*lanes, None]
        for parent in node.parents:
            waiting[parent] -= 1
        lanes = [id if id is not None and waiting[id] else None for id in above]
        joined = [lane for lane, id in enumerate(above) if id in node.parents]
        own = next((lane for lane in joined if lanes[lane] is None), lanes.index(None))
        lanes[own] = node.id if waiting[node.id] else None
        if own >= _MOST_LANES:
            return dict.fromkeys(waiting, ("●", ""))
        left, right = min([own, *joined]), max([own, *joined])
        row = ""
        for lane, id in enumerate(above):
            if lane == own:
                row += "●"
            elif lane in joined:
                row += _junction(lanes[lane] is not None, lane > left, lane < right)
            else:
                row += "│" if id is not None else "─" if left < lane < right else " "
            row += "─" if left <= lane < right else " "
        rows[node.id] = (row.rstrip(), " ".join(" " if id is None else "│" for id in lanes).rstrip())
        while lanes and lanes[-1] is None:
            lanes.pop()
    return rows


def _junction(down: bool, left: bool, right: bool) -> str:
    if left and right:
        return "┼" if down else "┴"
    if left:
        return "┤" if down else "╯"
    return "├" if down else "╰"
