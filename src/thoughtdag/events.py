"""What a run tells whoever is watching it."""

import logging
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

log = logging.getLogger("thoughtdag")

EventKind: TypeAlias = Literal["started", "text", "thinking", "finished", "replayed", "failed"]


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened to one node: a model's reply, a tool call or a side effect.

    A node is `started`, may get `text` and `thinking`, and ends as `finished` or `failed`. After a failure that may
    pass it is started again, with its text from the beginning. One that is read from the journal is only `replayed`.
    """

    kind: EventKind
    run: str
    node: str
    """Its id in the run's graph."""
    name: str
    """The name of its prompt, tool or function."""
    inputs: tuple[Any, ...]
    """The values that it was given. For a tool, that is one dict of its arguments."""
    parents: tuple[str, ...]
    """The ids of the nodes that it follows from."""
    text: str = ""
    """The next piece of text or thinking; the whole reply, when it has ended; or why it failed."""
    value: Any = None
    """What a node that is finished or replayed holds. None for a turn that calls tools."""


class Listener:
    """Override what you want to hear. Methods may be called from any thread, and must not block."""

    streams = False
    """Whether to ask servers for text as it is written, rather than for whole replies."""

    def notice(self, message: str) -> None:
        """Something that the user should know: a download, a retry, a parameter that was dropped."""
        log.warning(message)

    def progress(self, task: str, done: int, total: int) -> None:
        """`done` of `total` units of a long task are finished."""

    def event(self, event: Event) -> None:
        """A node started, got more text, or ended."""

    def text(self, sample: str, piece: str) -> None:
        """The model wrote another piece of the sample with this key."""

    def thinking(self, sample: str, piece: str) -> None:
        """The model thought another piece of the sample with this key."""

    def finished(self, sample: str) -> None:
        """No more text will come for this sample."""


def hears_events(listener: Listener) -> bool:
    return getattr(type(listener), "event", Listener.event) is not Listener.event
