"""Diagram of Thought (Zhang and Yao, 2024): propose, criticise, refine, and summarise what was validated.

The model writes the texts and this code writes the records, so the trace is always well formed.
"""

import re
from dataclasses import dataclass, replace
from functools import partial

from thoughtdag.analysis.formats import read_reply
from thoughtdag.engine.flows.operators import flow, gather, generate, given
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Thought
from thoughtdag.graph import Trace
from thoughtdag.strategies.authors import node_of, with_authors
from thoughtdag.strategies.stepwise import concludes, one_step, refutation, so_far

_VERDICT = re.compile(
    r"\b(?:(invalid|not valid|incorrect|not correct|wrong|no)|valid|correct|right|yes)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Critique:
    valid: bool
    text: str


@dataclass(frozen=True)
class Diagram:
    problem: str
    rounds: tuple[tuple[str, Critique], ...] = ()
    replies: tuple[str | None, ...] = ()
    """The node that wrote each proposal and each critique, in turn. None where the model was not asked."""

    @property
    def validated(self) -> list[str]:
        return [proposal for proposal, critique in self.rounds if critique.valid]


def read_critique(reply: str) -> Critique:
    if (verdict := _VERDICT.search(reply)) is None:
        raise ValueError("it says neither valid nor invalid")
    return Critique(not verdict[1], reply.strip())


@prompt(str, parse=one_step, temperature=0.7)
def propose(diagram: Diagram) -> str:
    task = (
        'Write only the next step, in one line. If nothing is left to work out, write "The answer is" and the answer.'
    )
    for proposal, critique in diagram.rounds[-1:]:
        if not critique.valid:
            task = f"This next step was refused: {proposal}\nWhy: {critique.text}\n{task}"
    return f"{so_far(diagram.problem, diagram.validated)}\n\n{task}"


@prompt(Critique, parse=read_critique, temperature=0.3)
def criticise(diagram: Diagram, proposal: str) -> str:
    return (
        f"{so_far(diagram.problem, diagram.validated)}\n\nProposed next step: {proposal}\n\n"
        'Is it right? Begin with "Valid" or "Invalid", and give the reason in one sentence.'
    )


@prompt(str, temperature=0.3)
def summarise(diagram: Diagram) -> str:
    return f'{so_far(diagram.problem, diagram.validated)}\n\nSum these up, and end with "The answer is" and the answer.'


def diagram(problem: Thought[str], *, rounds: int = 10) -> Thought[Trace]:
    return grow(problem.map(Diagram), rounds)


@flow
def grow(diagram: Thought[Diagram], left: int) -> Thought[Trace]:
    if not left or any(map(concludes, diagram.value.validated)):
        return finish(diagram, generate(summarise, diagram).first())
    proposal = generate(propose, diagram, scope=str(left)).first()
    return grow(review(diagram, proposal), left - 1)


@flow
def review(diagram: Thought[Diagram], proposal: Thought[str]) -> Thought[Diagram]:
    if witness := refutation([*diagram.value.validated, proposal.value], diagram.value.problem):
        return add_round(diagram, proposal, gather(), f"Invalid: {witness}.")  # no need to ask for an opinion
    return add_round(diagram, proposal, generate(criticise, diagram, proposal), "The critic gave no verdict.")


@flow
def add_round(
    diagram: Thought[Diagram], proposal: Thought[str], critiques: Pool[Critique], refusal: str
) -> Thought[Diagram]:
    """`refusal` stands in for a critique where the model gave none."""
    for critique in critiques:
        return diagram.map(partial(with_round, replies=(node_of(proposal), node_of(critique))), proposal, critique)
    refused = given(Critique(False, refusal))
    return diagram.map(partial(with_round, replies=(node_of(proposal), None)), proposal, refused)


def with_round(diagram: Diagram, proposal: str, critique: Critique, replies: tuple[str, str | None]) -> Diagram:
    return replace(diagram, rounds=(*diagram.rounds, (proposal, critique)), replies=(*diagram.replies, *replies))


@flow
def finish(diagram: Thought[Diagram], summary: Thought[str]) -> Thought[Trace]:
    return diagram.map(partial(as_trace, reply=node_of(summary)), summary)


def as_trace(diagram: Diagram, summary: str, reply: str) -> Trace:
    def node(id: int, role: str, text: str, *edges: tuple[int, str]) -> str:
        links = "".join(f"@edge src={source} dst={id} kind={kind}\n" for source, kind in edges)
        return f"@node id={id} role={role}\n{links}@@len={len(text.encode())}@@{text}\n"

    records, validated = node(1, "problem", diagram.problem), [1]
    for number, (proposal, critique) in enumerate(diagram.rounds, 1):
        id, follows_refusal = 2 * number, number > 1 and not diagram.rounds[number - 2][1].valid
        refined = [(id - 2, "refine"), (id - 1, "refine")] if follows_refusal else []
        records += node(id, "proposer", proposal, (validated[-1], "use"), *refined)
        records += node(id + 1, "critic", critique.text, (id, "critique"))
        records += f"@status target={id} mark={'validated' if critique.valid else 'invalidated'} just={id + 1}\n"
        if critique.valid:
            validated.append(id)
    sources = [(id, "use") for id in validated[1:] or validated]
    trace = read_reply(records + node(2 * len(diagram.rounds) + 2, "summarizer", summary, *sources))
    return with_authors(trace, {str(id): each for id, each in enumerate([*diagram.replies, reply], 2)})
