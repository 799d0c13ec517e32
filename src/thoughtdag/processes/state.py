"""The state of a process run, rebuilt by replaying its event log."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from thoughtdag.common.strings import suggestion
from thoughtdag.engine.runtime.storage.store import Store
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.values import digest
from thoughtdag.processes import event_log
from thoughtdag.processes.definition import Link
from thoughtdag.processes.event_log import Event, Start

RunStatus: TypeAlias = Literal["running", "waiting", "completed", "failed", "aborted", "cancelled"]
NodeStatus: TypeAlias = Literal["pending", "running", "waiting", "done", "skipped", "failed"]

AT_GATE = ("opened", "escalated")
OPEN = (*AT_GATE, "asked")
ANSWERED = ("approved", "rejected", "expired", "answered", "corrected")
WORKING = ("started", "restarted")
OVER = ("completed", "aborted", "cancelled")
OFFERED = ("idempotency_key", "attempt", "revision", "comment", "previous")
"""The names of the facts that a step receives about its own attempt."""
_STATUS: dict[str, NodeStatus] = {
    **dict.fromkeys(("pending", "retried"), "pending"),
    **dict.fromkeys(WORKING, "running"),
    **dict.fromkeys((*OPEN, *ANSWERED, "error", "paused"), "waiting"),
    **dict.fromkeys(("failed", "refused"), "failed"),
    "done": "done",
    "skipped": "skipped",
}
_PENDING = Event("pending", 0.0)


@dataclass(slots=True)
class NodeState:
    last: Event = _PENDING
    events: int = 0
    attempt: int = 0
    forgiven: int = 0
    """Attempts made before `resume --retry`, which gives the retry policy a fresh start."""
    revision: int = 0
    comment: str = ""
    """Why it was sent back."""
    previous: Json = None
    """Its output that was sent back."""
    revisions_asked: int = 0
    escalated: bool = False
    announced: bool = False
    approved: bool = False
    owners: tuple[str, ...] = ()
    answer: Event | None = None
    """A person's answer, until a revision or a correction undoes it."""
    answered_at_turn: int = 0
    kept: dict[str, Json] | None = None
    """Its result, while it waits to be reached again after a correction that did not touch it."""

    @property
    def stage(self) -> str:
        return self.last.event

    @property
    def status(self) -> NodeStatus:
        return _STATUS[self.stage]

    @property
    def settled(self) -> bool:
        return self.stage in ("done", "skipped")

    @property
    def due(self) -> float | None:
        """When a waiting node can move on."""
        if self.stage in ANSWERED:
            return self.last.at
        time: float | None = self.last.details.get("retry_at" if self.stage == "error" else "deadline")
        return time

    def is_due(self, now: float) -> bool:
        return self.due is not None and self.due <= now


class RunState:
    def __init__(self, run: str, start: Start) -> None:
        self.run, self.start, self.process = run, start, start.process
        self.nodes = {id: NodeState() for id in self.process.nodes}
        self.variables = dict(start.variables)
        self.outputs: dict[str, Json] = {}
        self.history = [Event("created", start.at, details={"title": self.process.title, "variables": start.variables})]
        self.failures: dict[str, Event] = {}
        self._senders = [id for id, each in self.process.nodes.items() if each.approval and each.approval.send_back_to]
        self.end: Event | None = None
        self.end_key = event_log.key(run, "end")
        """Cancelling competes with completing and aborting for this entry."""

    def next_key(self, id: str) -> str:
        return event_log.key(self.run, "node", id, self.nodes[id].events)

    def apply(self, event: Event) -> None:
        self.history.append(event)
        if event.event == "defined":
            self.variables |= event.details["variables"]
        elif event.node is None:
            self.end = event
        elif event.event == "notified":
            self.nodes[event.node].announced = True
        else:
            self._move(event.node, event)

    def _move(self, id: str, event: Event) -> None:
        node = self.nodes[id]
        node.last, node.events = event, node.events + 1
        node.attempt = event.details.get("attempt", node.attempt)
        match event.event:
            case "opened" | "escalated":
                node.announced, node.escalated = False, node.escalated or event.event == "escalated"
            case "asked":
                node.announced, node.owners = False, tuple(event.details.get("owners", ()))
            case "approved":
                node.approved = True
            case "answered" | "corrected":
                node.answer, node.answered_at_turn = event, node.events
                self.outputs.pop(id, None)
                self._undo(event)
            case "withdrawn":
                node.last, node.forgiven = _PENDING, node.attempt
            case "done":
                self.outputs[id], node.kept = event.details["output"], None
            case "failed" | "refused":
                self.failures[id] = event
            case "retried":
                node.forgiven = node.attempt
                del self.failures[id]
            case "revised":
                node.last, node.revisions_asked = _PENDING, node.revisions_asked + 1
                self._undo(event)

    def _undo(self, event: Event) -> None:
        """Reset the nodes that a revision or a correction names. Those under `again` start a new revision."""
        for fate in ("again", "kept", "reset"):
            for id in event.details.get(fate, ()):
                node, output = self.nodes[id], self.outputs.pop(id, None)
                self.failures.pop(id, None)
                if fate == "kept":
                    node.kept = node.kept or {"output": node.last.details["output"]}
                else:
                    node.answer, node.kept = None, None
                if fate == "again":
                    node.attempt, node.revision = 0, node.revision + 1
                    node.comment = event.details.get("comment", "")
                    node.previous = output if event.event == "revised" else None
                node.last, node.forgiven, node.approved = _PENDING, node.attempt, False

    def sending_back(self) -> list[str]:
        """The gates at which a rejection names an earlier step, and is still to be acted on."""
        rejected = (id for id in self._senders if self.nodes[id].stage == "rejected")
        return [id for id in rejected if "to" in self.nodes[id].last.details]

    def inputs_settled(self, id: str) -> bool:
        return all(self.nodes[edge.source].settled for edge in self.process.incoming[id])

    def is_reached(self, id: str) -> bool:
        """Whether a node whose inputs are settled runs, rather than being skipped."""
        edges = self.process.incoming[id]
        return not edges or any(map(self._is_taken, edges))

    def _is_taken(self, edge: Link) -> bool:
        source = self.nodes[edge.source]
        return source.stage == "done" and (edge.condition is None or edge.condition in source.last.details["taken"])

    def names(self, step: str | None = None, outputs: Mapping[str, Json] | None = None) -> Mapping[str, Json]:
        """The names that expressions and templates can use. A `step` also gets the facts in `OFFERED`."""
        steps = self.outputs if outputs is None else outputs
        return ChainMap({"steps": steps}, self.variables, self.offered(step) if step else {})

    def offered(self, id: str) -> dict[str, Json]:
        node = self.nodes[id]
        key = digest(self.start.nonce, id, node.revision)
        return dict(zip(OFFERED, (key, node.attempt, node.revision, node.comment, node.previous), strict=True))

    def conclusion(self) -> Literal["completed", "aborted"] | None:
        """How the run ends given its nodes' states, even if that is not recorded yet. None if it has not ended."""
        if any(node.stage in WORKING for node in self.nodes.values()):
            return None
        if any(event.event == "refused" for event in self.failures.values()):
            return "aborted"
        return "completed" if all(node.settled for node in self.nodes.values()) else None

    @property
    def status(self) -> RunStatus:
        if self.end:
            return self.end.event  # type: ignore[return-value]
        if self.conclusion() or any(node.stage in WORKING for node in self.nodes.values()):
            return "running"
        if self.failures:
            return "failed"
        ready = (self.inputs_settled(id) for id, node in self.nodes.items() if node.status == "pending")
        return "running" if any(ready) else "waiting"

    @property
    def wake_at(self) -> float | None:
        """When the run next needs a runner. None if it is over, or only an answer can move it."""
        if (status := self.status) != "waiting":
            return self.history[-1].at if status == "running" else None
        times = [node.due for node in self.nodes.values() if node.status == "waiting"]
        times += [node.last.at for id, node in self.nodes.items() if self.owes_notice(id)]
        return min((time for time in times if time is not None), default=None)

    def is_due(self, now: float) -> bool:
        return (wake_at := self.wake_at) is not None and wake_at <= now

    @property
    def has_new_answer(self) -> bool:
        """Whether somebody has answered, and no runner has acted on it."""
        return any(node.stage in ANSWERED for node in self.nodes.values())

    def owes_notice(self, id: str) -> bool:
        return bool(self.start.notify) and self.nodes[id].stage in OPEN and not self.nodes[id].announced

    def awaited_keys(self) -> list[str]:
        """The keys that others may write: answers that are open or may be corrected, and the run's end."""
        ids = (id for id, node in self.nodes.items() if node.stage in OPEN or node.answer)
        return [*map(self.next_key, ids), self.end_key]


def find_state(store: Store, run: str) -> RunState | None:
    key = event_log.key(run, "start")
    if (start := store.read([key]).get(key)) is None:
        return None
    state = RunState(run, event_log.read_start(start))
    for entry in store.entries(run, event_log.KIND):
        state.apply(event_log.read_event(entry.value))
    return state


def load_state(store: Store, run: str) -> RunState:
    """Load a run by its whole id. People choose these ids, so order-1 must not match order-12."""
    if state := find_state(store, run):
        return state
    hint = suggestion(run, [info.run for info in store.runs() if info.kind == event_log.KIND])
    raise InputError(f"There is no process run {run!r}.{hint} `thoughtdag runs` lists the runs; check --store too.")


def unfinished_states(store: Store) -> list[RunState]:
    """The runs that have not ended, oldest first."""
    infos = [i for i in store.runs() if i.kind == event_log.KIND and i.status not in OVER]
    states = (find_state(store, info.run) for info in sorted(infos, key=lambda info: info.created))
    return [state for state in states if state and not state.end]
