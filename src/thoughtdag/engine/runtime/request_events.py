"""What one request streams: it is forwarded to the listener, counted, and watched for silence."""

import asyncio
import time
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from thoughtdag.common.events import EventKind, Listener
from thoughtdag.engine.models.base import ChatRequest, Completion, Reply, TryAgain, estimate_tokens
from thoughtdag.engine.models.prices import TokenCounts


class Emit(Protocol):
    """Sends an event for the node of the sample with this key."""

    def __call__(self, kind: EventKind, key: str, text: str = "", value: Any = None) -> None: ...


@dataclass(slots=True)
class RequestProgress:
    """The `StreamSink` of one request. `emit` is None where nobody listens to events."""

    listener: Listener
    keys: Sequence[str]
    emit: Emit | None
    is_live: bool
    written: set[int] = field(default_factory=set)
    tokens: int = 0
    """An estimate of those that have come."""
    heard_at: float = 0.0

    def alive(self) -> None:
        self.heard_at = time.monotonic()

    def text(self, position: int, piece: str) -> None:
        self._note(position, piece)
        self.listener.text(self.keys[position], piece)
        if self.emit and piece:
            self.emit("text", self.keys[position], piece)

    def thinking(self, position: int, piece: str) -> None:
        self._note(position, piece)
        self.listener.thinking(self.keys[position], piece)
        if self.emit:
            self.emit("thinking", self.keys[position], piece)

    def _note(self, position: int, piece: str) -> None:
        self.alive()
        self.written.add(position)
        self.tokens += estimate_tokens(piece)

    async def until_silent(self, asking: Awaitable[Reply], seconds: float) -> Reply:
        """The reply, however long it takes. Raises TryAgain once nothing has come for so many seconds."""
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def look() -> None:
            nonlocal timer
            if (left := self.heard_at + seconds - time.monotonic()) > 0:
                timer = loop.call_later(left, look)
            else:
                deadline.reschedule(loop.time())

        timer = loop.call_later(seconds, look)
        try:
            async with asyncio.timeout(None) as deadline:
                return await asking
        except TimeoutError:
            if not deadline.expired():
                raise
            raise TryAgain(f"nothing came for {seconds:g} s (see --timeout)", attempts=3, aborted=True) from None
        finally:
            timer.cancel()

    def tokens_so_far(self, request: ChatRequest) -> TokenCounts:
        """What an attempt that broke off has cost, as far as can be known."""
        return TokenCounts(request.estimate_tokens(), self.tokens, estimated=True)

    def add_whole(self, completions: Sequence[Completion]) -> None:
        """Forward a reply that was not streamed, as one piece."""
        for position, completion in enumerate(() if self.written else completions):
            if completion.reasoning:
                self.thinking(position, completion.reasoning)
            self.text(position, completion.text)

    def announce(self, kind: EventKind, keys: Sequence[str], text: str = "") -> None:
        if self.emit:
            for key in keys:
                self.emit(kind, key, text)

    def close(self) -> None:
        for position in self.written:
            self.listener.finished(self.keys[position])
