"""Parsing what a reader yields into a `Trace`. This is the slow part of reading, so a worker process may do it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thoughtdag.analysis.formats import dag_math, graph_of_thoughts, own_json, plain, replies
from thoughtdag.analysis.formats.diagram_of_thought import reader as diagram
from thoughtdag.analysis.formats.trace_answers import stated_answer, with_gold
from thoughtdag.analysis.readers.base import Generation
from thoughtdag.analysis.readers.fields import LABELS, USUAL_NAMES, ReadOptions
from thoughtdag.common.strings import plain_name, shorten
from thoughtdag.errors import GraphError
from thoughtdag.graph import Effect, Graph, Json, Output, Trace
from thoughtdag.graph.findings import finding
from thoughtdag.graph.node_text import as_text, text_of
from thoughtdag.graph.traces import Ending
from thoughtdag.inputs import latex_json
from thoughtdag.inputs.rows import Fields, Row, identifier
from thoughtdag.inputs.think_tags import split_thinking

UNKNOWN = "unknown"

_ENDINGS: dict[str, Ending | None] = {
    **dict.fromkeys(("stop", "endturn", "stopsequence", "eos", "eostoken", "endoftext", "completed"), "finished"),
    **dict.fromkeys(("length", "maxtokens", "maxoutputtokens", "modellength", "modelcontextwindowexceeded"), "cut-off"),
    **dict.fromkeys(("toolcalls", "tooluse", "functioncall"), "finished"),
    **dict.fromkeys(("pauseturn", "incomplete"), "cut-off"),
    "unknown": None,
    "none": None,
}
# What scripts write in place of a reply.
_FAILURE = re.compile(
    r"\s*\[?(?:API |Request )?(?:Error|Exception)\]?[:\s].{0,200}?"
    r"(?:failed to|request|time[d ]*out|rate.?limit|\bcode:? [45]\d\d|connection)",
    re.IGNORECASE,
)
_LONGEST_LETTER = 16


@dataclass(frozen=True, slots=True)
class TraceEntry:
    """One output, not yet parsed into a trace. A `Row` is a broken record, or a document in thoughtdag's JSON."""

    content: Generation | Row | Trace
    source: str = ""
    name: str = ""
    """The id of a trace that has none of its own."""
    system: str = ""
    """Its system's name, unless it names its model: its file, or its folder where a file is one reply."""

    @property
    def document(self) -> Json:
        """The document, if the entry is thoughtdag's JSON."""
        return self.content.fields if isinstance(self.content, Row) and own_json.is_ours(self.content.fields) else None

    def trace(self, reading: ReadOptions) -> Trace:
        content = self.content
        if isinstance(content, Trace):
            return content
        trace = _of_row(content, reading) if isinstance(content, Row) else _of_generation(content, reading)
        if self.document and trace.source:  # its lines are those of the file that it first came from
            return trace
        if self.document and not trace.id and (numbers := re.fullmatch(r"\d{9}/\d{3}/(\d{6})", self.name)):
            trace = replace(trace, id=f"{trace.problem_id}/{trace.labels.get('strategy')}/{int(numbers[1]) + 1}")
        sample = identifier(content.sample) if isinstance(content, Generation) else None
        id = (trace.id or self.name) + (f"/{sample}" if sample else "")
        return replace(trace, id=id, source=self.source, line=content.line or None)


def unreadable(code: str, message: str, line: int | None, text: str) -> Trace:
    return Trace(Graph(), UNKNOWN, False, id="", findings=(finding(code, message, None, line, text),))


def _of_row(row: Row, reading: ReadOptions) -> Trace:
    if row.error is None:
        try:
            return own_json.trace_in(row.fields)
        except GraphError as error:
            return unreadable("unreadable", str(error), row.line, row.text)
    if reading.trace_format in (None, dag_math.FORMAT) and dag_math.SIGN.search(row.text):
        trace, fields = dag_math.read_with_fields(row.text, row.line)
        if not trace.well_formed:
            return _described(trace, _with_fields(Generation(""), fields, reading))
    code = "cut-off" if latex_json.is_cut_off(row.text) else "bad-json" if "JSON" in row.error else "unreadable"
    return unreadable(code, row.error, row.line or None, row.text)


def _of_generation(written: Generation, reading: ReadOptions) -> Trace:
    text, format = written.text, reading.trace_format
    if any(found.severity == "error" for found in written.findings):
        trace = Trace(Graph(), UNKNOWN, False)
    elif isinstance(text, list):
        trace = _of_steps(text, written, format)
    elif format not in (None, *replies.READERS):
        return unreadable("no-steps", f"This is not in the {format} format.", written.line or 1, text)
    else:
        trace = _of_text(text, written, format)
        if written.line is None and not written.row and trace.format == dag_math.FORMAT:  # a file that is one reply
            written = _with_fields(written, dag_math.read_with_fields(split_thinking(text).reply)[1], reading)
    return _described(_with_ending(trace, written), written)


def _of_text(text: str, written: Generation, format: str | None) -> Trace:
    at = written.line or (1 if written.row else None)  # without a record, lines are those of the text
    trace = replies.read_output(text, format, at, opened=written.opened and not written.thinking)
    if trace.output and trace.format == plain.FORMAT and (written.earlier or written.calls):
        turns = [*_earlier(written), trace.output.reply, *written.calls]
        return replace(plain.read_turns(turns, written.line), output=trace.output)
    return trace


def _earlier(written: Generation) -> Sequence[str | Effect]:
    return [written.earlier] if isinstance(written.earlier, str) else written.earlier


def _of_steps(steps: list[Json], written: Generation, format: str | None) -> Trace:
    line, format = written.line, format or _format_of_steps(steps)
    if format == graph_of_thoughts.FORMAT:
        return graph_of_thoughts.read_operations(steps, [line or 1] * len(steps))
    texts = [_text_of_step(step) for step in steps]
    if format == dag_math.FORMAT:
        trace = dag_math.read_steps(steps, written.step_lines, line)
    elif format == diagram.FORMAT:
        trace = diagram.read_text("\n".join(texts), line)
    else:
        trace = plain.read_steps(texts, at=line)
    reply = "\n".join(text_of(node.content) for node in trace.graph)
    return replace(trace, output=Output(reply, characters=sum(map(len, texts)), ending="finished"))


def _with_ending(trace: Trace, written: Generation) -> Trace:
    """The trace with what the log records about the output: how it ended, its thinking, its tokens and its grade."""
    if (output := trace.output) is None:
        return trace
    stop, error = written.stop, written.error
    # Some servers give the stop string itself. Any other word than the known ones is not a normal end.
    logged = _ENDINGS.get(plain_name(stop), "failed") if isinstance(stop, str) and stop.isidentifier() else None
    if logged is None and written.cap and (written.tokens or 0) >= written.cap:
        logged = "cut-off"
    if logged == "cut-off" and written.choices and 0 < len(output.reply.strip()) <= _LONGEST_LETTER:
        logged = "finished"  # the cap was meant to leave room for a letter only
    if logged == "failed":
        error = error or f"Its stop reason is {stop}."
    elif not logged and len(output.reply) < 400 and not output.thinking and _FAILURE.match(output.reply):
        error = error or output.reply
    ending = "failed" if error else output.ending if isinstance(written.text, str) and output.ending else logged
    findings = trace.findings
    if not output.reply.strip() and (ending or written.thinking or written.recorded is not None):
        findings = ()  # the record is sound, and the model wrote nothing
    if error:
        findings = (finding("failed-request", shorten(as_text(error), 300), None, written.line),)
    before = [*_earlier(written), *written.calls]
    size = sum(len(each if isinstance(each, str) else as_text(each.value.get("arguments"))) for each in before)
    output = replace(
        output,
        thinking="\n\n".join(filter(None, [written.thinking, output.thinking])),
        characters=output.characters + len(written.thinking) + size,
        tokens=written.tokens,
        ending=ending or output.ending,
        recorded=written.recorded,
        score=written.score,
        metric=written.metric,
        plain_match=written.plain_match,
        reduced=written.reduced,
    )
    return replace(trace, output=output, findings=findings)


def _described(trace: Trace, written: Generation) -> Trace:
    id, problem_id = identifier(written.id), identifier(written.problem_id)
    if id is None and problem_id is not None:
        id = "/".join(filter(None, [problem_id, identifier(written.labels.get("sample_id"))]))
    labels = {name: v.strip() if isinstance(v, str) else v for name, v in written.labels.items() if v is not None}
    described = replace(
        trace,
        answer=stated_answer(written.answer) or trace.answer,
        problem=written.problem or trace.problem,
        id=id or "",
        problem_id=problem_id or trace.problem_id,
        findings=(*written.findings, *trace.findings),
        labels=labels | trace.labels,
        row={**written.row, **({"choices": list(written.choices)} if written.choices else {})},
    )
    return with_gold(described, written.gold)


def _with_fields(written: Generation, fields: Fields, reading: ReadOptions) -> Generation:
    """Add the problem, ids and gold answer from a DAG-MATH document, which may have them even if its JSON is broken."""
    found = {meaning: fields.find(*reading.names(meaning)) for meaning in USUAL_NAMES}
    labels = {name: found[name] for name in LABELS}
    about = {name: found[name] for name in ("id", "problem_id", "gold")}
    return replace(written, problem=as_text(found["problem"] or ""), labels=labels, **about)


def _format_of_steps(steps: list[Json]) -> str:
    if any(map(graph_of_thoughts.is_operation, steps)):
        return graph_of_thoughts.FORMAT
    names = ("step_id", "node", *dag_math.PARENTS)
    declared = any(isinstance(step, dict) and Fields(step).name_of(*names) for step in steps)
    return dag_math.FORMAT if declared else plain.FORMAT


def _text_of_step(step: Json) -> str:
    if isinstance(step, dict):
        step = Fields(step).find(*dag_math.CONCLUSION, "content") or step
    return "" if step is None else as_text(step)
