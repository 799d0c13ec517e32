"""The Temporal workflows of rows and processes. Only ids and numbers pass through them, to keep histories small.

A running workflow is replayed against this code, so a change to the order of its steps needs `workflow.patched`.
"""

import asyncio
import contextlib
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy

# The rows of every kind of run go through the workflow that began as that of evals, and keeps its name.
ROWS, PROCESS, WAKE = "thoughtdag.eval", "thoughtdag.process", "wake"
SOLVE, REPORT, ADVANCE = "thoughtdag.solve", "thoughtdag.report", "thoughtdag.advance"

HEARTBEAT_SECONDS = 10
"""A worker that is silent for so long loses its work to another."""
WINDOW = 1000
"""Problems queued at once. Temporal allows 2,000 pending activities."""
BATCH = 2000
"""Problems in one history, at about six events each. Temporal allows 51,200 events."""


async def _activity(name: str, *arguments: object) -> Any:
    return await workflow.execute_activity(
        name,
        args=arguments,
        start_to_close_timeout=timedelta(days=365),
        heartbeat_timeout=timedelta(seconds=HEARTBEAT_SECONDS),
        retry_policy=RetryPolicy(maximum_interval=timedelta(seconds=10)),
    )


@workflow.defn(name=ROWS, sandboxed=False)
class RowsWorkflow:
    @workflow.run
    async def run(self, run: str, size: int, first: int) -> None:
        waiting, going = iter(range(first, min(size, first + BATCH))), True

        async def feed() -> None:
            nonlocal going
            while going and (number := next(waiting, None)) is not None:
                if not await _activity(SOLVE, run, number):  # the store has the reason
                    going = False

        await asyncio.gather(*(feed() for _ in range(WINDOW)))
        if going and first + BATCH < size:
            workflow.continue_as_new(args=[run, size, first + BATCH])
        if going:
            await _activity(REPORT, run)


@workflow.defn(name=PROCESS, sandboxed=False)
class ProcessWorkflow:
    def __init__(self) -> None:
        self._woken = False

    @workflow.signal(name=WAKE)
    def wake(self) -> None:
        self._woken = True

    @workflow.run
    async def run(self, run: str) -> None:
        while not workflow.info().is_continue_as_new_suggested():
            self._woken = False
            goes_on, wake_at = await _activity(ADVANCE, run)
            if not goes_on:
                return
            # At least a moment, in case this clock is ahead of the worker's.
            timer = None if wake_at is None else max(0.2, wake_at - workflow.time())
            with contextlib.suppress(TimeoutError):
                await workflow.wait_condition(lambda: self._woken, timeout=timer)
        workflow.continue_as_new(run)
