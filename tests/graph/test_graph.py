import json
from dataclasses import dataclass
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from thoughtdag import Finding, Graph, GraphError, Trace
from thoughtdag.graph import (
    Candidate,
    Computed,
    Edge,
    Effect,
    Given,
    Message,
    Node,
    Score,
    Selection,
    Step,
    Unparsable,
    Validity,
    Verdict,
)
from thoughtdag.graph.values import as_json, digest


def graph_of(**parents):
    return Graph(Node(id, Step(id), tuple(map(Edge, named))) for id, named in parents.items())


def test_walks_a_diamond():
    graph = graph_of(a="", b="a", c="a", d="bc", e="a")
    assert graph.ancestors("d") == {"a", "b", "c"}
    assert graph.descendants("b", "c") == {"d"}
    assert list(graph.paths("a", "d")) == [["a", "b", "d"], ["a", "c", "d"]]
    assert list(graph.paths("e", "d")) == []
    assert (graph.depth(), graph.depth("e")) == (2, 1)


@pytest.mark.parametrize("parents", [{"a": "a"}, {"a": "b", "b": "a"}])
def test_a_cycle_cannot_be_built(parents):
    with pytest.raises(GraphError, match="not an earlier node"):
        graph_of(**parents)


def test_an_id_names_one_node_and_a_mark_needs_its_node():
    graph = graph_of(a="")
    graph.add(Node("a", Step("a")))
    with pytest.raises(GraphError, match="another node"):
        graph.add(Node("a", Step("other")))
    with pytest.raises(GraphError, match="no node 'z'"):
        graph.mark(Score("z", 1, "judge"))
    assert graph == graph_of(a="")


def test_a_chain_of_100000_needs_no_recursion():
    graph = Graph(Node(str(n), Given(n), (Edge(str(n - 1)),) if n else ()) for n in range(100_000))
    assert graph.depth() == len(graph.ancestors("99999")) == len(graph.descendants("0")) == 99_999
    assert len(next(graph.paths("0", "99999"))) == 100_000


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)
messages = st.lists(st.builds(Message), max_size=2).map(tuple)
contents = st.one_of(
    st.builds(Given, values),
    st.builds(Computed, value=values),
    st.builds(Effect, value=values),
    st.builds(Candidate, messages=messages, value=values),
    st.builds(Unparsable, messages=messages),
    st.builds(Step, line=st.none() | st.integers(1, 9)),
)


@st.composite
def graphs(draw):
    graph = Graph()
    for id in draw(st.lists(st.text(), unique=True, max_size=6)):
        earlier = [node.id for node in graph]
        edges = draw(st.lists(st.builds(Edge, st.sampled_from(earlier), st.text()), max_size=3)) if earlier else []
        graph.add(Node(id, draw(contents), tuple(edges)))
        node = st.just(id)
        marks = st.builds(Score, node, st.floats(-9, 9)) | st.builds(Selection, node) | st.builds(Verdict, node)
        for mark in draw(st.lists(marks | st.builds(Validity, node), max_size=2)):
            graph.mark(mark)
    return graph


@given(graphs())
def test_json_is_lossless(graph):
    copy = Graph.from_json(json.loads(json.dumps(graph.to_json())))
    assert copy == graph
    assert list(copy) == list(graph)


def test_a_trace_survives_json():
    trace = Trace(graph_of(a="", b="a"), "plain", True, "b", "7", findings=(Finding("x", "note", "y", "a", 3),))
    assert Trace.from_json(json.loads(json.dumps(trace.to_json()))) == trace


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "Upgrade thoughtdag"),
        ({"format": "other"}, "not a thoughtdag.graph"),
        ({"nodes": [{"id": "a", "kind": "novel", "edges": []}]}, "unknown kind 'novel'"),
        ({"nodes": [{"id": "a", "kind": "step", "edges": []}]}, "text: Field required"),
        ({"nodes": [{"kind": "step"}]}, "'id' is missing"),
        ({"nodes": 3}, "damaged"),
    ],
)
def test_a_bad_document_is_named(change, message):
    with pytest.raises(GraphError, match=message):
        Graph.from_json(Graph().to_json() | change)


def test_values_are_the_same_in_every_process():
    @dataclass
    class Point:
        x: object

    value = [{"b", "a"}, (1, 2), {1: Fraction(1, 2)}, Point(object()), float("inf")]
    assert as_json(value) == [["a", "b"], [1, 2], {"1": "1/2"}, {"x": "<object>"}, "inf"]


def test_digests_never_change():
    assert digest("sample", {"b": 1, "a": "é"}) == "1d6a5536e798e4dc9327f9dd63d3b799"
