"""Start and resume process runs: `run`, `resume`, `advance` and `resume_due`."""

import asyncio
import contextlib
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from thoughtdag.common.strings import iso_time
from thoughtdag.common.threads import run_sync, together
from thoughtdag.engine.runtime.runs import open_run
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import open_store
from thoughtdag.errors import InputError, LeaseError, Paused, ThoughtdagError
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage
from thoughtdag.processes import event_log
from thoughtdag.processes.definition import Process
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.execution.endings import tell_of_ending
from thoughtdag.processes.execution.executor import LOOK_EVERY, Executor
from thoughtdag.processes.execution.options import ProcessOptions, StartOptions, settings_of
from thoughtdag.processes.execution.preflight import check_tools, checked_variables
from thoughtdag.processes.execution.start import begin
from thoughtdag.processes.execution.step_attempts import Worker
from thoughtdag.processes.execution.tool_functions import Toolbox
from thoughtdag.processes.execution.transitions import Transitions
from thoughtdag.processes.queries import Clock, Status, status_of
from thoughtdag.processes.state import RunState, load_state, unfinished_states

_RUNS_AT_ONCE = 8
_LEASE_PAUSE = 0.5


def run(
    document: Process | str | os.PathLike[str],
    variables: Mapping[str, Json] | None = None,
    *,
    wait: bool = False,
    **options: Unpack[StartOptions],
) -> Status:
    """Start a process, and run it until it ends, fails or has to wait for a person or a timer.

    A step that fails does not raise: the status has its error.

    Args:
        document: A document's path, or a compiled process.
        variables: The values for its expressions and templates.
        wait: Block through every wait, until the run ends or fails.
        options: The options of a run, and four more. `run_id` names the run; if that exists with this document and
            these variables, it is resumed. `tools` is a Python file, which the run remembers, or functions by name,
            which each later call needs again. `notify` is a command that is run whenever somebody has to act, and when
            the run ends. `clock` replaces `time.time`.

    Returns:
        The run's status.

    Raises:
        InputError: The document, a variable or a tool is invalid, or the store is in memory.
        LeaseError: Another runner is working on this run, and `wait` is off.
        Paused: The model's budget is spent.

    Example:
        >>> status = processes.run("examples/expense.lagom.md", {"employee": "ana"}, run_id="expense-1")
        >>> status.status, status.waiting
        ('waiting', ('claim',))
    """
    id, tools = begin(document, variables, options)
    return run_sync(_drive(id, wait, tools, options))


def resume(
    run: str,
    *,
    retry: bool = False,
    variables: Mapping[str, Json] | None = None,
    wait: bool = False,
    **options: Unpack[ProcessOptions],
) -> Status:
    """Continue a run: act on its new answers and expired timers, until it ends, fails or waits again.

    Args:
        run: The run's id.
        retry: Try its failed nodes again.
        variables: Variables to add. Those that it has cannot be changed.
        wait: Block through every wait, until the run ends or fails.
        options: The options of a run, and `tools` and `clock` as for `run`.

    Returns:
        The run's status.

    Raises:
        InputError: There is no such run, a tool is missing, or a variable would change.
        LeaseError: Another runner is working on this run, and `wait` is off.
        Paused: The model's budget is spent.

    Example:
        >>> failed = processes.run("examples/expense.lagom.md")  # the variable `employee` is missing
        >>> failed.status, processes.resume(failed.run, retry=True, variables={"employee": "ana"}).status
        ('failed', 'waiting')
    """
    return run_sync(_drive(run, wait, None, options, retry, variables))


async def advance(
    run: str, *, retry: bool = False, variables: Mapping[str, Json] | None = None, **options: Unpack[ProcessOptions]
) -> Status:
    """The async form of `resume`, without `wait`. Use it to drive runs from your own scheduler.

    Args:
        run, retry, variables, options: As for `resume`, which also raises the same errors.

    Returns:
        The run's status. Its `wake_at` says when to call again.

    Example:
        >>> import asyncio
        >>> run = processes.create("examples/expense.lagom.md", {"employee": "ana"})
        >>> asyncio.run(processes.advance(run)).waiting
        ('claim',)
    """
    return await _advance_once(run, None, options, retry, variables)


def resume_due(**options: Unpack[ProcessOptions]) -> list[Status]:
    """Resume every run in the store that has a new answer, an expired timer, or work with no live runner.

    Args:
        options: As for `resume`.

    Returns:
        The status of each. A run that cannot be resumed does not stop the others: its `error` has the reason.

    Example:
        >>> _ = processes.create("examples/expense.lagom.md", {"employee": "ana"}, run_id="expense-1")
        >>> [(status.run, status.status) for status in processes.resume_due()]
        [('expense-1', 'waiting')]
    """
    settings, clock = settings_of(options), options.get("clock", time.time)
    with contextlib.closing(open_store(settings.store, create=False)) as store:
        due = [state for state in unfinished_states(store) if state.is_due(clock())]
    room = asyncio.Semaphore(_RUNS_AT_ONCE)

    async def attend(state: RunState) -> Status | None:
        async with room:
            try:
                return await _advance_once(state.run, None, options)
            except LeaseError:  # its runner is alive, and will act itself
                return None
            except ThoughtdagError as error:
                return replace(status_of(_load(state.run, settings), clock()), error=str(error))

    return [status for status in run_sync(together(map(attend, due))) if status]


async def _drive(
    run: str,
    wait: bool,
    tools: Toolbox | None,
    options: ProcessOptions,
    retry: bool = False,
    variables: Mapping[str, Json] | None = None,
) -> Status:
    """Advance a run once, or with `wait` to its end. It holds no lease while waiting, so others can `resume`."""
    settings, spent = settings_of(options), Usage()
    if wait and not tools and not (state := await asyncio.to_thread(_load, run, settings)).end:
        tools = Toolbox(options.get("tools") or state.start.tools)  # once, and not after each wait
    while True:
        try:
            status = await _advance_once(run, tools, options, retry, variables)
        except LeaseError:
            if not wait:
                raise
            await asyncio.sleep(_LEASE_PAUSE)
            continue
        spent, retry = spent + status.usage, False
        if not wait or status.status not in ("running", "waiting"):
            return replace(status, usage=spent)
        await _until_due(run, settings, options.get("clock", time.time))


async def _until_due(run: str, settings: Settings, clock: Clock) -> None:
    with contextlib.closing(open_store(settings.store, create=False)) as store:
        state = await asyncio.to_thread(load_state, store, run)
        if state.status != "waiting" or state.is_due(clock()):
            return
        status, keys = status_of(state, clock()), state.awaited_keys()
        until = "" if status.wake_at is None else f", at most until {iso_time(status.wake_at)}"
        settings.listener.notice(f"Run {run} is waiting for {', '.join(status.waiting)}{until}.")
        while (status.wake_at is None or clock() < status.wake_at) and not await asyncio.to_thread(store.read, keys):  # noqa: ASYNC110
            await asyncio.sleep(LOOK_EVERY)


async def _advance_once(
    id: str,
    tools: Toolbox | None,
    options: ProcessOptions,
    retry: bool = False,
    variables: Mapping[str, Json] | None = None,
) -> Status:
    """Take the run's lease, and execute it until it ends or has to wait."""
    settings, clock = settings_of(options), options.get("clock", time.time)
    state = await asyncio.to_thread(_load, id, settings)
    added = _added(state, checked_variables(variables))
    if state.end or (state.status == "failed" and not retry and not added):
        return status_of(state, clock())
    start = state.start
    check_tools(start.process, tools := tools or Toolbox(options.get("tools") or start.tools))
    model = (settings.model or start.model) if start.process.asks_model else _no_model
    settings = replace(
        settings, model=model, seed=options.get("seed", start.seed), **start.reply_options | settings.reply_options
    )
    async with open_run(event_log.KIND, start.process.title, None, settings, id=id) as run:
        await run.journal.hold()
        state = await asyncio.to_thread(load_state, run.journal.store, id)  # another runner may have moved it
        transitions = Transitions(run, state, Worker(run, state, tools), clock)
        if added := _added(state, added):
            await transitions.write(
                event_log.key(id, "defined", sorted(added)), Event("defined", clock(), details={"variables": added})
            )
        if retry and not state.end:
            await together(
                transitions.record(node, "retried") for node, why in state.failures.items() if why.event == "failed"
            )
        await Executor(run, state, transitions, clock).run_to_end()
        while await transitions.send_back():
            await Executor(run, state, transitions, clock).run_to_end()
        status = replace(status_of(state, clock()), usage=run.usage)
        run.outcome = status.status
        if status.status != "cancelled":  # Whoever cancels a run tells of it.
            await tell_of_ending(run.journal.store, state, clock(), settings.listener.notice)
    if transitions.paused and status.status == "waiting":
        pause = Paused(f"{transitions.paused} Go on with `thoughtdag process resume {id}`.")
        pause.details |= {name: value for name, value in status.to_json().items() if name != "error"}
        raise pause
    return status


def _added(state: RunState, variables: dict[str, Json]) -> dict[str, Json]:
    for name, value in variables.items():
        if state.variables.get(name, value) != value:
            raise InputError(
                f"Run {state.run} already has {name}. "
                "It cannot be changed, because earlier steps and approvals depend on it."
            )
    return {name: value for name, value in variables.items() if name not in state.variables}


def _load(run: str, settings: Settings) -> RunState:
    with contextlib.closing(open_store(settings.store, create=False)) as store:
        return load_state(store, run)


def _no_model(text: str) -> str:
    raise AssertionError("a process without prompts calls no model, so it need not have one")
