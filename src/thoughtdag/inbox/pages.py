"""Render the inbox's HTML pages. They have no scripts, and all that comes from a user or a model is escaped."""

import base64
import functools
import hashlib
import re
from dataclasses import dataclass
from importlib import resources
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from thoughtdag.common.strings import printable, shorten
from thoughtdag.errors import Refused, ThoughtdagError
from thoughtdag.graph import Json
from thoughtdag.inbox.forms import Form, controls_of
from thoughtdag.inbox.prose import prose_html
from thoughtdag.inbox.refusals import local_time, why_not_recorded
from thoughtdag.inbox.run_graph import diagram_of
from thoughtdag.inbox.tasks import InboxTask, PastRequest
from thoughtdag.processes.answers.outcomes import title_for
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.numbers import as_written
from thoughtdag.processes.queries import status_of
from thoughtdag.processes.state import RunState

_STYLE = (resources.files(__package__) / "templates" / "style.css").read_text(encoding="utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",  # the address holds the link
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_RECORDED = {"approved": "approval", "rejected": "rejection", "answered": "answer", "corrected": "correction"}
_ACTS = (*_RECORDED, "expired", "escalated")


@dataclass(frozen=True, slots=True)
class Visit:
    person: str
    home: str

    def to(self, page: str, task: InboxTask, **more: object) -> str:
        query = {"run": task.request.run, "node": task.request.node} | more
        return f"{self.home}/{page}?{urlencode(query, errors='replace')}"


def inbox(visit: Visit, tasks: list[InboxTask], past: list[PastRequest], recorded: str) -> Response:
    waiting = [task for task in tasks if not task.corrects or task.failures]
    answered = [task for task in tasks if task.corrects and not task.failures]
    lists = {"waiting": waiting, "answered": answered, "past": past}
    return _page("inbox.html", 200, visit=visit, recorded=_RECORDED.get(recorded), **lists)


def task(
    visit: Visit, task: InboxTask, now: float, form: Form | None = None, error: ThoughtdagError | None = None
) -> Response:
    """With `error`, the page comes back with what was typed into `form`."""
    status, state = status_of(task.state, now), task.state
    return _page(
        "task.html",
        200 if error is None else 409 if isinstance(error, Refused) else 422,
        visit=visit,
        task=task,
        request=task.request,
        title_of=lambda id: status.filled(state.process.nodes[id].title or id),
        prose=prose_html(task.element.prose, status.filled),
        controls=controls_of(task),
        form=form,
        error=error,
        reason=error and why_not_recorded(error),
        problems=error.details.get("problems", {}) if error else {},
        rejection=_rejection(task),
        diagram=diagram_of(status, task.request.node, task.visible),
        acts=_acts(task),
    )


def message(
    status: int, heading: str, text: str, visit: Visit | None = None, task: InboxTask | None = None
) -> Response:
    """With a `task`, the page links to it."""
    link = visit.to("task", task) if visit and task else None
    return _page("message.html", status, visit=visit, heading=heading, text=text, request_link=link)


def _page(template: str, status: int, **values: Any) -> Response:
    html = _environment().get_template(template).render(values)
    return HTMLResponse(html.encode(errors="replace"), status, HEADERS)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["style"] = Markup(_STYLE)
    environment.filters |= {"written": _written, "time": local_time, "label": _label, "shorten": shorten}
    return environment


def _acts(task: InboxTask) -> list[tuple[str, Event]]:
    """What people have done at this node and before it, each with its title as it stood then."""
    replayed, visible, acts = RunState(task.state.run, task.state.start), task.visible, []
    for event in task.state.history[1:]:
        if event.event in _ACTS and event.node in visible:
            acts.append((title_for(replayed, replayed.process.nodes[event.node].title or event.node, visible), event))
        replayed.apply(event)
    return acts


def _rejection(task: InboxTask) -> str | None:
    """The label of the reject button that names no step. None where it would equal naming the first step."""
    gate, node = task.element.approval, task.state.nodes[task.request.node]
    if gate is None or (gate.revises and task.request.send_back_to):
        return None
    if gate.revises and not gate.send_back_to and gate.has_revisions_left(node.revisions_asked):
        return "Reject and send back"
    escalates = (gate.revises or gate.on_reject == "escalate") and gate.escalate_to and not node.escalated
    return "Reject and escalate" if escalates else "Reject and end the run"


def _written(value: Json) -> str:
    """A value as text, without the bidirectional marks by which 001 could be made to look like 100."""
    return printable(as_written(value))


def _label(name: str) -> str:
    words = re.sub(r"[_-]+", " ", printable(name)).strip() or name
    return words[:1].upper() + words[1:]
