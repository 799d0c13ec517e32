"""The chat-completions wire format, which servers and the embedded model share."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from thoughtdag.graph import Json
from thoughtdag.inputs.replies import split_thinking
from thoughtdag.models.base import Completion, OnText, Reply, Request, TryAgain, estimate_tokens
from thoughtdag.models.endings import CUT_OFF, WHOLE, failure_of

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_BYTES_A_TOKEN = 8  # well above any tokenizer's average, so a count below this has left text out


def chat_body(request: Request, n: int, seed: int) -> dict[str, Json]:
    body: dict[str, Json] = {
        "messages": [{"role": m.role, "content": _encodable(m.content)} for m in request.messages],
        "n": n if n > 1 else None,
        "seed": seed,
        "temperature": request.temperature,
        "max_tokens": request.max_tokens,
        "stop": list(request.stop) or None,
    }
    if request.schema is not None:
        described = {"name": "reply", "schema": request.schema, "strict": _is_strict(request.schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    return {name: value for name, value in body.items() if value is not None}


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


def _encodable(text: str) -> str:
    return _LONE_SURROGATE.sub("\ufffd", text)


@dataclass
class _Choice:
    text: str = ""
    reasoning: str = ""
    finish: str | None = None
    refusal: str = ""
    error: Json = None


class ReplyBuilder:
    """Collects a whole response, or the chunks of a streamed one."""

    def __init__(
        self, model: str, request: Request, n: int, on_text: OnText, hide: Callable[[Json], Json] = lambda error: error
    ) -> None:
        """`hide` takes secrets out of an error. A reply is never edited."""
        self._model, self._request, self._n, self._on_text, self._hide = model, request, n, on_text, hide
        self._choices: dict[int, _Choice] = {}
        self._usages: list[dict[str, Json]] = []

    def add(self, chunk: Json) -> None:
        choices = chunk.get("choices") if isinstance(chunk, dict) else None
        if isinstance(chunk, dict) and isinstance(chunk.get("usage"), dict):
            self._usages.append(chunk["usage"])
        for position, entry in enumerate(choices if isinstance(choices, list) else ()):
            if isinstance(entry, dict):
                self._add_choice(position, entry)

    def _add_choice(self, position: int, entry: dict[str, Json]) -> None:
        streamed = "message" not in entry and "delta" in entry
        # In a whole response the position is safer: some servers number every choice 0.
        index = entry["index"] if streamed and isinstance(entry.get("index"), int) else position
        part = entry.get("delta" if streamed else "message")
        part = part if isinstance(part, dict) else {}
        if not 0 <= index < self._n:
            return
        choice = self._choices.setdefault(index, _Choice())
        piece = _text_of(part.get("content"))
        choice.text += piece
        choice.reasoning += _text_of(part.get("reasoning_content") or part.get("reasoning"))
        choice.refusal += _text_of(part.get("refusal")) + _refusal_in(part.get("content"))
        choice.error = choice.error or self._hide(entry.get("error"))
        # A stream's closing "stop" does not undo an earlier ending.
        if (finish := entry.get("finish_reason")) and (choice.finish is None or choice.finish in WHOLE):
            choice.finish = str(finish).lower()
        if streamed and piece:
            self._on_text(index, piece)

    def reply(self, *, ended: bool = True) -> Reply:
        """`ended` is False where a stream stopped without its closing mark."""
        choices = [self._choices[index] for index in sorted(self._choices)]
        if not choices:
            raise TryAgain("the response had no choices", attempts=3)
        if not ended and any(choice.finish is None and not choice.error for choice in choices):
            raise TryAgain("the stream broke off")
        completions, failures = [], []
        for choice in choices:
            if failure := failure_of(self._model, choice.finish, choice.refusal, choice.error):
                failures.append(failure)
                continue
            parts = split_thinking(choice.text)
            is_cut_off = choice.finish in CUT_OFF or parts.unfinished
            completions.append(Completion(parts.reply, choice.reasoning or parts.thinking, is_cut_off))
        tokens = self._tokens([choice.reasoning + choice.text for choice in choices])
        return Reply(tuple(completions), *tokens, next(iter(failures), None))

    def _tokens(self, texts: list[str]) -> tuple[int, int, bool]:
        usage = self._usages[-1] if self._usages else {}
        read, written = usage.get("prompt_tokens"), _written(usage)
        guess = sum(map(estimate_tokens, texts))
        if not isinstance(read, int) or not isinstance(written, int) or read + written <= 0:
            return self._request.estimate_tokens(), guess, True
        if len(texts) == 1:
            return read, written, False
        if len(self._usages) == len(texts):  # llama.cpp streams one count for each choice
            return read, sum(_written(each) or 0 for each in self._usages), False
        if _counts_one_choice(written, texts):
            return read, max(written * len(texts), guess), True
        return read, written, False


def _written(usage: dict[str, Json]) -> int | None:
    """Gemini and xAI leave thinking out of `completion_tokens`, and bill it: it shows only in the total."""
    read, written, total = (usage.get(f"{name}_tokens") for name in ("prompt", "completion", "total"))
    counts = [written, total - read if isinstance(total, int) and isinstance(read, int) and total > read else None]
    return max((count for count in counts if isinstance(count, int)), default=None)


def _counts_one_choice(written: int, texts: list[str]) -> bool:
    size = sum(len(text.encode(errors="replace")) for text in texts)
    least = max(sum(len(text.split()) for text in texts), size // _MOST_BYTES_A_TOKEN)
    return written < least


def _refusal_in(content: Json) -> str:
    parts = content if isinstance(content, list) else ()
    return "".join(_text_of(part.get("refusal")) for part in parts if isinstance(part, dict))


def _text_of(content: Json) -> str:
    if isinstance(content, list):  # content parts
        return "".join(_text_of(part.get("text")) for part in content if isinstance(part, dict))
    return _encodable(content) if isinstance(content, str) else ""
