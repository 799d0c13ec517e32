"""Converting chat messages and the responses of model APIs to `Generation`s."""

import contextlib
import json
import re
from dataclasses import replace

from thoughtdag.analysis.readers.base import Generation
from thoughtdag.analysis.readers.cells import as_list, count_in, unpacked
from thoughtdag.graph import Effect, Json
from thoughtdag.graph.node_text import as_text
from thoughtdag.inputs.rows import Fields
from thoughtdag.inputs.think_tags import opens_thinking, split_thinking

_ROLES = {"gpt": "assistant", "ai": "assistant", "model": "assistant", "bot": "assistant", "human": "user"}
_THINKING = ("reasoning_content", "reasoning", "thinking")
_TOOL_CALLS = ("tool_use", "function_call", "tool_call")
_SUBMITTING = ("submit", "submit_answer", "final_answer")
"""The tools by which agents' frameworks have a model hand in its answer."""
_TOKENS = ("completion_tokens", "output_tokens")
# The last user turn of a prompt to which a chat template was applied, with its special tokens or without.
_USER_TURN = re.compile(r"(?:\A|\n|\|>)user(?:<\|end_header_id\|>)?\n+|<｜User｜>")
_END_OF_TURN = re.compile(
    r"(?:<\|im_end\|>\s*<\|im_start\|>|<\|eot_id\|><\|start_header_id\|>|\n?)assistant(?:<\|end_header_id\|>)?\n|<｜Assistant｜>"
)


def chat_in(value: Json) -> list[Json] | None:
    """The messages, where the value is a chat or one message."""
    if isinstance(value, str) and re.match(r"""\s*\[\s*\{\s*["'](?:role|content|from)["']""", value):
        value = unpacked(value)
    if isinstance(value, dict) and "content" in value:
        return [{"role": "assistant"} | value]
    return value if isinstance(value, list) and value and all(map(_role, value)) else None


def problem_in(prompt: Json) -> str:
    """The last thing that the user asked: of a chat, of a prompt with its template, or else the whole text."""
    if chat := chat_in(prompt):
        return next((_parts(message)[0] for message in reversed(chat) if _role(message) == "user"), "")
    text = "" if prompt is None else as_text(prompt)
    *before, turn = _USER_TURN.split(text)
    return _END_OF_TURN.split(turn)[0].strip() if before else text


def is_open(prompt: Json) -> bool:
    """Whether a prompt's text, or a chat's unfinished assistant turn, ends by opening the thinking."""
    if isinstance(prompt, list) and prompt and _role(prompt[-1]) == "assistant":
        prompt = _parts(prompt[-1])[0]
    return isinstance(prompt, str) and opens_thinking(prompt)


def of_chat(chat: list[Json]) -> Generation:
    """A chat as one generation. The last assistant turn gives the answer, and the others are kept as `earlier`."""
    problem = next(filter(None, (_parts(message)[0] for message in chat if _role(message) == "user")), "")
    said, thinking = list[str | Effect](), list[str]()
    starts = [at for at, message in enumerate(chat) if _role(message) == "assistant"]
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        text, thought, calls = _parts(chat[start])
        made = _with_results(calls, chat[start + 1 : end])
        if end is None:
            thought = "\n\n".join(filter(None, [*thinking, thought]))
            return Generation(_with_submitted(text, made), problem, thinking=thought, earlier=said, calls=made)
        parts = split_thinking(text)
        thinking.append(parts.thinking or thought)
        said += [parts.reply, *made]
    return Generation("", problem)


def _with_results(calls: list[Fields], following: list[Json]) -> list[Effect]:
    """Each call with its result: the one that names its id, or else the one in the same position."""
    blocks = [part for each in following if isinstance(each.get("content"), list) for part in each["content"]]
    results = [Fields(each) for each in following if _role(each) in ("tool", "function")]
    results += [Fields(each) for each in blocks if isinstance(each, dict) and each.get("type") == "tool_result"]
    by_id = {str(id): each for each in results if (id := each.find("tool_call_id", "tool_use_id", "call_id"))}
    made = []
    for position, call in enumerate(calls):
        value = {"arguments": call.find("function.arguments", "arguments", "input", "args")}
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            value["arguments"] = json.loads(value["arguments"], parse_constant=str)
        result = by_id.get(str(call.find("id", "call_id")))
        if result is None and not by_id and position < len(results):
            result = results[position]
        if result is not None:
            error = error_in(result.get("error"))
            value["error" if error or result.get("is_error") else "result"] = error or _parts(result)[0]
        made.append(Effect(as_text(call.find("function.name", "name", "function") or "tool"), value))
    return made


def _with_submitted(text: str, calls: list[Effect]) -> str:
    for call in calls:
        arguments = call.value["arguments"]
        if call.function in _SUBMITTING and isinstance(arguments, dict) and len(arguments) == 1:
            return "\n\n".join(filter(None, [text, as_text(*arguments.values())]))
    return text


def of_response(response: Json) -> list[Generation] | None:
    """Each choice of a chat completion or a text completion, or a message of Anthropic's or the Responses API."""
    if not isinstance(response, dict):
        return None
    fields, choices = Fields(response), response.get("choices")
    if isinstance(choices, list) and choices and all(map(_is_choice, choices)):
        found = [of_choice(choice) for choice in choices]
    elif response.get("type") == "message" and "stop_reason" in response:
        found = [of_choice({"message": response, "finish_reason": response["stop_reason"]})]
    elif response.get("object") == "response" and isinstance(response.get("output"), list):
        stop = fields.find("incomplete_details.reason", "status")
        found = [of_choice({"message": {"content": response["output"]}, "finish_reason": stop})]
    else:
        return None
    # The usage is that of all the choices together.
    tokens = count_in(fields.find(*(f"usage.{name}" for name in _TOKENS))) if len(found) == 1 else None
    labels = {"model": response["model"]} if response.get("model") else {}
    return [
        replace(each, tokens=tokens, labels=labels, sample=number if len(found) > 1 else None)
        for number, each in enumerate(found, 1)
    ]


def of_choice(choice: dict[str, Json]) -> Generation:
    message = choice.get("message") or {"content": choice.get("text")}
    text, thinking, calls = _parts(message)
    made = _with_results(calls, [])
    refusal = message.get("refusal") and f"It refused: {as_text(message['refusal'])}"
    stop = choice.get("finish_reason") or (None if "finish_reason" in choice else choice.get("stop_reason"))
    error = error_in(choice.get("error")) or refusal or None
    return Generation(_with_submitted(text, made), thinking=thinking, stop=stop, error=error, calls=made)


def error_in(error: Json) -> str | None:
    """The message of an API's error, however deeply it is nested."""
    while isinstance(error, dict) and (inner := error.get("message") or error.get("error")):
        error = inner
    return as_text(error) if error else None


def _is_choice(choice: Json) -> bool:
    return isinstance(choice, dict) and (
        isinstance(choice.get("message"), dict) or {"text", "finish_reason"} <= choice.keys()
    )


def _role(message: Json) -> str:
    role = (message.get("role") or message.get("from")) if isinstance(message, dict) else None
    return _ROLES.get(role.lower(), role.lower()) if isinstance(role, str) else ""


def _parts(message: dict[str, Json]) -> tuple[str, str, list[Fields]]:
    """A message's text, its thinking, and its tool calls."""
    content = message.get("content", message.get("value"))
    texts, thinking = [], [text for name in _THINKING if isinstance(text := message.get(name), str)][:1]
    listed = as_list(message.get("tool_calls") or message.get("function_call"))
    calls = [Fields(call) for each in listed if isinstance(call := _call_in(each), dict)]
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, dict):
            if part is not None:
                texts.append(as_text(part))
        elif part.get("type") in _THINKING:  # what is redacted is a cipher, and its summary is all that can be read
            inner = Fields(part).find(*([] if part.get("redacted") else [*_THINKING, "text", "content"]), "summary")
            thinking.append(_parts({"content": inner})[0])
        elif part.get("type") == "message":
            texts.append(_parts(part)[0])
        elif isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif part.get("type") in _TOOL_CALLS:
            calls.append(Fields(part))
    return "\n".join(texts), "\n\n".join(filter(None, thinking)), calls


def _call_in(call: Json) -> Json:
    """Some tools save each call as a text of JSON, so that a table's column has one type."""
    return as_list(unpacked(f"[{call}]"))[0] if isinstance(call, str) and call.startswith("{") else call
