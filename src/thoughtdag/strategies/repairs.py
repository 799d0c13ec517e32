"""The flow that repairs a draft: by recalculation where arithmetic settles a step, and else by asking the model."""

from functools import partial

from thoughtdag.auditing.method import Method
from thoughtdag.flows.operators import flow, gather, generate, given
from thoughtdag.flows.prompts import prompt
from thoughtdag.flows.thoughts import Pool, Thought
from thoughtdag.graph import Trace
from thoughtdag.strategies.authors import node_of
from thoughtdag.strategies.faults import Fault, first_fault, with_repair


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
