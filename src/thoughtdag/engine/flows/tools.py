"""Tool calling: a typed function's schema for the model, and the making and recording of each call."""

import functools
import inspect
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from thoughtdag.common.redaction import redacted, without_api_keys
from thoughtdag.common.strings import shorten
from thoughtdag.engine.flows.evaluation import Evaluation
from thoughtdag.engine.flows.return_types import decoded, encoded
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.runtime.effects import Call, Keyed
from thoughtdag.engine.runtime.migration import OldCall
from thoughtdag.errors import InputError, LeaseError, Paused, StoreError
from thoughtdag.graph import Edge, Effect, Json, Message, ToolCall, ToolResult
from thoughtdag.graph.codec import first_problem
from thoughtdag.graph.values import as_json

_NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)  # what every provider takes
_KEY = "idempotency_key"


class _ToolFailure(Exception):
    """What the model is told in place of a result. It is not recorded, so a resumed run calls the tool again."""


class Tool:
    """A function that a model may call, with a key. A plain function goes into `tools=` as it is.

    The model sees the function's name, docstring and annotations, and never the key.

    Args:
        function: A typed function, sync or async.
        key: A plain value that says whose tool this is, such as a user's id. A closure, a method, and a `partial`
            of something such as a connection need one. A result is reused only for the same key.

    Raises:
        InputError: The function needs a key, or its parameters cannot be given as JSON.

    Example:
        >>> def balance_tool(user):
        ...     def balance() -> int:
        ...         return {"first": 10, "second": 20}[user]
        ...     return Tool(balance, key=user)
        >>> ask = prompt(str, tools=[balance_tool("first")])(lambda: "What is my balance?")
    """

    def __init__(self, function: Callable[..., Any], *, key: object = None) -> None:
        from pydantic import ConfigDict, Field, PydanticUserError, create_model

        self.function, self.name = function, name_of(function)
        if not callable(function) or not _NAME.fullmatch(self.name):
            raise InputError(f"A tool is a function with a name of plain letters and digits, and {self.name} is not.")
        self.keyed = Keyed(function, key, f"tools=[Tool({self.name}, key=...)]")
        bound = function.keywords if isinstance(function, functools.partial) else {}
        try:
            parameters = inspect.signature(function, eval_str=True).parameters
            self._takes_key = _KEY in parameters
            self._parameters = [
                each
                for name, each in parameters.items()
                if name not in (_KEY, *bound) and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            ]
            # Under aliases, since a model's fields cannot have every name that a parameter can.
            fields: dict[str, Any] = {
                f"field_{number}": (
                    Any if each.annotation is each.empty else each.annotation,
                    Field(... if each.default is each.empty else each.default, alias=each.name),
                )
                for number, each in enumerate(self._parameters)
            }
            self._arguments = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
            schema = self._arguments.model_json_schema()
        except (NameError, PydanticUserError, ValueError) as error:
            raise InputError(
                f"The parameters of the tool {self.name} cannot be given as JSON ({shorten(str(error), 100)}). "
                "Annotate them with types that can, and bind any others with functools.partial."
            ) from error
        for titled in (schema, *schema["properties"].values()):  # they only repeat the names
            titled.pop("title", None)
        documented = function.func if isinstance(function, functools.partial) else function
        self.description = {"name": self.name, "description": inspect.getdoc(documented) or "", "parameters": schema}
        self.keyed.identity()  # what needs a key is refused now, before anything is spent

    def _bind(self, arguments: Json) -> Callable[[str], "functools.partial[Any]"]:
        """A function from an idempotency key to the bound call. It checks that the arguments fit."""
        if not isinstance(arguments, dict):
            raise _ToolFailure(f"The arguments for {self.name} are not a JSON object.")
        try:
            read = self._arguments.model_validate_json(json.dumps(arguments))
        except ValueError as error:
            raise _ToolFailure(f"The arguments do not fit {self.name}: {first_problem(error)}.") from error
        values = [(each, getattr(read, f"field_{number}")) for number, each in enumerate(self._parameters)]
        positional = [value for each, value in values if each.kind is each.POSITIONAL_ONLY]
        named = {each.name: value for each, value in values if each.kind is not each.POSITIONAL_ONLY}
        return lambda key: functools.partial(
            self.function, *positional, **named, **({_KEY: key} if self._takes_key else {})
        )


def toolbox(functions: Sequence[Callable[..., Any] | Tool]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for each in [functions] if callable(functions) or isinstance(functions, Tool) else functions:
        tool = each if isinstance(each, Tool) else Tool(each)
        if tools.setdefault(tool.name, tool) is not tool:
            raise InputError(f"Two tools of one prompt have the name {tool.name}. Give one another.")
    return tools


async def use_tool(
    run: Evaluation, tools: dict[str, Tool], call: ToolCall, place: str, turn: str
) -> tuple[Message, str]:
    """Make one tool call, or replay it. Returns the message for the model, and the id of the call's node.

    `place` identifies the call: the key of the sample that asks for it, and its position. `turn` is that sample's node.
    """
    edges, inputs = (Edge(turn, "tool"),), (call.arguments,)
    was_made, recorded_as = False, ""

    async def make(key: str) -> Json:
        nonlocal was_made
        was_made = True
        run.emit("started", call.name, place, edges, inputs)
        try:
            return {"result": _without_keys(encoded(await run.call(bound(key))))}
        except (LeaseError, Paused, StoreError):
            raise
        except Exception as error:
            said = f"{type(error).__name__}: {redacted(str(error))}"
            run.run.notice(f"The tool {call.name} failed, and the model was told: {shorten(said, 200)}", call.name)
            await run.run.effects.log_failure(key, said)
            raise _ToolFailure(said) from error

    try:
        if (tool := tools.get(call.name)) is None:
            raise _ToolFailure(f"There is no tool {call.name}. The tools are: {', '.join(tools)}.")
        bound, named = tool._bind(call.arguments), await run.run.effects.identity_of_tool(tool.keyed)
        made = Call(
            tool.function,
            run.run.effects.key(run.scope, "tool", place, named, call.arguments),
            site=[run.scope, named],
            old=OldCall(tool.function, (run.scope, "tool", place), None),
        )
        recorded_as, stored = await run.effect(made, make)
        outcome = decoded(stored)
    except _ToolFailure as failure:
        outcome = {"error": str(failure)}
    result, is_error = as_json(outcome.get("result")), "error" in outcome
    text = f"Error: {outcome['error']}" if is_error else result
    text = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
    node = run.add(Effect(call.name, {"arguments": call.arguments} | as_json(outcome)), edges, place)
    run.note_time(node, recorded_as)
    run.emit(
        "failed" if is_error else "finished" if was_made else "replayed", call.name, place, edges, inputs, text, result
    )
    return Message("tool", text, (ToolResult(call.name, text, call.id, is_error),)), node


def _without_keys(result: Json) -> Json:
    """A result goes to the store and to the model, and neither is to get an API key."""
    return json.loads(without_api_keys(json.dumps(result)))
