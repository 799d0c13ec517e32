"""Correct an earlier answer: check that this is still possible, and work out which nodes must run again."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from thoughtdag.engine.runtime.storage.store import Lease, Store, this_process
from thoughtdag.errors import LeaseError, Refused
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage
from thoughtdag.processes import event_log
from thoughtdag.processes.answers.approvers import is_among
from thoughtdag.processes.document.references import reads_at, resting_on
from thoughtdag.processes.elements import CommandStep, Condition, Decision, ToolStep
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.execution.conditions import judge
from thoughtdag.processes.expressions import ExpressionError
from thoughtdag.processes.numbers import as_written
from thoughtdag.processes.state import ANSWERED, OPEN, WORKING, RunState, load_state
from thoughtdag.processes.templates import fill

_LEASE_SECONDS = 30.0
_PATIENCE = 3.0
"""Seconds to wait for a runner to release the run's lease."""


def may_correct(state: RunState, id: str, by: str) -> bool:
    """Whoever gave an answer may correct it. Once a later step has failed, so may any of the node's owners."""
    node = state.nodes[id]
    if state.end or not node.answer or not node.answer.by or node.stage not in ("done", *ANSWERED):
        return False
    return is_among(by, [node.answer.by]) or (bool(failed_after(state, id)) and is_among(by, node.owners))


def failed_after(state: RunState, id: str) -> list[str]:
    failing = {each for each, node in state.nodes.items() if node.stage in ("failed", "error")}
    return [each for each in state.process.after(id) if each in failing] if failing else []


def settled_by(state: RunState, id: str) -> list[str]:
    """The later nodes at which people have acted on this answer, so that no correction is possible."""
    failed = _is_repair(state, id)
    nodes = {each: state.nodes[each] for each in resting_on(state.process, id)}
    return [
        each
        for each, node in nodes.items()
        if node.stage in ("rejected", "expired", "refused") or (not failed and (node.approved or node.answer))
    ]


def correct(store: Store, run: str, event: Event, turn: int, redo: bool) -> Event:
    """Record a correction, under the run's lease, so that no step can start on the old answer meanwhile."""
    assert event.node is not None
    id = event.node
    with _holding(store, run) as lease:
        state = load_state(store, run)
        answer = state.nodes[id].answer
        if not answer or not may_correct(state, id, event.by or "") or state.nodes[id].answered_at_turn != turn:
            raise Refused(f"The run has moved on, so {id} was not corrected. See `thoughtdag process status {run}`.")
        _consequences(state, id, event.details["output"], redo)

        def write(event: Event) -> None:
            entry = event_log.event_entry(state.next_key(event.node or id), event)
            state.apply(event_log.read_event(store.write(run, [entry], Usage(), lease).values[entry.key]))

        # Those who answer take no lease. Withdrawing competes with them for the same entry.
        for each in resting_on(state.process, id):
            if state.nodes[each].stage in OPEN:
                write(Event("withdrawn", event.at, each))
        details = {"was": answer.details["output"]} | _consequences(state, id, event.details["output"], redo)
        write(event := replace(event, details=event.details | details))
        store.set_status(run, "failed" if state.failures else "waiting", lease=lease)
    return event


def _is_repair(state: RunState, id: str) -> bool:
    """A later step has failed, or the run has not yet caught up with the correction for such a failure."""
    later = (state.nodes[each] for each in state.process.after(id))
    return any(node.stage in ("failed", "error") or (node.kept and node.stage == "pending") for node in later)


def _consequences(state: RunState, id: str, output: Json, redo: bool) -> dict[str, list[str]]:
    """The later nodes that are done `again` as new work, those that are `kept`, and the rest, which are `reset`."""
    if used := settled_by(state, id):
        raise _used(id, used)
    process, failed = state.process, _is_repair(state, id)
    again: list[str] = []
    kept: list[str] = []
    reset: list[str] = []
    rerouted = set(process.after(id) if isinstance(process.nodes[id].work, Decision) else ())
    for each in resting_on(process, id):
        element, node = process.nodes[each], state.nodes[each]
        has_worked = node.stage == "done" or node.kept is not None
        if not (has_worked or node.attempt or node.stage != "pending"):
            continue
        changes = bool(reads_at(process, element).steps & set(again)) or _differs(state, each, {id: output})
        if changes and isinstance(element.work, Condition):
            rerouted.update(process.after(each))
        if element.does_work and (has_worked or node.attempt):
            has_effect = isinstance(element.work, ToolStep | CommandStep)
            if not failed and (changes or each in rerouted):
                raise _used(id, [each])
            if changes and has_effect and not redo and (has_worked or node.stage in WORKING):
                raise _has_run(id, each)
            (again if changes else kept if has_worked else reset).append(each)
        else:
            is_given = element.needs_person and (has_worked or node.stage in ANSWERED) and node.stage != "approved"
            (kept if is_given and not isinstance(element.work, Decision) else reset).append(each)
    return {"again": again, "kept": kept, "reset": reset}


def _differs(state: RunState, id: str, corrected: Mapping[str, Json]) -> bool:
    """Whether the correction changes the node's inputs, or the branch that it takes."""
    element = state.process.nodes[id]
    templates: list[Json] = [element.prompt, *state.process.guidance_for(id)] if element.prompt else []
    if isinstance(element.work, ToolStep | CommandStep):
        templates = [element.work.inputs] if isinstance(element.work, ToolStep) else [*element.work.arguments]
    # An earlier correction may have put back what this node once read.
    standing = {each: node.kept["output"] for each, node in state.nodes.items() if node.kept}
    standing |= {each: node.answer.details["output"] for each, node in state.nodes.items() if node.answer}

    def given(changes: Mapping[str, Json]) -> str:
        names = state.names(id, {**standing, **state.outputs, **changes})
        try:
            is_fork = isinstance(element.work, Condition)
            return as_written(judge(state.process, element, names) if is_fork else fill(templates, names))
        except ExpressionError:
            return ""

    return given({}) != given(corrected)


def _has_run(id: str, step: str) -> Refused:
    error = Refused(
        f"{step} has already run with the old answer to {id}. If it may run a second time, give the correction "
        "again and allow that (--redo). Otherwise the run must be cancelled."
    )
    error.details["redo"] = step
    return error


def _used(id: str, users: list[str]) -> Refused:
    return Refused(
        f"{id} was already answered, and {', '.join(users)} has used that answer, so it cannot be corrected. "
        "An approver can send it back, or the run can be cancelled."
    )


@contextlib.contextmanager
def _holding(store: Store, run: str) -> Iterator[Lease]:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            lease = store.acquire(run, this_process(), _LEASE_SECONDS)
            break
        except LeaseError:
            if time.monotonic() > deadline:
                raise Refused(
                    f"Run {run} is running, and may be using this answer. Correct it once the run is waiting."
                ) from None
            time.sleep(0.05)
    try:
        yield lease
    finally:
        store.renew(lease, 0)
