"""Reading thoughtdag's own JSON as a trace: an exported trace, a bare graph, or the record of a run."""

from collections.abc import Mapping
from dataclasses import replace

from thoughtdag.graph import Graph, Json, Output, Trace, codec, records, traces
from thoughtdag.graph.samples import Sample

FORMAT = "thoughtdag"
CALLS = "run"
"""The format of a trace that is only a graph of calls or tasks."""


def is_ours(value: Json) -> bool:
    return isinstance(value, dict) and value.get("format") in (codec.FORMAT, traces.FORMAT, records.FORMAT)


def trace_in(document: Json) -> Trace:
    """The reasoning steps, where there are any; else the graph."""
    if document.get("format") == codec.FORMAT:
        return Trace(Graph.from_json(document), CALLS, True, id="")
    if document.get("format") != records.FORMAT:
        return Trace.from_json(document)
    codec.check_format(document, records.FORMAT, records.VERSION)
    attempt = document["attempt"] if isinstance(document.get("attempt"), dict) else {}
    if document.get("trace") is not None:
        samples = codec.decode(dict[str, Sample], document.get("samples") or {})
        trace = with_samples(Trace.from_json(document["trace"]), samples, failed=bool(attempt.get("failure")))
        if trace.output and isinstance(correct := attempt.get("correct"), bool):  # by whatever grader the eval had
            return replace(trace, output=replace(trace.output, recorded=float(correct)))
        return trace
    record = records.Record.from_json(document)
    final = next((id for id in record.outputs if id in record.graph), None)
    trace = Trace(record.graph, CALLS, True, final, id="")
    if attempt:  # at a benchmark task
        trace = replace(trace, problem_id=attempt["problem"], labels={"strategy": attempt["strategy"]})
    return trace


def with_samples(trace: Trace, drawn: Mapping[str, Sample], *, failed: bool = False) -> Trace:
    """The trace with the size and ending of its output taken from all the samples of its run."""
    samples = list(drawn.values())
    if not (samples or failed):
        return trace
    output = replace(
        trace.output or Output("\n".join(step.text for step in trace.steps().values())),
        thinking=samples[0].reasoning if len(samples) == 1 else "",
        characters=sum(len(sample.text) + len(sample.reasoning) for sample in samples),
        tokens=None if any(sample.estimated for sample in samples) else sum(each.output_tokens for each in samples),
        ending="failed" if failed else "cut-off" if all(sample.cut_off for sample in samples) else "finished",
    )
    return replace(trace, output=output)
