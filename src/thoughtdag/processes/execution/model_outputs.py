"""Extract a step's output from a model's reply. Prose and code stay as they were written."""

import re

from thoughtdag.analysis.formats import read_reply
from thoughtdag.analysis.formats.trace_answers import standing_steps
from thoughtdag.analysis.graders import find_answer
from thoughtdag.graph import Candidate, Computed, Graph, Json, Trace
from thoughtdag.inputs import latex_json
from thoughtdag.inputs.think_tags import split_thinking
from thoughtdag.processes.numbers import JSON_NUMBER, loads
from thoughtdag.processes.schemas import Mismatch, Schema

_FENCED = re.compile(r"^```[^\n]*\n(.*?)^```[ \t]*$", re.DOTALL | re.MULTILINE)
_MARKER = re.compile(
    r"(?:^|(?<=[.!?] ))[#* ]{0,8}(?:(?i:(?:so|thus|therefore|hence),? )?(?i:the (?:final )?answer is)\b"
    r"|(?:Final [Aa]nswer|Answer)\**:|####(?= -?\$?\d[\d,.]*\Z))(?:\*\*)?:?(?:\*\*(?=\s))?",
    re.MULTILINE,
)
_SHORT = re.compile(r"\*\*([^*\n]+?)\.?\*\*\.?|(\S*[^\s.])\.")
_MOST_OPENINGS = 200


def reply_behind(trace: Trace, calls: Graph) -> str:
    """The model's own text if the trace is one plain reply; if a strategy built or repaired it, its steps."""
    steps = list(standing_steps(trace).values())
    if trace.format == "plain":
        for node in calls:
            text = node.content.value if isinstance(node.content, Candidate | Computed) else None
            if isinstance(node.content, Candidate) and not isinstance(text, str):
                text = node.content.reply
            if isinstance(text, str) and [step.text for step in read_reply(text).steps().values()] == steps:
                return split_thinking(text).reply.strip()
    return "\n".join(steps).strip()


def final_answer(reply: str) -> str | None:
    """The whole answer that the reply marks at its end, outside any code. None if it marks none."""
    prose = _FENCED.sub(lambda code: "`" * len(code[0]), reply)
    last_line = prose.rstrip("$]\\ \n").rpartition("\n")[2]
    if re.search(r"\\boxed\s*\{.+\}[\s$\\)\].*]*\Z", last_line[-2000:]):
        return find_answer(last_line)
    if not (markers := list(_MARKER.finditer(prose))):
        return None
    line, _, more = (rest := reply[markers[-1].end() :]).partition("\n")
    if line.strip() and more.strip():  # it went on, so that was not the last word
        return None
    short = _SHORT.fullmatch(rest := rest.strip())
    return (short[1] or short[2]) if short else rest or None


def typed_value(reply: str, schema: Schema, *, wrapped: bool = False) -> Json:
    """The value of this type in a reply. Raises ValueError with the reason.

    Args:
        reply: All that the model wrote.
        schema: The type.
        wrapped: The value was asked for as the field `value` of an object.
    """
    if schema.type in ("object", "list", "any") or wrapped:
        found = _json_in(reply)
        if wrapped and isinstance(found, dict) and "value" in found:
            return schema.checked(found["value"], loosely=True)
        if isinstance(found, dict) and schema.fields:  # a field that nobody asked for does no harm
            return schema.checked({name: found[name] for name in found if name in schema.fields}, loosely=True)
        if found is not None and schema.type in ("object", "list", "any"):
            return schema.checked(found, loosely=True)
        if schema.type in ("object", "list", "any"):
            raise Mismatch({"": "holds no JSON"})
    answer = final_answer(reply) or reply.strip()
    bare = answer.removesuffix(".")
    return schema.checked(bare if schema.type == "number" and JSON_NUMBER.fullmatch(bare) else answer, loosely=True)


def _json_in(reply: str) -> Json:
    """The last object or list that is not inside another: an answer comes after the reasoning."""
    found, position = None, 0
    for _ in range(_MOST_OPENINGS):
        if not (opening := re.compile(r"[\[{]").search(reply, position)):
            break
        end = latex_json.end_of_value(reply, opening.start())
        try:
            value = loads(reply[opening.start() : end])
        except ValueError:
            position = end or opening.end()
        else:
            # After an object, "[1]" is a citation.
            found, position = found if isinstance(found, dict) and isinstance(value, list) else value, end or len(reply)
    return found
