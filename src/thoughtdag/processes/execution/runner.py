"""Advance a run, for one stretch or until it ends."""

import asyncio
import contextlib
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from thoughtdag.errors import InputError, LeaseError, Paused, ThoughtdagError
from thoughtdag.graph import Json
from thoughtdag.processes import event_log
from thoughtdag.processes.definition import Process
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.execution.executor import LOOK_EVERY, Executor
from thoughtdag.processes.execution.options import ProcessOptions, StartOptions, settings_of
from thoughtdag.processes.execution.preflight import check_tools, checked_variables
from thoughtdag.processes.execution.start import begin
from thoughtdag.processes.execution.steps import Worker
from thoughtdag.processes.execution.tools import Toolbox
from thoughtdag.processes.execution.transitions import Transitions
from thoughtdag.processes.queries import Clock, Status, status_of
from thoughtdag.processes.state import RunState, load_state, unfinished_states
from thoughtdag.runtime.runs import open_run
from thoughtdag.runtime.settings import Settings
from thoughtdag.runtime.storage.store import open_store
from thoughtdag.runtime.usage import Usage
from thoughtdag.text import iso_time
from thoughtdag.threads import run_sync, together

_RUNS_AT_ONCE = 8
_LEASE_PAUSE = 0.5


def run(
    document: Process | str | os.PathLike[str],
    variables: Mapping[str, Json] | None = None,
    *,
    wait: bool = False,
    **options: Unpack[StartOptions],
) -> Status:
    """Start a run, or go on with the one that `run_id` names, until it ends or waits. With `wait`, until it ends."""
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
    """Act on a run's answers and timers. `retry` tries its failed nodes again; `variables` adds those it lacks."""
    return run_sync(_drive(run, wait, None, options, retry, variables))


async def advance(
    run: str, *, retry: bool = False, variables: Mapping[str, Json] | None = None, **options: Unpack[ProcessOptions]
) -> Status:
    """`resume`, for one stretch, on the current event loop. The status says when the run next needs waking."""
    return await _stretch(run, None, options, retry, variables)


def resume_due(**options: Unpack[ProcessOptions]) -> list[Status]:
    """Resume each run that has an answer, an expired timer or a dead runner.

    One that cannot be resumed does not stop the others: its status has the reason as its `error`.
    """
    settings, clock = settings_of(options), options.get("clock", time.time)
    with contextlib.closing(open_store(settings.store, create=False)) as store:
        due = [state for state in unfinished_states(store) if _is_due(state, clock())]
    room = asyncio.Semaphore(_RUNS_AT_ONCE)

    async def attend(state: RunState) -> Status | None:
        async with room:
            try:
                return await _stretch(state.run, None, options)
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
    """No lease is held between stretches, so `resume` from elsewhere still works while this waits."""
    settings, spent = settings_of(options), Usage()
    if wait and not tools and not (state := await asyncio.to_thread(_load, run, settings)).end:
        tools = Toolbox(options.get("tools") or state.start.tools)  # once, and not for each stretch
    while True:
        try:
            status = await _stretch(run, tools, options, retry, variables)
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
        if state.status != "waiting" or _is_due(state, clock()):
            return
        status, keys = status_of(state, clock()), state.awaited_keys()
        until = "" if status.wake_at is None else f", at most until {iso_time(status.wake_at)}"
        settings.listener.notice(f"Run {run} is waiting for {', '.join(status.waiting)}{until}.")
        while (status.wake_at is None or clock() < status.wake_at) and not await asyncio.to_thread(store.read, keys):  # noqa: ASYNC110
            await asyncio.sleep(LOOK_EVERY)


async def _stretch(
    id: str,
    tools: Toolbox | None,
    options: ProcessOptions,
    retry: bool = False,
    variables: Mapping[str, Json] | None = None,
) -> Status:
    settings, clock = settings_of(options), options.get("clock", time.time)
    state = await asyncio.to_thread(_load, id, settings)
    added = _added(state, checked_variables(variables))
    if state.end or (state.status == "failed" and not retry and not added):
        return status_of(state, clock())
    start = state.start
    check_tools(start.process, tools := tools or Toolbox(options.get("tools") or start.tools))
    model = (settings.model or start.model) if start.process.asks_model else _no_model
    settings = replace(
        settings, model=model, seed=settings.seed or start.seed, **start.reply_options | settings.reply_options
    )
    async with open_run(event_log.KIND, start.process.title, None, settings, id=id) as run:
        await run.journal.hold()
        state = await asyncio.to_thread(load_state, run.journal.store, id)  # another runner may have moved it
        moves = Transitions(run, state, Worker(run, state, tools), clock)
        if added := _added(state, added):
            await moves.write(
                event_log.key(id, "defined", sorted(added)), Event("defined", clock(), details={"variables": added})
            )
        if retry and not state.end:
            await together(
                moves.record(node, "retried") for node, why in state.failures.items() if why.event == "failed"
            )
        await Executor(run, state, moves, clock).to_its_end()
        while await moves.send_back():
            await Executor(run, state, moves, clock).to_its_end()
        status = replace(status_of(state, clock()), usage=run.usage)
        run.outcome = status.status
    if moves.paused and status.status == "waiting":
        pause = Paused(f"{moves.paused} Go on with `thoughtdag process resume {id}`.")
        pause.details |= {name: value for name, value in status.to_json().items() if name != "error"}
        raise pause
    return status


def _added(state: RunState, variables: dict[str, Json]) -> dict[str, Json]:
    for name, value in variables.items():
        if state.variables.get(name, value) != value:
            raise InputError(
                f"Run {state.run} already has {name}. What was done and approved rests on it, so it stays."
            )
    return {name: value for name, value in variables.items() if name not in state.variables}


def _load(run: str, settings: Settings) -> RunState:
    with contextlib.closing(open_store(settings.store, create=False)) as store:
        return load_state(store, run)


def _is_due(state: RunState, now: float) -> bool:
    return (wake_at := state.wake_at) is not None and wake_at <= now


def _no_model(text: str) -> str:
    raise AssertionError("a process without prompts calls no model, so it need not have one")
