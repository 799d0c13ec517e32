"""The results that a trace computes, in its thinking and then in its reply, with the ids of their steps."""

from dataclasses import dataclass

from thoughtdag.analysis.audits.checks import statements_of
from thoughtdag.analysis.audits.steps import step_id
from thoughtdag.analysis.graders import find_answer
from thoughtdag.analysis.thinking.results import Working, working_of
from thoughtdag.analysis.thinking.steps import LONGEST, split_steps
from thoughtdag.graph import Replaced, Step, Trace, Turn
from thoughtdag.inputs.rows import Fields

_REFERENCE_NAMES = ("gold", "reference_solution", "gt_cot", "reference", "solution", "answer")


@dataclass(frozen=True)
class TraceWorking:
    ids: list[str]
    texts: list[str]
    thoughts: int
    """How many of the steps are thinking."""
    working: Working

    def step_computing(self, size: float) -> str | None:
        """The id of the first step that computes a result of this size."""
        return next((self.ids[result.step] for result in self.working.results if result.size == size), None)


def working_of_trace(trace: Trace) -> TraceWorking:
    thoughts = split_steps(trace.output.thinking[:LONGEST]) if trace.output and trace.output.thinking.strip() else []
    steps = {step_id(position): text for position, text in enumerate(thoughts)} | reply_steps(trace)
    texts = list(steps.values())
    return TraceWorking(list(steps), texts, len(thoughts), working_of(texts, trace.problem, trace.answer))


def reply_steps(trace: Trace) -> dict[str, str]:
    """The text of each step that has not been replaced."""
    steps = (node for node in trace.graph if isinstance(node.content, Step | Turn))
    return {node.id: statements_of(node) for node in steps if not trace.graph.marks(node.id, Replaced)}


def working_of_reference(trace: Trace) -> TraceWorking | None:
    """The record's worked solution, if any: the gold answer itself, or a column other than the reply's."""
    row, reply = Fields(trace.row), trace.output.reply.strip() if trace.output else ""
    columns = map(row.find, _REFERENCE_NAMES)
    values = (value[0] if isinstance(value, list) and len(value) == 1 else value for value in columns)
    worked = (each for each in values if isinstance(each, str) and len(each.split()) > 3 and reply not in each)
    if (text := next(worked, trace.gold if len((trace.gold or "").split()) > 3 else None)) is None:
        return None
    texts = split_steps(text)
    ids = [str(number) for number in range(1, len(texts) + 1)]
    return TraceWorking(ids, texts, 0, working_of(texts, trace.problem, find_answer(text)))
