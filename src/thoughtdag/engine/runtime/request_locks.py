"""Cross-process locks on model requests in flight, so that processes that share a store do not pay twice for one."""

import asyncio
import hashlib
import time

from thoughtdag.common.threads import in_thread
from thoughtdag.engine.models.base import ModelClient
from thoughtdag.engine.runtime.journal import Journal
from thoughtdag.engine.runtime.queue_turns import current_turn
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.slots import Slots

_LONGEST_WAIT = 600.0
"""Seconds. A process that is suspended keeps its claims, and must not stop the others for ever."""
_FIRST_LOOK, _SLOWEST_LOOK = 0.01, 0.25


class RequestLocks:
    """One sampler's locks. They only save money: if two processes make a call all the same, the first write stands."""

    def __init__(self, journal: Journal, model: ModelClient, settings: Settings) -> None:
        self._store, self._model, self._listener = journal.store, model, settings.listener
        self._is_worker = current_turn.get() is not None  # its queue hands each piece of work to one worker
        self._held: set[str] = set()
        self._releases: set[asyncio.Future[None]] = set()
        self._has_waited = False

    async def take(self, key: str, slots: Slots) -> bool:
        """Take a slot and the claim on a call. While another process has the claim, the slot is free for others.

        Returns whether another process may have made the call meanwhile.
        """
        pause, deadline = _FIRST_LOOK, None
        while True:
            await slots.acquire()
            if self._is_worker or self._model.is_instant or not self._model.is_named:
                return False
            try:
                if await self._claim(key) or (deadline and time.monotonic() > deadline):
                    return True
            except BaseException:
                self.release(key)
                slots.release()
                raise
            slots.release()
            if not self._has_waited:
                self._has_waited = True
                self._listener.notice("Another process is asking the same questions; sharing its replies.")
            deadline = deadline or time.monotonic() + _LONGEST_WAIT
            await asyncio.sleep(pause := min(2 * pause, _SLOWEST_LOOK))

    def release(self, key: str) -> None:
        if key not in self._held:
            return
        self._held.remove(key)
        if self._store.reads_are_instant:
            self._store.release(_number(key))
        else:
            self._releases.add(task := asyncio.ensure_future(in_thread(lambda: self._store.release(_number(key)))))
            task.add_done_callback(self._releases.discard)

    async def close(self) -> None:
        for key in list(self._held):
            self.release(key)
        await asyncio.gather(*self._releases)

    async def _claim(self, key: str) -> bool:
        store, number = self._store, _number(key)
        self._held.add(key)  # first, so that it is released if we are cancelled on the way
        if not (
            is_ours := store.claim(number) if store.reads_are_instant else await in_thread(lambda: store.claim(number))
        ):
            self._held.discard(key)
        return is_ours


def _number(key: str) -> int:
    """A key's lock number: 31 bits, an offset that every file system can lock. Keys that collide merely take turns."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4]) >> 1
