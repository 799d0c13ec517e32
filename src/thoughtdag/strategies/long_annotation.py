"""Parents for the steps of long thinking, which a model names a window of steps at a time."""

import json
from collections import defaultdict
from dataclasses import dataclass

from thoughtdag.analysis.thinking.results import working_of
from thoughtdag.common.strings import shorten
from thoughtdag.engine.flows.operators import flow, gather, generate, given
from thoughtdag.engine.flows.prompts import Prompt, prompt
from thoughtdag.engine.flows.reply_types import ReplyType
from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.graph import Edge, Graph, Node, Step, Trace

WINDOW = 15
_BEFORE = 45
_MOST_RECALLED = 20
_LONGEST_STEP = 600
_PARENTS = ReplyType[dict[int, list[int]]](dict[int, list[int]], None)


@dataclass(frozen=True)
class Window:
    """Some steps to label, which are the last that are shown."""

    problem: str
    shown: dict[int, str]
    """By number, from 1: those just before the window, and earlier ones whose numbers it uses."""
    first: int


def link_steps(window: Window) -> str:
    steps = "\n".join(f"{number}. {text}" for number, text in window.shown.items())
    last = max(window.shown)
    example = json.dumps({window.first: [], window.first + 1: [window.first]})
    return (
        f"Problem: {window.problem}\n\nSteps of a model's reasoning; early ones may be left out:\n{steps}\n\n"
        f"For each of the steps {window.first} to {last}, which earlier steps does it use directly? Name the fewest "
        "that it needs, and none if it uses only the problem. Reply with one JSON object that maps each of these "
        f"step numbers to a list of step numbers, as in {example}."
    )


def windows(problem: str, steps: list[str]) -> list[Window]:
    sources = defaultdict(list)
    for step, source in working_of(steps, problem, with_uses=True).uses:
        sources[step // WINDOW].append(source)
    found = []
    for start in range(0, len(steps), WINDOW):
        near = range(max(0, start - _BEFORE), min(start + WINDOW, len(steps)))
        recalled = sorted({step for step in sources[start // WINDOW] if step < near.start})[-_MOST_RECALLED:]
        shown = {step + 1: shorten(steps[step], _LONGEST_STEP) for step in (*recalled, *near)}
        found.append(Window(problem, shown, start + 1))
    return found


def _asking_for(window: Window) -> Prompt[dict[int, list[int]], Window]:
    wanted = range(window.first, max(window.shown) + 1)

    def read(reply: str) -> dict[int, list[int]]:
        parents = _PARENTS.read(reply)
        for step in wanted:
            if step not in parents:
                raise ValueError(f"it has no list for step {step}")
            if strangers := [each for each in parents[step] if each >= step or each not in window.shown]:
                raise ValueError(f"step {step} names {strangers[0]}, which is not an earlier step that is shown")
        return {step: sorted(set(parents[step])) for step in wanted}

    lists = {str(step): {"type": "array", "items": {"type": "integer"}} for step in wanted}
    schema = {"type": "object", "properties": lists, "required": list(lists), "additionalProperties": False}
    return prompt(dict[int, list[int]], parse=read, schema=schema, feedback=True, temperature=0.2)(link_steps)


@flow
def annotated_in_windows(problem: Thought[str], steps: Thought[list[str]]) -> Thought[Trace]:
    """The steps are kept as they are, and get no justifications."""
    labelled = (generate(_asking_for(each), given(each)).first() for each in windows(problem.value, steps.value))
    return steps.map(as_trace, gather(*labelled))


def as_trace(steps: list[str], labelled: list[dict[int, list[int]]]) -> Trace:
    nodes = (
        Node(str(step), Step(steps[step - 1].strip()), tuple(Edge(str(parent)) for parent in parents))
        for window in labelled
        for step, parents in window.items()
    )
    return Trace(Graph(nodes), "dag-math", True, str(len(steps)))
