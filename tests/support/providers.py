"""Loopback servers that speak the protocols of Anthropic, Google, Bedrock and OpenAI's Responses.

A test scripts each with a `Turn` or a `Failure`, and the server writes it in its own protocol, whole or streamed.
"""

import base64
import json
import struct
import zlib
from dataclasses import dataclass, field

from support.server import Response, Server

SIGNATURE = base64.b64encode(b"signed thinking").decode()
REDACTED = base64.b64encode(b"redacted thinking").decode()


@dataclass
class Turn:
    """It read 1,000 tokens and wrote 100, which include those that are cached, stored or thought."""

    text: str = ""
    thinking: str = ""
    calls: list = field(default_factory=list)
    """The name and arguments of each."""
    ending: str = "whole"
    """`whole`, `cut`, `filtered` or `odd`. A stream may also be `broken`, and stop short of its end.

    Anthropic's may be `paused`.
    """
    cached: int = 0
    stored: int = 0
    thought: int = 0


@dataclass
class Failure:
    kind: str
    """`busy`, which asks for a wait of 0.3 s, `down`, `key`, `long` or `invalid`."""
    message: str = ""


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def server_sent(events, named=True):
    lines = [(f"event: {event['type']}\n" if named else "") + f"data: {json.dumps(event)}\n\n" for event in events]
    return Response("".join(lines), headers={"Content-Type": "text/event-stream"})


class Provider(Server):
    def __init__(self):
        super().__init__()
        self.url = self.url.removesuffix("/v1") + self.root
        self.script(Turn("hello"))

    root = ""
    refuses_streams = False

    def handle(self, body, headers):
        is_streamed = body.get("stream") or "stream" in self.paths[-1].lower()
        if is_streamed and self.refuses_streams:
            return self.failure("invalid", "This model does not support streaming.")
        scripted = super().handle(body, headers)
        if isinstance(scripted, Failure):
            return self.failure(scripted.kind, scripted.message)
        if not isinstance(scripted, Turn):
            return scripted
        return self.streamed(scripted) if is_streamed else Response(self.whole(scripted))


class Anthropic(Provider):
    model = "anthropic:claude-haiku-4-5"
    url_variable, key_variable, key_header = "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "authorization"

    def whole(self, turn):
        content = []
        if turn.thinking:
            content.append({"type": "thinking", "thinking": turn.thinking, "signature": SIGNATURE})
            content.append({"type": "redacted_thinking", "data": REDACTED})
        if turn.text:
            content.append({"type": "text", "text": turn.text})
        for number, (name, arguments) in enumerate(turn.calls):
            content.append({"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": arguments})
        usual = "tool_use" if turn.calls else "end_turn"
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "claude-haiku-4-5",
            "content": content,
            "stop_reason": {
                "cut": "max_tokens",
                "filtered": "refusal",
                "odd": "unheard_of",
                "paused": "pause_turn",
            }.get(turn.ending, usual),
            "stop_sequence": None,
            "usage": {
                "input_tokens": 1000 - turn.cached - turn.stored,
                "cache_read_input_tokens": turn.cached,
                "cache_creation_input_tokens": turn.stored,
                "output_tokens": 100,
                "output_tokens_details": {"thinking_tokens": turn.thought},
            },
        }

    def streamed(self, turn):
        whole = self.whole(turn)
        usage = {name: count for name, count in whole["usage"].items() if "input" in name} | {"output_tokens": 1}
        events = [{"type": "message_start", "message": whole | {"content": [], "stop_reason": None, "usage": usage}}]
        for index, block in enumerate(whole["content"]):
            empty, deltas = {}, []
            if (kind := block["type"]) in ("text", "thinking"):
                empty, deltas = {kind: ""}, [{"type": f"{kind}_delta", kind: piece} for piece in halves(block[kind])]
            if kind == "thinking":
                empty["signature"] = ""
                deltas.append({"type": "signature_delta", "signature": SIGNATURE})
            if kind == "tool_use":
                pieces = halves(json.dumps(block["input"]))
                empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": each} for each in pieces]
            events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        if turn.ending != "broken":
            delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
            events += [{"type": "message_delta", "delta": delta, "usage": whole["usage"]}, {"type": "message_stop"}]
        return server_sent(events)

    def failure(self, kind, message):
        status, label, usual = {
            "busy": (429, "rate_limit_error", "This request would exceed your rate limit."),
            "down": (529, "overloaded_error", "Overloaded"),
            "key": (401, "authentication_error", "invalid x-api-key"),
            "long": (400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum"),
            "invalid": (400, "invalid_request_error", ""),
        }[kind]
        body = {"type": "error", "error": {"type": label, "message": f"{usual} {message}".strip()}}
        return Response(body, status, {"retry-after": "0.3"} if kind == "busy" else {})


class Google(Provider):
    model = "google:gemini-3.5-flash"
    url_variable, key_variable, key_header = "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "x-goog-api-key"

    def whole(self, turn, pieces=lambda text: [text]):
        parts = [{"text": piece, "thought": True} for piece in pieces(turn.thinking) if piece]
        parts += [{"text": piece} for piece in pieces(turn.text) if piece]
        for number, (name, arguments) in enumerate(turn.calls):  # only the first call of a turn is signed
            signed = {"thoughtSignature": SIGNATURE} if turn.thinking and not number else {}
            parts.append({"functionCall": {"name": name, "args": arguments}, **signed})
        ending = {"cut": "MAX_TOKENS", "filtered": "SAFETY", "odd": "MALFORMED_FUNCTION_CALL"}.get(turn.ending, "STOP")
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": ending, "index": 0}],
            "modelVersion": "gemini-3.5-flash",
            "usageMetadata": {
                "promptTokenCount": 1000,
                "cachedContentTokenCount": turn.cached,
                "candidatesTokenCount": 100 - turn.thought,
                "thoughtsTokenCount": turn.thought,
                "totalTokenCount": 1100,
            },
        }

    def streamed(self, turn):
        whole = self.whole(turn, halves)
        (candidate,) = whole["candidates"]
        contents = [{"role": "model", "parts": [part]} for part in candidate["content"]["parts"]]
        chunks = [whole | {"candidates": [{"content": content, "index": 0}]} for content in contents]
        if turn.ending != "broken":
            chunks[-1]["candidates"][0]["finishReason"] = candidate["finishReason"]
        return server_sent(chunks, named=False)

    def failure(self, kind, message):
        status, label, usual = {
            "busy": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota."),
            "down": (503, "UNAVAILABLE", "The model is overloaded."),
            "key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
            "long": (400, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum number of tokens."),
            "invalid": (400, "INVALID_ARGUMENT", ""),
        }[kind]
        details = {
            "busy": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.3s"}],
            "key": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}],
        }.get(kind, [])
        error = {"code": status, "message": f"{usual} {message}".strip(), "status": label, "details": details}
        return Response({"error": error}, status)


class Bedrock(Provider):
    model = "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    url_variable, key_variable, key_header = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ACCESS_KEY_ID", "authorization"

    def whole(self, turn):
        content = []
        if turn.thinking:
            content.append({"reasoningContent": {"reasoningText": {"text": turn.thinking, "signature": SIGNATURE}}})
            content.append({"reasoningContent": {"redactedContent": REDACTED}})
        if turn.text:
            content.append({"text": turn.text})
        for number, (name, arguments) in enumerate(turn.calls):
            content.append({"toolUse": {"toolUseId": f"tooluse_{number}", "name": name, "input": arguments}})
        endings = {"cut": "max_tokens", "filtered": "guardrail_intervened", "odd": "malformed_model_output"}
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": endings.get(turn.ending, "tool_use" if turn.calls else "end_turn"),
            "metrics": {"latencyMs": 1},
            "usage": {
                "inputTokens": 1000 - turn.cached - turn.stored,
                "cacheReadInputTokens": turn.cached,
                "cacheWriteInputTokens": turn.stored,
                "outputTokens": 100,
                "totalTokens": 1100,
            },
        }

    def streamed(self, turn):
        whole, events = self.whole(turn), [("messageStart", {"role": "assistant"})]
        for index, block in enumerate(whole["output"]["message"]["content"]):
            at, deltas = {"contentBlockIndex": index}, [block]
            if "text" in block:
                deltas = [{"text": piece} for piece in halves(block["text"])]
            elif call := block.get("toolUse"):
                start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
                events.append(("contentBlockStart", at | {"start": start}))
                deltas = [{"toolUse": {"input": piece}} for piece in halves(json.dumps(call["input"]))]
            elif "reasoningText" in block["reasoningContent"]:
                pieces = [*({"text": piece} for piece in halves(turn.thinking)), {"signature": SIGNATURE}]
                deltas = [{"reasoningContent": piece} for piece in pieces]
            events += [*(("contentBlockDelta", at | {"delta": delta}) for delta in deltas), ("contentBlockStop", at)]
        if turn.ending != "broken":
            events.append(("messageStop", {"stopReason": whole["stopReason"]}))
            events.append(("metadata", {"usage": whole["usage"], "metrics": whole["metrics"]}))
        frames = b"".join(_frame(*event) for event in events)
        return Response(frames, headers={"Content-Type": "application/vnd.amazon.eventstream"})

    def failure(self, kind, message):
        status, label, usual = {
            "busy": (429, "ThrottlingException", "Too many tokens, please wait before trying again."),
            "down": (503, "ServiceUnavailableException", "Bedrock is unable to process your request."),
            "key": (403, "UnrecognizedClientException", "The security token included in the request is invalid."),
            "long": (400, "ValidationException", "Input is too long for requested model."),
            "invalid": (400, "ValidationException", ""),
        }[kind]
        headers = {"x-amzn-ErrorType": label} | ({"Retry-After": "0.3"} if kind == "busy" else {})
        return Response({"message": f"{usual} {message}".strip()}, status, headers)


def _frame(kind, event):
    """One message of AWS's binary event stream: lengths, their checksum, headers, payload, and a checksum of all."""
    named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in named.items()
    )
    payload = json.dumps(event).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


class Responses(Provider):
    model, root = "openai-responses:gpt-5.4", "/v1"
    url_variable, key_variable, key_header = "OPENAI_BASE_URL", "OPENAI_API_KEY", "authorization"

    def whole(self, turn):
        output = []
        if turn.thinking:
            summary = [{"type": "summary_text", "text": turn.thinking}]
            output.append({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE})
        if turn.text:
            part = {"type": "output_text", "text": turn.text, "annotations": []}
            content = [{"type": "refusal", "refusal": turn.text} if turn.ending == "filtered" else part]
            output.append(
                {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
            )
        for number, (name, arguments) in enumerate(turn.calls):
            ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
            output.append({"type": "function_call", "name": name, "arguments": json.dumps(arguments), **ids})
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": "gpt-5.4",
            "status": {"cut": "incomplete", "odd": "cancelled"}.get(turn.ending, "completed"),
            "incomplete_details": {"reason": "max_output_tokens"} if turn.ending == "cut" else None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": 1000,
                "input_tokens_details": {"cached_tokens": turn.cached, "cache_write_tokens": turn.stored},
                "output_tokens": 100,
                "output_tokens_details": {"reasoning_tokens": turn.thought},
                "total_tokens": 1100,
            },
        }

    def streamed(self, turn):
        whole = self.whole(turn)
        begun = whole | {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
        events = [("created", {"response": begun})]
        for index, item in enumerate(whole["output"]):
            at = {"item_id": item["id"], "output_index": index}
            if item["type"] == "reasoning":
                empty, kind, text = {"summary": [], "encrypted_content": None}, "reasoning_summary_text", turn.thinking
                at["summary_index"] = 0
                opening = [("reasoning_summary_part.added", at | {"part": {"type": "summary_text", "text": ""}})]
            elif item["type"] == "message":
                empty, kind, text = {"content": []}, item["content"][0]["type"], turn.text
                at |= {"content_index": 0, "logprobs": []}
                opening = [
                    ("content_part.added", at | {"part": {"type": "output_text", "text": "", "annotations": []}})
                ]
            else:
                empty, kind, text, opening = {"arguments": ""}, "function_call_arguments", item["arguments"], []
            events += [("output_item.added", {"output_index": index, "item": item | empty}), *opening]
            events += [(f"{kind}.delta", at | {"delta": piece}) for piece in halves(text)]
            events.append(("output_item.done", {"output_index": index, "item": item}))
        if turn.ending != "broken":
            events.append(("completed" if whole["status"] == "completed" else "incomplete", {"response": whole}))
        return server_sent(
            {"type": f"response.{kind}", "sequence_number": number, **event}
            for number, (kind, event) in enumerate(events)
        )

    def failure(self, kind, message):
        status, code, usual = {
            "busy": (429, "rate_limit_exceeded", "Rate limit reached."),
            "down": (503, None, "The server is overloaded."),
            "key": (401, "invalid_api_key", "Incorrect API key provided."),
            "long": (400, "context_length_exceeded", "Your input exceeds the context window of this model."),
            "invalid": (400, None, ""),
        }[kind]
        error = {"message": f"{usual} {message}".strip(), "type": "invalid_request_error", "param": None, "code": code}
        return Response({"error": error}, status, {"retry-after-ms": "300"} if kind == "busy" else {})
