"""A dataflow scheduler: each job starts as soon as its own inputs have ended, with no rounds and no recursion."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from types import CoroutineType
from typing import Generic, TypeVar, cast

J = TypeVar("J", bound=Hashable)
R = TypeVar("R")


@dataclass(slots=True)
class _Unfinished(Generic[J, R]):
    inputs_left: int = 0
    dependents: list[J] = field(default_factory=list)
    watchers: list[asyncio.Future[R]] = field(default_factory=list)


class Scheduler(Generic[J, R]):
    """Performs each job once. A running job may ask for further jobs' results, which is how a graph grows.

    `perform` gives a coroutine or, for a job with nothing to wait for, its result: that saves a task.
    A job that fails makes all that depend on it fail at once, so the schedule ends unless a running job catches that.
    """

    def __init__(
        self, inputs_of: Callable[[J], Sequence[J]], perform: Callable[[J, list[R]], Awaitable[R] | R]
    ) -> None:
        self._inputs_of, self._perform = inputs_of, perform
        self._results: dict[J, R] = {}
        self._failures: dict[J, BaseException] = {}
        self.origins: dict[int, J] = {}
        """The job that first failed with each error, by the error's identity."""
        self._unfinished: dict[J, _Unfinished[J, R]] = {}
        self._tasks: dict[asyncio.Task[R], J] = {}
        self._end: asyncio.Future[R] = asyncio.get_running_loop().create_future()

    async def run(self, goal: J) -> R:
        """Perform the goal and all that it needs. Nothing is left running afterwards."""
        try:
            return await self._watch(goal, self._end)
        finally:
            self._end.cancel()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    async def result(self, job: J) -> R:
        """For a running job: the result of another, which is scheduled if it is new."""
        if job in self._results:
            return self._results[job]
        if job in self._failures:
            raise self._failures[job]
        return await self._watch(job, asyncio.get_running_loop().create_future())

    def inputs_done(self, job: J) -> list[R]:
        return [self._results[needed] for needed in self._inputs_of(job) if needed in self._results]

    def _watch(self, goal: J, watcher: asyncio.Future[R]) -> asyncio.Future[R]:
        """Note the goal and all that it needs, and start those jobs that are ready now."""
        if goal in self._unfinished:
            self._unfinished[goal].watchers.append(watcher)
            return watcher
        self._unfinished[goal] = _Unfinished(watchers=[watcher])
        new, ready, doomed = [goal], [], []
        for job in new:  # grows as it is walked
            state = self._unfinished[job]
            for needed in self._inputs_of(job):
                if needed in self._results:
                    continue
                state.inputs_left += 1
                if needed in self._failures:
                    doomed.append((job, self._failures[needed]))
                    continue
                if needed not in self._unfinished:
                    self._unfinished[needed] = _Unfinished()
                    new.append(needed)
                self._unfinished[needed].dependents.append(job)
            if not state.inputs_left:
                ready.append(job)
        for job, error in doomed:
            self._fail(job, error)
        self._start(ready)
        return watcher

    def _start(self, ready: list[J]) -> None:
        for job in ready:  # grows as jobs end at once
            if self._end.done():
                return
            try:
                work = self._perform(job, [self._results[needed] for needed in self._inputs_of(job)])
            except Exception as error:
                self._fail(job, error)
                continue
            if isinstance(work, CoroutineType):
                task = asyncio.create_task(work)
                self._tasks[task] = job
                task.add_done_callback(self._ended)
            else:
                ready += self._finish(job, cast(R, work))

    def _ended(self, task: asyncio.Task[R]) -> None:
        job = self._tasks.pop(task)
        if task.cancelled():
            self._end.cancel()
        elif (error := task.exception()) is None:
            self._start(self._finish(job, task.result()))
        else:
            self._fail(job, error)

    def _fail(self, job: J, error: BaseException) -> None:
        self.origins.setdefault(id(error), job)
        failing = [job]
        for each in failing:  # grows as it is walked
            if state := self._unfinished.pop(each, None):
                self._failures[each] = error
                failing += state.dependents
                for watcher in state.watchers:
                    if not watcher.done():
                        watcher.set_exception(error)

    def _finish(self, job: J, result: R) -> list[J]:
        """Keep the result, and return the jobs that were waiting for nothing else."""
        self._results[job] = result
        state = self._unfinished.pop(job)
        for watcher in state.watchers:
            if not watcher.done():
                watcher.set_result(result)
        ready = []
        for dependent in state.dependents:
            if waiting := self._unfinished.get(dependent):  # else another of its inputs has failed
                waiting.inputs_left -= 1
                if not waiting.inputs_left:
                    ready.append(dependent)
        return ready
