"""`Graph`: an append-only directed acyclic graph of nodes and their marks."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar, overload

from thoughtdag.common.notebooks import Displayed
from thoughtdag.errors import GraphError
from thoughtdag.graph import codec
from thoughtdag.graph.marks import Mark
from thoughtdag.graph.nodes import Json, Node

M = TypeVar("M", bound=Mark)


class Graph(Displayed):
    """An append-only directed acyclic graph of nodes, with marks that record later facts about them.

    Parents are added before their children, so the order of the nodes is topological. No method recurses, so depth is
    no limit. A method that is given an id which is not in the graph raises `GraphError`.

    Args:
        nodes: The first nodes, parents before children.
        marks: Marks on those nodes.

    Raises:
        GraphError: A node names a parent that is not an earlier node, or two different nodes have one id.

    Example:
        >>> steps = Graph([Node("1", Step("6 * 7 = 42")), Node("2", Step("The answer is 42."), (Edge("1"),))])
        >>> steps.children("1"), steps.depth(), steps["1"].content.text
        (('2',), 1, '6 * 7 = 42')
    """

    def __init__(self, nodes: Iterable[Node] = (), marks: Iterable[Mark] = ()) -> None:
        self._nodes: dict[str, Node] = {}
        self._children: dict[str, list[str]] = {}
        self._depths: dict[str, int] = {}
        self._marks: dict[str, list[Mark]] = {}
        if type(nodes) is Graph:  # Its nodes are known to fit together.
            self._nodes, self._depths = dict(nodes._nodes), dict(nodes._depths)
            self._children = {id: list(children) for id, children in nodes._children.items()}
        else:
            for node in nodes:
                self.add(node)
        for mark in marks:
            self.mark(mark)

    def add(self, node: Node) -> Node:
        """Add a node. Adding the same node again changes nothing.

        Args:
            node: Its parents must be in the graph.

        Returns:
            The node.

        Raises:
            GraphError: A parent is missing, or a different node has its id.
        """
        if (known := self._nodes.get(node.id)) is not None:
            if known != node:
                raise GraphError(f"The graph already has another node with the id {node.id!r}.")
            return known
        parents = node.parents
        for parent in parents:
            if parent not in self._nodes:
                raise GraphError(f"Node {node.id!r} names the parent {parent!r}, which is not an earlier node.")
        for parent in parents:
            self._children.setdefault(parent, []).append(node.id)
        self._depths[node.id] = max((self._depths[parent] + 1 for parent in parents), default=0)
        self._nodes[node.id] = node
        return node

    def mark(self, mark: Mark) -> None:
        """Attach a mark to the node that it names. Adding the same mark again changes nothing.

        Args:
            mark: A `Score`, a `Verdict` or another mark.
        """
        marks = self._marks.setdefault(self[mark.node].id, [])
        if mark not in marks:
            marks.append(mark)

    @overload
    def marks(self, id: str) -> list[Mark]: ...
    @overload
    def marks(self, id: str, kind: type[M]) -> list[M]: ...
    def marks(self, id: str, kind: type = object) -> object:
        """The marks on one node.

        Args:
            id: The node's id.
            kind: Only the marks of this class, such as `Score`.

        Returns:
            The marks, in the order in which they were added.
        """
        return [mark for mark in self._marks.get(self[id].id, ()) if isinstance(mark, kind)]

    def parents(self, id: str) -> tuple[str, ...]:
        """The nodes that a node directly depends on.

        Args:
            id: The node's id.

        Returns:
            Their ids, each once, in the order of its edges.
        """
        return self[id].parents

    def children(self, id: str) -> tuple[str, ...]:
        """The nodes that directly depend on a node.

        Args:
            id: The node's id.

        Returns:
            Their ids, in the order in which they were added.
        """
        return tuple(self._children.get(self[id].id, ()))

    def edges(self) -> Iterator[tuple[str, str, str]]:
        """Every edge, as (parent, child, role)."""
        return ((edge.parent, node.id, edge.role) for node in self for edge in node.edges)

    def ancestors(self, *ids: str) -> set[str]:
        """The nodes that these nodes depend on, directly or not.

        Args:
            ids: The nodes to start from.

        Returns:
            The ancestors' ids.
        """
        return _reachable(ids, self.parents)

    def descendants(self, *ids: str) -> set[str]:
        """The nodes that depend on these nodes, directly or not.

        Args:
            ids: The nodes to start from.

        Returns:
            The descendants' ids.
        """
        return _reachable(ids, self.children)

    def depth(self, id: str | None = None) -> int:
        """The length of the longest path to a node, or in the whole graph.

        Args:
            id: The node's id, or None for the whole graph.

        Returns:
            The number of edges on that path.
        """
        return max(self._depths.values(), default=0) if id is None else self._depths[self[id].id]

    def paths(self, source: str, target: str) -> Iterator[list[str]]:
        """Every path from one node to another, lazily, since there may be exponentially many.

        Args:
            source, target: The ids of the ancestor and of the descendant.

        Yields:
            The ids along one path, with both ends.
        """
        leads_there = self.ancestors(target) | {target}
        path: list[str] = []
        pending = [(self[source].id, 0)]
        while pending:
            id, length = pending.pop()
            if id in leads_there:
                path[length:] = [id]
                if id == target:
                    yield list(path)
                else:
                    pending.extend((child, length + 1) for child in reversed(self.children(id)))

    def all_marks(self) -> Iterator[Mark]:
        """Every mark, in the order of the nodes."""
        return (mark for node in self for mark in self._marks.get(node.id, ()))

    def copy(self) -> "Graph":
        """A graph with the same nodes and marks, which can be added to without changing this one."""
        return Graph(self, self.all_marks())

    def to_json(self) -> Json:
        """The whole graph as JSON data, with the format's version."""
        return codec.encode_graph(self, self.all_marks())

    @classmethod
    def from_json(cls, data: Json) -> "Graph":
        """Read a graph from JSON data.

        Args:
            data: What `to_json` returned, in this release or an earlier one.

        Returns:
            The graph.

        Raises:
            GraphError: The data is not a graph, is damaged, or has a newer version.
        """
        return cls(*codec.decode_graph(data))

    def __getitem__(self, id: str) -> Node:
        """The node with this id."""
        try:
            return self._nodes[id]
        except KeyError:
            raise GraphError(f"The graph has no node {id!r}.") from None

    def __contains__(self, id: object) -> bool:
        """Whether a node has this id."""
        return id in self._nodes

    def __iter__(self) -> Iterator[Node]:
        """Iterate over the nodes, parents before children."""
        return iter(self._nodes.values())

    def __len__(self) -> int:
        """The number of nodes."""
        return len(self._nodes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and (self._nodes, self._marks) == (other._nodes, other._marks)

    def __repr__(self) -> str:
        return f"<Graph of {len(self)} nodes, depth {self.depth()}>"


def _reachable(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found: set[str] = set()
    pending = list(start)
    while pending:
        for id in neighbours(pending.pop()):
            if id not in found:
                found.add(id)
                pending.append(id)
    return found
