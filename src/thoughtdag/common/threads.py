"""Concurrency helpers: calling blocking code from asyncio, and coroutines from blocking code."""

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

from thoughtdag.errors import InputError

T = TypeVar("T")

_callers_loop = contextvars.ContextVar[asyncio.AbstractEventLoop | None]("callers_loop", default=None)
"""Where a user's async functions run: their connections and locks belong to that loop."""
_own_loop = contextvars.ContextVar[asyncio.AbstractEventLoop | None]("own_loop", default=None)


class _Workers:
    """An unbounded pool of daemon threads, so that a call that hangs cannot hold up an exit.

    No task waits for another to end, yet a burst of quick ones wakes only a thread or two: switching
    threads costs more than such a task does. One thread at a time is woken, and it wakes the next.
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


def in_background(work: Callable[[], object]) -> None:
    """Start work that raises nothing, and that nobody waits for."""
    _workers.start(work)


def started(work: Callable[[], T]) -> Future[T]:
    """Start blocking work. Unlike an executor's, it cannot hold up an exit if it hangs."""
    future: Future[T] = Future()
    _workers.start(lambda: _attempt(work, functools.partial(_settle, future)))
    return future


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
        result = function(*args, **kwargs)
    elif not inspect.isawaitable(result := await in_thread(lambda: function(*args, **kwargs))):
        return result
    if (loop := _callers_loop.get()) is None or loop is asyncio.get_running_loop():
        return await result

    async def awaited() -> Any:
        return await result

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(awaited(), loop))


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """`asyncio.gather`, but the first error cancels the rest. It is raised as it is, not in a group."""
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
    """Await `work` on each item, `at_once` at a time. The items are consumed lazily."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    await together(worker() for _ in range(at_once))


def is_own_loop() -> bool:
    """Whether we made the running loop, so that a short wait on it holds up nothing of the user's."""
    return _own_loop.get() is asyncio.get_running_loop()


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, also where a loop is already running, as in Jupyter."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with contextlib.closing(LoopThread()) as other:
            return other.run(coroutine)
    results: list[T] = []

    async def keep() -> None:
        _own_loop.set(asyncio.get_running_loop())
        # When it restores its SIGINT handler, asyncio.run takes the repr of the main task's result.
        results.append(await coroutine)

    asyncio.run(keep())
    return results[0]


class LoopThread:
    """An event loop on a thread of its own, which any thread or loop can hand work to."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._has_stopped = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Wait for the coroutine. Ctrl-C cancels it, and waits until it has cleaned up."""
        if threading.current_thread() is self._thread:
            coroutine.close()
            raise InputError("This call would block the loop that has to do its work. Await its async form instead.")
        outcome, cancel = self._start(coroutine, None)
        try:
            return outcome.result()
        except KeyboardInterrupt:
            cancel()
            outcome.exception()
            raise

    async def arun(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """`run`, from another loop. Users' async functions that the coroutine passes to `call` run on that loop."""
        outcome, cancel = self._start(coroutine, asyncio.get_running_loop())
        ended = asyncio.wrap_future(outcome)
        try:
            await asyncio.wait([ended])
        except asyncio.CancelledError:
            cancel()
            ended.add_done_callback(lambda _: ended.cancelled() or ended.exception())
            await asyncio.wait([ended])
            raise
        return ended.result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _start(
        self, coroutine: Coroutine[Any, Any, T], caller: asyncio.AbstractEventLoop | None
    ) -> tuple[Future[T], Callable[[], object]]:
        # Not run_coroutine_threadsafe, whose future ends when it is cancelled, before the coroutine has cleaned up.
        outcome: Future[T] = Future()
        tasks: list[asyncio.Task[T]] = []

        def begin() -> None:
            _callers_loop.set(caller)
            _own_loop.set(self._loop)
            tasks.append(task := self._loop.create_task(coroutine))
            task.add_done_callback(lambda _: _attempt(task.result, functools.partial(_settle, outcome)))

        def cancel() -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed already
                self._loop.call_soon_threadsafe(lambda: tasks[0].cancel())

        self._loop.call_soon_threadsafe(begin)
        return outcome, cancel

    def _serve(self) -> None:
        with contextlib.closing(self._loop):
            while not self._has_stopped:
                with contextlib.suppress(SystemExit, KeyboardInterrupt):  # from a task, whose caller gets it too
                    self._loop.run_forever()
                    self._has_stopped = True
            self._loop.run_until_complete(_end_all_tasks())


async def _end_all_tasks() -> None:
    for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
    await asyncio.get_running_loop().shutdown_asyncgens()
