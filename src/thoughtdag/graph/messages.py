"""The messages of a chat with a model, and their typed parts."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

ProviderData: TypeAlias = dict[str, Any] | None
"""What a provider wants back with a part in the next turn, such as the signature of its thinking."""


@dataclass(frozen=True, slots=True)
class Text:
    """What a model said."""

    text: str
    provider: ProviderData = None
    type: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class Thinking:
    """What a model thought before it spoke."""

    text: str
    provider: ProviderData = None
    type: Literal["thinking"] = "thinking"


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to call a tool. A function that serves as the model returns these to call tools.

    Example:
        >>> ToolCall("search", {"query": "half-life"}).name
        'search'
    """

    name: str
    arguments: dict[str, Any] | str
    """An object or, where the model wrote none that can be read, its text."""
    id: str = ""
    provider: ProviderData = None
    type: Literal["tool_call"] = "tool_call"


@dataclass(frozen=True, slots=True)
class ToolResult:
    """What a tool gave, or its error, as the model is told it. `id` is the call's."""

    name: str
    text: str
    id: str
    is_error: bool = False
    type: Literal["tool_result"] = "tool_result"


Part: TypeAlias = Text | Thinking | ToolCall | ToolResult


@dataclass(frozen=True, slots=True)
class Message:
    """One turn of a chat with a model."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    """Its text."""
    parts: tuple[Part, ...] = ()
    """All of it, in order, where it is more than text: a turn that calls tools, or a tool's result."""
