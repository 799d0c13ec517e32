"""A Python function, sync or async, as a model."""

import functools
import inspect
import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from thoughtdag.common.events import Listener
from thoughtdag.common.threads import call
from thoughtdag.engine.models.base import (
    ChatRequest,
    Completion,
    ModelClient,
    Reply,
    StreamSink,
    estimate_tokens,
    tool_call,
)
from thoughtdag.engine.models.chat_requests import chat_message
from thoughtdag.engine.models.continuations import continued, thinking_in
from thoughtdag.engine.models.prices import TokenCounts
from thoughtdag.errors import ModelError
from thoughtdag.graph import Json, Thinking, ToolCall
from thoughtdag.graph.values import as_json
from thoughtdag.inputs.think_tags import split_thinking

_INSTANT = 0.002  # seconds
_EXTRAS = {"messages", "schema", "seed", "tools"}


class FunctionModel(ModelClient):
    """Calls `function(text)` once for each sample, also passing those of `_EXTRAS` that it has parameters for."""

    timeout = None

    def __init__(self, function: Callable[..., Any], name: str | None, listener: Listener) -> None:
        name = name or getattr(function, "model_name", None)
        shown = f"function:{name or name_of(function)}"
        super().__init__(shown, shown if name else f"{shown}#unnamed", listener)
        self.is_named = bool(name)
        self.limits["n"] = 1
        self.function = function
        self._wants = _EXTRAS.intersection(parameters_of(function)[1:])
        self._needs_tools = "tools" in self._wants and _is_required(function, "tools")

    async def go_on(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        if "messages" not in self._wants:
            raise ModelError(
                f"{self.name} cannot continue thinking that it does not get. Give it a parameter `messages`."
            )
        *earlier, begun = request.messages
        sent = replace(begun, parts=(Thinking(thinking_in(begun), {"field": "reasoning_content"}),))
        reply = await self.complete(replace(request, messages=(*earlier, sent)), n, seed, output)
        return replace(reply, completions=(continued(begun, reply.completions[0]),))

    async def complete(self, request: ChatRequest, n: int, seed: int, output: StreamSink) -> Reply:
        extras: dict[str, Json] = {"schema": request.schema, "seed": seed}
        if request.tools or self._needs_tools:  # else a default of its own stands
            extras["tools"] = [] if request.tool_choice == "none" else list(request.tools)
        if "messages" in self._wants:
            extras["messages"] = [chat_message(message) for message in request.messages]
        started = time.monotonic()
        text = request.messages[-2 if request.continues else -1].content
        result = await call(self.function, text, **{k: extras[k] for k in self._wants & extras.keys()})
        self.is_instant |= time.monotonic() - started < _INSTANT
        written = result if isinstance(result, str) else json.dumps(as_json(result))
        parts = split_thinking(written)
        completion = Completion(parts.reply, parts.thinking, parts.unfinished)
        if request.tools and (calls := _calls_in(result, seed)):
            completion = Completion("", parts=calls)
        return Reply((completion,), TokenCounts(request.estimate_tokens(), estimate_tokens(written), estimated=True))


def _calls_in(result: object, seed: int) -> tuple[ToolCall, ...]:
    calls: Any = result if isinstance(result, list | tuple) else [result]
    if not all(isinstance(each, ToolCall) for each in calls):
        return ()
    return tuple(tool_call(c.name, as_json(c.arguments), c.id or f"call_{seed}_{n}") for n, c in enumerate(calls))


def name_of(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


def parameters_of(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except ValueError:  # some built-ins have no signature
        return []


def _is_required(function: Callable[..., Any], name: str) -> bool:
    return inspect.signature(function).parameters[name].default is inspect.Parameter.empty
