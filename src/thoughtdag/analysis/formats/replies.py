"""`read_reply`, which detects the format of a model's reply and parses it into a trace."""

from dataclasses import replace

from thoughtdag.analysis.formats import dag_math, plain
from thoughtdag.analysis.formats.diagram_of_thought import reader as diagram
from thoughtdag.analysis.formats.trace_answers import answered
from thoughtdag.graph import Output, Trace
from thoughtdag.graph.traces import Ending
from thoughtdag.inputs.think_tags import split_thinking

READERS = {dag_math.FORMAT: dag_math.read_text, diagram.FORMAT: diagram.read_text, plain.FORMAT: plain.read_text}


def read_reply(text: str) -> Trace:
    r"""Parse a model's reply into a trace. Its format is detected: DAG-MATH, Diagram of Thought or plain text.

    Args:
        text: All that the model wrote, with any thinking tags.

    Returns:
        The trace, with its answer. Faults of format are in its `findings`, and raise nothing.

    Example:
        >>> trace = read_reply("There are 4 * 6 = 24 jars.\nThe answer is 24.")
        >>> trace.format, len(trace.steps()), trace.answer
        ('plain', 2, '24')
    """
    return answered(read_output(text))


def read_output(text: str, format: str | None = None, at: int | None = None, *, opened: bool = False) -> Trace:
    """The trace in all that a model wrote, with its thinking kept beside it.

    `at` is the line of the record that holds the text. Without it, lines are those of the text.
    `opened` says that the prompt opened the thinking.
    """
    parts = split_thinking(text, opened=opened, to_grade=True)
    reply = "\n" * text.count("\n", 0, max(0, text.rfind(parts.reply))) + parts.reply  # on the lines where it stood
    trace = READERS[format or format_of(reply)](reply, at)
    if parts.thinking and not parts.reply:  # it has not failed to keep to a format: it has not begun
        trace = replace(trace, findings=())
    ending: Ending | None = "cut-off" if parts.unfinished else "finished" if parts.ended else None
    return replace(trace, output=Output(parts.reply, parts.thinking, len(text), ending=ending))


def format_of(reply: str) -> str:
    """The format whose marker comes first in the reply, since a step of one format may quote the other."""
    signs = [(sign.start(), each.FORMAT) for each in (dag_math, diagram) if (sign := each.SIGN.search(reply))]
    return min(signs)[1] if signs else plain.FORMAT
