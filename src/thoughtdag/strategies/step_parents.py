"""Parents from what a step really refers to: the numbers that it takes from earlier steps, and "step N"."""

import re
from dataclasses import replace
from fractions import Fraction

from thoughtdag.graph import Edge, Graph, Node, Trace
from thoughtdag.graph.node_text import text_of
from thoughtdag.maths import calculations, numbers

_CITATION = re.compile(r"\bsteps? (\d+(?:(?:,| and|, and) \d+)*)", re.IGNORECASE)


def cited_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", " ".join(_CITATION.findall(text)))]


def results_of(text: str) -> list[Fraction]:
    """The numbers that a step offers to later ones: its results or, if it calculates nothing, its last number."""
    found = [abs(calculation.stated.value) for calculation in calculations(text)]
    return found or [number.value for number in numbers(_CITATION.sub("", text))][-1:]


def linked(trace: Trace) -> Trace:
    """The trace with parents, unless it has declared its own."""
    if trace.declares_parents:
        return trace
    graph = Graph()
    sources: dict[Fraction, str] = {}
    for id, step in trace.steps().items():
        text = _CITATION.sub("", step.text)
        own = {calculation.stated.end for calculation in calculations(text)}
        taken = [number.value for number in numbers(text) if number.end not in own]
        cited = map(str, cited_in(step.text))
        parents = {sources[value] for value in taken if value in sources} | {id for id in cited if id in graph}
        if id == trace.final and not (parents or taken):  # "The answer is B" still follows from the working
            parents = set([node.id for node in graph if calculations(text_of(node.content))][-1:])
        graph.add(Node(id, step, tuple(Edge(parent) for parent in sorted(parents, key=int))))
        results = results_of(step.text)
        for number in numbers(text) if not own else ():  # a stated fact may hold several
            sources.setdefault(number.value, id)
        sources |= dict.fromkeys(results, id)
    return replace(trace, graph=graph, format="checked", declares_parents=True)
