"""Simplification of a run's graph for display, by removing the nodes that only pass values between calls."""

from collections import Counter
from dataclasses import replace

from thoughtdag.graph import Candidate, Computed, Edge, Effect, Given, Graph, Node, Unparsable
from thoughtdag.graph.records import Record
from thoughtdag.views.runs.drafts import Draft


def call_graph(record: Record, drafts: list[Draft]) -> Graph:
    """The inputs, calls, effects, repairs and outputs. An edge passes through whatever was left out.

    A choice among values that were computed from replies is marked on those replies.
    """
    graph = record.graph
    calls = [node.id for node in graph if isinstance(node.content, Candidate | Unparsable | Effect)]
    if not calls:
        return graph
    owners = _mark_owners(graph, drafts)
    kept = {*calls, *record.outputs, *_inputs(record, calls), *(d.repairs[-1].id for d in drafts if d.repairs)}
    kept |= {record.stop.node} if record.stop else set()
    kept |= {node.id for node in graph if any(edge.role == "revise" for edge in node.edges)}
    kept |= {id for id in graph.ancestors(*calls) if is_part(graph[id])} if not record.trace else set()
    kept |= {n.id for n in graph if isinstance(n.content, Computed) and graph.marks(n.id) and n.id not in owners}
    shown = Graph()
    sources: dict[str, list[str]] = {}

    def nearest(ids: list[str]) -> list[str]:
        """A value that was passed along with a reply to it adds nothing to the picture."""
        above = {parent for id in ids for parent in shown.parents(id)}
        return [id for id in dict.fromkeys(ids) if id not in above]

    for node in graph:
        reached = nearest([source for parent in node.parents for source in sources[parent]])
        if node.id not in kept:
            sources[node.id] = reached
            continue
        near = set(reached).union(node.parents)
        edges = (Edge(source, edge.role) for edge in node.edges for source in sources[edge.parent] if source in near)
        shown.add(Node(node.id, node.content, tuple(dict.fromkeys(edges))))
        sources[node.id] = [node.id]
    for mark in graph.all_marks():
        if (id := owners.get(mark.node, mark.node)) in shown:
            shown.mark(replace(mark, node=id))
    return shown


def is_part(node: Node) -> bool:
    """Whether it is an item of a list, or a part of a text."""
    return any(edge.role == "item" for edge in node.edges)


def _inputs(record: Record, calls: list[str]) -> list[str]:
    """A strategy's own constants are given too, so where the problem is known it is the only input."""
    graph, problem = record.graph, record.trace.problem if record.trace else None
    behind = graph.ancestors(*calls, *([record.stop.node] if record.stop else []))
    given = {id: content.value for id in behind if isinstance(content := graph[id].content, Given)}
    return [id for id, value in given.items() if problem and value == problem] or list(given)


def _mark_owners(graph: Graph, drafts: list[Draft]) -> dict[str, str]:
    """For a computed node with marks, the one reply that it stands for, if it has one to itself."""
    found = {}
    for node in graph:
        if isinstance(node.content, Computed) and graph.marks(node.id):
            replies = [parent for parent in node.parents if isinstance(graph[parent].content, Candidate)]
            if len(replies) == 1:
                found[node.id] = replies[0]
    uses = Counter(found.values())
    alone = {id: reply for id, reply in found.items() if uses[reply] == 1}
    return alone | {id: draft.reply.id for draft in drafts for id in draft.versions}
