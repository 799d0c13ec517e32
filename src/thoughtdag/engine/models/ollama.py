"""The client for Ollama, through its own /api/chat: only there can it be told never to cut the context."""

import os
import uuid
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from thoughtdag.common.events import Listener
from thoughtdag.engine.models.base import ChatRequest, Reply, StreamSink
from thoughtdag.engine.models.chat_requests import encodable
from thoughtdag.engine.models.model import Model
from thoughtdag.engine.models.openai_compatible import ServerModel
from thoughtdag.engine.models.server_errors import parsed
from thoughtdag.errors import PromptTooLong
from thoughtdag.graph import Json, Message, Thinking, ToolCall, ToolResult

_PORT = 11434
_REQUEST_FIELDS = {"model", "tools", "format", "think", "keep_alive", "truncate", "shift", "logprobs", "top_logprobs"}
"""Ollama reads any other setting from `options`, and ignores it elsewhere."""
_NOT_OPTIONS = ("messages", "stream", "stream_options", "n")
_MORE_ROOM = "Raise OLLAMA_CONTEXT_LENGTH on the server and run again to resume, or add --set num_ctx=TOKENS."


class OllamaModel(ServerModel):
    """Translates chat completions on the wire, so that refusals, retries and counts are as for any server."""

    concurrency = 4  # Ollama queues what it cannot run, and the wait would count against the timeout
    _path = "/api/chat"

    def __init__(self, name: str, model: Model, listener: Listener) -> None:
        host = (model.base_url or os.environ.get("OLLAMA_HOST", "")).strip().rstrip("/") or "127.0.0.1"
        if "://" not in host:
            host = f"http://{host}" if host.rpartition(":")[2].isdigit() else f"http://{host}:{_PORT}"
        super().__init__(f"ollama:{name}", host.removesuffix("/v1"), model.api_key or "", listener, is_openai=False)
        self.identity += "/v1"  # stored samples are keyed by this form of the address
        self.limits["n"] = 1

    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        try:
            return await super().complete(request, n, seed, output)
        except PromptTooLong as error:
            raise PromptTooLong(f"{error} {_MORE_ROOM}") from None

    def _on_the_wire(self, body: dict[str, Json], request: ChatRequest) -> dict[str, Json]:
        fields = {name: value for name, value in body.items() if name not in _NOT_OPTIONS}
        if fields.pop("tool_choice", None) == "none":  # Ollama has no such field, and calls only what is offered
            fields.pop("tools", None)
        if effort := fields.pop("reasoning_effort", None):
            fields.setdefault("think", False if effort == "none" else effort)
        match fields.pop("response_format", None):
            case {"json_schema": {"schema": schema}}:
                fields.setdefault("format", schema)
            case {"type": "json_object"}:
                fields.setdefault("format", "json")
        for cap in ("max_completion_tokens", "max_tokens"):
            if cap in fields:
                fields.setdefault("num_predict", fields.pop(cap))
        if isinstance(fields.get("stop"), str):
            fields["stop"] = [fields["stop"]]
        given = fields.pop("options", {})
        options = {name: fields.pop(name) for name in list(fields) if name not in _REQUEST_FIELDS}
        return {
            "messages": [_message(message) for message in request.messages],
            "stream": True,
            "truncate": False,
            "shift": False,
            "options": options | given if isinstance(given, dict) else given,  # Ollama says what is wrong with it
            **fields,
        }

    async def _chunks(self, response: Any) -> AsyncIterator[Json]:
        from thoughtdag.engine.models.bodies import lines_of

        async for line in lines_of(response):
            match chunk := parsed(line):
                case {"error": str(message)}:
                    yield {"error": {"message": message, "code": chunk.get("status")}}
                case {"message": _} | {"done": _}:
                    yield _as_chat_chunk(chunk)
                case _:
                    yield chunk

    def _checked(self, reply: Reply, sent: dict[str, Json], finish: str | None) -> Reply:
        """Ollama says `length` both at the cap and when the context is full. Only the count tells them apart."""
        cap = sent["options"].get("num_predict")
        if finish != "length" or (isinstance(cap, int) and 0 <= cap <= reply.tokens.output):
            return reply
        full = (
            f"The context of {self.name} was full after {reply.tokens.input:,} tokens of prompt and "
            f"{reply.tokens.output:,} of reply, unless its Modelfile's num_predict ended the reply. {_MORE_ROOM}"
        )
        return replace(reply, completions=(), failure=PromptTooLong(full))


def _message(message: Message) -> dict[str, Json]:
    written: dict[str, Json] = {"role": message.role, "content": encodable(message.content)}
    for part in message.parts:
        if isinstance(part, ToolResult):
            written |= {"tool_name": part.name, "tool_call_id": part.id}
        elif isinstance(part, Thinking) and part.provider:
            written["thinking"] = part.text
        elif isinstance(part, ToolCall):
            function = {"name": part.name, "arguments": part.arguments if isinstance(part.arguments, dict) else {}}
            written.setdefault("tool_calls", []).append({"id": part.id, "function": function})
    return written


def _as_chat_chunk(chunk: dict[str, Json]) -> dict[str, Json]:
    message = chunk["message"] if isinstance(chunk.get("message"), dict) else {}
    calls = message["tool_calls"] if isinstance(message.get("tool_calls"), list) else []
    delta = {
        "content": message.get("content"),
        "reasoning": message.get("thinking"),
        # Each call comes whole, so none may be taken for the rest of another.
        "tool_calls": [call | {"index": uuid.uuid4().hex} for call in calls if isinstance(call, dict)],
    }
    if not chunk.get("done"):
        return {"choices": [{"delta": delta}]}
    usage = {
        "prompt_tokens": chunk.get("prompt_eval_count"),
        "completion_tokens": chunk.get("eval_count", 0),
        "prompt_tokens_details": {"cached_tokens": chunk.get("prompt_eval_cached_count")},
    }
    return {"choices": [{"delta": delta, "finish_reason": chunk.get("done_reason") or "stop"}], "usage": usage}
