"""Grouping traces by their answers."""

from dataclasses import replace

from thoughtdag.analysis import graders
from thoughtdag.analysis.formats.trace_answers import answered
from thoughtdag.graph import Trace


def answer_of(trace: Trace) -> str | None:
    return trace.answer


def with_problem(trace: Trace, problem: str) -> Trace:
    """The problem may change the answer: where it has options, that is an option's letter."""
    return answered(replace(trace, problem=problem))


def same_answer(one: str, other: str) -> bool:
    return graders.same_answer(one, other, {})


def support(trace: Trace, others: list[Trace]) -> int:
    """How many of the others reach this trace's answer."""
    answers = filter(None, map(answer_of, others))
    return 0 if trace.answer is None else sum(same_answer(trace.answer, answer) for answer in answers)


def lead_of(traces: list[Trace]) -> int:
    """By how many traces the commonest answer is ahead of the next."""
    if not traces:
        return 0
    leader = max(traces, key=lambda trace: support(trace, traces))
    rivals = [support(trace, traces) for trace in traces if not support(trace, [leader])]
    return support(leader, traces) - max(rivals, default=0)
