import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from thoughtdag import solve
from thoughtdag.analysis.audits import audit_trace
from thoughtdag.analysis.formats.dag_math_writer import to_dag_math
from thoughtdag.analysis.formats.diagram_of_thought.writer import to_diagram
from thoughtdag.analysis.formats.plain import read_steps
from thoughtdag.auditing.sources import read_traces
from thoughtdag.graph import Edge, Graph, Node, Proposition, Relation, Review, Step, Trace, Turn
from thoughtdag.inputs import latex_json

AWKWARD = [
    "@node id=1 ",
    "<critic>",
    "**Proposer:**",
    "@@len=2@@",
    "```",
    "\n",
    "\r\n",
    "\neq",
    "\boxed",
    "\\frac",
    "é",
]
AWKWARD += ['"step_id": 1', "<think>", "</think>", "Justification: ", "- ", "1. ", "<eos>", " ", "\u2028", "a,b"]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=4).map("".join)
WRITERS = {
    "json": lambda trace: json.dumps(trace.to_json()),
    "dag-math": lambda trace: latex_json.dumps(to_dag_math(trace)),
    "diagram": to_diagram,
}


@st.composite
def step_graphs(draw):
    graph = Graph()
    for number in sorted(draw(st.sets(st.integers(0, 30), min_size=1, max_size=6))):
        parents = draw(st.lists(st.sampled_from([node.id for node in graph]), unique=True)) if graph else []
        graph.add(Node(str(number), Step(draw(TEXT), draw(TEXT)), tuple(map(Edge, parents))))
    return Trace(graph, "dag-math", True, str(number), "42", draw(TEXT).strip())


@st.composite
def diagrams(draw):
    graph, validated = Graph([Node("1", Turn("problem", draw(TEXT)))]), ["1"]
    for number in range(2, 2 + 2 * draw(st.integers(1, 4)), 2):
        id, critic = str(number), str(number + 1)
        edges = [Edge(draw(st.sampled_from(validated))), *([Edge(str(number - 1), "refine")] if number > 2 else [])]
        graph.add(Node(id, Step(draw(TEXT)), tuple(edges)))
        graph.add(Node(critic, Turn("critic", draw(TEXT)), (Edge(id, "critique"),)))
        graph.mark(Proposition(id, {"says": draw(TEXT)}))
        status = draw(st.sampled_from(["validated", "invalidated"]))
        graph.mark(Review(id, status, critic, draw(st.sampled_from([None, critic]))))
        graph.mark(Relation(id, "entails", "2", critic))
        validated += [id] if status == "validated" else []
    graph.add(Node("99", Turn("summarizer", draw(TEXT)), tuple(map(Edge, validated))))
    return Trace(graph, "diagram", True, "99", "42")


def read_back(trace, format):
    Path("exported").write_bytes(WRITERS[format](trace).encode())
    (back,) = read_traces("exported")
    assert back.well_formed, back.findings
    return back


def without_lines(graph):
    return Graph((replace(node, content=replace(node.content, line=None)) for node in graph), graph.all_marks())


@pytest.mark.parametrize("format", WRITERS)
@given(trace=step_graphs())
def test_steps_with_parents(format, trace):
    back = read_back(trace, format)
    assert (without_lines(back.graph), back.final, back.answer) == (trace.graph, trace.final, "42")
    assert (back.problem, back.declares_parents) == (trace.problem, True)


@pytest.mark.parametrize("format", ["json", "diagram"])
@given(trace=diagrams())
def test_diagrams(format, trace):
    assert without_lines(read_back(trace, format).graph) == trace.graph


@given(trace=diagrams())
def test_a_diagram_as_dag_math_keeps_its_proposals_and_its_closeness(trace):
    back = read_back(trace, "dag-math")
    assert list(back.steps()) == [*trace.steps(), "99"]
    assert audit_trace(back).closeness == audit_trace(trace).closeness


@pytest.mark.parametrize("format", WRITERS)
@given(steps=st.lists(TEXT, max_size=4))
def test_a_plain_solution_gains_no_parents(format, steps):
    trace = read_steps([*steps, "The answer is 1."])
    back = read_back(trace, format)
    assert (without_lines(back.graph), back.declares_parents) == (trace.graph, False)


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize(
    "reply", ["3 * 4 = 14\n2 + 2 = 4\n14 + 1 = 15\nThe answer is 15.", "3 * 4 = 14\n2 + 5 = 7\nA: 7"]
)
def test_a_repaired_trace_keeps_its_repairs_and_the_closeness_of_its_draft(format, reply):
    first = solve("Q", model=lambda _: reply).audit
    again = audit_trace(read_back(first.trace, format))
    assert len(again.trace.graph) == len(first.trace.graph) > reply.count("\n") + 1
    assert (again.closeness, again.trace.answer, again.refuted) == (first.closeness, first.trace.answer, ("1",))
    assert "error" not in [found.severity for found in again.findings]
