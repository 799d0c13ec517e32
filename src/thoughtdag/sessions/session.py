"""`Session`: the store, models, connections, limits and prices that many runs share."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from thoughtdag.common.threads import LoopThread, in_thread
from thoughtdag.engine.flows.running import Result, run_job
from thoughtdag.engine.flows.thoughts import Thought, jobs_of
from thoughtdag.engine.runtime.options import CallOptions, RunOptions
from thoughtdag.engine.runtime.resources import Resources
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError
from thoughtdag.graph.usage import Usage
from thoughtdag.sessions.batches import listed_inputs, run_each
from thoughtdag.sessions.streams import EventStream

if TYPE_CHECKING:
    from thoughtdag.analysis.audits.checks import CheckChoice
    from thoughtdag.strategies.registry import Builder
    from thoughtdag.strategies.solve import Solution

T = TypeVar("T")


class Session:
    """Shares a store, connections, concurrency limits and a budget among many runs. Use it in `with` or `async with`.

    One session serves any number of threads and event loops at once. It works on a thread of its own, so it never
    holds up the caller's loop. Your async functions still run on the loop that you called from.

    Args:
        options: As for `Thought.run`. `concurrency` bounds the requests in flight to each model, over all runs.
            `max_requests`, `max_tokens` and `max_dollars` count all runs together; given to one call, that run alone.

    Raises:
        InputError: An option is out of range or, on entering the block, the model is unknown.
        StoreError: On entering the block, the store cannot be opened.

    Example:
        >>> with Session(model=lambda text: "The answer is 42.", max_requests=100) as session:
        ...     answers = [session.solve(problem, "cot").answer for problem in ("6 * 7?", "40 + 2?")]
        >>> answers, session.usage.requests
        (['42', '42'], 2)
    """

    def __init__(self, **options: Unpack[RunOptions]) -> None:
        self._settings = Settings(**options)
        self._thread: LoopThread | None = None
        self._resources: Resources | None = None
        self._running: set[asyncio.Task[Any]] = set()
        self._starting = threading.Lock()
        self._is_closed = False

    @property
    def usage(self) -> Usage:
        """What all its runs have spent so far, the failed ones too."""
        return self._resources.spent if self._resources else Usage()

    def run(self, thought: Thought[T], /, **options: Unpack[CallOptions]) -> Result[T]:
        """Run a thought in this session, or resume it.

        Args:
            thought: What to compute.
            options: Override the session's for this run: any but `store`, `concurrency` and `prices`.

        Returns:
            The value, with the graph of calls and what it cost.

        Example:
            >>> with Session(model=lambda text: "42") as session:
            ...     session.run(generate(prompt(int)(lambda: "6 * 7?")).first(), seed=1).value
            42
        """
        (goal,) = jobs_of(thought)
        return self._loop().run(self._work(lambda settings: run_job(goal, settings), options))

    async def arun(self, thought: Thought[T], /, **options: Unpack[CallOptions]) -> Result[T]:
        """The async form of `run`. Cancelling it stops the run, and keeps what was recorded.

        Args:
            thought, options: As for `run`.

        Returns:
            The value, with the graph of calls and what it cost.
        """
        (goal,) = jobs_of(thought)
        return await self._loop().arun(self._work(lambda settings: run_job(goal, settings), options))

    def map(
        self, flow: Callable[..., Thought[T]], inputs: Iterable[Any], /, **options: Unpack[CallOptions]
    ) -> list[Result[T] | Exception]:
        """Run a flow on each input, each as a run of its own. A terminal shows a progress bar.

        Args:
            flow: Gets an input as `run_file` passes it: as its one argument, or a dict as its arguments by name.
                A required parameter with no annotation gets a `Thought`.
            inputs: Any iterable, or a DataFrame, whose rows are dicts.
            options: Override the session's for each of these runs.

        Returns:
            For each input, in order, its `Result` or its exception.

        Example:
            >>> echo = prompt(str)(lambda word: word)
            >>> with Session(model=str.upper) as session:
            ...     [result.value for result in session.map(lambda word: generate(echo, word).first(), ["a", "b"])]
            ['A', 'B']
        """
        listed = listed_inputs(inputs)
        return self._loop().run(self._work(lambda settings: run_each(flow, listed, settings), options))

    async def amap(
        self, flow: Callable[..., Thought[T]], inputs: Iterable[Any], /, **options: Unpack[CallOptions]
    ) -> list[Result[T] | Exception]:
        """The async form of `map`.

        Args:
            flow, inputs, options: As for `map`.

        Returns:
            For each input, in order, its `Result` or its exception.
        """
        listed = listed_inputs(inputs)
        return await self._loop().arun(self._work(lambda settings: run_each(flow, listed, settings), options))

    def stream(self, thought: Thought[T], /, **options: Unpack[CallOptions]) -> EventStream[T]:
        """Run a thought and stream its events: `async for event in session.stream(thought)`.

        Args:
            thought, options: As for `run`.

        Returns:
            An `EventStream`, whose `result` is ready after the last event.
        """
        jobs_of(thought)
        return EventStream(
            lambda listener: self.arun(thought, **options | {"listener": listener}),
            options.get("listener", self._settings.listener),
        )

    def solve(
        self,
        problem: str,
        strategy: "str | Builder" = "checked",
        *,
        checks: Sequence["CheckChoice"] = (),
        **options: Unpack[CallOptions],
    ) -> "Solution":
        """`thoughtdag.solve`, in this session.

        Args:
            problem, strategy, checks: As for `thoughtdag.solve`.
            options: As for `run`.

        Returns:
            The answer, with the audit of its reasoning.
        """
        return self._loop().run(self._work(lambda settings: _solve(problem, strategy, checks, settings), options))

    async def asolve(
        self,
        problem: str,
        strategy: "str | Builder" = "checked",
        *,
        checks: Sequence["CheckChoice"] = (),
        **options: Unpack[CallOptions],
    ) -> "Solution":
        """The async form of `solve`.

        Args:
            problem, strategy, checks, options: As for `solve`.

        Returns:
            The answer, with the audit of its reasoning.
        """
        return await self._loop().arun(self._work(lambda each: _solve(problem, strategy, checks, each), options))

    def close(self) -> None:
        """Stop the runs that are still going, and close the store and the connections."""
        with self._starting:
            thread, self._thread, self._is_closed = self._thread, None, True
        if thread:
            with contextlib.closing(thread):
                thread.run(self._wind_down())

    def __enter__(self) -> Self:
        with self._closing_on_failure():
            self._loop().run(self._work(_open, {}))
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        with self._closing_on_failure():
            await self._loop().arun(self._work(_open, {}))
        return self

    async def __aexit__(self, *failure: object) -> None:
        await in_thread(self.close)

    @contextlib.contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def _loop(self) -> LoopThread:
        with self._starting:
            if self._is_closed:
                raise InputError("This session is closed. Use it inside its `with` block, or make another.")
            self._thread = self._thread or LoopThread()
            return self._thread

    async def _work(self, work: Callable[[Settings], Coroutine[Any, Any, T]], options: CallOptions) -> T:
        if shared := sorted(options.keys() & (RunOptions.__optional_keys__ - CallOptions.__optional_keys__)):
            raise InputError(
                f"{shared[0]} applies to the whole session, and cannot differ between its runs. Give it to Session()."
            )
        self._resources = self._resources or Resources(self._settings, shares_budget=True)
        own = replace(self._settings, max_requests=None, max_tokens=None, max_dollars=None, resources=self._resources)
        task = asyncio.current_task()
        assert task is not None
        self._running.add(task)
        try:
            return await work(replace(own, **options))
        finally:
            self._running.discard(task)

    async def _wind_down(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        if self._resources:
            await self._resources.aclose()


async def _open(settings: Settings) -> None:
    assert settings.resources is not None
    if settings.model is not None:  # the default one may never be asked
        settings.resources.endpoint(settings.model)
    await settings.resources.store()


async def _solve(
    problem: str, strategy: "str | Builder", checks: Sequence["CheckChoice"], settings: Settings
) -> "Solution":
    from thoughtdag.strategies.solve import solution_to

    return await solution_to(problem, strategy, checks, settings)
