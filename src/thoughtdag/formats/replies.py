"""A model's reply, in whichever format it turns out to be."""

from thoughtdag.formats import dag_math, diagram, plain
from thoughtdag.graph import Trace
from thoughtdag.inputs.replies import split_thinking

READERS = {dag_math.FORMAT: dag_math.read_text, diagram.FORMAT: diagram.read_text, plain.FORMAT: plain.read_text}


def read_reply(text: str) -> Trace:
    """The trace in a reply: DAG-MATH, a Diagram of Thought or a plain solution. Its faults are its findings."""
    return read_as(text)


def read_as(text: str, format: str | None = None, at: int | None = None) -> Trace:
    """`at` is the line of the record that holds the text. Without it, lines are those of the text."""
    reply = without_reasoning(text)
    return READERS[format or format_of(reply)](reply, at)


def without_reasoning(text: str) -> str:
    """The reply after its `<think>` block, on the lines where it stood."""
    reply = split_thinking(text).reply
    return "\n" * text.count("\n", 0, max(0, text.rfind(reply))) + reply


def format_of(reply: str) -> str:
    """By the sign that comes first, since a step of one format may quote the other."""
    signs = [(sign.start(), each.FORMAT) for each in (dag_math, diagram) if (sign := each.SIGN.search(reply))]
    return min(signs)[1] if signs else plain.FORMAT
