"""The default strategy: steps that are checked and repaired, and agreement between several drafts.

No check can see a misreading, so drafts are drawn until one answer is clearly ahead. Where there is nothing to
check, it is one chain of thought.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast, get_args

from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.audits.checks import CheckChoice
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.graders.answers.equality import is_value
from thoughtdag.analysis.maths import calculations
from thoughtdag.engine.flows.operators import flow, gather, generate, given
from thoughtdag.engine.flows.prompts import prompt
from thoughtdag.engine.flows.thoughts import Pool, Thought, at_least_one
from thoughtdag.errors import InputError
from thoughtdag.graph import Trace
from thoughtdag.graph.findings import finding
from thoughtdag.strategies.agreement import lead_of, support, with_problem
from thoughtdag.strategies.authors import node_of
from thoughtdag.strategies.cot import think
from thoughtdag.strategies.drafts import draft_prompt
from thoughtdag.strategies.faults import AS_WRITTEN, Fault, first_fault, with_repair
from thoughtdag.strategies.problem_kinds import ProblemKind, kind_of_problem
from thoughtdag.strategies.step_parents import linked


def checked(
    problem: Thought[str],
    *,
    n: int = 6,
    lead: int = 2,
    kind: str = "auto",
    examples: bool = True,
    checks: Sequence[CheckChoice] = (),
) -> Thought[Trace]:
    """Up to `n` drafts. It stops once an answer has `lead` more drafts than any other."""
    at_least_one(min(n, lead), "Each of n and lead")
    if kind not in (kinds := ("auto", *get_args(ProblemKind))):
        raise InputError(f"checked has no kind {kind!r}. Choose from {', '.join(kinds)}.")
    method = Method(checks=checks, thinking=False)

    @flow
    def settle(drafts: Pool[Trace], drawn: int) -> Thought[Trace]:
        # A run is known by this outer flow's shape, so the problem's value is taken one flow further in.
        return draw_or_choose(problem, drafts, drawn)

    @flow
    def draw_or_choose(text: Thought[str], drafts: Pool[Trace], drawn: int) -> Thought[Trace]:
        taken_as = kind_of_problem(text.value) if kind == "auto" else cast(ProblemKind, kind)
        sound = [draft for draft in drafts.value if is_sound(draft, method)]
        # Answers in words cannot be counted as votes, so one that passes its checks is enough.
        can_vote = taken_as != "prose" or any(map(is_calculated, drafts.value))
        more = min(n - drawn, lead - lead_of(sound) if can_vote else int(not sound))
        if more <= 0:
            best = drafts.score(partial(standing, sound=sound)).keep_best()
            return best.map(partial(with_agreement, method=method, kind=taken_as), drafts)

        def mended(draft: Thought[Trace]) -> Thought[Trace]:
            lacks_parents = taken_as == "prose" and not draft.value.declares_parents and is_calculated(draft.value)
            read = draft.map(linked) if lacks_parents else draft
            return repaired(read.map(with_problem, text), text, method)

        fresh = generate(draft_prompt(taken_as, examples) or think, text, n=range(drawn, drawn + more))
        return settle(gather(drafts, fresh.for_each(mended), skip_lost=True), drawn + more)

    return settle(gather(), 0)


def is_calculated(draft: Trace) -> bool:
    """Whether a reply has worked out a value, whatever the problem looked like."""
    return is_value(draft.answer or "") and any(calculations(step.text) for step in draft.steps().values())


def is_sound(draft: Trace, method: Method) -> bool:
    audit = audit_trace(draft, method)
    return audit.derivation.isdisjoint(audit.refuted)


def standing(draft: Trace, sound: list[Trace]) -> float:
    """How many sound drafts reach its answer. Being sound itself breaks a tie."""
    return support(draft, sound) + (draft in sound) / 2


def with_agreement(draft: Trace, drafts: list[Trace], method: Method, kind: ProblemKind) -> Trace:
    """A draft that gives the answer only since its repair is no second opinion, so it is counted apart."""
    agreeing = [other for other in drafts if support(draft, [other])]
    as_written = [replace(other, answer=other.labels.get(AS_WRITTEN, other.answer)) for other in agreeing]
    counts = {"drafts": len(drafts), "agreeing": len(agreeing), "agreeing_as_written": support(draft, as_written)}
    audit = audit_trace(draft, method)
    findings = list(draft.findings)
    if all(audit.status(id) == "unchecked" for id in audit.derivation):
        findings.append(finding("nothing-checked", "No step behind the answer could be checked.", draft.final))
    return replace(draft, labels=draft.labels | counts | {"kind": kind}, findings=tuple(findings))


@prompt(str, parse=lambda reply: reply.strip().partition("\n")[0], temperature=0.5)
def redo(problem: str, fault: Fault) -> str:
    return f"{_account(problem, fault)}\nWrite only that step again, corrected, in one line."


@prompt(str, temperature=0.5)
def go_on(problem: str, fault: Fault) -> str:
    return f"{_account(problem, fault)}\nWrite that step again, corrected, and go on from it to the end."


def _account(problem: str, fault: Fault) -> str:
    known = "".join(f"\n{premise}" for premise in fault.premises)
    why = f"It is false: {fault.witness}." if fault.witness else "It uses a number that has since been corrected."
    return f"Problem: {problem}\n\nSteps so far:{known or ' none'}\n\nNext step: {fault.text}\n{why}"


def repaired(draft: Thought[Trace], problem: Thought[str], method: Method) -> Thought[Trace]:
    """The draft, once no step is false or out of date, or its revisions have run out."""

    @flow
    def mend(draft: Thought[Trace]) -> Thought[Trace]:
        fault = first_fault(draft.value, method)
        if fault is None:
            return draft
        ask = redo if draft.value.declares_parents else go_on
        replies = generate(ask, problem, given(fault), scope=fault.step) if fault.recalculated is None else gather()
        return mend(repair(draft, given(fault), replies))

    return mend(draft)


@flow
def repair(draft: Thought[Trace], fault: Thought[Fault], replies: Pool[str]) -> Thought[Trace]:
    for reply in replies:
        return draft.map(partial(with_repair, reply=node_of(reply)), fault, reply)
    return draft.map(with_repair, fault, given(fault.value.recalculated or fault.value.text))
