"""Parents from what a step really refers to: the numbers that it takes from earlier steps, and "step N"."""

import re
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

from thoughtdag.analysis.maths import calculations, numbers
from thoughtdag.analysis.thinking.results import working_of
from thoughtdag.graph import Edge, Graph, Node, Trace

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
    steps, graph = trace.steps(), Graph()
    ids = list(steps)
    working = working_of([_CITATION.sub("", step.text) for step in steps.values()], with_uses=True)
    used = defaultdict(set)
    for user, source in working.uses:
        used[user].add(ids[source])
    for position, (id, step) in enumerate(steps.items()):
        parents = (used[position] - {id}) | {str(cited) for cited in cited_in(step.text) if str(cited) in graph}
        if id == trace.final and not (parents or numbers(step.text)):  # "The answer is B" follows from the working.
            parents = {ids[result.step] for result in working.results[-1:]} - {id}
        graph.add(Node(id, step, tuple(Edge(parent) for parent in sorted(parents, key=int))))
    return replace(trace, graph=graph, format="checked", declares_parents=True)
