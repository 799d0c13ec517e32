"""DAG-Math's three stages for a solution that exists: split it, find each step's parents, and justify each."""

import functools
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from thoughtdag.analysis.formats.plain import read_steps
from thoughtdag.analysis.graders import find_answer
from thoughtdag.analysis.maths import numbers
from thoughtdag.engine.flows.operators import flow, generate
from thoughtdag.engine.flows.prompts import Prompt, prompt
from thoughtdag.engine.flows.reply_types import ReplyType
from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.graph import Edge, Graph, Node, Step, Trace
from thoughtdag.strategies.agreement import same_answer
from thoughtdag.strategies.step_parents import cited_in, linked
from thoughtdag.strategies.stepwise import one_step, so_far

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


@dataclass(frozen=True)
class StepInContext:
    """One step, which is the last of `steps`, with all that comes before it."""

    problem: str
    steps: tuple[str, ...]
    parents: tuple[int, ...] = ()
    """Until the model names some, the steps whose numbers it uses: a small model names none for any step."""
    justification: str = ""


def split(problem: str, solution: str) -> str:
    return (
        f"Problem: {problem}\n\nSolution:\n{solution}\n\nSplit this solution into a list of steps that each state "
        "one fact or make one calculation. Keep its words, its numbers and its answer, even where they are wrong."
    )


def find_parents(place: StepInContext) -> str:
    return (
        f"{so_far(place.problem, place.steps)}\n\nWhich earlier steps does step {len(place.steps)} use directly? "
        "Reply with a JSON list of the fewest step numbers that it needs, which is empty if it uses only the problem."
    )


def justify(place: StepInContext) -> str:
    sources = " and ".join(f"Step {parent}" for parent in place.parents) or "the problem"
    return (
        f"{so_far(place.problem, place.steps)}\n\n"
        f"In one sentence, say how step {len(place.steps)} follows from {sources}."
    )


@flow
def annotated(problem: Thought[str], written: Thought[list[str]], *, keep_steps: bool) -> Thought[Trace]:
    """A stage whose replies keep breaking its rules leaves an empty pool, which is an error that says why."""
    steps = written if keep_steps else _split(problem, written.map("\n".join))
    return problem.map(places, steps).each().for_each(with_parents).for_each(with_justification).map(as_trace)


@flow
def _split(problem: Thought[str], solution: Thought[str]) -> Thought[list[str]]:
    def faithful(steps: list[str]) -> list[str]:
        text = "\n".join(steps)
        if invented := _values(re.sub(r"(?im)^\W*step \d+", "", text)) - _values(f"{problem.value} {solution.value}"):
            raise ValueError(f"the solution does not have the number {min(invented)}")
        if (answer := find_answer(solution.value)) and not same_answer(answer, find_answer(steps[-1]) or ""):
            raise ValueError(f"its last step does not state the answer, {answer}")
        return steps

    reply = Annotated[list[_Text], Field(min_length=1), AfterValidator(faithful)]
    return generate(prompt(reply, temperature=0.3)(split), problem, solution).first()


def places(problem: str, steps: list[str]) -> list[StepInContext]:
    by_numbers = linked(read_steps(steps)).graph
    return [StepInContext(problem, tuple(steps[: int(node.id)]), tuple(map(int, node.parents))) for node in by_numbers]


def with_parents(place: Thought[StepInContext]) -> Thought[StepInContext]:
    if not (earlier := len(place.value.steps) - 1):
        return place
    return place.map(set_parents, generate(_choosing_among(earlier), place).first())


@functools.cache
def _choosing_among(earlier: int) -> Prompt[list[int], StepInContext]:
    """The schema offers only earlier steps, so a server that enforces it cannot give a bad parent."""
    choice: Any = Literal[tuple(range(1, earlier + 1))]
    reply = ReplyType[list[int]](Annotated[list[choice], Field(max_length=earlier)], None)
    # By `parse`, since a schema in the system message would differ at each step and defeat the prompt cache.
    return prompt(list[int], parse=reply.read, schema=reply.schema, temperature=0.2)(find_parents)


def with_justification(place: Thought[StepInContext]) -> Thought[StepInContext]:
    allowed = {*place.value.parents, len(place.value.steps)}

    def read(reply: str) -> str:
        sentence = one_step(reply)
        if strangers := set(cited_in(sentence)) - allowed:
            raise ValueError(f"it cites step {min(strangers)}, which is not a parent")
        return sentence

    return place.map(set_justification, generate(prompt(str, parse=read, temperature=0.3)(justify), place).first())


def set_parents(place: StepInContext, parents: list[int]) -> StepInContext:
    return replace(place, parents=tuple(sorted(set(parents))) or place.parents)


def set_justification(place: StepInContext, justification: str) -> StepInContext:
    return replace(place, justification=justification)


def as_trace(places: list[StepInContext]) -> Trace:
    graph = Graph(
        Node(str(len(each.steps)), Step(each.steps[-1], each.justification), tuple(Edge(str(p)) for p in each.parents))
        for each in places
    )
    return Trace(graph, "dag-math", True, str(len(places)), find_answer("\n".join(places[-1].steps)))


def _values(text: str) -> set[Fraction]:
    return {number.value for number in numbers(text)}
