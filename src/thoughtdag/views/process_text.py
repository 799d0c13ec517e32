"""Processes, their runs and what waits in them, in the terminal."""

import itertools
import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from thoughtdag.graph.labels import as_text
from thoughtdag.processes import Event, Preview, Process, Request, Status
from thoughtdag.text import counted, shorten
from thoughtdag.views.terminal import Rows, inert, labelled

_STYLES = {
    **dict.fromkeys(("done", "completed", "approved", "runs"), "green"),
    **dict.fromkeys(("running", "waiting", "maybe", "escalated", "revised", "error"), "yellow"),
    **dict.fromkeys(("failed", "aborted", "cancelled", "rejected", "refused", "expired", "fails"), "bold red"),
    **dict.fromkeys(("pending", "skipped", "blocked"), "dim"),
}
_ANSWERS = {
    "approval": ("approve {}", "reject {} --comment TEXT"),
    "step": ("complete {} [--output JSON]",),
    "decision": ("complete {} --output OPTION",),
    "evidence": ("complete {} --output JSON",),
}
_LONGEST_SHOWN = 2000


def process_view(process: Process) -> Iterator[RenderableType]:
    yield inert(
        f"{process.title}: {counted(len(process.nodes), 'node')}, {counted(len(process.edges), 'edge')}", "bold"
    )
    rows = []
    for id in process.order:
        ways = [f"→ {edge.target} ({_way(edge.type, edge.condition)})" for edge in process.outgoing[id]]
        rows.append((inert(id, "bold"), inert(process.nodes[id].type, "dim"), inert("\n".join(ways))))
    yield Rows(rows)


def status_view(status: Status) -> Iterator[RenderableType]:
    yield headline(status)
    yield Rows((_word(status.nodes[id]), inert(id, "bold"), inert(_about(status, id))) for id in status.process.order)
    for request in status.requests:
        yield ""
        yield from _request(request)
    if advice := _advice(status):
        yield ""
        yield advice


def headline(status: Status) -> Text:
    return Text.assemble(inert(f"{status.process.title}: run {status.run} ", "bold"), _word(status.status))


def preview_view(preview: Preview) -> Iterator[RenderableType]:
    yield inert(f"{preview.process.title}: dry run", "bold")
    yield Rows(
        (_word(fate), inert(id, "bold"), inert(preview.errors.get(id) or preview.process.nodes[id].title or ""))
        for id, fate in preview.nodes.items()
    )


def inbox_view(requests: Sequence[Request]) -> Iterator[RenderableType]:
    if not requests:
        yield "Nothing is waiting."
    for number, request in enumerate(requests):
        if number:
            yield ""
        yield from _request(request, {"Run": f"{request.run} ({request.process})"})


def history_view(events: Sequence[Event]) -> Iterator[RenderableType]:
    for day, of_day in itertools.groupby(events, lambda event: _time(event.at, "%Y-%m-%d (%Z)")):
        yield inert(day, "bold")
        yield Rows(
            (inert(_time(e.at, "%H:%M:%S"), "dim"), inert(e.node or "", "bold"), _word(e.event), inert(_details(e)))
            for e in of_day
        )


def _way(type: str, condition: str | None) -> str:
    return f"if {condition}" if condition else type


def _request(request: Request, place: dict[str, str] | None = None) -> Iterator[RenderableType]:
    needs = {"approval": "approval", "step": "completing", "decision": "a decision", "evidence": "evidence"}
    title = f" ({request.title})" if request.title else ""
    yield inert(f"{request.node}{title} needs {needs[request.kind]}", "bold")
    until = "" if request.deadline is None else _time(request.deadline)
    facts = (place or {}) | {
        "For": (", ".join(request.who) or "anybody") + (" (escalated)" if request.escalated else ""),
        "Until": f"{until} (overdue)" if request.overdue else until,
        **{name[0].upper() + name[1:]: note for name, note in request.notes.items() if name != "owner"},
        "Options": ", ".join(request.options),
        "Requires": ", ".join(request.requires),
        "Sent back": request.comment,
        **{f"From {id}": _clipped(as_text(output)) for id, output in request.inputs.items()},
        "Context": "\n".join(request.context),
    }
    yield Padding(labelled({label: fact for label, fact in facts.items() if fact}), (0, 0, 0, 2), expand=False)
    arguments = shlex.join([request.run, request.node, "--by", request.who[0] if len(request.who) == 1 else "NAME"])
    for answer in () if request.overdue else _ANSWERS[request.kind]:
        yield f"  thoughtdag process {answer.format(arguments)}"


def _advice(status: Status) -> str:
    resume = f"thoughtdag process resume {shlex.quote(status.run)}"
    if status.status == "failed":
        return f"To try again: {resume} --retry"
    if status.status == "running":
        return f"If its runner has stopped: {resume}"
    return f"To go on{' afterwards' if status.requests else ''}: {resume}" if status.status == "waiting" else ""


def _about(status: Status, id: str) -> str:
    title, event = status.process.nodes[id].title, status.latest.get(id)
    news = ""
    if event and (event.by or event.event in ("expired", "paused") or "error" in event.details):
        news = f"{event.event} {_details(event)}" if "error" not in event.details else _details(event)
    elif event and status.process.nodes[id].type == "approval_gate" and event.event == "done":
        news = f"approved by {event.details['output']['by']}"
    elif event and event.details.get("output") is not None:
        news = shorten(as_text(event.details["output"]), 60)
    return " → ".join(filter(None, [title, news]))


def _details(event: Event) -> str:
    details = event.details
    if isinstance(verdict := details.get("output"), dict) and verdict.keys() == {"by", "comment"}:
        return ""  # a gate's output repeats the approval on the line above
    parts = [
        event.by and f"by {event.by}",
        details.get("attempt") and f"attempt {details['attempt']}",
        details.get("approvers") and f"for {', '.join(details['approvers'])}",
        details.get("deadline") and f"deadline {_time(details['deadline'])}",
        details.get("retry_at") and f"next at {_time(details['retry_at'])}",
        details.get("again") and f"again: {', '.join(reversed(details['again']))}",
        details.get("comment") and f"“{details['comment']}”",
        details.get("output") is not None and shorten(as_text(details["output"]), 200),
        details.get("variables") and shorten(as_text(details["variables"]), 200),
        details.get("error") or details.get("reason"),
    ]
    return ", ".join(str(part) for part in parts if part)


def _word(word: str) -> Text:
    return inert(word, _STYLES.get(word, ""))


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}… (--json has all of it)"


def _time(seconds: float, form: str = "%Y-%m-%d %H:%M:%S %Z") -> str:
    return datetime.fromtimestamp(seconds).astimezone().strftime(form)
