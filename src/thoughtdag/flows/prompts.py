"""A prompt is a function from values to text, with the type of the reply that it expects."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypedDict, TypeVar, TypeVarTuple, Unpack, overload

from thoughtdag.errors import InputError
from thoughtdag.events import Listener
from thoughtdag.flows.reply_types import ReplyType, schema_of
from thoughtdag.flows.stable_values import with_ordered_sets
from thoughtdag.flows.tools import Tool, toolbox
from thoughtdag.graph import Json, Message
from thoughtdag.graph.values import as_json, unwrapped
from thoughtdag.models import ModelChoice, open_model
from thoughtdag.models.base import ChatRequest
from thoughtdag.models.function import name_of
from thoughtdag.runtime.settings import checked_effort, checked_fields

R = TypeVar("R")
Ts = TypeVarTuple("Ts")


class PromptOptions(TypedDict, total=False):
    system: str
    examples: Sequence[tuple[str, str]]
    examples_if_thinking: bool
    temperature: float | None
    max_tokens: int | None
    stop: Sequence[str]
    schema: object
    grammar: str | None
    tries: int
    feedback: bool | None
    model: ModelChoice
    effort: str | None
    extra_body: Mapping[str, Json] | None
    tools: Sequence[Callable[..., Any]]
    turns: int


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
    model: ModelChoice = None
    """In place of the run's."""
    effort: str | None = None
    extra_body: Mapping[str, Json] | None = None
    tools: Sequence[Callable[..., Any]] = ()
    turns: int = 8
    """The most replies in one conversation with tools. The last may call none."""
    examples_if_thinking: bool = True
    """Whether a model that thinks before it answers gets the examples too."""
    toolbox: dict[str, Tool] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("temperature", "max_tokens", "tries", "turns"):
            object.__setattr__(self, name, unwrapped(getattr(self, name)))
        for name, least in (("tries", 1), ("turns", 2)):
            if getattr(self, name) < least:
                raise InputError(f"{name} must be at least {least}, not {getattr(self, name)}.")
        object.__setattr__(self, "effort", checked_effort(self.effort))
        object.__setattr__(self, "extra_body", checked_fields(self.extra_body))
        object.__setattr__(self, "toolbox", toolbox(self.tools))

    def __call__(self, *values: *Ts) -> str:
        return self.render(*values)

    @property
    def name(self) -> str:
        return name_of(self.render)

    def request(self, *values: *Ts) -> ChatRequest:
        text = self.render(*map(with_ordered_sets, values))
        if not isinstance(text, str):
            raise InputError(f"The prompt {self.name} must return its text, not {type(text).__name__}.")
        return self._asking(text)

    def settings(self) -> Json:
        """All that it sends apart from its text, and to whom."""
        temperature = None if self.temperature is None else float(self.temperature)
        sent = vars(self._asking("")) | {"temperature": temperature, "turns": self.turns if self.tools else None}
        sent["examples_if_thinking"] = None if self.examples_if_thinking else False
        sent["model"] = self.model and open_model(self.model, Listener()).identity
        return as_json({name: value for name, value in sent.items() if value not in (None, ())})

    def _asking(self, text: str) -> ChatRequest:
        stop = (self.stop,) if isinstance(self.stop, str) else tuple(self.stop)
        messages = (*self._opening, Message("user", text))
        fields, tools = dict(self.extra_body or {}), tuple(t.description for t in self.toolbox.values())
        return ChatRequest(
            messages,
            self._schema,
            self.grammar,
            self.temperature,
            self.max_tokens,
            stop,
            self.effort,
            fields or None,
            tools,
        )

    @functools.cached_property
    def _schema(self) -> Json:
        return self.reply.schema if self.schema is None else schema_of(self.schema)

    @functools.cached_property
    def _opening(self) -> tuple[Message, ...]:
        instruction = self.reply.instruction
        if self.tools:  # told to write only JSON, a model does not call them
            instruction = instruction.replace(
                "Reply with JSON only", "Use the tools first. Give your final answer as JSON only", 1
            )
        system = "\n\n".join(filter(None, [self.system, instruction]))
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

    Args:
        reply: The type of the reply.
        parse: Reads the reply from plain text.
        options: `model` asks another model than the run's. `tools` are typed functions that the model may call, in
            up to `turns` replies. docs/python.md has the rest.

    Raises:
        InputError: The type, or a tool's parameters, cannot be given as JSON.

    Example:
        >>> @prompt(int, temperature=0)
        ... def count(word: str) -> str:
        ...     return f"How many letters has {word}?"
        >>> count("graph")
        'How many letters has graph?'
    """
    reply_type: ReplyType[Any] = ReplyType(reply, parse)
    return lambda render: Prompt(render, reply_type, **options)
