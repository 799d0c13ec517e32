"""Tool calling: a typed function's schema for the model, and the making and recording of each call."""

import functools
import inspect
import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from thoughtdag.errors import InputError, LeaseError, Paused, StoreError
from thoughtdag.flows.return_types import decoded, encoded
from thoughtdag.graph import Edge, Effect, Json, Message, ToolCall, ToolResult
from thoughtdag.graph.codec import first_problem
from thoughtdag.graph.values import as_json
from thoughtdag.models.function import name_of
from thoughtdag.runtime.effects import Call
from thoughtdag.runtime.storage.store import Entry
from thoughtdag.strings import shorten

if TYPE_CHECKING:
    from thoughtdag.flows.evaluation import Evaluation

_NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)  # what every provider takes
_KEY = "idempotency_key"


class Tool:
    """A function that a model may call. The model sees its name, docstring and annotations."""

    def __init__(self, function: Callable[..., Any]) -> None:
        from pydantic import ConfigDict, Field, PydanticUserError, create_model

        self.function, self.name = function, name_of(function)
        if not callable(function) or not _NAME.fullmatch(self.name):
            raise InputError(f"A tool is a function with a name of plain letters and digits, and {self.name} is not.")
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

    def bind(self, arguments: Json) -> Callable[[str], "functools.partial[Any]"]:
        """A function from an idempotency key to the bound call. Raises ValueError if the arguments do not fit."""
        if not isinstance(arguments, dict):
            raise ValueError(f"The arguments for {self.name} are not a JSON object.")
        try:
            read = self._arguments.model_validate_json(json.dumps(arguments))
        except ValueError as error:
            raise ValueError(f"The arguments do not fit {self.name}: {first_problem(error)}.") from error
        values = [(each, getattr(read, f"field_{number}")) for number, each in enumerate(self._parameters)]
        positional = [value for each, value in values if each.kind is each.POSITIONAL_ONLY]
        named = {each.name: value for each, value in values if each.kind is not each.POSITIONAL_ONLY}
        return lambda key: functools.partial(
            self.function, *positional, **named, **({_KEY: key} if self._takes_key else {})
        )


def toolbox(functions: Sequence[Callable[..., Any]]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for tool in map(Tool, [functions] if callable(functions) else functions):
        if tools.setdefault(tool.name, tool) is not tool:
            raise InputError(f"Two tools of one prompt have the name {tool.name}. Give one another.")
    return tools


async def use_tool(
    run: "Evaluation", tools: dict[str, Tool], call: ToolCall, place: str, turn: str
) -> tuple[Message, str]:
    """Make one tool call, or replay it. Returns the message for the model, and the id of the call's node.

    `place` identifies the call: the key of the sample that asks for it, and its position. `turn` is that sample's node.
    """
    edges, inputs = (Edge(turn, "tool"),), (call.arguments,)
    was_made = False

    async def make(key: str) -> Json:
        nonlocal was_made
        was_made = True
        run.emit("started", call.name, place, edges, inputs)
        outcome = await _outcome_of(run, bound(key))
        return (await run.run.journal.write([Entry(key, "effect", outcome)]))[key]

    try:
        if (tool := tools.get(call.name)) is None:
            raise ValueError(f"There is no tool {call.name}. The tools are: {', '.join(tools)}.")
        bound = tool.bind(call.arguments)
    except ValueError as error:
        outcome = {"error": str(error)}
    else:
        scope = (run.run.version.family, run.scope, "tool", place)
        _, stored = await run.effect(
            Call.of_tool(tool.function, scope, await run.run.effects.traits_of_tool(tool.function)), make
        )
        outcome = decoded(stored)
    result, is_error = as_json(outcome.get("result")), "error" in outcome
    text = f"Error: {outcome['error']}" if is_error else result
    text = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
    node = run.add(Effect(call.name, {"arguments": call.arguments} | as_json(outcome)), edges, place)
    run.emit(
        "failed" if is_error else "finished" if was_made else "replayed", call.name, place, edges, inputs, text, result
    )
    return Message("tool", text, (ToolResult(call.name, text, call.id, is_error),)), node


async def _outcome_of(run: "Evaluation", call: Callable[[], Any]) -> Json:
    """The tool's result or its error. An error is recorded too, since the model's next turn depends on it."""
    try:
        return {"result": encoded(await run.call(call))}
    except (LeaseError, Paused, StoreError):
        raise
    except Exception as error:
        said = f"{type(error).__name__}: {error}"
        run.run.notice(f"The tool {name_of(call)} failed, and the model was told: {shorten(said, 200)}", name_of(call))
        return {"error": said}
