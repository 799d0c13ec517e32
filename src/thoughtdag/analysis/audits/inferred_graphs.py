"""Exports of traces that declare no parents, using inferred parents, which are always marked as inferred."""

from dataclasses import replace

from thoughtdag.analysis.audits.checks import NONE
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.steps import inferred_graph
from thoughtdag.analysis.audits.trace_auditor import audit_trace
from thoughtdag.analysis.formats import dag_math, plain
from thoughtdag.analysis.formats.dag_math_writer import to_dag_math
from thoughtdag.graph import Graph, Json, Trace

_THINKING = "thinking"
_UNCHECKED = Method(checks=[NONE], thinking=False)


def thinking_as_trace(trace: Trace) -> Trace:
    """The trace with the thinking's steps in place of the reply's, with their inferred parents and their verdicts."""
    thinking = audit_trace(trace).thinking
    graph = inferred_graph(thinking.steps if thinking else ())
    return replace(trace, graph=graph, format=_THINKING, declares_parents=False, final=None, output=None, findings=())


def drawn_graph(trace: Trace) -> Graph:
    """The graph to draw for a trace: with its verdicts, and with inferred parents if it declares none."""
    if trace.format == _THINKING:
        return trace.graph
    audit = audit_trace(trace, Method(thinking=False))
    return inferred_graph(audit.steps) if _is_inferred(trace) else audit.trace.graph


def as_dag_math(trace: Trace) -> dict[str, Json]:
    """The trace as DAG-MATH. Inferred parents have a key of their own, so no reader takes them for declared ones."""
    document = to_dag_math(trace)
    steps = audit_trace(trace, _UNCHECKED).steps if _is_inferred(trace) else ()
    numbers = {step.id: written["step_id"] for step, written in zip(steps, document["steps"], strict=False)}
    for step, written in zip(steps, document["steps"], strict=False):
        written |= {"kind": step.kind, "inferred_parents": [numbers[each] for each in step.parents]}
    return document


def as_document(trace: Trace) -> Json:
    """The trace as thoughtdag's JSON. Inferred kinds and parents go under a separate key, which reading ignores."""
    steps = audit_trace(trace, _UNCHECKED).steps if _is_inferred(trace) and trace.format != _THINKING else ()
    inferred = {step.id: {"kind": step.kind, "parents": list(step.parents)} for step in steps}
    return trace.to_json() | ({"inferred": inferred} if inferred else {})


def _is_inferred(trace: Trace) -> bool:
    return not trace.declares_parents and trace.format in (plain.FORMAT, dag_math.FORMAT, _THINKING)
