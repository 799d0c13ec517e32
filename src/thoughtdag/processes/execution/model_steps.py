"""Run a step or a decision with a model. Each attempt is its own flow, and its reasoning is saved in the run."""

import functools
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from thoughtdag.engine.flows.evaluation import Evaluation
from thoughtdag.engine.flows.operators import generate, given
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Thought, jobs_of
from thoughtdag.engine.runtime.runs import Run
from thoughtdag.errors import ModelError, ThoughtdagError
from thoughtdag.graph import Json, Trace
from thoughtdag.processes.elements import Decision, ModelStep
from thoughtdag.processes.execution.model_outputs import final_answer, reply_behind, typed_value
from thoughtdag.processes.numbers import as_written
from thoughtdag.processes.schemas import Schema
from thoughtdag.processes.state import NodeState
from thoughtdag.strategies.registry import find_strategy


def record_name(id: str, node: NodeState) -> str:
    return f"{id}/revision-{node.revision}/attempt-{node.attempt}"


async def ask(
    run: Run,
    id: str,
    node: NodeState,
    work: ModelStep | Decision,
    text: str,
    context: Sequence[str],
    schema: Schema | None,
) -> Json:
    """The step's output: a value of the type `schema`, or without one, text."""
    if node.previous is not None:
        why = f"with this comment:\n{node.comment}" if node.comment else "without a comment."
        earlier = as_written(node.previous)
        text += f"\n\nYour earlier answer:\n{earlier}\n\nIt was sent back {why}\n\nWrite a new answer."
    name = record_name(id, node)
    evaluation = Evaluation(run, (run.id, name))
    try:
        value = await evaluation.value_of(*jobs_of(_flow(work, text, "\n\n".join(context), schema)))
    except ThoughtdagError:
        await run.save(name, evaluation.record().to_json())
        raise
    trace = replace(value, id=name, problem=text) if isinstance(value, Trace) else None
    await run.save(name, (record := evaluation.record(trace)).to_json())
    if trace:
        return _conclusion(reply_behind(trace, record.graph), schema)
    return value.strip() if isinstance(value, str) else value


def _flow(work: ModelStep | Decision, text: str, context: str, schema: Schema | None) -> Thought[Any]:
    if isinstance(work, Decision):
        choose = prompt(Literal[tuple(work.options)], system=context)(step)
        return generate(choose, given(f"{text}\n\nChoose one of: {', '.join(work.options)}.")).first()
    if work.strategy:
        return find_strategy(work.strategy)(given(f"{context}\n\n{text}\n\n{_wanted(schema)}".strip()))
    if schema is None or schema == Schema("text"):
        return generate(prompt(str, system=context)(step), given(text)).first()
    return generate(_typed_prompt(schema, context), given(text)).first()


def _typed_prompt(schema: Schema, context: str) -> Any:
    """A prompt that retries a reply of the wrong type. Servers need an object at the root, so others are wrapped."""
    wrapped = schema.type not in ("object", "any")
    whole = Schema("object", fields={"value": schema}) if wrapped else schema
    sent = whole.to_json() | {"additionalProperties": False} if whole.fields else None
    instruction = "Reply with JSON only" + (f", matching this schema: {_shown(whole)}" if sent else ".")
    system = f"{context}\n\n{instruction}".strip()
    parse = functools.partial(typed_value, schema=schema, wrapped=wrapped)
    return prompt(object, parse=parse, schema=sent, system=system)(step)


def _wanted(schema: Schema | None) -> str:
    if schema is None:
        return ""
    if schema.type in ("object", "list"):
        return f"The answer must be JSON, matching this schema: {_shown(schema)}"
    return f"The answer must be {'JSON' if schema.type == 'any' else schema.expected}."


def _shown(schema: Schema) -> str:
    return json.dumps(schema.to_json(), ensure_ascii=False)


def _conclusion(reply: str, schema: Schema | None) -> Json:
    if not reply:
        raise ModelError("the model's reasoning came to no answer")
    try:
        return typed_value(reply, schema) if schema else final_answer(reply) or reply
    except ValueError as error:
        raise ModelError(f"the model's answer does not fit the step's output: {error}") from None


def step(text: str) -> str:
    return text
