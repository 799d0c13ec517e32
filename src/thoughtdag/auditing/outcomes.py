"""How a trace ended, and whether its answer is right."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias, get_args

from thoughtdag.formats import plain
from thoughtdag.formats.answers import stated_answer
from thoughtdag.graders import Grade, Grader, Row, grade
from thoughtdag.graders.registry import GRADERS
from thoughtdag.graph import Output, Trace
from thoughtdag.inputs.replies import marks_an_answer
from thoughtdag.maths import find_answer
from thoughtdag.thinking.loops import loop_start

Outcome: TypeAlias = Literal[
    "correct", "wrong", "undecided", "no-answer", "unfinished", "looping", "failed", "malformed"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

_LONG_REPLY = 1500
"""Characters. No cap on tokens is so low as to cut a shorter one."""
_AN_END = re.compile(r"(?:[.!?。！？*`\"”]|\\\]|\$\$|\\end\{\w+\*?\}|</\w+>)\s*\Z")


class Result(NamedTuple):
    outcome: Outcome | None
    grade: Grade


def result_of(trace: Trace, grader: Grader) -> Result:
    """A trace that did not finish has no answer, whatever numbers it holds. A malformed one is never correct."""
    row, output = row_of(trace), trace.output
    is_graded = row["gold"] is not None or grader not in GRADERS.values()
    lost = Grade(None, False if is_graded else None)
    if output and (ending := _early_end(output)) and (trace.well_formed or ending == "failed"):
        return Result(ending, lost)
    found = _grade(trace, row, grader)
    if not trace.well_formed:
        return Result("malformed", replace(found, correct=lost.correct if found.correct is None else False))
    if output and found.grader in ("math", "choice") and trace.format == plain.FORMAT and _breaks_off(output):
        return Result("unfinished", lost)
    if not is_graded and trace.solved is not None:
        found = replace(found, correct=trace.solved)
    elif not is_graded:
        return Result(None if trace.graph else "no-answer", found)
    if found.correct is None:
        return Result("undecided", found)
    no_answer = found.answer is None and (grader in GRADERS.values() or not trace.graph)
    return Result("correct" if found.correct else "no-answer" if no_answer else "wrong", found)


def row_of(trace: Trace) -> Row:
    """What a grader sees. It gets the gold answer as the file gave it, unless another has been put in its place."""
    given = trace.row.get("gold")
    gold = given if given is not None and stated_answer(given) == trace.gold else trace.gold
    return {**trace.row, "problem": trace.problem, "gold": gold, "choices": trace.row.get("choices") or []}


def _grade(trace: Trace, row: Row, grader: Grader) -> Grade:
    steps = "\n".join(step.text for step in trace.steps().values())
    reply = trace.output.reply if trace.output else steps
    if trace.format != plain.FORMAT:
        return grade(reply if trace.answer is not None else "", row, grader, stated=trace.answer)
    # The reader's own guess at the answer knew nothing of the gold one's kind.
    is_a_guess = trace.answer is None or trace.answer == find_answer(steps) or trace.answer == find_answer(reply)
    return grade(reply, row, grader, stated=None if is_a_guess else trace.answer)


def _early_end(output: Output) -> Outcome | None:
    if output.ending == "failed":
        return "failed"
    if output.ending == "finished":
        return None
    if loop_start(output.reply if output.reply.strip() else output.thinking if output.ending else "") is not None:
        return "looping"
    return "unfinished" if output.ending == "cut-off" else None


def _breaks_off(output: Output) -> bool:
    """With no stop reason to go by: a long reply that marks no answer, and stops in the middle of a sentence."""
    reply = output.reply
    is_long = output.ending is None and output.characters >= _LONG_REPLY and len(reply) >= _LONG_REPLY / 5
    return is_long and not _AN_END.search(reply[-40:]) and not marks_an_answer(reply[-_LONG_REPLY:])
