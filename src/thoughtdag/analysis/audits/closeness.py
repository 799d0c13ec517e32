"""Measures of a trace's graph: closeness (the share of steps that later ones use), shape and paths."""

from collections import Counter
from dataclasses import dataclass

from thoughtdag.analysis.formats.plain import FOLLOWS
from thoughtdag.graph import Graph, Node, Review, Step, Trace, Turn

MOST_PATHS = 10**15
"""Counting stops here: a graph may have exponentially many paths, and JSON readers hold no larger integer exactly."""


@dataclass(frozen=True, slots=True)
class Shape:
    """The size and proportions of a trace's graph.

    Attributes:
        nodes, edges: How many it has.
        depth: The edges on the longest path.
        width: The most nodes at one depth.
        in_degree, out_degree: The most parents, and the most children, of any node.
        density: 2E / (N(N − 1)), for N nodes and E edges.

    Example:
        >>> shape = audit("examples/traces.jsonl").traces[0].shape
        >>> shape.nodes, shape.edges, shape.depth
        (3, 2, 2)
    """

    nodes: int
    edges: int
    depth: int
    width: int
    in_degree: int
    out_degree: int
    density: float


def count_edges(graph: Graph) -> int:
    return sum(role != FOLLOWS for _, _, role in graph.edges())


def shape_of(graph: Graph) -> Shape:
    nodes, edges = len(graph), count_edges(graph)
    return Shape(
        nodes=nodes,
        edges=edges,
        depth=graph.depth(),
        width=max(Counter(graph.depth(node.id) for node in graph).values(), default=0),
        in_degree=max((len(node.parents) for node in graph), default=0),
        out_degree=max((len(graph.children(node.id)) for node in graph), default=0),
        density=2 * edges / (nodes * (nodes - 1)) if nodes > 1 else 0.0,
    )


def closeness_of(trace: Trace) -> tuple[float | None, tuple[str, ...]]:
    """The share of steps that are used, and the ids of the unused ones. Repairs are left out."""
    graph = trace.graph
    drafted = [node for node in graph if not (isinstance(node.content, Step) and node.content.revision)]
    steps = [node.id for node in drafted if isinstance(node.content, Step)]
    has_summary = any(is_summary(node) for node in drafted)
    lost_an_edge = any(found.code == "lost-edge" for found in trace.findings)
    if not trace.declares_parents or lost_an_edge or not (steps or has_summary):
        return None, ()
    used = {edge.parent for node in drafted for edge in node.edges if edge.role != "critique"}
    counted = steps if has_summary else steps[:-1]
    unused = tuple(id for id in counted if id not in used)
    return (len(counted) - len(unused)) / len(counted) if counted else 1.0, unused


def is_summary(node: Node) -> bool:
    return isinstance(node.content, Turn) and node.content.role == "summarizer"


def review_of(graph: Graph, id: str) -> str | None:
    return next((review.status for review in graph.marks(id, Review)), None)


def support_of(graph: Graph) -> Graph:
    """The graph with only the edges by which a node depends on its parent being true.

    That leaves out critiques, and refinements of a critic's note or of an invalidated proposal.
    """
    if not any(isinstance(node.content, Turn) for node in graph):
        return graph

    def leans(parent: str, role: str) -> bool:
        if role == "refine":
            return isinstance(graph[parent].content, Step) and review_of(graph, parent) != "invalidated"
        return role != "critique"

    return Graph(Node(n.id, n.content, tuple(e for e in n.edges if leans(e.parent, e.role))) for n in graph)


def count_paths(graph: Graph, target: str) -> int:
    """The number of paths from the nodes without parents to the target."""
    paths: dict[str, int] = {}
    for node in graph:
        paths[node.id] = min(MOST_PATHS, sum(paths[parent] for parent in node.parents)) or 1
    return paths[target]
