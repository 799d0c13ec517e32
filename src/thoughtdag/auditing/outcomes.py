"""A trace's outcome: correct, wrong, undecided, no answer, unfinished, looping, failed or malformed."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias, get_args

from thoughtdag.formats import plain
from thoughtdag.formats.trace_answers import grade_trace, row_of
from thoughtdag.graders import Grade, Grader, grade
from thoughtdag.graders.registry import GRADERS
from thoughtdag.graph import Output, Trace
from thoughtdag.inputs.think_tags import marks_an_answer
from thoughtdag.thinking.loops import loop_start

Outcome: TypeAlias = Literal[
    "correct", "wrong", "undecided", "no-answer", "unfinished", "looping", "failed", "malformed"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

_LONG_REPLY = 1500
"""Characters. No cap on tokens is so low as to cut a shorter one."""
_AN_END = re.compile(r"(?:[.!?。！？*`\"”]|\\\]|\$\$|\\end\{\w+\*?\}|</\w+>)\s*\Z")


class GradedOutcome(NamedTuple):
    outcome: Outcome | None
    grade: Grade


def result_of(trace: Trace, grader: Grader, value: object = None) -> GradedOutcome:
    """A trace's outcome and grade.

    A trace that did not finish has no answer, whatever numbers it holds. A malformed one is never correct.
    `value` is a strategy's typed result, which is then graded in place of the text.
    """
    row, output = row_of(trace), trace.output
    is_graded = row["gold"] is not None or not needs_gold(grader)
    lost = Grade(None, False if is_graded else None)
    if output and (ending := _early_end(output)) and (trace.well_formed or ending == "failed"):
        return GradedOutcome(ending, lost)
    found = grade_trace(trace, row, grader) if value is None else grade(value, row, grader)
    if not trace.well_formed:
        return GradedOutcome("malformed", replace(found, correct=lost.correct if found.correct is None else False))
    if output and found.grader in ("math", "choice") and trace.format == plain.FORMAT and _breaks_off(output):
        return GradedOutcome("unfinished", lost)
    if not is_graded and trace.solved is not None:
        found = replace(found, correct=trace.solved)
    elif not is_graded:
        return GradedOutcome(None if trace.graph else "no-answer", found)
    if found.correct is None:
        return GradedOutcome("undecided", found)
    no_answer = found.answer is None and (grader in GRADERS.values() or not trace.graph)
    return GradedOutcome("correct" if found.correct else "no-answer" if no_answer else "wrong", found)


def _early_end(output: Output) -> Outcome | None:
    if output.ending == "failed":
        return "failed"
    if output.ending == "finished":
        return None
    if loop_start(output.reply if output.reply.strip() else output.thinking if output.ending else "") is not None:
        return "looping"
    return "unfinished" if output.ending == "cut-off" else None


def _breaks_off(output: Output) -> bool:
    """Whether a reply with no stop reason looks truncated: it is long, marks no answer, and stops mid-sentence."""
    reply = output.reply
    is_long = output.ending is None and output.characters >= _LONG_REPLY and len(reply) >= _LONG_REPLY / 5
    return is_long and not _AN_END.search(reply[-40:]) and not marks_an_answer(reply[-_LONG_REPLY:])


def needs_gold(grader: Grader) -> bool:
    """Whether a grader needs a gold answer. A user's may go by other columns, such as a task's tests."""
    return grader in GRADERS.values() or getattr(grader, "needs_gold", False)
