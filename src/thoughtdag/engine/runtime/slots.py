"""An adaptive limit on the number of concurrent requests to one model."""

import asyncio
from collections import deque

_LEAST_GROWTH = 0.1  # slots a success, or a large limit would take thousands of requests to return


class Slots:
    """A first-come semaphore whose size halves when the server is struggling, and then grows back."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._size = float(most)
        self._taken = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._shut_until = 0.0
        self._lowered_at = float("-inf")
        self._loop = asyncio.get_running_loop()

    @property
    def is_alone(self) -> bool:
        """Whether one slot is taken, and nobody waits for another."""
        return self._taken == 1 and not self._waiting

    async def acquire(self) -> None:
        if not self._waiting and self._has_room():
            self._taken += 1
            return
        turn = self._loop.create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._taken -= 1
        self._admit()

    def succeeded(self) -> None:
        self._size = min(self.most, self._size + max(1 / self._size, _LEAST_GROWTH))

    def overloaded(self, sent_at: float, retry_after: float | None) -> None:
        if sent_at > self._lowered_at:  # the failures of one burst count once
            self._size = max(1.0, self._size / 2)
            self._lowered_at = self._loop.time()
        if retry_after and (until := self._loop.time() + retry_after) > self._shut_until:
            self._shut_until = until
            self._loop.call_at(until, self._reopen, until)

    def _reopen(self, until: float) -> None:
        if until == self._shut_until:
            self._shut_until = 0.0
            self._admit()

    def _has_room(self) -> bool:
        return not self._shut_until and self._taken < int(self._size)

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._taken += 1
                turn.set_result(None)
