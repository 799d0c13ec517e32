"""Conversion of our messages to pydantic-ai's, and of its responses to our replies."""

import json
from collections.abc import AsyncIterable, Iterator, Sequence
from typing import Any

from pydantic_ai import messages as library
from pydantic_core import to_jsonable_python

from thoughtdag.engine.models.base import (
    ChatRequest,
    Reply,
    StreamSink,
    TryAgain,
    completion_of,
    estimate_tokens,
    tool_call,
)
from thoughtdag.engine.models.chat_requests import encodable
from thoughtdag.engine.models.finish_reasons import CALLS_TOOLS, CUT_OFF, failure_of
from thoughtdag.engine.models.prices import TokenCounts
from thoughtdag.graph import Message, Text, Thinking, ToolCall, ToolResult
from thoughtdag.graph.messages import Part

_KEPT = ("id", "signature", "provider_name", "provider_details")
_BETWEEN_THOUGHTS = "\n\n"


def library_messages(messages: Sequence[Message], provider: str) -> list[library.ModelMessage]:
    written: list[library.ModelMessage] = []
    for message in messages:
        if message.role == "assistant":
            # Only a turn that calls tools has its thinking signed, and providers take no other back.
            calls_tools = any(isinstance(part, ToolCall) for part in message.parts)
            parts = [_response_part(part) for part in (message.parts if calls_tools else [Text(message.content)])]
            written.append(library.ModelResponse(parts, provider_name=provider))
        elif written and isinstance(last := written[-1], library.ModelRequest):
            last.parts = [*last.parts, *_request_parts(message)]  # the results of one turn must come together
        else:
            written.append(library.ModelRequest(list(_request_parts(message))))
    return written


def _request_parts(message: Message) -> Iterator[library.ModelRequestPart]:
    if message.role == "system":
        yield library.SystemPromptPart(encodable(message.content))
    elif message.role == "user":
        yield library.UserPromptPart(encodable(message.content))
    for part in message.parts:
        if isinstance(part, ToolResult):
            yield library.ToolReturnPart(
                part.name, encodable(part.text), part.id, outcome="failed" if part.is_error else "success"
            )


def _response_part(part: Part) -> library.ModelResponsePart:
    assert not isinstance(part, ToolResult)
    kept = {name: value for name, value in (part.provider or {}).items() if name in _KEPT}
    if isinstance(part, ToolCall):  # providers refuse arguments that are not an object, even the model's own
        return library.ToolCallPart(
            part.name, part.arguments if isinstance(part.arguments, dict) else {}, part.id, **kept
        )
    return (library.ThinkingPart if isinstance(part, Thinking) else library.TextPart)(encodable(part.text), **kept)


async def pass_on(events: AsyncIterable[library.ModelResponseStreamEvent], output: StreamSink) -> None:
    last_thought: int | None = None
    async for event in events:
        output.alive()
        match event:
            case (
                library.PartStartEvent(part=library.TextPart(content=text))
                | library.PartDeltaEvent(delta=library.TextPartDelta(content_delta=text))
            ) if text:
                output.text(0, encodable(text))
            case (
                library.PartStartEvent(part=library.ThinkingPart(content=thought))
                | library.PartDeltaEvent(delta=library.ThinkingPartDelta(content_delta=thought))
            ) if thought:
                output.thinking(0, _BETWEEN_THOUGHTS * (last_thought not in (None, event.index)) + encodable(thought))
                last_thought = event.index


def reply_of(model: str, request: ChatRequest, response: library.ModelResponse, tokens: TokenCounts) -> Reply:
    parts = tuple(_parts(response))
    text = "".join(part.text for part in parts if isinstance(part, Text))
    thinking = _BETWEEN_THOUGHTS.join(filter(None, (_thought(part) for part in parts if isinstance(part, Thinking))))
    calls = [part.arguments for part in parts if isinstance(part, ToolCall) and request.tools]
    details = response.provider_details or {}
    # The provider's own word, since the library calls some endings `stop` that are not whole.
    finish = str(details.get("finish_reason") or details.get("block_reason") or "").lower()
    if response.finish_reason == "length":
        finish = "length"
    elif response.finish_reason == "content_filter" and finish != "refusal":
        finish = f"content_filter: {finish}".removesuffix(": ").removesuffix(": content_filter")
    if not finish:
        return Reply((), tokens, TryAgain("the reply broke off", attempts=3))
    refusal = encodable(str(details.get("refusal") or ""))
    if failure := failure_of(model, None if calls and finish in CALLS_TOOLS else finish, refusal, None):
        return Reply((), tokens, failure)
    return Reply((completion_of(text, thinking, finish in CUT_OFF, parts if calls else ()),), tokens)


def tokens_of(request: ChatRequest, response: library.ModelResponse) -> TokenCounts:
    """The provider's counts. A stream that broke off has none, or only those from its start, so it is estimated."""
    usage = response.usage
    read, written, cached = usage.input_tokens, usage.output_tokens, usage.cache_read_tokens
    stored = max(0, min(usage.cache_write_tokens, read - cached))
    tokens = TokenCounts(read, written, False, cached, usage.output_reasoning_tokens, stored)
    if (read or written) and (response.finish_reason or (response.provider_details or {}).get("finish_reason")):
        return tokens
    came = "".join(json.dumps(p.arguments) if isinstance(p, ToolCall) else p.text for p in _parts(response))
    read, written = read or request.estimate_tokens(), max(written, estimate_tokens(came))
    return tokens._replace(input=read, output=written, estimated=True)


def _parts(response: library.ModelResponse) -> Iterator[Text | Thinking | ToolCall]:
    for part in response.parts:
        kept: dict[str, Any] = {name: value for name in _KEPT if (value := getattr(part, name, None))}
        provider = to_jsonable_python(kept) or None
        if isinstance(part, library.TextPart):
            yield Text(encodable(part.content), provider)
        elif isinstance(part, library.ThinkingPart):
            yield Thinking(encodable(part.content), provider)
        elif isinstance(part, library.ToolCallPart):
            yield tool_call(part.tool_name, part.args, part.tool_call_id, provider)


def _thought(part: Thinking) -> str:
    """Open models behind the Responses protocol give their thinking itself, and no summary."""
    details = (part.provider or {}).get("provider_details", {})
    return part.text or encodable("".join(details.get("raw_content", ())))
