"""`Journal`: one run's async access to the store, with batched commits and the run's lease."""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from thoughtdag.common.threads import in_background, in_thread, is_own_loop
from thoughtdag.engine.runtime.storage.store import Committed, Entry, Lease, Store, this_process
from thoughtdag.errors import LeaseError, StoreError
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage

T = TypeVar("T")

LEASE_SECONDS = 30.0
_NOTHING = Usage()
_FIRST_LOOK, _SLOWEST_LOOK = 0.01, 0.5


@dataclass(slots=True)
class _Write:
    entries: Sequence[Entry]
    spent: Usage
    done: asyncio.Future[Mapping[str, Json]]


class Journal:
    """Reads and writes a run's entries. One thread commits all the writes that queued during its last sync at once."""

    def __init__(self, store: Store, run: str, spent: Usage = _NOTHING, turn: int = 0, family: str = "") -> None:
        self.store, self.run, self._turn = store, run, turn
        self._family = family or run
        self.lease: Lease | None = None
        """Set while this process holds the run's lease. The store checks it at each write."""
        self._stored, self._unstored = spent, _NOTHING
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[_Write] = deque()
        self._committing = threading.Lock()
        self._unsettled = 0
        self._taking = asyncio.Lock()
        self._closed = threading.Event()

    @property
    def spent(self) -> Usage:
        """What the run has spent, over all its processes and invocations."""
        return self._stored + self._unstored

    async def read(self, keys: Sequence[str]) -> dict[str, Json]:
        return await self.look(lambda: self.store.read(keys)) if keys else {}

    async def look(self, read: Callable[[], T]) -> T:
        """Read the store, on a thread only if that has to wait for a server."""
        return read() if self.store.reads_are_instant else await in_thread(read)

    async def write(self, entries: Sequence[Entry], spent: Usage = _NOTHING) -> Mapping[str, Json]:
        """Record durably, even if the caller is cancelled. Returns what the store holds under each key."""
        return await self._enqueue(entries, spent)

    def write_later(self, entries: Sequence[Entry], spent: Usage) -> None:
        """`write`, for a caller that cannot wait. It is committed before the journal closes."""
        self._enqueue(entries, spent).cancel()

    def _enqueue(self, entries: Sequence[Entry], spent: Usage) -> asyncio.Future[Mapping[str, Json]]:
        write = _Write(entries, spent, self._loop.create_future())
        self._unstored += spent
        self._unsettled += 1
        self._waiting.append(write)
        if len(self._waiting) == 1:  # Otherwise the thread that was called for the first one will find it.
            in_background(self._commit_waiting)
        return write.done

    async def write_alone(self, entries: Sequence[Entry], spent: Usage) -> Mapping[str, Json]:
        """`write`, where no other request is in flight: a local store is then written without waking a thread."""
        if not (self.store.reads_are_instant and is_own_loop()) or self._unstored.requests:
            return await self.write(entries, spent)
        written = self.store.write(self.run, entries, spent, self.lease)
        self._stored = written.spent
        return written.values

    async def hold(self, part: str = "", notice: Callable[[str], None] | None = None) -> None:
        """Take the lease, or make sure that it is still ours. Call it before each side effect.

        With `notice`, it says so and waits while another process has the lease. Without, it raises LeaseError.
        """
        async with self._taking:
            if self.lease is None:
                self.lease = lease = await self._acquire(part, notice)
                threading.Thread(target=self._keep_lease, args=(lease,), daemon=True).start()
                return
        await self.confirm()

    async def _acquire(self, part: str, notice: Callable[[str], None] | None) -> Lease:
        # The runs of a family share their side effects, and so the lease on them.
        held, pause = self.run if part else self._family, _FIRST_LOOK
        while True:
            try:
                return await in_thread(
                    lambda: self.store.acquire(held, this_process(), LEASE_SECONDS, part, self._turn)
                )
            except LeaseError:
                if notice is None:
                    raise
                notice(f"Run {held} is active in another process; waiting for that to end.")
            await asyncio.sleep(pause := min(2 * pause, _SLOWEST_LOOK))

    async def confirm(self) -> None:
        """Under a lease: stop if it has been taken over, and learn what other holders have spent meanwhile."""
        if (lease := self.lease) is not None:
            spent = await in_thread(lambda: self.store.confirm(lease))
            # While we have spending unstored, `spent` may or may not include it; its commit will tell.
            if lease.run == self.run and not self._unstored.requests:
                self._stored = max(spent, self._stored, key=lambda usage: usage.requests)

    async def close(self) -> None:
        """Commit what is waiting, even through a second Ctrl-C or a cancellation."""
        try:
            if self._unsettled:
                await in_thread(self._commit_waiting)
        finally:
            self._commit_waiting()
            self._closed.set()

    def release(self) -> None:
        if self.lease is not None:
            with contextlib.suppress(LeaseError, StoreError):  # it is gone already, or will expire
                self.store.renew(self.lease, 0)

    def _keep_lease(self, lease: Lease) -> None:
        while not self._closed.wait(LEASE_SECONDS / 3):
            with contextlib.suppress(LeaseError, StoreError):  # the next write reports either
                self.store.renew(lease, LEASE_SECONDS)

    def _commit_waiting(self) -> None:
        with self._committing:
            writes = []
            while self._waiting:
                writes.append(self._waiting.popleft())
            if writes:
                self._commit(writes)

    def _commit(self, writes: list[_Write]) -> None:
        spent = sum((write.spent for write in writes[1:]), writes[0].spent)
        outcome: Committed | Exception
        try:
            outcome = self.store.write(self.run, [e for write in writes for e in write.entries], spent, self.lease)
        except Exception as error:
            outcome = error
        self._loop.call_soon_threadsafe(self._settle, writes, spent, outcome)

    def _settle(self, writes: list[_Write], spent: Usage, outcome: Committed | Exception) -> None:
        self._unsettled -= len(writes)
        if isinstance(outcome, Committed):
            self._stored = max(outcome.spent, self._stored, key=lambda usage: usage.requests)  # see `write_alone`
            self._unstored -= spent
        for write in writes:
            if write.done.cancelled():
                continue
            if isinstance(outcome, Committed):
                write.done.set_result(outcome.values)
            else:
                write.done.set_exception(outcome)
