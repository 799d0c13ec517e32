"""Forwarding of one request's streamed text and events to the listener."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from thoughtdag.events import EventKind, Listener
from thoughtdag.models.base import Completion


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

    def alive(self) -> None:
        pass

    def text(self, position: int, piece: str) -> None:
        self.written.add(position)
        self.listener.text(self.keys[position], piece)
        if self.emit and piece:
            self.emit("text", self.keys[position], piece)

    def thinking(self, position: int, piece: str) -> None:
        self.written.add(position)
        self.listener.thinking(self.keys[position], piece)
        if self.emit:
            self.emit("thinking", self.keys[position], piece)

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
