"""The plan behind the `atoms` strategy: made from a model's questions, worked by the rules, and read as a trace."""

from dataclasses import replace
from typing import NamedTuple, TypeAlias

from pydantic import BaseModel

from thoughtdag.analysis.graders import find_answer
from thoughtdag.graph import Edge, Finding, Graph, Node, Step, Trace
from thoughtdag.plans import Part, Plan, briefings, readiness, rules
from thoughtdag.strategies.authors import with_authors

SPLIT, WHOLE, FINAL = "split", "whole", "final"


class AtomAnswer(NamedTuple):
    summary: str
    node: str


Attempts: TypeAlias = dict[str, AtomAnswer | None]
"""Each atom that was tried, with the model's reply, or None where it failed."""


class Question(BaseModel):
    text: str
    uses: list[int] = []
    otherwise: str | None = None


def plan_of(problem: str, questions: list[Question]) -> Plan:
    """Two approaches: the questions and then a conclusion, or else the problem whole."""
    plan = Plan(problem)
    if questions:
        plan = rules.decompose(rules.add(plan, SPLIT, "", or_group="approach"), SPLIT, _parts(questions))
    return rules.add(plan, WHOLE, problem, or_group="approach")


def _parts(questions: list[Question]) -> list[Part]:
    parts = []
    for number, question in enumerate(questions, 1):
        id, needs = f"q{number}", tuple(f"q{used}" for used in question.uses if 1 <= used < number)
        other = (question.otherwise or "").strip()
        parts.append(Part(id, question.text, needs, id if other else ""))
        if other:
            parts.append(Part(f"{id} otherwise", other, needs, id))
    used = {needed for part in parts for needed in part.depends_on}
    unused = tuple(id for number in range(1, len(questions) + 1) if (id := f"q{number}") not in used)
    return [*parts, Part(FINAL, "What is the answer?", unused)]


def sequence(plan: Plan) -> dict[str, list[str]]:
    """The atoms to try, each with those whose attempts decide whether it is ready, which come before it."""
    earlier: dict[str, list[str]] = {}
    for id, atom in plan.atoms.items():
        if id != SPLIT:
            related = [each for other in (*atom.depends_on, id) for each in _choices(plan, other)]
            earlier[id] = [each for each in ([FINAL] if id == WHOLE else related) if each in earlier]
    return earlier


def _choices(plan: Plan, id: str) -> list[str]:
    return plan.shape.choices.get(plan.atoms[id].or_group, [id])


def replayed(plan: Plan, attempts: Attempts) -> Plan:
    """In the plan's order, so that the result does not depend on which reply came first."""
    for id in plan.atoms:
        if id in attempts and id in readiness.ready(plan):
            reply = attempts[id]
            plan = rules.fail(plan, id, "no usable reply") if reply is None else rules.resolve(plan, id, reply.summary)
    return plan


def trace_of(plan: Plan, attempts: Attempts) -> Trace:
    """One step for each resolved atom, and a last one with the answer."""
    resolved = [id for id, state in readiness.states(plan).items() if state == "resolved" and id != SPLIT]
    numbers = {id: str(number) for number, id in enumerate(resolved, 1)}
    graph = Graph()
    for id in resolved:
        edges = tuple(Edge(numbers[needed]) for needed in briefings.context(plan, id)["bindings"])
        why = "" if id in (WHOLE, FINAL) else plan.atoms[id].description
        graph.add(Node(numbers[id], Step(plan.bindings[id].summary, why), edges))
    answer = find_answer(plan.bindings[resolved[-1]].summary)
    final = graph.add(Node(str(len(graph) + 1), Step(f"The answer is {answer}."), (Edge(numbers[resolved[-1]]),)))
    replies = {numbers[id]: reply.node for id in resolved if (reply := attempts.get(id))}
    return with_authors(Trace(graph, "atoms", True, final.id, answer, plan.goal), replies)


def with_fallbacks(trace: Trace, attempts: Attempts) -> Trace:
    """The trace, with a finding for each question that was given up, and one if the split itself was."""
    said = [f"The question {id} got no usable reply" for id, reply in attempts.items() if reply is None]
    if WHOLE in attempts:
        why = "its questions did not lead to an answer" if said else "the model gave no usable split"
        said.append(f"The problem was answered whole, since {why}")
    return replace(trace, findings=tuple(Finding("fallback", "warning", message) for message in said))
