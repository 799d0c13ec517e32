"""What can be asked about runs. Nothing here executes anything, or writes to the store."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import TypeAlias

from thoughtdag.graph import Json
from thoughtdag.processes.answers.approvers import is_among
from thoughtdag.processes.answers.requests import Request, requests_of
from thoughtdag.processes.definition import Process
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.state import NodeStatus, RunState, RunStatus, load_state, unfinished_states
from thoughtdag.processes.templates import fill_known
from thoughtdag.runtime.storage.store import StoreChoice, open_store
from thoughtdag.runtime.usage import Usage
from thoughtdag.text import iso_time

Clock: TypeAlias = Callable[[], float]
"""Seconds since the epoch."""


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

    def filled(self, text: str) -> str:
        """A title or a description, with those of its templates filled in that have a value by now."""
        return fill_known(text, self.variables | {"steps": self.outputs})

    def to_json(self) -> Json:
        return {
            "run": self.run,
            "status": self.status,
            "nodes": self.nodes,
            "waiting": list(self.waiting),
            "title": self.filled(self.process.title),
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
