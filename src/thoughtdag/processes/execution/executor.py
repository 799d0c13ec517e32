"""`Executor`: run a process's nodes concurrently, until all that remain need an answer or a long wait."""

import asyncio
import contextlib
from collections.abc import Sequence

from thoughtdag.engine.runtime.runs import Run
from thoughtdag.engine.runtime.scheduler import Scheduler
from thoughtdag.processes.event_log import Event
from thoughtdag.processes.execution.transitions import Transitions
from thoughtdag.processes.queries import Clock
from thoughtdag.processes.state import OPEN, NodeStatus, RunState

LOOK_EVERY = 0.2
"""Seconds between polls of the store, for answers and for a cancellation."""
LONGEST_SLEEP = 60.0
"""A back-off longer than this suspends the run, as a gate does."""


class Executor:
    """Each node is a job of the scheduler. A job that waits stays parked for as long as any other is busy."""

    def __init__(self, run: Run, state: RunState, transitions: Transitions, clock: Clock) -> None:
        self._run, self._state, self._transitions, self._clock = run, state, transitions, clock
        self._parked: dict[str, asyncio.Future[bool]] = {}
        self._busy = 1
        """Jobs that are free to start or have started, and have neither ended nor parked."""
        self._stirred = asyncio.Event()

    async def run_to_end(self) -> None:
        state = self._state
        jobs = asyncio.create_task(self._schedule(list(state.nodes)))
        jobs.add_done_callback(lambda _: self._stirred.set())
        try:
            while not jobs.done() and not state.end:
                await self._look()
        finally:
            jobs.cancel()
            await asyncio.wait([jobs])
        if not jobs.cancelled():
            jobs.result()
        if not state.end and (conclusion := state.conclusion()):
            await self._transitions.write(state.end_key, Event(conclusion, self._clock()))
        for key, stored in (await self._run.journal.read(state.awaited_keys())).items():
            self._transitions.adopt(key, stored)

    async def _schedule(self, ids: Sequence[str]) -> None:
        """Run these nodes as jobs. The caller does not count as busy until they have all ended."""
        process, wanted = self._state.process, set(ids)
        inputs: dict[str | None, Sequence[str | None]] = {None: ids}  # the goal, which needs them all
        inputs |= {id: [parent for parent in process.parents(id) if parent in wanted] for id in ids}
        unmet = {job: len(needed) for job, needed in inputs.items()}

        async def perform(id: str | None, _: list[NodeStatus]) -> NodeStatus:
            if id is None:
                return "done"
            await self._settle(id)
            # Those that now start are busy from here, or the gap before they do would look like the end.
            followers = {None, *(edge.target for edge in process.outgoing[id] if edge.target in wanted)}
            for job in followers:
                unmet[job] -= 1
            self._count(sum(not unmet[job] for job in followers) - 1)
            return self._state.nodes[id].status

        self._count(sum(not needed for needed in unmet.values()) - 1)
        await Scheduler(inputs.__getitem__, perform).run(None)

    async def _settle(self, id: str) -> None:
        state, element = self._state, self._state.process.nodes[id]
        node = state.nodes[id]
        while node.status not in ("done", "skipped", "failed") and state.inputs_settled(id):
            if not await self._wait_turn(id) or not self._transitions.may_move(id):
                return
            asked = node.revisions_asked
            await self._transitions.next(element)
            if node.stage == "paused":
                return
            if node.revisions_asked > asked:
                await self._schedule([each for each in state.process.sent_back_by(id) if not state.nodes[each].settled])

    async def _wait_turn(self, id: str) -> bool:
        """Wait until the node can advance. False if it cannot before the run is suspended."""
        node = self._state.nodes[id]
        if not self._transitions.may_move(id):
            return False
        if self._state.owes_notice(id) and not node.is_due(self._clock()):
            await self._transitions.announce(id)
        if node.stage not in (*OPEN, "error") or node.is_due(now := self._clock()):
            return True
        if node.stage == "error" and node.due is not None and node.due - now <= LONGEST_SLEEP:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(node.due - now):
                    while self._transitions.may_move(id):  # noqa: ASYNC110
                        await asyncio.sleep(LOOK_EVERY)
            return True
        self._parked[id] = asyncio.get_running_loop().create_future()
        self._count(-1)
        return await self._parked[id]

    async def _look(self) -> None:
        """Poll the store, and wake the parked jobs that can advance. When no job is busy, end them all."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LOOK_EVERY):
                await self._stirred.wait()
        self._stirred.clear()
        state = self._state
        keys = {state.next_key(id): id for id in self._parked}
        answers = await self._run.journal.read([*keys, state.end_key])
        for key, stored in answers.items():
            self._transitions.adopt(key, stored)
        now = self._clock()
        for key, id in keys.items():
            if key in answers or state.nodes[id].is_due(now):
                self._release(id, to_move=True)
        if not self._busy and not self._stirred.is_set():  # if stirred, a job has parked since the look began
            for id in list(self._parked):
                self._release(id, to_move=False)

    def _release(self, id: str, *, to_move: bool) -> None:
        if not (parked := self._parked.pop(id)).done():
            self._count(+1)
            parked.set_result(to_move)

    def _count(self, change: int) -> None:
        self._busy += change
        if not self._busy:
            self._stirred.set()
