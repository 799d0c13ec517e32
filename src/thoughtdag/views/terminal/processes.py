"""Terminal output of processes: their graphs, status, history and pending requests."""

import itertools
from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from thoughtdag.common.strings import counted, shorten
from thoughtdag.engine.runtime.subprocesses import join_command
from thoughtdag.graph import Json
from thoughtdag.processes import Event, Preview, Process, Request, Status
from thoughtdag.processes.numbers import as_written
from thoughtdag.views.terminal.widgets import Grid, inert, labelled

_STYLES = {
    **dict.fromkeys(("done", "completed", "approved", "runs"), "green"),
    **dict.fromkeys(("running", "waiting", "maybe", "escalated", "revised", "corrected", "error"), "yellow"),
    **dict.fromkeys(("failed", "aborted", "cancelled", "rejected", "refused", "expired", "fails"), "bold red"),
    **dict.fromkeys(("pending", "skipped", "blocked", "withdrawn"), "dim"),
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
    yield Grid(rows)


def status_view(status: Status, flags: str = "") -> Iterator[RenderableType]:
    """`flags` go into each command that is suggested."""
    yield headline(status)
    yield Grid((_word(status.nodes[id]), inert(id, "bold"), inert(_about(status, id))) for id in status.process.order)
    for request in status.requests:
        yield ""
        yield from _request(request, flags)
    if advice := _advice(status, flags):
        yield ""
        yield advice


def headline(status: Status) -> Text:
    title = status.filled(status.process.title)
    return Text.assemble(inert(f"{title}: run {status.run} ", "bold"), _word(status.status))


def preview_view(preview: Preview) -> Iterator[RenderableType]:
    yield inert(f"{preview.process.title}: dry run", "bold")
    yield Grid(
        (_word(fate), inert(id, "bold"), inert(preview.errors.get(id) or preview.process.nodes[id].title or ""))
        for id, fate in preview.nodes.items()
    )


def inbox_view(requests: Sequence[Request], flags: str = "") -> Iterator[RenderableType]:
    if not requests:
        yield "Nothing is waiting."
    for number, request in enumerate(requests):
        if number:
            yield ""
        yield from _request(request, flags, {"Run": f"{request.run} ({request.process})"})


def history_view(events: Sequence[Event], process: Process) -> Iterator[RenderableType]:
    def row(event: Event) -> tuple[Text, ...]:
        time, node = inert(_time(event.at, "%H:%M:%S"), "dim"), inert(event.node or "", "bold")
        return time, node, _word(event.event), inert(_details(event, process))

    for day, of_day in itertools.groupby(events, lambda event: _time(event.at, "%Y-%m-%d (%Z)")):
        yield inert(day, "bold")
        yield Grid(map(row, of_day))


def _way(type: str, condition: str | None) -> str:
    return f"if {condition}" if condition else type


def _request(request: Request, flags: str, place: dict[str, str] | None = None) -> Iterator[RenderableType]:
    needs = {"approval": "approval", "step": "completing", "decision": "a decision", "evidence": "evidence"}
    title = f" ({request.title})" if request.title else ""
    yield inert(f"{request.node}{title} needs {needs[request.kind]}", "bold")
    until = "" if request.deadline is None else _time(request.deadline)
    facts = (place or {}) | {
        "For": (", ".join(request.who) or "anybody") + (" (escalated)" if request.escalated else ""),
        "Until": f"{until} (overdue)" if request.overdue else until,
        **{name[0].upper() + name[1:]: note for name, note in request.notes.items() if name != "owner"},
        "Document": _clipped(request.prose),
        "Variables": _clipped(_pairs(request.variables)),
        "Options": ", ".join(request.options),
        "Requires": _wanted(request),
        "Sent back": request.comment,
        **{f"From {id}": _output(request, id, output) for id, output in (request.evidence | request.inputs).items()},
        "Context": "\n".join(request.context),
    }
    yield Padding(labelled({label: fact for label, fact in facts.items() if fact}), (0, 0, 0, 2), expand=False)
    arguments = (
        join_command(request.run, request.node, "--by", request.who[0] if len(request.who) == 1 else "NAME") + flags
    )
    if not request.overdue:
        for answer in _ANSWERS[request.kind]:
            yield f"  thoughtdag process {answer.format(arguments)}"
        for step in request.send_back_to:
            yield f"  thoughtdag process reject {arguments} --back-to {join_command(step)} --comment TEXT"


def _wanted(request: Request) -> str:
    def type_of(schema: Json) -> str:
        return " or ".join(schema.get("enum", ())) or schema.get("format") or schema.get("type", "")

    if not request.schema or not request.requires:
        return type_of(request.schema or {})
    required, fields = request.schema.get("required", ()), request.schema["properties"]
    about = {name: [type_of(each), "" if name in required else "optional"] for name, each in fields.items()}
    return ", ".join(f"{name} ({', '.join(filter(None, said))})" if any(said) else name for name, said in about.items())


def _output(request: Request, id: str, output: Json) -> str:
    files = {file.field: f"{file.path} ({file.bytes:,} bytes)" for file in request.files if file.node == id}
    return _clipped(_pairs(output | files) if output and isinstance(output, dict) else as_written(output))


def _pairs(values: dict[str, Json]) -> str:
    return "\n".join(f"{name}: {as_written(value)}" for name, value in values.items())


def _advice(status: Status, flags: str) -> str:
    resume = f"thoughtdag process resume {join_command(status.run)}{flags}"
    if status.status == "failed":
        answers = [id for id in status.outputs if status.process.nodes[id].needs_person]
        correct = f"\nTo correct the answer to {' or '.join(answers)}, give it again with `process complete`."
        return f"To try again: {resume} --retry" + correct * bool(answers)
    if status.status == "running":
        return f"If its runner has stopped: {resume}"
    return f"To go on{' afterwards' if status.requests else ''}: {resume}" if status.status == "waiting" else ""


def _about(status: Status, id: str) -> str:
    title, event = status.filled(status.process.nodes[id].title or ""), status.latest.get(id)
    news = ""
    if event and (event.by or event.event in ("expired", "paused") or "error" in event.details):
        news = ("" if "error" in event.details else f"{event.event} ") + _details(event, status.process)
    elif event and status.process.nodes[id].type == "approval_gate" and event.event == "done":
        news = f"approved by {event.details['output']['by']}"
    elif event and event.details.get("output") is not None:
        news = shorten(as_written(event.details["output"]), 60)
    return " → ".join(filter(None, [title, news]))


def _details(event: Event, process: Process) -> str:
    """What a line of the history says after the event's name."""
    details = event.details
    if event.event == "done" and event.node and process.nodes[event.node].type == "approval_gate":
        return ""  # its output repeats the approval on the line above
    again = details.get("again", [])[:: -1 if event.event == "revised" else 1]
    parts = [
        event.by and f"by {event.by}",
        details.get("attempt") and f"attempt {details['attempt']}",
        details.get("approvers") and f"for {', '.join(details['approvers'])}",
        details.get("owners") and f"for {', '.join(details['owners'])}",
        event.event == "rejected" and details.get("to") and f"back to {details['to']}",
        details.get("deadline") and f"deadline {_time(details['deadline'])}",
        details.get("retry_at") and f"next at {_time(details['retry_at'])}",
        again and f"again: {', '.join(again)}",
        details.get("comment") and f"“{details['comment']}”",
        details.get("output") is not None and shorten(as_written(details["output"]), 200),
        "was" in details and f"in place of {shorten(as_written(details['was']), 200)}",
        details.get("as_before") and "as before",
        details.get("variables") and shorten(as_written(details["variables"]), 200),
        details.get("error") or details.get("reason"),
    ]
    return ", ".join(str(part) for part in parts if part)


def _word(word: str) -> Text:
    return inert(word, _STYLES.get(word, ""))


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}… (--json has the whole text)"


def _time(seconds: float, form: str = "%Y-%m-%d %H:%M:%S %Z") -> str:
    return datetime.fromtimestamp(seconds).astimezone().strftime(form)
