"""Parsing of responses in OpenAI's chat-completions format, whole or streamed."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from thoughtdag.engine.models.base import (
    ChatRequest,
    Completion,
    Reply,
    StreamSink,
    TryAgain,
    completion_of,
    estimate_tokens,
    tool_call,
)
from thoughtdag.engine.models.chat_requests import encodable
from thoughtdag.engine.models.finish_reasons import CALLS_TOOLS, CUT_OFF, WHOLE, failure_of
from thoughtdag.engine.models.prices import TokenCounts
from thoughtdag.graph import Json, Text, Thinking
from thoughtdag.graph.messages import Part
from thoughtdag.inputs.think_tags import split_thinking

_MOST_BYTES_A_TOKEN = 8  # well above any tokenizer's average, so a count below this has left text out
_STREAMED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}
"""The kinds of OpenRouter's `reasoning_details` that come in pieces, each with the field that grows."""
_OPENING, _CLOSING = "<think>", "</think>"


@dataclass
class _Call:
    name: str = ""
    arguments: str = ""
    id: str = ""
    provider: dict[str, Json] | None = None


@dataclass
class _Choice:
    text: str = ""
    reasoning: str = ""
    reasoning_field: str = ""
    reasoning_details: list[dict[str, Json]] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)
    latest_call: dict[Json, _Call] = field(default_factory=dict)
    """By its index in a stream."""
    finish: str | None = None
    refusal: str = ""
    error: Json = None
    passed_on: int = 0
    """How much of a streamed text has gone to the output."""
    is_past_thinking: bool = False


class ReplyBuilder:
    """Collects a whole response, or the chunks of a streamed one."""

    def __init__(
        self,
        model: str,
        request: ChatRequest,
        n: int,
        output: StreamSink,
        hide: Callable[[Json], Json] = lambda error: error,
    ) -> None:
        """`hide` takes secrets out of an error. A reply is never edited."""
        self._model, self._request, self._n, self._output, self._hide = model, request, n, output, hide
        self._choices: dict[int, _Choice] = {}
        self._usages: list[dict[str, Json]] = []
        self.is_streamed = False

    @property
    def has_counts(self) -> bool:
        return bool(self._usages)

    @property
    def has_reasoning_content(self) -> bool:
        """Whether a request with tools was answered with that field, even an empty one."""
        fields = (choice.reasoning_field for choice in self._choices.values())
        return bool(self._request.tools) and "reasoning_content" in fields

    @property
    def finish(self) -> str | None:
        """How the first choice ended."""
        return self._choices[0].finish if 0 in self._choices else None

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
        part = _object(entry.get("delta" if streamed else "message"))
        self.is_streamed |= streamed
        if not 0 <= index < self._n:
            return
        choice = self._choices.get(index) or self._choices.setdefault(index, _Choice())
        choice.text += _text_of(part.get("content"))
        name = "reasoning_content" if part.get("reasoning_content") else "reasoning"
        if thought := _text_of(part.get(name)):
            choice.reasoning, choice.reasoning_field = choice.reasoning + thought, name
        elif part.get("reasoning_content") == "":  # DeepSeek wants even that back
            choice.reasoning_field = choice.reasoning_field or "reasoning_content"
        if self._request.tools and isinstance(details := part.get("reasoning_details"), list):
            for detail in details:
                _add_detail(choice.reasoning_details, _object(detail), streamed)
        if self._request.tools and isinstance(calls := part.get("tool_calls"), list):
            for call in calls:
                _add_call(choice, _object(call), streamed)
        choice.refusal += _text_of(part.get("refusal")) + _refusal_in(part.get("content"))
        if error := entry.get("error"):
            choice.error = choice.error or self._hide(error)
        # A stream's closing "stop" does not undo an earlier ending.
        if (finish := entry.get("finish_reason")) and (choice.finish is None or choice.finish in WHOLE):
            choice.finish = str(finish).lower()
        if streamed:
            if thought:
                self._output.thinking(index, thought)
            self._pass_on(index, choice)

    def _pass_on(self, index: int, choice: _Choice) -> None:
        """Stream the new text to the output. A `<think>` block at its start goes out as thinking."""
        text = choice.text
        if not choice.is_past_thinking:
            head = text[:200].lstrip()
            if _OPENING.startswith(head) and not choice.finish:  # it is too soon to tell
                return
            if head.startswith(_OPENING):
                start = max(choice.passed_on, text.index(_OPENING) + len(_OPENING))
                closing = text.find(_CLOSING, start)
                # The last few characters wait, in case they are the start of the closing tag.
                end = closing if closing >= 0 else max(start, len(text) - (0 if choice.finish else len(_CLOSING)))
                if end > start:
                    self._output.thinking(index, text[start:end])
                choice.passed_on = end + len(_CLOSING) * (closing >= 0)
                if closing < 0:
                    return
            choice.is_past_thinking = True
        if piece := text[choice.passed_on :]:
            choice.passed_on = len(text)
            self._output.text(index, piece)

    def broken(self, failure: Exception) -> Reply:
        """The failure, with the tokens that the server has spent. If it had not begun a reply, this raises it."""
        if not (self._choices or self._usages):
            raise failure
        if isinstance(failure, TryAgain):
            failure.aborted = False  # they are counted here
        tokens = self._tokens()
        if any(choice.finish is None for choice in self._choices.values()):  # a count that came early is out of date
            tokens = tokens._replace(
                output=max(tokens.output, sum(map(estimate_tokens, self._texts()))), estimated=True
            )
        return Reply((), tokens, failure)

    def reply(self, *, ended: bool = True) -> Reply:
        """`ended` is False where a stream stopped without its closing mark."""
        choices = [self._choices[index] for index in sorted(self._choices)]
        if not choices:
            return self.broken(TryAgain("the response had no choices", attempts=3, aborted=True))
        if self.is_streamed and not ended and any(choice.finish is None and not choice.error for choice in choices):
            return self.broken(TryAgain("the stream broke off"))
        completions, failures = [], []
        for choice in choices:
            finish = None if choice.calls and choice.finish in CALLS_TOOLS else choice.finish
            if failure := failure_of(self._model, finish, choice.refusal, choice.error):
                failures.append(failure)
            else:
                completions.append(_completion(choice))
        return Reply(tuple(completions), self._tokens(), next(iter(failures), None))

    def _texts(self) -> list[str]:
        choices = self._choices.values()
        return [each.reasoning + each.text + "".join(call.arguments for call in each.calls) for each in choices]

    def _tokens(self) -> TokenCounts:
        texts, usage = self._texts(), self._usages[-1] if self._usages else {}
        read, written = usage.get("prompt_tokens"), _written(usage)
        guess = sum(map(estimate_tokens, texts))
        if not isinstance(read, int) or not isinstance(written, int) or read + written <= 0:
            return TokenCounts(self._request.estimate_tokens(), guess, estimated=True)
        cached = min(_cached(usage), read)
        stored = min(_count(_object(usage.get("prompt_tokens_details")).get("cache_write_tokens")), read - cached)
        counts = TokenCounts(read, written, False, cached, min(_reasoning(usage), written), stored)
        if len(texts) <= 1:
            return counts
        if len(self._usages) == len(texts):  # llama.cpp streams one count for each choice
            return counts._replace(output=sum(_written(each) or 0 for each in self._usages))
        if _counts_one_choice(written, texts):
            return counts._replace(output=max(written * len(texts), guess), estimated=True)
        return counts


def _add_call(choice: _Choice, written: dict[str, Json], streamed: bool) -> None:
    index, id, function = str(written.get("index")), _text_of(written.get("id")), _object(written.get("function"))
    call = choice.latest_call.get(index) if streamed else None
    if call is None or (id and call.id and id != call.id):  # Gemini numbers every call 0
        choice.calls.append(call := _Call())
        choice.latest_call[index] = call
    arguments = function.get("arguments") or ""
    call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
    call.name, call.id = call.name or _text_of(function.get("name")), call.id or id
    if signed := written.get("extra_content"):  # Gemini's signature of its thinking
        call.provider = {"extra_content": signed}


def _add_detail(details: list[dict[str, Json]], piece: dict[str, Json], streamed: bool) -> None:
    """Join a streamed piece to the block before it. A signature ends a block, and an encrypted one comes whole."""
    last, grows = details[-1] if details else {}, _STREAMED_DETAILS.get(str(piece.get("type")))
    if streamed and grows and last.get("type") == piece["type"] and not last.get("signature"):
        text = _text_of(last.get(grows)) + _text_of(piece.get(grows))
        last |= {name: value for name, value in piece.items() if value and not last.get(name)} | {grows: text}
    else:
        details.append(piece)


def _completion(choice: _Choice) -> Completion:
    split = split_thinking(choice.text)
    thinking, is_cut_off = choice.reasoning or split.thinking, choice.finish in CUT_OFF or split.unfinished
    came = {"field": choice.reasoning_field, "reasoning_details": choice.reasoning_details}
    to_send_back: dict[str, Json] = {name: value for name, value in came.items() if value}
    parts: list[Part] = [Thinking(thinking, to_send_back or None)] if thinking or to_send_back else []
    if split.reply:
        parts.append(Text(split.reply))
    parts += [tool_call(c.name, c.arguments, c.id, c.provider) for c in choice.calls]
    return completion_of(split.reply, thinking, is_cut_off, tuple(parts))


def _written(usage: dict[str, Json]) -> int | None:
    """The output tokens. Gemini and xAI bill thinking but leave it out of `completion_tokens`; the total has it."""
    read, written, total = (usage.get(f"{name}_tokens") for name in ("prompt", "completion", "total"))
    counts = [written, total - read if isinstance(total, int) and isinstance(read, int) and total > read else None]
    return max((count for count in counts if isinstance(count, int)), default=None)


def _cached(usage: dict[str, Json]) -> int:
    detail = _object(usage.get("prompt_tokens_details")).get("cached_tokens")
    return _count(detail) or _count(usage.get("prompt_cache_hit_tokens"))  # the second is DeepSeek's


def _reasoning(usage: dict[str, Json]) -> int:
    if stated := _count(_object(usage.get("completion_tokens_details")).get("reasoning_tokens")):
        return stated
    shown = usage.get("completion_tokens")
    return (_written(usage) or 0) - shown if isinstance(shown, int) else 0


def _counts_one_choice(written: int, texts: list[str]) -> bool:
    size = sum(len(text.encode(errors="replace")) for text in texts)
    least = max(sum(len(text.split()) for text in texts), size // _MOST_BYTES_A_TOKEN)
    return written < least


def _count(value: Json) -> int:
    return max(value, 0) if isinstance(value, int) else 0


def _object(value: Json) -> dict[str, Json]:
    return value if isinstance(value, dict) else {}


def _refusal_in(content: Json) -> str:
    parts = content if isinstance(content, list) else ()
    return "".join(_text_of(part.get("refusal")) for part in parts if isinstance(part, dict))


def _text_of(content: Json) -> str:
    if isinstance(content, list):  # content parts
        return "".join(_text_of(part.get("text")) for part in content if isinstance(part, dict))
    return encodable(content) if isinstance(content, str) else ""
