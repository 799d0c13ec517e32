"""`ModelClient`, the interface of every model back end, with its request, reply and retry types."""

import json
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

from thoughtdag.common.events import Listener
from thoughtdag.engine.models.prices import Price, TokenCounts
from thoughtdag.errors import ModelError
from thoughtdag.graph import Json, Message, Thinking, ToolCall
from thoughtdag.graph.messages import Part


@dataclass(frozen=True)
class ChatRequest:
    """A chat request, before any adapting to a server. All of it but `chosen` is part of a sample's key."""

    messages: tuple[Message, ...]
    schema: Json = None
    grammar: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()
    effort: str | None = None
    """How hard to think, in the server's words. `none` turns thinking off."""
    extra_body: dict[str, Json] | None = None
    tools: tuple[Json, ...] = ()
    """The `name`, `description` and `parameters` of each."""
    tool_choice: str | None = None
    """`none` where the model must answer now."""
    chosen: frozenset[str] = frozenset()
    """Those of `temperature`, `seed`, `stop` and `max_tokens` that the user set. A client never leaves one out."""

    @property
    def continues(self) -> bool:
        """Whether the model is to go on with the last message, which is its own."""
        return self.messages[-1].role == "assistant"

    def estimate_tokens(self) -> int:
        texts = [message.content for message in self.messages]
        if self.continues:
            texts += [part.text for part in self.messages[-1].parts if isinstance(part, Thinking)]
        return sum(map(estimate_tokens, texts)) + (estimate_tokens(json.dumps(self.tools)) if self.tools else 0)


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    reasoning: str = ""
    cut_off: bool = False
    parts: tuple[Part, ...] = ()
    """The whole turn, in order, if it calls tools."""


@dataclass(frozen=True, slots=True)
class Reply:
    """The samples that one request gave, which may be fewer than were asked for. With none, it has a failure."""

    completions: tuple[Completion, ...]
    tokens: TokenCounts
    failure: Exception | None = None
    """Why a sample is missing: a TryAgain or a ModelError. Its tokens are counted all the same."""


class StreamSink(Protocol):
    """Takes the pieces of a request's samples as they are written. `position` is a sample's place in the request."""

    is_live: bool
    """Whether anyone is watching the text as it comes."""

    def alive(self) -> None:
        """The server has sent something, so the timeout starts again. `text` and `thinking` count as this too."""

    def text(self, position: int, piece: str) -> None: ...

    def thinking(self, position: int, piece: str) -> None: ...


class TryAgain(Exception):
    """A transient failure: the request is worth retrying."""

    def __init__(
        self,
        reason: str,
        *,
        after: float | None = None,
        attempts: int | None = None,
        unreachable: bool = False,
        aborted: bool = False,
    ) -> None:
        super().__init__(reason)
        self.aborted = aborted
        """Whether the server took the request and may bill it. The runtime then counts its input and what came."""
        self.after = after
        """Seconds that the server asked us to wait."""
        self.unreachable = unreachable
        self.attempts = attempts
        """How often it is worth trying, where that is less than patience would allow."""


class Adapted(Exception):
    """The server refused the request's form. The model's `limits` now allow for that: ask again at once."""


class ModelClient(ABC):
    """A source of samples, which many runs may share. Retries, limits and the journal are the runtime's job."""

    concurrency = 16
    timeout: float | None = 300.0
    prompts_cached: int | None = None
    """How many long prompts it can keep read at once, if that is known."""
    is_instant = False
    """Whether its calls have proved too quick to be worth sharing with another process."""

    def __init__(self, name: str, identity: str, listener: Listener) -> None:
        self.name = name
        self.identity = identity
        """Part of every sample's key. It never holds a secret."""
        self.is_named = True
        """False for a function whose user has not said which model it is. Its replies are then never reused."""
        self.listener = listener
        self.limits: dict[str, Json] = {}
        """What has been learnt about the server. The runtime records it, and restores it on resuming."""

    def batch_size(self, wanted: int) -> int:
        """How many of `wanted` samples to ask for in one request."""
        return min(wanted, int(self.limits.get("n", wanted)))

    def thinks(self, effort: str | None) -> bool:
        """Whether it is known, before any reply, to think first. The runtime learns the rest from its replies."""
        return effort not in (None, "none")

    async def list_price(self) -> Price | None:
        """What its tokens cost unless the user says otherwise. None is unknown."""
        return None

    async def start(self) -> None:  # noqa: B027
        """Do slow preparation, once. Called before the first request, so never for a run that only replays."""

    @abstractmethod
    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        """Make one attempt. Raises TryAgain, Adapted or ModelError."""

    async def go_on(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        """As `complete`, for a request that `continues`. A sample has the whole reply, and only the new thinking."""
        raise cannot_continue(self.name, "its service does not take thinking that has been cut short")

    async def close(self) -> None:  # noqa: B027
        """Close its connections."""


def cannot_continue(model: str, why: str) -> ModelError:
    return ModelError(
        f"{model} cannot continue its own thinking: {why}. "
        "Use the embedded model, or serve the model with llama-server, vLLM or SGLang."
    )


def estimate_tokens(text: str) -> int:
    return (len(text.encode(errors="replace")) + 3) // 4


def completion_of(text: str, thinking: str, is_cut_off: bool, parts: tuple[Part, ...]) -> Completion:
    """A completion with `parts` if they call tools. Calls that were cut off are not made, and are kept in its text.

    With no text, the reply would pass for thinking that needs far more room.
    """
    calls = [part for part in parts if isinstance(part, ToolCall)]
    if calls and not is_cut_off:
        return Completion(text, thinking, False, parts)
    written = [json.dumps({"name": call.name, "arguments": call.arguments}) for call in calls]
    return Completion("\n".join(filter(None, [text, *written])), thinking, is_cut_off)


def tool_call(name: str, arguments: Json, id: str = "", provider: dict[str, Json] | None = None) -> ToolCall:
    """A call whose arguments came as JSON text, as an object or not at all."""
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    try:
        read = json.loads(written.strip() or "{}")
    except (ValueError, RecursionError):
        read = None
    # Nine letters and digits is the one form of id that every server takes.
    return ToolCall(name, read if isinstance(read, dict) else written, id or uuid.uuid4().hex[:9], provider)
