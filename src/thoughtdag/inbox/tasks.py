"""The tasks in one person's inbox: requests that wait for them, and answers that they can still correct."""

import re
from dataclasses import dataclass, replace

from thoughtdag.engine.runtime.storage.store import Store
from thoughtdag.errors import InputError, Refused
from thoughtdag.graph import Json
from thoughtdag.graph.values import digest
from thoughtdag.inbox.refusals import why_closed
from thoughtdag.processes import Attachment, Request
from thoughtdag.processes.answers.approvers import is_among, meant_for
from thoughtdag.processes.answers.corrections import failed_after, may_correct, settled_by
from thoughtdag.processes.answers.outcomes import answered_by, leading_to, outcome_for, title_for
from thoughtdag.processes.answers.requests import files_in, open_nodes, request_of
from thoughtdag.processes.elements import Element
from thoughtdag.processes.event_log import KIND
from thoughtdag.processes.numbers import as_written
from thoughtdag.processes.state import OPEN, RunState, find_state, unfinished_states

_MOST_PAST, _MOST_LOOKED_AT = 30, 2000
_PLACE = re.compile(r" \([^()]*, line \d+\)|(?<![\w:/])/(?:[\w.-]+/)+")
"""In an error's text, a place in the code, or the folders of a path on the server."""


class NotFound(InputError):
    """The task does not exist, or is somebody else's. A visitor cannot tell which."""

    def __init__(self) -> None:
        super().__init__("There is nothing for you at this address.")


@dataclass(frozen=True, slots=True)
class InboxTask:
    state: RunState
    request: Request
    corrects: bool
    """It is answered, and the answer may be replaced."""

    @property
    def element(self) -> Element:
        return self.state.process.nodes[self.request.node]

    @property
    def visible(self) -> set[str]:
        """The nodes that its page may show."""
        return leading_to(self.state, [self.request.node])

    @property
    def seen(self) -> str:
        """A digest of all that its page shows. An answer counts only while that is the same."""
        request = self.request
        texts = [request.process, request.title, request.prose, request.notes, request.context]
        return digest(texts, as_written([request.variables, request.evidence, request.inputs]), length=16)

    @property
    def files(self) -> list[Attachment]:
        return [*self.request.files, *files_in(self.state, self.request.node, self.request.previous)]

    @property
    def failures(self) -> dict[str, Json]:
        """The later steps that have failed, with their errors."""
        failed = failed_after(self.state, self.request.node) if self.corrects else []
        return {id: _PLACE.sub("", self.state.nodes[id].last.details["error"]) for id in failed}


@dataclass(frozen=True, slots=True)
class PastRequest:
    run: str
    title: str
    outcome: str
    at: float


def past_requests(store: Store, person: str, listed: set[str]) -> list[PastRequest]:
    """The latest runs in which the person has answered, apart from those that are `listed` already."""
    past = []
    for info in [info for info in store.runs() if info.kind == KIND and info.run not in listed][:_MOST_LOOKED_AT]:
        # Most runs are other people's, and their events show that without their documents being read.
        if not any((by := entry.value.get("by")) and is_among(person, [by]) for entry in store.entries(info.run, KIND)):
            continue
        if (state := find_state(store, info.run)) and (own := answered_by(state, person)):
            title = title_for(state, state.process.title, leading_to(state, own))
            past.append(PastRequest(state.run, title, outcome_for(state, person), state.history[-1].at))
        if len(past) == _MOST_PAST:
            break
    return past


def tasks_for(store: Store, person: str, now: float) -> list[InboxTask]:
    """A person's tasks in all runs, soonest deadline first."""
    tasks: list[InboxTask] = []
    for state in unfinished_states(store):
        ids = [*open_nodes(state), *(id for id, node in state.nodes.items() if node.answer)]
        tasks += filter(None, (_task(state, id, person, now) for id in ids))
    return sorted(tasks, key=lambda task: (task.request.deadline is None, task.request.deadline, task.request.since))


def find_task(store: Store, run: str, id: str, person: str, now: float) -> InboxTask:
    """One of a person's tasks. Raises Refused, with the reason, if it is no longer open to them; or NotFound."""
    state = find_state(store, run)
    if state is None or id not in state.nodes:
        raise NotFound
    if task := _task(state, id, person, now):
        return task
    if not _was_asked(state, id, person):
        raise NotFound
    raise Refused(why_closed(state, id, person))


def _task(state: RunState, id: str, person: str, now: float) -> InboxTask | None:
    node = state.nodes[id]
    if id in open_nodes(state):
        return InboxTask(state, request_of(state, id, now), False) if is_among(person, meant_for(state, id)) else None
    if node.answer and may_correct(state, id, person) and not settled_by(state, id):
        given = node.answer.details["output"]
        request = replace(request_of(state, id, now), previous=given, comment="", turn=node.answered_at_turn)
        return InboxTask(state, request, True)
    return None


def _was_asked(state: RunState, id: str, person: str) -> bool:
    events = [event for event in state.history if event.node == id]
    asked = (event.details.get("approvers") or event.details.get("owners") for event in events if event.event in OPEN)
    answered = (event.by for event in events if event.by)
    return any(is_among(person, [by]) for by in answered) or any(
        is_among(person, names or meant_for(state, id)) for names in asked
    )
