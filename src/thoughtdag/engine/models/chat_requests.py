"""Building of requests in OpenAI's chat-completions format, for servers and for the embedded model."""

import json
import re

from thoughtdag.engine.models.base import ChatRequest
from thoughtdag.graph import Json, Message, Thinking, ToolCall, ToolResult

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def chat_body(
    request: ChatRequest, n: int, seed: int, *, is_own_server: bool, with_reasoning: bool = False
) -> dict[str, Json]:
    """`is_own_server` is for llama.cpp, vLLM and their like, which leave thinking to the model's chat template.

    `with_reasoning` is for DeepSeek. In a request with tools, it wants `reasoning_content` in every assistant turn.
    """
    write = _with_reasoning if with_reasoning and request.tools else chat_message
    body: dict[str, Json] = {
        "messages": [write(message) for message in request.messages],
        "n": n if n > 1 else None,
        "seed": seed,
        "temperature": request.temperature,
        "max_tokens": request.max_tokens,
        "stop": list(request.stop) or None,
        "reasoning_effort": request.effort,
        "tools": [{"type": "function", "function": tool} for tool in request.tools] or None,
        "tool_choice": request.tool_choice,
    }
    if is_own_server and request.effort == "none":
        body["chat_template_kwargs"] = {"enable_thinking": False}
    if request.schema is not None:
        described = {"name": "reply", "schema": request.schema, "strict": _is_strict(request.schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    return {name: value for name, value in body.items() if value is not None}


def with_extra_fields(body: dict[str, Json], request: ChatRequest) -> dict[str, Json]:
    """The body with the user's `extra_body` merged in. The user's fields win, and a null removes a field."""
    fields = body | (request.extra_body or {})
    if request.tool_choice or not request.tools:  # then there is no call to choose
        fields["tool_choice"] = request.tool_choice
    return {name: value for name, value in fields.items() if value is not None}


def chat_message(message: Message) -> dict[str, Json]:
    written: dict[str, Json] = {"role": message.role, "content": encodable(message.content)}
    for part in message.parts:
        if isinstance(part, ToolResult):
            written["tool_call_id"] = part.id
        elif isinstance(part, Thinking) and part.provider:
            if "field" in part.provider:  # DeepSeek and Kimi want it back, where it came
                written[part.provider["field"]] = part.text
            if "reasoning_details" in part.provider:  # OpenRouter's, with the signatures of Gemini and Claude
                written["reasoning_details"] = part.provider["reasoning_details"]
        elif isinstance(part, ToolCall):
            # Servers parse these again for their templates, and refuse what the model could not write.
            arguments = json.dumps(part.arguments if isinstance(part.arguments, dict) else {})
            call = {"id": part.id, "type": "function", "function": {"name": part.name, "arguments": arguments}}
            written.setdefault("tool_calls", []).append(call | (part.provider or {}))
    return written


def _with_reasoning(message: Message) -> dict[str, Json]:
    written = chat_message(message)
    if message.role == "assistant":
        thinking = "".join(part.text for part in message.parts if isinstance(part, Thinking))
        written.setdefault("reasoning_content", encodable(thinking))
    return written


def encodable(text: str) -> str:
    return _LONE_SURROGATE.sub("\ufffd", text)


def _is_strict(schema: Json) -> bool:
    """Servers refuse `strict` unless every object is closed and requires all of its properties."""
    if isinstance(schema, list):
        return all(_is_strict(part) for part in schema)
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    return all(_is_strict(part) for part in schema.values())
