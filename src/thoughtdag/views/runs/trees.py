"""Folding a run's tree of parts to a few branches, and labelling each node by the parts that it covers."""

import re

from thoughtdag.common.strings import shorten
from thoughtdag.graph import Graph
from thoughtdag.graph.node_text import text_of, title_of
from thoughtdag.views.runs.call_graph import is_part

MOST_SIDE_BY_SIDE = 6
_MOST_SHOWN = 18


def parts_covered(graph: Graph) -> dict[str, str]:
    """For each node that rests on parts: such as `part 3: The rent is`, or `parts 1 to 9`."""
    spans: dict[str, tuple[int, int, str]] = {}
    labels = {}
    for node in graph:
        above = [spans[parent] for parent in node.parents if parent in spans]
        if is_part(node) and not above and (number := re.search(r"\d+$", title_of(node.content))):
            spans[node.id] = int(number[0]), int(number[0]), node.id
        elif above:
            first, last = min(span[0] for span in above), max(span[1] for span in above)
            spans[node.id] = first, last, above[0][2]
            part = graph[above[0][2]].content
            kind = title_of(part).rpartition(" ")[0]
            labels[node.id] = (
                f"{kind} {first}: {shorten(text_of(part), 40)}" if first == last else f"{kind}s {first} to {last}"
            )
    return labels


def folded_tree(graph: Graph, ends: list[str]) -> dict[str, str]:
    """If there are many parts: each node that is left out of sight, with the node that it is folded behind.

    From the ends upwards, a row shows at most a few nodes. What is above the others is folded behind what uses it.
    """
    if sum(map(is_part, graph)) <= MOST_SIDE_BY_SIDE or not ends:
        return {}
    row = ends[:MOST_SIDE_BY_SIDE]
    shown = set(row) | {node.id for node in graph if not node.edges and graph.children(node.id)}
    while row and len(shown) < _MOST_SHOWN:
        above: list[str] = []
        for id in row:
            parents = [parent for parent in graph.parents(id) if parent not in shown]
            if len(above) + len(parents) <= MOST_SIDE_BY_SIDE or len(row) == 1:
                above += parents[:MOST_SIDE_BY_SIDE]
                shown.update(parents[:MOST_SIDE_BY_SIDE])
        row = above
    hosts: dict[str, str] = {}
    for node in reversed(list(graph)):
        if node.id not in shown:
            users = (hosts.get(child, child) for child in graph.children(node.id))
            hosts[node.id] = next(users, ends[0])
    return hosts
