"""Steps and decisions that a model does. Each attempt is a flow of its own, and its reasoning is kept in the run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from thoughtdag.errors import ModelError, ThoughtdagError
from thoughtdag.flows.evaluation import Evaluation
from thoughtdag.flows.operators import generate, given
from thoughtdag.flows.prompts import prompt
from thoughtdag.flows.thoughts import Thought, jobs_of
from thoughtdag.graph import Trace
from thoughtdag.graph.labels import as_text
from thoughtdag.processes.elements import Decision, Question
from thoughtdag.processes.state import NodeState
from thoughtdag.runtime.runs import Run
from thoughtdag.strategies.registry import find_strategy


def record_name(id: str, node: NodeState) -> str:
    return f"{id}/revision-{node.revision}/attempt-{node.attempt}"


async def ask(run: Run, id: str, node: NodeState, work: Question | Decision, text: str, context: Sequence[str]) -> str:
    if node.revision:
        why = f"with this comment:\n{node.comment}" if node.comment else "without a comment."
        text += f"\n\nYour earlier answer:\n{as_text(node.previous)}\n\nIt was sent back {why}\n\nWrite a new answer."
    name = record_name(id, node)
    evaluation = Evaluation(run, (run.id, name))
    try:
        value = await evaluation.value_of(*jobs_of(_flow(work, text, "\n\n".join(context))))
    except ThoughtdagError:
        await run.save(name, evaluation.record().to_json())
        raise
    trace = replace(value, id=name, problem=text) if isinstance(value, Trace) else None
    await run.save(name, evaluation.record(trace).to_json())
    answer = trace.answer if trace else value
    if answer is None:
        raise ModelError("the model's reasoning came to no answer")
    return str(answer).strip()


def _flow(work: Question | Decision, text: str, context: str) -> Thought[Any]:
    if isinstance(work, Decision):
        choose = prompt(Literal[tuple(work.options)], system=context)(step)
        return generate(choose, given(f"{text}\n\nChoose one of: {', '.join(work.options)}.")).first()
    if work.strategy:
        return find_strategy(work.strategy)(given(f"{context}\n\n{text}".strip()))
    return generate(prompt(str, system=context)(step), given(text)).first()


def step(text: str) -> str:
    return text
