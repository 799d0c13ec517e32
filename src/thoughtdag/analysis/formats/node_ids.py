"""Numbering a trace's nodes with the rising integer ids that DAG-MATH and Diagram of Thought require."""

import itertools
import re

from thoughtdag.graph import Node, Replaced, Trace

_INTEGER = re.compile(r"0|[1-9][0-9]{0,17}")


def numbered(trace: Trace, nodes: list[Node]) -> dict[str, int]:
    """Each node's number, in the order of writing. Ids that already rise are kept."""
    ids = [node.id for node in nodes]
    # Both formats take the answer from the last step, and a repair of another step may have come after it.
    if trace.final in ids and not trace.graph.children(trace.final) and repairs(trace):
        ids.sort(key=lambda id: id == trace.final)
    if all(map(_INTEGER.fullmatch, ids)) and all(a < b for a, b in itertools.pairwise(map(int, ids))):
        return {id: int(id) for id in ids}
    return {id: number for number, id in enumerate(ids, 1)}


def repairs(trace: Trace) -> dict[str, str]:
    """For each repair, the step that it replaces."""
    return {mark.by: mark.node for mark in trace.graph.all_marks() if isinstance(mark, Replaced)}
