"""The `@prompt` decorator and `Prompt`: a function from values to text, with a reply type and request settings."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypedDict, TypeVar, TypeVarTuple, Unpack, overload

from thoughtdag.common.events import Listener
from thoughtdag.engine.flows.reply_types import ReplyType, schema_of
from thoughtdag.engine.flows.stable_values import with_ordered_sets
from thoughtdag.engine.flows.tools import Tool, toolbox
from thoughtdag.engine.models import ModelChoice, open_model
from thoughtdag.engine.models.base import ChatRequest
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.runtime.options import checked_effort, checked_fields
from thoughtdag.errors import InputError
from thoughtdag.graph import Json, Message
from thoughtdag.graph.values import as_json, unwrapped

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
    tools: Sequence[Callable[..., Any] | Tool]
    turns: int
    accepts_cut_off: bool


@dataclass(frozen=True)
class Prompt(Generic[R, *Ts]):
    """A function from values to text, with the type of its reply. `@prompt` makes one, and explains its settings.

    Example:
        >>> @prompt(str)
        ... def translate(word: str) -> str:
        ...     return f"Translate {word} into French."
        >>> translate.name, translate("cat")
        ('translate', 'Translate cat into French.')
    """

    render: Callable[[*Ts], str | Sequence[Message]]
    reply: ReplyType[R]
    system: str = ""
    examples: Sequence[tuple[str, str]] = ()
    temperature: float | None = None
    max_tokens: int | None = None
    stop: Sequence[str] = ()
    schema: object = None
    grammar: str | None = None
    tries: int = 3
    feedback: bool | None = None
    model: ModelChoice = None
    effort: str | None = None
    extra_body: Mapping[str, Json] | None = None
    tools: Sequence[Callable[..., Any] | Tool] = ()
    turns: int = 8
    examples_if_thinking: bool = True
    accepts_cut_off: bool = False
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

    def __call__(self, *values: *Ts) -> Any:
        """The prompt's text for these values, as the plain function returns it. No model is asked."""
        return self.render(*values)

    @property
    def name(self) -> str:
        """The function's name, which labels the prompt's nodes and events."""
        return name_of(self.render)

    def request(self, *values: *Ts) -> ChatRequest:
        text = self.render(*map(with_ordered_sets, values))
        if isinstance(text, str):
            return self._asking(Message("user", text))
        if not (isinstance(text, list | tuple) and all(isinstance(each, Message) for each in text)):
            raise InputError(f"The prompt {self.name} must return its text, not {type(text).__name__}.")
        if not any(message.role == "user" for message in text):
            raise InputError(f"The messages of the prompt {self.name} have none from the user.")
        return self._asking(*text)

    def settings(self) -> Json:
        """The request's settings and the prompt's own model as JSON, for the run's definition."""
        temperature = None if self.temperature is None else float(self.temperature)
        sent = vars(self._asking(Message("user", ""))) | {
            "temperature": temperature,
            "turns": self.turns if self.tools else None,
        }
        del sent["chosen"]
        sent["functions"] = tuple(tool.keyed.identity() for tool in self.toolbox.values())
        sent["examples_if_thinking"] = None if self.examples_if_thinking else False
        sent["model"] = self.model and open_model(self.model, Listener()).identity
        return as_json({name: value for name, value in sent.items() if value not in (None, ())})

    def _asking(self, *asked: Message) -> ChatRequest:
        stop = (self.stop,) if isinstance(self.stop, str) else tuple(self.stop)
        messages = (*self._opening, *asked)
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
            chosen=self._chosen,
        )

    @functools.cached_property
    def _chosen(self) -> frozenset[str]:
        """The settings that a server may not refuse. Those of the built-in prompts are only defaults."""
        if str(getattr(self.render, "__module__", "")).startswith("thoughtdag."):
            return frozenset()
        given = {"temperature": self.temperature, "max_tokens": self.max_tokens, "stop": self.stop or None}
        return frozenset(name for name, value in given.items() if value is not None)

    @functools.cached_property
    def _schema(self) -> Json:
        return self.reply.schema if self.schema is None else schema_of(self.schema)

    @functools.cached_property
    def _opening(self) -> tuple[Message, ...]:
        instruction = self.reply.instruction
        if self.tools:  # a model that is asked for JSON only does not call them
            instruction = instruction.replace(
                "Reply with JSON only", "Use the tools first. Give your final answer as JSON only", 1
            )
        system = "\n\n".join(filter(None, [self.system, instruction]))
        messages = [Message("system", system)] if system else []
        for question, answer in self.examples:
            messages += [Message("user", question), Message("assistant", answer)]
        return tuple(messages)


class _Decorator(Protocol[R]):
    def __call__(self, render: Callable[[*Ts], str | Sequence[Message]], /) -> Prompt[R, *Ts]: ...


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
    """Decorate a function that returns text, to make a prompt whose replies are parsed as the type `reply`.

    The text is sent as it is, as the last user message. Any type but `str` is asked for as JSON and validated, unless
    `parse` reads it from plain text. An unusable reply is asked for again: with more tokens if it was cut off, and
    with the reason if it failed validation.

    In place of text, the function may return a list of `Message`. If the last is the assistant's, the model goes on
    from its content, or from its `Thinking` if it has no content. A server that does not do so is refused.

    Args:
        reply: `str`, or any type that pydantic can validate.
        parse: Reads the value from the reply's text, and raises ValueError to reject the reply.
        options: Any of the following.
        system: A system message.
        examples: Few-shot pairs of question and reply, which go before the text.
        examples_if_thinking: False leaves the examples out for a reasoning model.
        temperature, max_tokens, stop: Sent with the request. By default, the server's own.
        schema: With `parse`: a type, or a JSON schema, for the server to keep to.
        grammar: A GBNF grammar, which binds the embedded model and is not sent to servers.
        tries: The most samples to spend on one candidate; 3 by default.
        feedback: Whether a retry says what was wrong. By default it does, unless `parse` reads the reply.
        model: Asked in place of the run's model.
        effort: How hard a reasoning model thinks, such as `none`, `low` or `high`.
        extra_body: Further fields for each request.
        tools: Typed functions that the model may call. One that needs a key is given as a `Tool`.
        accepts_cut_off: Read a reply that ends at `max_tokens` like any other.
        turns: The most replies in a conversation with tools, of which the last may call none; 8 by default.

    Returns:
        A decorator that turns the function into a `Prompt`.

    Raises:
        InputError: The type, or a tool's parameters, cannot be given as JSON; or an option is out of range.

    Example:
        >>> @prompt(list[int], temperature=0)
        ... def factors(number: int) -> str:
        ...     return f"List the prime factors of {number}."
        >>> generate(factors, given(42)).first().run(model=lambda text: "[2, 3, 7]").value
        [2, 3, 7]
    """
    reply_type: ReplyType[Any] = ReplyType(reply, parse)
    return lambda render: Prompt(render, reply_type, **options)
