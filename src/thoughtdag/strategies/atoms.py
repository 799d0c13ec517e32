"""Atom of Thoughts: split the problem into questions, answer each from the summaries that it needs, and backtrack.

A question that fails gives way to its alternative, and a split that fails to answering the problem whole.
"""

from functools import partial

from pydantic import BaseModel, Field

from thoughtdag.analysis.graders import find_answer
from thoughtdag.analysis.maths import check_step
from thoughtdag.engine.flows.operators import flow, gather, generate, given
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Thought
from thoughtdag.graph import Trace
from thoughtdag.plans import Plan, briefings, readiness
from thoughtdag.strategies.atoms_plan import (
    FINAL,
    WHOLE,
    AtomAnswer,
    Attempts,
    Question,
    plan_of,
    replayed,
    sequence,
    trace_of,
    with_fallbacks,
)
from thoughtdag.strategies.authors import node_of
from thoughtdag.strategies.cot import ENDING

MOST_QUESTIONS = 6


class _Split(BaseModel):
    questions: list[Question] = Field(min_length=1, max_length=MOST_QUESTIONS)


_PROBLEM = "A baker makes 6 trays of 12 rolls and 30 buns. She keeps 8 rolls. How many pieces are left to sell?"
_QUESTIONS = (
    '{"questions": [{"text": "How many rolls does she make?", "uses": [], "otherwise": "What is 6 times 12?"}, '
    '{"text": "How many rolls are left after she keeps 8?", "uses": [1], "otherwise": null}]}'
)


@prompt(
    _Split,
    system='List the small questions that lead to the answer, without answering them. "uses" gives the numbers of '
    'the earlier questions that one needs, from 1. "otherwise" is another way to ask it, or null.',
    examples=[(_PROBLEM, _QUESTIONS)],
    temperature=0.5,
)
def split(problem: str) -> str:
    return problem


def _asking(problem: str, known: list[str], question: str) -> str:
    facts = "".join(f"\n{fact}" for fact in known)
    return f"Problem: {problem}\n\nKnown:{facts or ' nothing yet'}\n\nQuestion: {question}"


def _sound(reply: str) -> str:
    if (check := check_step(reply)).status == "refuted":
        raise ValueError(check.witness)
    return reply.strip()


def _conclusive(reply: str) -> str:
    if find_answer(reply) is None:
        raise ValueError("it states no answer")
    return reply.strip()


_BRIEFLY = "Answer only the question, in one sentence with its calculation. Use what is known."
_ROLLS, _LEFT = "She makes 6 * 12 = 72 rolls.", "She has 72 - 8 = 64 rolls left."
_STEP = (_asking(_PROBLEM, [_ROLLS], "How many rolls are left after she keeps 8?"), _LEFT)
_END = (_asking(_PROBLEM, [_LEFT], "What is the answer?"), "She has 64 + 30 = 94 pieces to sell. The answer is 94.")


@prompt(str, parse=_sound, system=_BRIEFLY, examples=[_STEP], temperature=0.5, tries=2)
def answer(problem: str, known: list[str], question: str) -> str:
    return _asking(problem, known, question)


@prompt(
    str,
    parse=lambda reply: _sound(_conclusive(reply)),
    system=_BRIEFLY,
    examples=[_END],
    temperature=0.5,
    tries=2,
)
def conclude(problem: str, known: list[str], question: str) -> str:
    return _asking(problem, known, question)


# The last resort, so a false step is left for the audit to report.
@prompt(str, parse=_conclusive, temperature=0.5)
def answer_whole(problem: str) -> str:
    return f"{problem}\n{ENDING}"


def atoms(problem: Thought[str]) -> Thought[Trace]:
    return work_through(generate(split, problem).map(_first_split), problem)


def _first_split(splits: list[_Split]) -> list[Question]:
    return splits[0].questions if splits else []


@flow
def work_through(questions: Thought[list[Question]], problem: Thought[str]) -> Thought[Trace]:
    """Each atom is tried when those that it needs have ended, and the rules say whether it is still wanted."""
    plan, start = plan_of(problem.value, questions.value), questions.map(_no_attempts)
    ended: dict[str, Thought[Attempts]] = {}
    for id, earlier in sequence(plan).items():
        ended[id] = attempt(plan, id, problem, gather(start, *(ended[each] for each in earlier)).map(_merged))

    def as_trace(attempts: Attempts) -> Trace:
        return with_fallbacks(trace_of(replayed(plan, attempts), attempts), attempts)

    return ended[WHOLE].map(as_trace)


@flow
def attempt(plan: Plan, id: str, problem: Thought[str], before: Thought[Attempts]) -> Thought[Attempts]:
    now = replayed(plan, before.value)
    if id not in readiness.ready(now):
        return before
    if id == WHOLE:
        return note(before, id, gather(generate(answer_whole, problem).first()))
    context = briefings.context(now, id)
    known = before.map(_summaries, given(list(context["bindings"])))
    replies = generate(conclude if id == FINAL else answer, problem, known, given(context["description"]), scope=id)
    return note(before, id, replies)


@flow
def note(before: Thought[Attempts], id: str, replies: Pool[str]) -> Thought[Attempts]:
    return before.map(partial(_with, nodes=list(map(node_of, replies))), given(id), replies)


def _no_attempts(questions: list[Question]) -> Attempts:
    return {}


def _merged(attempts: list[Attempts]) -> Attempts:
    return {id: summary for each in attempts for id, summary in each.items()}


def _summaries(attempts: Attempts, ids: list[str]) -> list[str]:
    return [reply.summary if (reply := attempts[id]) else "" for id in ids]


def _with(attempts: Attempts, id: str, replies: list[str], nodes: list[str]) -> Attempts:
    return attempts | {id: next(map(AtomAnswer, replies, nodes), None)}
