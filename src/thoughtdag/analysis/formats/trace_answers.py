"""Applying graders to a trace: finding its answer, attaching a gold answer, and building the grader's row."""

from dataclasses import replace

from thoughtdag.analysis.formats import graph_of_thoughts, plain
from thoughtdag.analysis.graders import Grade, Grader, GraderRow, find_answer, grade, shown_gold
from thoughtdag.analysis.graders.registry import GRADERS
from thoughtdag.graph import Json, Replaced, Trace
from thoughtdag.graph.node_text import text_of
from thoughtdag.inputs.rows import NO_VALUE


def stated_answer(value: Json) -> str | None:
    """An answer as a field gives it: a bare value, a sentence, or a whole worked solution."""
    return None if value is None else shown_gold({"gold": value})


def with_gold(trace: Trace, gold: Json) -> Trace:
    """The trace with a gold answer as a file gives it, such as an option's index or a worked solution."""
    if gold is None or gold != gold or (isinstance(gold, str) and NO_VALUE.fullmatch(gold.strip())):
        return trace
    row = trace.row | {"gold": gold}
    return replace(trace, row=row, gold=shown_gold(row | {"problem": trace.problem}))


def row_of(trace: Trace) -> GraderRow:
    """What a grader sees. It gets the gold answer as the file gave it, unless another has been put in its place."""
    row = {"choices": [], **trace.row, "problem": trace.problem}
    return row if trace.gold is not None and shown_gold(row) == trace.gold else row | {"gold": trace.gold}


def standing_steps(trace: Trace) -> dict[str, str]:
    """The text of each step that no repair has replaced, by its id."""
    return {id: step.text for id, step in trace.steps().items() if not trace.graph.marks(id, Replaced)}


def answered(trace: Trace) -> Trace:
    """The trace with the answer that the default grader finds. An output that did not finish has none."""
    if trace.output and trace.output.ending in ("cut-off", "failed"):
        return replace(trace, answer=None)
    return replace(trace, answer=grade_trace(trace, row_of(trace), GRADERS["auto"]).answer)


def grade_trace(trace: Trace, row: GraderRow, grader: Grader) -> Grade:
    """Grade a trace. An answer that it has already is taken as stated, unless it was only a guess from its text."""
    current = list(standing_steps(trace).values())
    is_as_written = trace.output is not None and len(current) == len(trace.steps())
    reply = trace.output.reply if trace.output and is_as_written else "\n".join(current)
    if grader not in GRADERS.values():
        return grade(reply, row, grader, stated=trace.answer)
    if trace.format == graph_of_thoughts.FORMAT:  # its final thought is a whole state, with the problem in it
        reply = trace.answer or ""
    elif trace.format not in (plain.FORMAT, "checked"):
        reply = "" if trace.final is None else text_of(trace.graph[trace.final].content)
    found = grade(reply, row, grader)
    if trace.answer in (None, found.answer, reply.strip()):
        return found
    # A guess knew nothing of the gold answer's kind, or of the problem's options.
    is_a_guess = trace.answer == find_answer(reply) or trace.answer == grade(reply, {}).answer
    return found if is_a_guess else grade(reply, row, grader, stated=trace.answer)
