"""Read-only queries on process runs: `status`, `history` and `inbox`."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import TypeAlias

from thoughtdag.common.strings import iso_time
from thoughtdag.engine.runtime.storage.store import StoreChoice, open_store
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage
from thoughtdag.processes.answers.approvers import is_among
from thoughtdag.processes.answers.requests import Request, requests_of
from thoughtdag.processes.definition import Process
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.state import NodeStatus, RunState, RunStatus, load_state, unfinished_states
from thoughtdag.processes.templates import fill_known

Clock: TypeAlias = Callable[[], float]
"""Returns the time in seconds since the epoch."""


@dataclass(frozen=True, slots=True)
class Status:
    """A snapshot of a process run.

    Attributes:
        run: The run's id.
        status: "running", "waiting", "completed", "failed", "aborted" or "cancelled".
        nodes: Each node's state: "pending", "running", "waiting", "done", "skipped" or "failed".
        waiting: The ids of the nodes that wait for an answer, a retry, a budget or to be resumed.
        requests: What people still have to answer.
        variables: The run's variables.
        outputs: The output of each node that is done.
        error: Why the run failed or was aborted, or None.
        wake_at: When the run next needs resuming, in seconds since the epoch; it may be past. None if the run has
            ended or failed, or waits only for an answer.
        process: The compiled document.
        usage: What this call spent on models.

    Example:
        >>> status = processes.run("examples/expense.lagom.md", {"employee": "ana"})
        >>> status.status, status.waiting, status.outputs
        ('waiting', ('claim',), {'look-up': 'design-lead'})
    """

    run: str
    status: RunStatus
    nodes: dict[str, NodeStatus]
    waiting: tuple[str, ...]
    requests: tuple[Request, ...]
    variables: dict[str, Json]
    outputs: dict[str, Json]
    error: str | None
    wake_at: float | None
    process: Process = field(repr=False)
    latest: dict[str, Event] = field(repr=False)  # the last event of each node that has one
    usage: Usage = field(default_factory=Usage)

    def filled(self, text: str) -> str:
        """Fill in a text's `{{templates}}` from the run's variables and outputs.

        Args:
            text: Such as a title or a description.

        Returns:
            The text. A template that has no value yet stays as it was written.
        """
        return fill_known(text, self.variables | {"steps": self.outputs})

    def to_json(self) -> Json:
        """The status as a dict for JSON, with the run's `title`, and with times in ISO 8601."""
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
    """Read a run's current status, without advancing it.

    Args:
        run: The run's whole id.
        store: The store that holds the run, as in the options of a run.
        clock: Returns the time in seconds since the epoch. It decides which requests are overdue.

    Returns:
        The status.

    Raises:
        InputError: There is no such run.

    Example:
        >>> _ = processes.run("examples/expense.lagom.md", {"employee": "ana"}, run_id="expense-1")
        >>> processes.status("expense-1").nodes["claim"]
        'waiting'
    """
    with contextlib.closing(open_store(store, create=False)) as opened:
        return status_of(load_state(opened, run), clock())


def history(run: str, *, store: StoreChoice = None) -> list[Event]:
    """Read a run's audit log: each attempt, answer, skip and escalation.

    Args:
        run: The run's whole id.
        store: The store that holds the run.

    Returns:
        The events, oldest first.

    Raises:
        InputError: There is no such run.

    Example:
        >>> run = processes.run("examples/expense.lagom.md", {"employee": "ana"}).run
        >>> [event.event for event in processes.history(run)]
        ['created', 'started', 'done', 'asked']
    """
    with contextlib.closing(open_store(store, create=False)) as opened:
        return load_state(opened, run).history


def inbox(who: str | None = None, *, store: StoreChoice = None, clock: Clock = time.time) -> list[Request]:
    """List the requests that wait for an answer, across all runs.

    Args:
        who: Keep only the requests for this name, and those that anybody may answer.
        store, clock: As for `status`.

    Returns:
        The requests, soonest deadline first.

    Example:
        >>> _ = processes.run("examples/expense.lagom.md", {"employee": "ana"})
        >>> [request.title for request in processes.inbox("ana")]
        ['Describe the expense']
    """
    with contextlib.closing(open_store(store, create=False)) as opened:
        requests = [each for state in unfinished_states(opened) for each in requests_of(state, clock())]
    mine = [request for request in requests if who is None or is_among(who, request.who)]
    return sorted(mine, key=lambda request: (request.deadline is None, request.deadline, request.since))


def answered_runs(store: StoreChoice) -> list[str]:
    """The runs with an answer that no runner has acted on. What they ask next is in no inbox yet."""
    with contextlib.closing(open_store(store, create=False)) as opened:
        return [state.run for state in unfinished_states(opened) if state.has_new_answer]


def status_of(state: RunState, now: float) -> Status:
    nodes = {id: node.status for id, node in state.nodes.items()}
    if state.end:  # nothing is under way in a run that is over
        cut_short: dict[NodeStatus, NodeStatus] = {"waiting": "skipped", "running": "failed"}
        nodes = {id: cut_short.get(each, each) for id, each in nodes.items()}
    return Status(
        run=state.run,
        status=state.status,
        nodes=nodes,
        waiting=() if state.failures else tuple(id for id, each in nodes.items() if each == "waiting"),
        requests=requests_of(state, now),
        variables=state.variables,
        outputs=state.outputs,
        error=" ".join(f"{id}: {event.details['error']}" for id, event in state.failures.items()) or None,
        wake_at=state.wake_at,
        process=state.process,
        latest={id: node.last for id, node in state.nodes.items() if node.stage != "pending"},
    )
