"""Short steps, each checked exactly, and agreement between several drafts.

A false step is repaired, and only what depends on it is redone. No check can see a misreading, so drafts
are drawn until one answer is clearly ahead.
"""

from dataclasses import replace
from functools import partial

from thoughtdag.auditing import audit_trace
from thoughtdag.flows.operators import flow, gather, generate, given
from thoughtdag.flows.prompts import prompt
from thoughtdag.flows.thoughts import Pool, Thought, at_least_one
from thoughtdag.formats import read_reply
from thoughtdag.graph import Trace
from thoughtdag.maths import find_answer
from thoughtdag.strategies.agreement import lead_of, support, with_problem
from thoughtdag.strategies.authors import node_of
from thoughtdag.strategies.links import linked
from thoughtdag.strategies.repairs import AS_WRITTEN, Fault, first_fault, with_repair

_EXAMPLES = [
    (
        "A baker makes 6 trays of 12 rolls. She keeps 8 rolls and sells the rest in bags of 4 for $3 a bag. "
        "How much does she earn?",
        "The baker makes 6 * 12 = 72 rolls.\n"
        "After keeping 8 rolls, she has 72 - 8 = 64 rolls to sell.\n"
        "With 4 rolls in a bag, she fills 64 / 4 = 16 bags.\n"
        "At $3 a bag, she earns 16 * 3 = 48 dollars.\n"
        "The answer is 48.",
    ),
    (
        "Omar has 30 stamps. Lena has 5 fewer than twice as many as Omar. Lena gives away 20% of her stamps. "
        "How many stamps do they have together now?",
        "Twice as many as Omar is 2 * 30 = 60 stamps.\n"
        "Lena has 5 fewer than that, so she has 60 - 5 = 55 stamps.\n"
        "She gives away 20% of them, which is 55 * 0.2 = 11 stamps.\n"
        "So Lena has 55 - 11 = 44 stamps left.\n"
        "Together they have 30 + 44 = 74 stamps.\n"
        "The answer is 74.",
    ),
]


def read_draft(reply: str) -> Trace:
    draft = linked(read_reply(reply))
    if errors := [finding.message for finding in draft.findings if finding.severity == "error"]:
        raise ValueError(errors[0])
    if find_answer(reply) is None and draft.answer in (None, reply.strip()):
        raise ValueError("it states no answer")
    return draft


@prompt(
    Trace,
    parse=read_draft,
    system="Solve the problem step by step, with one calculation in each line.",
    examples=_EXAMPLES,
    temperature=0.5,
)
def work_out(problem: str) -> str:
    return problem


@prompt(str, parse=lambda reply: reply.strip().partition("\n")[0], temperature=0.5)
def redo(problem: str, fault: Fault) -> str:
    known = "".join(f"\n{premise}" for premise in fault.premises)
    why = f"It is false: {fault.witness}." if fault.witness else "It uses a number that has since been corrected."
    return (
        f"Problem: {problem}\n\nSteps so far:{known or ' none'}\n\nNext step: {fault.text}\n{why}\n"
        "Write only that step again, corrected, in one line."
    )


def checked(problem: Thought[str], *, n: int = 6, lead: int = 2) -> Thought[Trace]:
    """Up to `n` drafts. It stops once an answer has `lead` more drafts than any other."""

    def mended(draft: Thought[Trace]) -> Thought[Trace]:
        return mend(draft.map(with_problem, problem), problem)

    @flow
    def settle(drafts: Pool[Trace], drawn: int) -> Thought[Trace]:
        # Draw just as many as could give the leader its lead.
        more = min(n - drawn, lead - lead_of([draft for draft in drafts.value if is_sound(draft)]))
        if more > 0:
            fresh = generate(work_out, problem, n=more, scope=f"after {drawn}" if drawn else "")
            return settle(gather(drafts, fresh.for_each(mended)), drawn + more)
        return drafts.score(standing, drafts).keep_best().map(with_agreement, drafts)

    at_least_one(min(n, lead), "Each of n and lead")
    return settle(gather(), 0)


def is_sound(draft: Trace) -> bool:
    audit = audit_trace(draft)
    return audit.derivation.isdisjoint(audit.refuted)


def standing(draft: Trace, drafts: list[Trace]) -> float:
    return support(draft, [other for other in drafts if is_sound(other)]) + is_sound(draft) / 2


def with_agreement(draft: Trace, drafts: list[Trace]) -> Trace:
    """A draft that gives the answer only since its repair is no second opinion, so it is counted apart."""
    agreeing = [other for other in drafts if support(draft, [other])]
    counts = {"drafts": len(drafts), "agreeing": len(agreeing)}
    as_written = support(
        draft, [replace(other, answer=other.labels.get(AS_WRITTEN, other.answer)) for other in agreeing]
    )
    return replace(draft, labels=draft.labels | counts | {"agreeing_as_written": as_written})


@flow
def mend(draft: Thought[Trace], problem: Thought[str]) -> Thought[Trace]:
    fault = first_fault(draft.value)
    if fault is None:
        return draft
    # Where arithmetic alone cannot settle it, the model does.
    replies = generate(redo, problem, given(fault), scope=fault.step) if fault.recalculated is None else gather()
    return mend(repair(draft, given(fault), replies), problem)


@flow
def repair(draft: Thought[Trace], fault: Thought[Fault], replies: Pool[str]) -> Thought[Trace]:
    for reply in replies:
        return draft.map(partial(with_repair, reply=node_of(reply)), fault, reply)
    return draft.map(with_repair, fault, given(fault.value.recalculated or fault.value.text))
