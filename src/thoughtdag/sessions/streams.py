"""`EventStream`: the events of one run, as an async iterator."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any, Generic, Self, TypeVar

from thoughtdag.common.events import Event, Listener
from thoughtdag.engine.flows.running import Result
from thoughtdag.errors import InputError

T = TypeVar("T")


class EventStream(Generic[T]):
    """An async iterator over the events of one run, as `Session.stream` returns it.

    The run starts when the first event is asked for, and stops if the iterator is dropped or closed. If the run
    fails, its error is raised after the last event.

    Example:
        >>> import asyncio
        >>> async def main():
        ...     async with Session(model=lambda text: "42") as session:
        ...         stream = session.stream(generate(prompt(int)(lambda: "6 * 7?")).first())
        ...         return [event.kind async for event in stream], stream.result.value
        >>> asyncio.run(main())
        (['started', 'text', 'finished'], 42)
    """

    def __init__(self, run: Callable[[Listener], Coroutine[Any, Any, Result[T]]], listener: Listener) -> None:
        self._results: list[Result[T]] = []
        self._events = _events(run, listener, self._results)

    @property
    def result(self) -> Result[T]:
        """The run's `Result`. It raises InputError until all the events have been read."""
        if not self._results:
            raise InputError("The run has no result until all its events have been read.")
        return self._results[0]

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        return await anext(self._events)

    async def aclose(self) -> None:
        """Stop the run, and keep what was recorded."""
        await self._events.aclose()


class _Relay(Listener):
    """Passes events on to a queue on the caller's loop, and everything to the caller's own listener."""

    streams = True

    def __init__(self, queue: "asyncio.Queue[Event | None]", listener: Listener) -> None:
        self._queue, self._listener, self._loop = queue, listener, asyncio.get_running_loop()
        for name in ("notice", "progress", "text", "thinking", "finished"):
            setattr(self, name, getattr(listener, name))

    def event(self, event: Event) -> None:
        self._listener.event(event)
        with contextlib.suppress(RuntimeError):  # the caller's loop has closed
            self._loop.call_soon_threadsafe(self._queue.put_nowait, event)


async def _events(
    run: Callable[[Listener], Coroutine[Any, Any, Result[T]]], listener: Listener, results: list[Result[T]]
) -> AsyncGenerator[Event, None]:
    queue: asyncio.Queue[Event | None] = asyncio.Queue()
    running = asyncio.create_task(run(_Relay(queue, listener)))
    running.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while event := await queue.get():
            yield event
        results.append(running.result())
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
