"""Small tools for the event loop, and the crossings between it and blocking code."""

import asyncio
import contextlib
import contextvars
import functools
import inspect
import os
import queue
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")


class _Workers:
    """Daemon threads, so that a call that hangs cannot hold up an exit.

    No task waits for another to end, yet a burst of quick ones wakes only a thread or two: switching
    threads costs more than such a task does. One thread at a time is called, and it calls the next.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tasks: deque[Callable[[], object]] = deque()
        self._asleep: list[queue.SimpleQueue[None]] = []
        self._one_is_called = False

    def start(self, task: Callable[[], object]) -> None:
        with self._lock:
            self._tasks.append(task)
            self._call_one()

    def _call_one(self) -> None:
        if self._tasks and not self._one_is_called:
            if self._asleep:
                self._asleep.pop().put(None)
            else:
                threading.Thread(target=self._serve, daemon=True).start()
            self._one_is_called = True

    def _serve(self) -> None:
        bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        called = True
        while True:
            with self._lock:
                self._one_is_called &= not called
                task = self._tasks.popleft() if self._tasks else None
                self._call_one()
                if called := task is None:
                    self._asleep.append(bell)
            (task or bell.get)()


class _Mailbox:
    """Carries results from threads to one loop, and wakes it once for all that have gathered."""

    def __init__(self) -> None:
        self._results: deque[tuple[asyncio.Future[Any], object, BaseException | None]] = deque()
        self._rung = False

    def post(self, future: asyncio.Future[Any], result: object, error: BaseException | None) -> None:
        self._results.append((future, result, error))
        if not self._rung:
            self._rung = True
            try:
                future.get_loop().call_soon_threadsafe(self._deliver)
            except RuntimeError:  # the loop has closed, so nobody is waiting
                self._results.clear()

    def _deliver(self) -> None:
        self._rung = False
        while self._results:
            _settle(*self._results.popleft())


_workers = _Workers()
_mailboxes: WeakKeyDictionary[asyncio.AbstractEventLoop, _Mailbox] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=functools.partial(_Workers.__init__, _workers))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else min(os.cpu_count() or 1, 61)


def _attempt(work: Callable[[], object], report: Callable[[object, BaseException | None], None]) -> None:
    try:
        result = work()
    except StopIteration as error:  # an asyncio future cannot carry this one, and would never end
        failure = RuntimeError("the function raised StopIteration")
        failure.__cause__ = error
        report(None, failure)
    except BaseException as error:
        report(None, error)
    else:
        report(result, None)


def _settle(future: asyncio.Future[Any] | Future[Any], result: object, error: BaseException | None) -> None:
    if future.done():
        return
    if error is None:
        future.set_result(result)
    else:
        future.set_exception(error)


async def in_thread(work: Callable[[], T]) -> T:
    """Wait for blocking work without blocking the loop."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()
    mailbox = _mailboxes.get(loop) or _mailboxes.setdefault(loop, _Mailbox())
    context = contextvars.copy_context()
    _workers.start(lambda: context.run(_attempt, work, functools.partial(mailbox.post, future)))
    return await future


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function, sync or async, without blocking the loop."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    result = await in_thread(lambda: function(*args, **kwargs))
    return await result if inspect.isawaitable(result) else result


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run all at once. The first error cancels the rest, and is raised as it is, not in a group."""
    coroutines = list(work)
    if len(coroutines) == 1:
        return [await coroutines[0]]
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[object]], *, at_once: int) -> None:
    """Work through the items so many at a time, taking each only when its turn comes."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    await together(worker() for _ in range(at_once))


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, also where a loop is already running, as in Jupyter."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_on_another_loop(coroutine)
    results: list[T] = []

    async def keep() -> None:
        # When it restores its SIGINT handler, asyncio.run takes the repr of the main task's result.
        results.append(await coroutine)

    asyncio.run(keep())
    return results[0]


def _run_on_another_loop(coroutine: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        task = asyncio.create_task(coroutine)
        started.set_result(task)
        return await task

    outcome: Future[T] = Future()
    _workers.start(lambda: _attempt(lambda: asyncio.run(main()), functools.partial(_settle, outcome)))
    try:
        return outcome.result()
    except KeyboardInterrupt:
        task = started.result()
        with contextlib.suppress(RuntimeError):  # its loop has closed already
            task.get_loop().call_soon_threadsafe(task.cancel)
        outcome.exception()  # wait until the journal is flushed
        raise
