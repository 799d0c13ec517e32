"""A prompt is a function from values to text, with the type of the reply that it expects."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypedDict, TypeVar, TypeVarTuple, Unpack, overload

from thoughtdag.errors import InputError
from thoughtdag.flows.replies import ReplyType, schema_of
from thoughtdag.flows.stability import with_ordered_sets
from thoughtdag.graph import Json, Message
from thoughtdag.graph.values import as_json, unwrapped
from thoughtdag.models.base import Request
from thoughtdag.models.function import name_of

R = TypeVar("R")
Ts = TypeVarTuple("Ts")


class PromptOptions(TypedDict, total=False):
    system: str
    examples: Sequence[tuple[str, str]]
    temperature: float | None
    max_tokens: int | None
    stop: Sequence[str]
    schema: object
    grammar: str | None
    tries: int
    feedback: bool | None


@dataclass(frozen=True)
class Prompt(Generic[R, *Ts]):
    """A function from values to text with the type of its reply, as `@prompt` makes it.

    Calling it gives its text, as the plain function did.
    """

    render: Callable[[*Ts], str]
    reply: ReplyType[R]
    system: str = ""
    examples: Sequence[tuple[str, str]] = ()
    temperature: float | None = None
    max_tokens: int | None = None
    stop: Sequence[str] = ()
    schema: object = None
    """A type, or a JSON schema, for the server to keep to, where `parse` reads the reply."""
    grammar: str | None = None
    tries: int = 3
    feedback: bool | None = None
    """Whether a retry is told what was wrong. By default it is, unless `parse` reads the reply."""

    def __post_init__(self) -> None:
        for name in ("temperature", "max_tokens", "tries"):
            object.__setattr__(self, name, unwrapped(getattr(self, name)))
        if self.tries < 1:
            raise InputError(f"tries must be at least 1, not {self.tries}.")

    def __call__(self, *values: *Ts) -> str:
        return self.render(*values)

    @property
    def name(self) -> str:
        return name_of(self.render)

    def request(self, *values: *Ts) -> Request:
        text = self.render(*map(with_ordered_sets, values))
        if not isinstance(text, str):
            raise InputError(f"The prompt {self.name} must return its text, not {type(text).__name__}.")
        return self._asking(text)

    def settings(self) -> Json:
        """All that it sends apart from its text."""
        return as_json(
            vars(self._asking("")) | {"temperature": None if self.temperature is None else float(self.temperature)}
        )

    def _asking(self, text: str) -> Request:
        stop = (self.stop,) if isinstance(self.stop, str) else tuple(self.stop)
        messages = (*self._opening, Message("user", text))
        return Request(messages, self._schema, self.grammar, self.temperature, self.max_tokens, stop)

    @functools.cached_property
    def _schema(self) -> Json:
        return self.reply.schema if self.schema is None else schema_of(self.schema)

    @functools.cached_property
    def _opening(self) -> tuple[Message, ...]:
        system = "\n\n".join(filter(None, [self.system, self.reply.instruction]))
        messages = [Message("system", system)] if system else []
        for question, answer in self.examples:
            messages += [Message("user", question), Message("assistant", answer)]
        return tuple(messages)


class _Decorator(Protocol[R]):
    def __call__(self, render: Callable[[*Ts], str], /) -> Prompt[R, *Ts]: ...


@overload
def prompt(
    reply: type[R], /, *, parse: Callable[[str], R] | None = None, **options: Unpack[PromptOptions]
) -> _Decorator[R]: ...
@overload
def prompt(
    reply: object, /, *, parse: Callable[[str], Any] | None = None, **options: Unpack[PromptOptions]
) -> _Decorator[Any]: ...
def prompt(
    reply: Any, /, *, parse: Callable[[str], Any] | None = None, **options: Unpack[PromptOptions]
) -> _Decorator[Any]:
    """Make a function into a prompt whose replies have the type `reply`.

    The returned text is sent as it is, as the last user message. Any type but `str` is asked for as JSON
    and validated, unless `parse` reads it from plain text; `parse` raises ValueError to refuse a reply.
    A refused reply is asked for again, up to `tries` times in all: with more room if it was cut off, and with the
    reason if it failed validation. `feedback=True` passes on the reasons of `parse` too.
    """
    reply_type: ReplyType[Any] = ReplyType(reply, parse)
    return lambda render: Prompt(render, reply_type, **options)
