"""Submit input to a run: `approve`, `reject`, `complete` and `cancel`. Each records an event for a runner to act on."""

import contextlib
import time
import uuid
from collections.abc import Iterator

from thoughtdag.common.events import Listener
from thoughtdag.common.strings import iso_time, suggestion
from thoughtdag.common.threads import run_sync
from thoughtdag.engine.runtime.storage.store import Store, StoreChoice, open_store
from thoughtdag.errors import InputError, Refused
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage
from thoughtdag.processes import event_log
from thoughtdag.processes.answers.approvers import checked_name, is_among, may_answer
from thoughtdag.processes.answers.corrections import correct, may_correct
from thoughtdag.processes.answers.requests import send_back_choices
from thoughtdag.processes.answers.validation import checked_output
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.execution.endings import tell_of_ending
from thoughtdag.processes.numbers import as_written
from thoughtdag.processes.queries import Clock, Status, status_of
from thoughtdag.processes.state import AT_GATE, RunState, load_state


def approve(
    run: str,
    gate: str,
    *,
    by: str,
    comment: str = "",
    turn: int | None = None,
    store: StoreChoice = None,
    clock: Clock = time.time,
) -> Event:
    """Record an approval. The run goes on when it is next resumed.

    Args:
        run: The run's id.
        gate: The id of the node that waits for approval.
        by: Who approves. It is checked against the gate's approvers, and is not authentication.
        comment: Kept in the history.
        turn: The `turn` of the request that was seen. If the gate has opened anew since, the answer is refused.
        store, clock: As for `status`.

    Returns:
        The recorded event.

    Raises:
        Refused: The gate is not open, its deadline has passed, or this person is not an approver.
        InputError: There is no such run or node, or `by` is empty.

    Example:
        >>> variables = {"service": "the shop", "day": "Sunday"}
        >>> run = processes.run("examples/notice.lagom.md", variables, model=lambda text: "Closed on Sunday.").run
        >>> processes.approve(run, "review", by="editor").event
        'approved'
    """
    with _opened(store, run, gate) as (opened, state):
        by = _approver(state, gate, by, turn, now := clock())
        return _answer(opened, state, gate, Event("approved", now, gate, by, {"comment": comment}))


def reject(
    run: str,
    gate: str,
    *,
    by: str,
    comment: str = "",
    back_to: str | None = None,
    turn: int | None = None,
    store: StoreChoice = None,
    clock: Clock = time.time,
) -> Event:
    """Record a rejection. Once resumed, the run aborts, revises or escalates, as the gate's `onReject` says.

    Args:
        run, gate, by, turn, store, clock: As for `approve`.
        comment: Kept in the history, and given to the steps that are done again.
        back_to: One of the gate's `sendBackTo`. The work is done again from that step.

    Returns:
        The recorded event.

    Raises:
        Refused: As for `approve`, or the gate cannot send work back to `back_to`.
        InputError: As for `approve`.

    Example:
        >>> variables = {"service": "the shop", "day": "Sunday"}
        >>> run = processes.run("examples/notice.lagom.md", variables, model=lambda text: "Closed.").run
        >>> _ = processes.reject(run, "review", by="editor", comment="Apologise.")
        >>> processes.resume(run, model=lambda text: "Sorry, we are closed.").outputs["draft"]
        'Sorry, we are closed.'
    """
    with _opened(store, run, gate) as (opened, state):
        by = _approver(state, gate, by, turn, now := clock())
        details = {"comment": comment} | _destination(state, gate, back_to)
        return _answer(opened, state, gate, Event("rejected", now, gate, by, details))


def complete(
    run: str,
    step: str,
    *,
    by: str,
    output: Json = None,
    redo: bool = False,
    turn: int | None = None,
    store: StoreChoice = None,
    clock: Clock = time.time,
) -> Event:
    """Record a manual step's output, a decision's option or evidence. Called again, it corrects the answer.

    Args:
        run: The run's id.
        step: The id of the waiting node.
        by: Who answers. It is checked against the element's owners.
        output: The answer, which is checked against the declared types. A file is given by its path.
        redo: Let a correction rerun tools and commands that have already run with the old answer.
        turn, store, clock: As for `approve`.

    Returns:
        The recorded event: "answered" or "corrected".

    Raises:
        InputError: There is no such run or node, or the output is invalid. For a wrong type, `details["problems"]`
            has a message for each field.
        Refused: The node is not waiting, it is not this person's to answer, or the earlier answer has been used.

    Example:
        >>> run = processes.run("examples/expense.lagom.md", {"employee": "ana"}).run
        >>> claim = dict(amount=90, spent_on="2030-01-31", category="travel", receipt="examples/problems.csv")
        >>> processes.complete(run, "claim", by="ana", output=claim).event
        'answered'
    """
    with _opened(store, run, step) as (opened, state):
        element, node, by, now = state.process.nodes[step], state.nodes[step], checked_name(by), clock()
        if element.type == "approval_gate" or node.stage in AT_GATE:
            raise Refused(f"{step} needs approval, which `complete` cannot give. Use `process approve` or `reject`.")
        if not element.needs_person:
            raise Refused(f"{step} is not for a person to complete: the run does it.")
        if node.answer and may_correct(state, step, by) and turn in (None, node.answered_at_turn):
            output = checked_output(element, output, opened.location)
            if as_written([output]) == as_written([node.answer.details["output"]]):
                raise not_waiting(state, step)
            event = Event("corrected", now, step, by, {"output": output})
            return correct(opened, run, event, node.answered_at_turn, redo)
        _check_open(state, step, ("asked",), turn, now)
        if not is_among(by, node.owners):
            raise Refused(f"{by} may not answer {step}. It is for {', '.join(node.owners)}.")
        output = checked_output(element, output, opened.location)
        return _answer(opened, state, step, Event("answered", now, step, by, {"output": output}))


def cancel(
    run: str, *, by: str | None = None, comment: str = "", store: StoreChoice = None, clock: Clock = time.time
) -> Status:
    """End a run for good. A live runner stops its steps as soon as it notices.

    Args:
        run: The run's id.
        by, comment: Who cancels it and why, for the history.
        store, clock: As for `status`.

    Returns:
        The run's final status.

    Raises:
        Refused: The run has already completed or been aborted.
        InputError: There is no such run.

    Example:
        >>> run = processes.run("examples/expense.lagom.md", {"employee": "ana"}).run
        >>> processes.cancel(run, by="ana", comment="Claimed twice.").status
        'cancelled'
    """
    with contextlib.closing(open_store(store, create=False)) as opened:
        state = load_state(opened, run)
        if not state.end:
            entry = event_log.event_entry(state.end_key, Event("cancelled", clock(), None, by, {"comment": comment}))
            state.apply(event_log.read_event(opened.write(run, [entry], Usage()).values[entry.key]))
        if state.status != "cancelled":
            raise Refused(f"Run {run} is already {state.status}, so it cannot be cancelled.")
        opened.set_status(run, "cancelled")
        run_sync(tell_of_ending(opened, state, clock(), Listener().notice))
        return status_of(state, clock())


def _approver(state: RunState, gate: str, by: str, turn: int | None, now: float) -> str:
    if not state.process.nodes[gate].approval:
        raise Refused(f"{gate} is not a gate. A manual step, a decision or evidence takes `process complete`.")
    _check_open(state, gate, AT_GATE, turn, now)
    if not is_among(by := checked_name(by), approvers := may_answer(state, gate)):
        since = "It was escalated, and now its" if state.nodes[gate].escalated else "Its"
        raise Refused(f"{by} may not answer {gate}. {since} approvers are: {', '.join(approvers)}.")
    return by


def _destination(state: RunState, gate: str, back_to: str | None) -> dict[str, str]:
    approval, choices = state.process.nodes[gate].approval, send_back_choices(state, gate)
    assert approval is not None
    if back_to is None:
        return {"to": choices[0]} if choices and approval.revises else {}
    if back_to in choices:
        return {"to": back_to}
    if choices:
        raise Refused(f"{gate} can send work back to {', '.join(choices)}, and not to {back_to}.")
    why = "no revision is left, or its steps did not run" if approval.send_back_to else "it has no sendBackTo"
    raise Refused(f"{gate} cannot send work back to {back_to}: {why}.")


@contextlib.contextmanager
def _opened(store: StoreChoice, run: str, id: str) -> Iterator[tuple[Store, RunState]]:
    with contextlib.closing(open_store(store, create=False)) as opened:
        state = load_state(opened, run)
        if id not in state.nodes:
            raise InputError(f"Run {run} has no node {id!r}.{suggestion(id, state.nodes)} `process status` lists them.")
        yield opened, state


def _check_open(state: RunState, id: str, stages: tuple[str, ...], turn: int | None, now: float) -> None:
    node = state.nodes[id]
    if state.end:
        raise Refused(f"Run {state.run} is {state.status}, so {id} takes no answer.")
    if node.stage not in stages:
        raise not_waiting(state, id)
    if turn not in (None, node.events):
        raise Refused(f"{id} has changed since you saw it, so this answer was not recorded. Look at it again.")
    if node.due is not None and node.is_due(now):
        raise Refused(
            f"Too late: the deadline of {id} passed at {iso_time(node.due)}. "
            f"`thoughtdag process resume {state.run}` acts on the timeout."
        )


def not_waiting(state: RunState, id: str) -> Refused:
    node = state.nodes[id]
    if node.stage == "pending" and node.events:
        return Refused(f"{id} is not waiting for an answer now: the work before it is being done again.")
    if node.stage == "pending":
        message = f"{id} is not waiting for an answer yet: the run has not reached it."
        if state.has_new_answer:
            message += f" `thoughtdag process resume {state.run}` acts on the answers so far."
        return Refused(message)
    if node.stage in ("expired", "escalated"):
        return Refused(f"Too late: the deadline of {id} has passed.")
    if answer := next((event for event in reversed(state.history) if event.node == id and event.by), None):
        return Refused(f"{id} was already {answer.event} by {answer.by} at {iso_time(answer.at)}.")
    return Refused(f"{id} is not waiting for an answer: it is {node.status}.")


def _answer(store: Store, state: RunState, id: str, event: Event) -> Event:
    entry = event_log.event_entry(state.next_key(id), event, writer=uuid.uuid4().hex)  # two answers may be alike
    stored = store.write(state.run, [entry], Usage()).values[entry.key]
    if stored.get("writer") != entry.value["writer"]:
        state.apply(event_log.read_event(stored))
        raise not_waiting(state, id)
    return event
