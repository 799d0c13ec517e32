"""What can be asked about runs. Nothing here executes anything, or writes to the store."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Literal, TypeAlias

from thoughtdag.graph import Json
from thoughtdag.processes.definition import Process
from thoughtdag.processes.elements import Decision, Evidence
from thoughtdag.processes.log import Event
from thoughtdag.processes.state import AT_GATE, OPEN, NodeStatus, RunState, RunStatus, load_state, unfinished_states
from thoughtdag.runtime.store import StoreChoice, open_store
from thoughtdag.runtime.usage import Usage
from thoughtdag.text import iso_time

Clock: TypeAlias = Callable[[], float]
"""Seconds since the epoch."""


@dataclass(frozen=True, slots=True)
class Request:
    """Something that waits for a person or an agent."""

    run: str
    process: str
    node: str
    title: str | None
    kind: Literal["approval", "step", "decision", "evidence"]
    who: tuple[str, ...]
    """The approvers, or else the owner. Empty for anybody."""
    since: float
    deadline: float | None
    overdue: bool
    escalated: bool
    options: tuple[str, ...]
    requires: tuple[str, ...]
    comment: str
    """Why the step was sent back, if it was."""
    notes: dict[str, str]
    context: tuple[str, ...]
    """The document's skills and instructions."""
    inputs: dict[str, Json]
    """The outputs of the steps directly before it."""

    def to_json(self) -> Json:
        times = {"since": iso_time(self.since), "deadline": None if self.deadline is None else iso_time(self.deadline)}
        return {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        } | times


@dataclass(frozen=True, slots=True)
class Status:
    """A run as it stands."""

    run: str
    status: RunStatus
    nodes: dict[str, NodeStatus]
    waiting: tuple[str, ...]
    requests: tuple[Request, ...]
    """Those of the waiting nodes that still need an answer."""
    variables: dict[str, Json]
    outputs: dict[str, Json]
    error: str | None
    wake_at: float | None
    """When the run next needs resuming, which may be past. None if it is over, or waits only for an answer."""
    process: Process = field(repr=False)
    latest: dict[str, Event] = field(repr=False)
    """The last event of each node that has one."""
    usage: Usage = field(default_factory=Usage)
    """What this invocation spent on models."""

    def to_json(self) -> Json:
        return {
            "run": self.run,
            "status": self.status,
            "nodes": self.nodes,
            "waiting": list(self.waiting),
            "title": self.process.title,
            "requests": [request.to_json() for request in self.requests],
            "variables": self.variables,
            "outputs": self.outputs,
            "error": self.error,
            "wake_at": None if self.wake_at is None else iso_time(self.wake_at),
            "usage": asdict(self.usage),
        }


def status(run: str, *, store: StoreChoice = None, clock: Clock = time.time) -> Status:
    """Where a run stands."""
    with contextlib.closing(open_store(store, create=False)) as opened:
        return status_of(load_state(opened, run), clock())


def history(run: str, *, store: StoreChoice = None) -> list[Event]:
    """The audit log: each attempt, decision, skip and escalation, oldest first."""
    with contextlib.closing(open_store(store, create=False)) as opened:
        return load_state(opened, run).history


def inbox(who: str | None = None, *, store: StoreChoice = None, clock: Clock = time.time) -> list[Request]:
    """What waits in all runs, soonest deadline first. With `who`, only what is for that name or for anybody."""
    with contextlib.closing(open_store(store, create=False)) as opened:
        requests = [each for state in unfinished_states(opened) for each in requests_of(state, clock())]
    mine = [request for request in requests if who is None or is_among(who, request.who)]
    return sorted(mine, key=lambda request: (request.deadline is None, request.deadline, request.since))


def is_among(name: str, names: tuple[str, ...]) -> bool:
    return not names or name.strip().casefold() in map(str.casefold, names)


def status_of(state: RunState, now: float) -> Status:
    nodes = {id: node.status for id, node in state.nodes.items()}
    if state.end:  # nothing is under way in a run that is over
        cut_short: dict[NodeStatus, NodeStatus] = {"waiting": "skipped", "running": "failed"}
        nodes = {id: cut_short.get(each, each) for id, each in nodes.items()}
    return Status(
        state.run,
        state.status,
        nodes,
        () if state.failures else tuple(id for id, each in nodes.items() if each == "waiting"),
        requests_of(state, now),
        state.variables,
        state.outputs,
        " ".join(f"{id}: {event.details['error']}" for id, event in state.failures.items()) or None,
        state.wake_at,
        state.process,
        {id: node.last for id, node in state.nodes.items() if node.stage != "pending"},
    )


def requests_of(state: RunState, now: float) -> tuple[Request, ...]:
    if state.end or state.failures:
        return ()
    return tuple(request_of(state, id, now) for id, node in state.nodes.items() if node.stage in OPEN)


def request_of(state: RunState, id: str, now: float) -> Request:
    element, node = state.process.nodes[id], state.nodes[id]
    work = None if node.stage in AT_GATE else element.work
    owner = [element.notes["owner"]] if "owner" in element.notes else []
    return Request(
        state.run,
        state.process.title,
        id,
        element.title,
        "approval" if work is None else element.type,  # type: ignore[arg-type]
        tuple(node.last.details.get("approvers") or owner),
        node.last.at,
        node.due,
        node.is_due(now),
        node.escalated and work is None,
        tuple(work.options) if isinstance(work, Decision) else (),
        (*work.values, *work.files) if isinstance(work, Evidence) else (),
        node.comment,
        element.notes,
        tuple(state.process.guidance_for(id)),
        _inputs(state, id),
    )


def _inputs(state: RunState, id: str) -> dict[str, Json]:
    found, behind = {}, [id]
    seen = set(behind)
    for each in behind:  # grows as it is walked
        for parent in state.process.parents(each):
            if parent not in seen and parent in state.outputs:
                seen.add(parent)
                if state.process.nodes[parent].type not in ("step", "evidence", "decision"):
                    behind.append(parent)
                elif state.outputs[parent] is not None:
                    found[parent] = state.outputs[parent]
    return found
