"""A trace's outcome, and whose grade it rests on: the log's own, or a grader's."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias, get_args

from thoughtdag.analysis.formats import plain
from thoughtdag.analysis.formats.trace_answers import grade_trace, row_of
from thoughtdag.analysis.graders import Grade, Grader, grade
from thoughtdag.analysis.graders.registry import GRADERS
from thoughtdag.analysis.thinking.loops import loop_start
from thoughtdag.errors import GraderError
from thoughtdag.graph import Output, Trace
from thoughtdag.inputs.think_tags import marks_an_answer

TraceOutcome: TypeAlias = Literal[
    "correct", "wrong", "undecided", "no-answer", "unfinished", "looping", "failed", "malformed"
]
OUTCOMES: tuple[TraceOutcome, ...] = get_args(TraceOutcome)
LOG = "log"

_BROKEN = ("unreadable", "bad-json", "cut-off", "no-steps")
_LONG_REPLY = 1500
_AN_END = re.compile(r"(?:[.!?。！？*`\"”]|\\\]|\$\$|\\end\{\w+\*?\}|</\w+>)\s*\Z")
# What no sentence and no formula ends with.
_DANGLING = re.compile(
    r"(?:[,:;=+×÷/^_(\[{\\，：、]|\s[-*<>]|\\(?:frac|d?frac\{[^{}]*\}|times|cdot|sqrt|left|right|pm|le|ge|end|begin)"
    r"|\b(?:a|the|an|of|to|by|in|on|at|for|from|with|into|as|and|or|but|if|that|which|where|when|since|because|is|are"
    r"|was|were|be|has|have|we|can|must|will|their|its|equals|gives|get|than|both|each"
    r"|[Tt]he answer|If|So|The|We|Then|Thus|Since|Therefore|Now|This|To))\s*\Z"
)
_PAIRS = (("{", "}"), ("\\[", "\\]"), ("\\(", "\\)"), ("\\begin{", "\\end{"))


class Graded(NamedTuple):
    outcome: TraceOutcome | None
    grade: Grade
    matches: bool | None = None
    """The grader's verdict, also where the log's grade counts."""
    failure: str | None = None
    """What the grader raised."""


def result_of(trace: Trace, grader: Grader, value: object = None, choice: object = "auto") -> Graded:
    """A trace's outcome and grade. `value` is a strategy's typed result, which is then graded in place of the text.

    `choice` is what the user asked for. With "auto", the log's grade counts unless it is a plain match with a gold
    answer. With "log", it always does.
    """
    if is_broken(trace):
        return Graded("malformed", Grade(None, None))
    try:
        ours = _by_grader(trace, grader, value)
    except GraderError as error:
        return Graded("failed", Grade(None, None), failure=str(error))
    output = trace.output or Output("")
    if choice not in ("auto", LOG) or (choice == "auto" and not _log_counts(output, ours)):
        return ours._replace(matches=False if ours.outcome == "undecided" else ours.grade.correct)
    return _by_log(output, ours)


def is_broken(trace: Trace) -> bool:
    """Whether the log's record cannot be read, which says nothing of the model."""
    return trace.output is None and not trace.graph and any(found.code in _BROKEN for found in trace.findings)


def needs_gold(grader: Grader) -> bool:
    """Whether a grader needs a gold answer. A user's may go by other columns, such as a task's tests."""
    return grader in GRADERS.values() or getattr(grader, "needs_gold", False)


def _log_counts(output: Output, ours: Graded) -> bool:
    if not output.plain_match:
        return output.recorded is not None or bool(output.metric)
    # A harness that finds the words of a text answer has its own aliases and its own idea of the same words.
    is_in_words = ours.grade.grader == "text" and not ours.grade.correct and (output.recorded or 0) >= 1
    return output.recorded is not None and (ours.grade.correct is None or is_in_words)


def _by_log(output: Output, ours: Graded) -> Graded:
    recorded, found = output.recorded, ours.grade
    # The last number of a poem or a program is no answer, so our opinion counts only on one that is declared.
    matches = found.correct if found.correct or found.declared or output.plain_match else None
    is_early = ours.outcome in ("unfinished", "looping", "failed")
    if recorded is None or (ours.outcome == "failed" and recorded < 1):
        return Graded(ours.outcome if is_early else None, Grade(found.answer, None))
    outcome: TraceOutcome | None = "wrong"
    if recorded >= 1:
        outcome = "correct"
    elif is_early or ours.outcome == "malformed" or (ours.outcome == "no-answer" and not recorded):
        outcome = ours.outcome
    name = f"{LOG}: {output.metric}" if output.metric else LOG
    score = recorded if 0 < recorded < 1 else None
    return Graded(outcome, Grade(found.answer, recorded >= 1, name, score, declared=found.declared), matches)


def _by_grader(trace: Trace, grader: Grader, value: object) -> Graded:
    """A trace that did not finish has no answer, whatever numbers it holds. A malformed one is never correct."""
    row, output = row_of(trace), trace.output
    is_graded = row["gold"] is not None or not needs_gold(grader)
    lost = Grade(None, False if is_graded else None)
    if output and output.ending == "failed":
        return Graded("failed", Grade(None, None))
    if output and (ending := _early_end(output)) and trace.well_formed:
        return Graded(ending, lost)
    found = grade_trace(trace, row, grader) if value is None else grade(value, row, grader)
    if not trace.well_formed:
        return Graded("malformed", replace(found, correct=lost.correct if found.correct is None else False))
    if output and trace.format == plain.FORMAT and grader in GRADERS.values() and _breaks_off(output, found):
        return Graded("unfinished", lost)
    if not is_graded and trace.solved is not None:
        found = replace(found, correct=trace.solved)
    elif not is_graded:
        return Graded(None if trace.graph else "no-answer", found)
    if found.correct is None:
        return Graded("undecided", found)
    no_answer = found.answer is None and (grader in GRADERS.values() or not trace.graph)
    return Graded("correct" if found.correct else "no-answer" if no_answer else "wrong", found)


def _early_end(output: Output) -> TraceOutcome | None:
    if output.ending == "finished":
        return None
    if loop_start(output.reply if output.reply.strip() else output.thinking if output.ending else "") is not None:
        return "looping"
    return "unfinished" if output.ending == "cut-off" else None


def _breaks_off(output: Output, found: Grade) -> bool:
    """Whether a reply with no stop reason states no answer, and ends in the middle of a sentence or a formula."""
    reply, is_a_value = output.reply.rstrip(), found.grader in ("math", "choice")
    if output.ending or found.declared or (found.correct and not is_a_value) or _AN_END.search(reply[-40:]):
        return False
    dangles = " " in reply and _DANGLING.search(reply[-40:]) is not None
    if not is_a_value:
        return dangles and reply[-1] != ";"
    if dangles or any(reply.count(opening) > reply.count(closing) for opening, closing in _PAIRS):
        return True
    if marks_an_answer(reply[-_LONG_REPLY:]):
        return False
    last = reply[-_LONG_REPLY:].rpartition("\n")[2]
    is_in_a_formula = last.count("$") % 2 == 1 and bool(re.search(r"\$(?![\d.,]+(?:\s|\Z))[^$]*\Z", last))
    # A short reply may well end on its result with no full stop, but hardly on other words after whole sentences.
    sentences = re.split(r"(?<=[.!?:])\s+", reply[-_LONG_REPLY:])
    trails_off = len(sentences) > 2 and found.grader == "math" and not re.search(r"\d", sentences[-1])
    return is_in_a_formula or trails_off or len(reply) >= _LONG_REPLY
