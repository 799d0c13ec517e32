"""What people and agents say to a run. It is only recorded here: a runner acts on it."""

import contextlib
import hashlib
import json
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from thoughtdag.errors import InputError, Refused
from thoughtdag.graph import Json
from thoughtdag.graph.labels import as_text
from thoughtdag.graph.values import as_json
from thoughtdag.processes import log
from thoughtdag.processes.elements import Decision, Evidence
from thoughtdag.processes.log import Event
from thoughtdag.processes.reports import Clock, Status, is_among, status_of
from thoughtdag.processes.state import AT_GATE, RunState, load_state
from thoughtdag.runtime.store import Store, StoreChoice, open_store
from thoughtdag.runtime.usage import Usage
from thoughtdag.text import iso_time, suggestion


def approve(
    run: str, gate: str, *, by: str, comment: str = "", store: StoreChoice = None, clock: Clock = time.time
) -> Event:
    """Record an approval. `by` is checked against the gate's approvers, and is not authentication."""
    return _judge("approved", run, gate, by, comment, store, clock)


def reject(
    run: str, gate: str, *, by: str, comment: str = "", store: StoreChoice = None, clock: Clock = time.time
) -> Event:
    """Record a rejection. Where the gate revises, the steps before it are given the comment."""
    return _judge("rejected", run, gate, by, comment, store, clock)


def complete(
    run: str, step: str, *, by: str, output: Json = None, store: StoreChoice = None, clock: Clock = time.time
) -> Event:
    """Record a manual step's output, a decision's option, or an object of the evidence. It never approves."""
    with _opened(store, run, step) as (opened, state):
        element = state.process.nodes[step]
        if element.type == "approval_gate" or state.nodes[step].stage in AT_GATE:
            raise Refused(f"{step} needs approval, which `complete` cannot give. Use `process approve` or `reject`.")
        if not element.needs_person:
            raise Refused(f"{step} is not for a person to complete: the run does it.")
        _check_open(state, step, ("asked",), now := clock())
        output = as_json(output)
        if isinstance(element.work, Decision):
            output = _option(step, element.work, output)
        elif isinstance(element.work, Evidence):
            output = _evidence(step, element.work, output)
        return _answer(opened, state, step, Event("answered", now, step, _name(by), {"output": output}))


def cancel(
    run: str, *, by: str | None = None, comment: str = "", store: StoreChoice = None, clock: Clock = time.time
) -> Status:
    """End a run for good. A live runner stops its steps as soon as it notices."""
    with contextlib.closing(open_store(store, create=False)) as opened:
        state = load_state(opened, run)
        if not state.end:
            entry = log.event_entry(state.end_key, Event("cancelled", clock(), None, by, {"comment": comment}))
            state.apply(log.read_event(opened.write(run, [entry], Usage()).values[entry.key]))
        if state.status != "cancelled":
            raise Refused(f"Run {run} is already {state.status}, so it cannot be cancelled.")
        opened.set_status(run, "cancelled")
        return status_of(state, clock())


def _judge(verdict: str, run: str, gate: str, by: str, comment: str, store: StoreChoice, clock: Clock) -> Event:
    with _opened(store, run, gate) as (opened, state):
        if not state.process.nodes[gate].approval:
            raise Refused(f"{gate} is not a gate. A manual step, a decision or evidence takes `process complete`.")
        _check_open(state, gate, AT_GATE, now := clock())
        approvers = tuple(state.nodes[gate].last.details["approvers"])
        if not is_among(by := _name(by), approvers):
            since = "It was escalated, and now its" if state.nodes[gate].escalated else "Its"
            raise Refused(f"{by} may not answer {gate}. {since} approvers are: {', '.join(approvers)}.")
        return _answer(opened, state, gate, Event(verdict, now, gate, by, {"comment": comment}))


@contextlib.contextmanager
def _opened(store: StoreChoice, run: str, id: str) -> Iterator[tuple[Store, RunState]]:
    with contextlib.closing(open_store(store, create=False)) as opened:
        state = load_state(opened, run)
        if id not in state.nodes:
            raise InputError(f"Run {run} has no node {id!r}.{suggestion(id, state.nodes)} `process status` lists them.")
        yield opened, state


def _name(by: str) -> str:
    if not by.strip():
        raise InputError("--by is empty. Give the name of whoever is answering.")
    return by.strip()


def _check_open(state: RunState, id: str, stages: tuple[str, ...], now: float) -> None:
    node = state.nodes[id]
    if state.end:
        raise Refused(f"Run {state.run} is {state.status}, so {id} takes no answer.")
    if node.stage not in stages:
        raise _not_waiting(state, id)
    if node.due is not None and node.is_due(now):
        raise Refused(
            f"Too late: the deadline of {id} passed at {iso_time(node.due)}. "
            f"`thoughtdag process resume {state.run}` acts on the timeout."
        )


def _not_waiting(state: RunState, id: str) -> Refused:
    node = state.nodes[id]
    if node.stage == "pending":
        return Refused(f"{id} is not waiting for an answer yet: the run has not reached it.")
    if node.stage in ("expired", "escalated"):
        return Refused(f"Too late: the deadline of {id} has passed.")
    if answer := next((event for event in reversed(state.history) if event.node == id and event.by), None):
        return Refused(f"{id} was already {answer.event} by {answer.by} at {iso_time(answer.at)}.")
    return Refused(f"{id} is not waiting for an answer: it is {node.status}.")


def _answer(store: Store, state: RunState, id: str, event: Event) -> Event:
    entry = log.event_entry(state.next_key(id), event, writer=uuid.uuid4().hex)  # two answers may be alike
    stored = store.write(state.run, [entry], Usage()).values[entry.key]
    if stored.get("writer") != entry.value["writer"]:
        state.apply(log.read_event(stored))
        raise _not_waiting(state, id)
    return event


def _option(id: str, decision: Decision, output: Json) -> str:
    if isinstance(output, dict) and len(output) == 1:
        (output,) = output.values()
    chosen = as_text(output)
    if chosen not in decision.options:
        given = "none was given" if output is None else f"{chosen!r} is not one of them"
        raise InputError(f"The options of {id} are {', '.join(decision.options)}, and {given}. Give one as --output.")
    return chosen


def _evidence(id: str, evidence: Evidence, output: Json) -> Json:
    given = output if isinstance(output, dict) else {}
    if missing := [name for name in (*evidence.values, *evidence.files) if given.get(name) in (None, "")]:
        example = json.dumps(dict.fromkeys(evidence.values, "...") | dict.fromkeys(evidence.files, "PATH"))
        raise InputError(f"{id} still lacks {', '.join(missing)}. Give --output '{example}'.")
    return given | {name: _fingerprint(as_text(given[name])) for name in evidence.files} if evidence.files else output


def _fingerprint(file: str) -> Json:
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"There is no file {file} to record as evidence.")
    try:
        with path.open("rb") as opened:
            sha256 = hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    return {"path": str(path), "bytes": path.stat().st_size, "sha256": sha256}
