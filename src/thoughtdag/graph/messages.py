"""The messages of a chat with a model, and their typed parts."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

ProviderData: TypeAlias = dict[str, Any] | None
"""What a provider wants back with a part in the next turn, such as the signature of its thinking."""


@dataclass(frozen=True, slots=True)
class Text:
    """A part of a message: text that the model wrote for the user.

    Attributes:
        text: The text.
        provider: Data that the provider wants back with this part in the next turn.
        type: `text`.

    Example:
        >>> Message("assistant", "Let me look.", (Text("Let me look."), ToolCall("search", {}))).parts[0].text
        'Let me look.'
    """

    text: str
    provider: ProviderData = None
    type: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class Thinking:
    """A part of a message: the model's reasoning before it replied.

    Attributes:
        text: The reasoning.
        provider: Data that the provider wants back with this part in the next turn, such as a signature.
        type: `thinking`.

    Example:
        >>> Thinking("I should search first.").type
        'thinking'
    """

    text: str
    provider: ProviderData = None
    type: Literal["thinking"] = "thinking"


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to call a tool. A function that serves as the model returns these to call tools.

    Args:
        name: The tool's name.
        arguments: Its arguments by name or, where the model wrote no valid JSON object, the text that it wrote.
        id: Pairs the call with its result.
        provider: Data that the provider wants back with this part in the next turn.
        type: `tool_call`.

    Example:
        >>> def double(number: int) -> int:
        ...     return 2 * number
        >>> def model(text):  # it gets the last message: the question, and then the tool's result
        ...     return ToolCall("double", {"number": 21}) if text == "Double 21." else text
        >>> generate(prompt(int, tools=[double])(lambda: "Double 21.")).first().run(model=model).value
        42
    """

    name: str
    arguments: dict[str, Any] | str
    id: str = ""
    provider: ProviderData = None
    type: Literal["tool_call"] = "tool_call"


@dataclass(frozen=True, slots=True)
class ToolResult:
    """A part of a message: a tool's result or error, as it is sent to the model.

    Attributes:
        name: The tool's name.
        text: The result, as JSON unless it is a string; or the error.
        id: The id of the `ToolCall` that it answers.
        is_error: Whether the call failed.
        type: `tool_result`.

    Example:
        >>> Message("tool", "42", (ToolResult("double", "42", id="call_1"),)).parts[0].is_error
        False
    """

    name: str
    text: str
    id: str
    is_error: bool = False
    type: Literal["tool_result"] = "tool_result"


Part: TypeAlias = Text | Thinking | ToolCall | ToolResult


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a chat with a model.

    Attributes:
        role: `system`, `user`, `assistant` or `tool`.
        content: Its text.
        parts: All of it in order, where it is more than text: a turn that calls tools, or a tool's result.

    Example:
        >>> result = generate(prompt(str, system="Be brief.")(lambda: "Why?")).run(model=lambda text: "Because.")
        >>> [(message.role, message.content) for message in result.graph[result.outputs[0]].content.messages]
        [('system', 'Be brief.'), ('user', 'Why?')]
    """

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    parts: tuple[Part, ...] = ()
