"""`Watcher`: poll a store, and resume each run that has a new answer, an expired deadline or a dead runner."""

import asyncio
import os
import time
from dataclasses import dataclass

from thoughtdag.engine.runtime.storage.store import RunInfo, Store, has_ended
from thoughtdag.errors import LeaseError, StoreError, ThoughtdagError, describe_exception
from thoughtdag.processes import event_log
from thoughtdag.processes.execution.options import ProcessOptions, settings_of
from thoughtdag.processes.execution.runner import advance
from thoughtdag.processes.state import OVER, RunState, find_state

LOOK_EVERY = 0.25
_RUNS_AT_ONCE = 32
_AFTER_TROUBLE, _WHILE_HELD = 30.0, 3.0
"""Seconds until a run is tried again."""
_HEAD_START = 10.0
"""Seconds for which a run is left to the live process that has just begun it."""


@dataclass(frozen=True, slots=True)
class _Known:
    """A cache of what a run waits for. It is valid until the run's row changes, or one of these keys is written."""

    updated: float
    state: RunState
    keys: list[str]
    wake_at: float | None


class Watcher:
    def __init__(self, store: Store, options: ProcessOptions) -> None:
        self._store, self._options = store, options
        self._listener, self._clock = settings_of(options).listener, options.get("clock", time.time)
        self._known: dict[str, _Known] = {}
        self._working: dict[str, asyncio.Task[None]] = {}
        self._troubles: dict[str, tuple[str, float]] = {}
        """What last went wrong for a run, and when to try again."""
        self._room = asyncio.Semaphore(_RUNS_AT_ONCE)

    async def watch(self) -> None:
        """Poll until cancelled. Steps under way then stop, and run again under the next runner."""
        try:
            while True:
                try:
                    for state in await asyncio.to_thread(self._due):
                        self.attend(state)
                except StoreError as error:
                    self._report("", str(error))
                await asyncio.sleep(LOOK_EVERY)
        finally:
            for task in (tasks := list(self._working.values())):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def attend(self, state: RunState) -> asyncio.Task[None]:
        """Advance a run in a background task, unless one is doing so already."""
        if state.run not in self._working:
            self._working[state.run] = task = asyncio.create_task(self._advance(state))
            task.add_done_callback(lambda _: self._working.pop(state.run))
        return self._working[state.run]

    def _due(self) -> list[RunState]:
        infos = [info for info in self._store.runs() if info.kind == event_log.KIND and info.status not in OVER]
        written = self._store.read([key for known in self._known.values() for key in known.keys])
        fresh = {}
        for info in filter(self._is_ours_to_resume, infos):
            known = self._known.get(info.run)
            if known and known.updated == info.updated and written.keys().isdisjoint(known.keys):
                fresh[info.run] = known
                continue
            try:
                if state := find_state(self._store, info.run):
                    fresh[info.run] = _Known(info.updated, state, state.awaited_keys(), state.wake_at)
            except ThoughtdagError as error:
                self._report(info.run, str(error))
        self._known, now = fresh, self._clock()
        return [known.state for known in fresh.values() if known.wake_at is not None and known.wake_at <= now]

    def _is_ours_to_resume(self, info: RunInfo) -> bool:
        if info.run in self._working or time.monotonic() < self._troubles.get(info.run, ("", 0))[1]:
            return False
        return info.status != "running" or has_ended(info.runner) or time.time() - info.updated > _HEAD_START

    async def _advance(self, state: RunState) -> None:
        options = self._options.copy()
        if os.path.isfile(state.start.tools or ""):  # noqa: ASYNC240, PTH113
            options["tools"] = None  # runs of many documents share a store, and each knows its own
        try:
            async with self._room:
                status = await advance(state.run, **options)
            self._listener.notice(f"Run {status.run} is {status.status}. {status.error or ''}".strip())
            self._troubles.pop(state.run, None)
        except LeaseError:  # its runner is alive, and will act itself
            self._troubles[state.run] = "", time.monotonic() + _WHILE_HELD
        except Exception as error:  # one run's trouble must not stop the others
            self._report(state.run, str(error) if isinstance(error, ThoughtdagError) else describe_exception(error))

    def _report(self, run: str, trouble: str) -> None:
        if self._troubles.get(run, ("", 0))[0] != trouble:
            self._listener.notice(f"Run {run} cannot go on: {trouble}" if run else trouble)
        self._troubles[run] = trouble, time.monotonic() + _AFTER_TROUBLE
