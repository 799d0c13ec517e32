"""Events and listeners: callbacks for a run's notices, progress and streamed text."""

import logging
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

log = logging.getLogger("thoughtdag")

EventKind: TypeAlias = Literal["started", "text", "thinking", "finished", "replayed", "failed"]


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened to one node of a run: a model's reply, a tool call or a side effect.

    A node is `started`, may get `text` and `thinking`, and ends as `finished` or `failed`. After a transient failure
    it is started again, with its text from the beginning. One that is read from the journal is only `replayed`.

    Attributes:
        kind: `started`, `text`, `thinking`, `finished`, `replayed` or `failed`.
        run: The run's id.
        node: The node's id in the run's graph.
        name: The name of its prompt, tool or function.
        inputs: The values that it was given. For a tool, one dict of its arguments.
        parents: The ids of its parent nodes.
        text: The next piece of text or thinking; the whole reply, once it has ended; or why it failed.
        value: The value of a finished or replayed node. None for a turn that calls tools.

    Example:
        >>> class Printer(Listener):
        ...     def event(self, event):
        ...         print(event.kind, event.value)
        >>> result = generate(prompt(int)(lambda: "6 * 7?")).run(model=lambda text: "42", listener=Printer())
        started None
        text None
        finished 42
    """

    kind: EventKind
    run: str
    node: str
    name: str
    inputs: tuple[Any, ...]
    parents: tuple[str, ...]
    text: str = ""
    value: Any = None


class Listener:
    """Callbacks for watching a run. Subclass it, override what you need, and pass it as `listener=`.

    Methods may be called from any thread, and must not block.

    Attributes:
        streams: Whether to ask servers for text as it is written, rather than for whole replies.

    Example:
        >>> class Echo(Listener):
        ...     def text(self, sample, piece):
        ...         print(piece)
        >>> solution = solve("6 * 7?", "cot", model=lambda text: "The answer is 42.", listener=Echo())
        The answer is 42.
    """

    streams = False

    def notice(self, message: str) -> None:
        """Called with news for the user, such as a download, a retry or a dropped parameter. By default it is logged.

        Args:
            message: The news, in a sentence or two.
        """
        log.warning(message)

    def progress(self, task: str, done: int, total: int) -> None:
        """Called as a long task advances.

        Args:
            task: A label for a progress bar.
            done, total: The units that are finished, and how many there are in all.
        """

    def event(self, event: Event) -> None:
        """Called when a node starts, gets more text, or ends.

        Args:
            event: What happened, and to which node.
        """

    def text(self, sample: str, piece: str) -> None:
        """Called with each piece of a reply. A reply that is not streamed comes as one piece.

        Args:
            sample: The key of the sample that is being written.
            piece: The new text.
        """

    def thinking(self, sample: str, piece: str) -> None:
        """Called with each piece of a model's thinking.

        Args:
            sample: The key of the sample that is being written.
            piece: The new text.
        """

    def finished(self, sample: str) -> None:
        """Called when no more text will come for a sample.

        Args:
            sample: Its key.
        """


def hears_events(listener: Listener) -> bool:
    """Whether the listener overrides `event`. If not, no events need to be built."""
    return getattr(type(listener), "event", Listener.event) is not Listener.event
