"""`Process`: a compiled workflow graph, and its JSON form, lagom.md's ProcessDAG."""

import functools
import heapq
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Literal, TypeAlias

from thoughtdag.graph import Json
from thoughtdag.processes.elements import Approval, Element, Retry

EdgeType: TypeAlias = Literal["sequential", "conditional", "parallel", "join"]


@dataclass(frozen=True, slots=True)
class Link:
    source: str
    target: str
    type: EdgeType
    condition: str | None = None


@dataclass(frozen=True, slots=True)
class Guidance:
    """A skill or an instruction."""

    text: str
    applies_to: tuple[str, ...] = ()
    """Empty for the whole process."""


@dataclass(frozen=True)
class Process:
    """A compiled process document: a graph of steps, conditions and approval gates.

    Attributes:
        title: The front matter's title, or else the first heading or the file's name. Templates are not filled in.
        front_matter: The document's front matter.

    Example:
        >>> process = processes.compile("examples/notice.lagom.md")
        >>> process.title, process.front_matter["owner"]
        ('Maintenance notice', 'operations')
    """

    title: str
    nodes: dict[str, Element]  # by id, in the document's order
    edges: tuple[Link, ...]
    guidance: tuple[Guidance, ...] = ()
    front_matter: dict[str, Json] = field(default_factory=dict)
    governed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each policy rule, the nodes before which it must hold. Empty for one that governs the whole process."""

    def to_json(self) -> Json:
        """The graph as lagom.md's ProcessDAG: its `nodes` and `edges`."""
        edges = [
            _present({"from": edge.source, "to": edge.target, "type": edge.type, "condition": edge.condition})
            for edge in self.edges
        ]
        return {"nodes": [_node(element) for element in self.nodes.values()], "edges": edges}

    @property
    def asks_model(self) -> bool:
        return any(element.prompt for element in self.nodes.values())

    @functools.cached_property
    def incoming(self) -> dict[str, list[Link]]:
        return self._edges_by(lambda edge: edge.target)

    @functools.cached_property
    def outgoing(self) -> dict[str, list[Link]]:
        return self._edges_by(lambda edge: edge.source)

    @functools.cached_property
    def order(self) -> list[str]:
        """The ids in topological order, with ties as written. Nodes on or behind a cycle are left out."""
        position = {id: number for number, id in enumerate(self.nodes)}
        unmet = {id: len(edges) for id, edges in self.incoming.items()}
        ready, order = [(position[id], id) for id in self.nodes if not unmet[id]], []
        while ready:
            order.append(heapq.heappop(ready)[1])
            for edge in self.outgoing[order[-1]]:
                unmet[edge.target] -= 1
                if not unmet[edge.target]:
                    heapq.heappush(ready, (position[edge.target], edge.target))
        return order

    def parents(self, id: str) -> list[str]:
        return list(dict.fromkeys(edge.source for edge in self.incoming[id]))

    def before(self, id: str) -> list[str]:
        """The nodes that lead to this one, in order."""
        return self._reached(id, self.parents)

    def after(self, id: str) -> list[str]:
        """The nodes that this one leads to, in order."""
        return self._reached(id, lambda each: [edge.target for edge in self.outgoing[each]])

    def guidance_for(self, id: str) -> list[str]:
        return [each.text for each in self.guidance if not each.applies_to or id in each.applies_to]

    def sent_back_by(self, gate: str, ran: Callable[[str], bool] = lambda id: True) -> list[str]:
        """The nodes that a revision reruns: the steps directly before the gate, and the rules and gates between.

        Those between judged work that is about to change. Whatever also leads elsewhere is left alone.
        """
        behind = [gate]
        for id in behind:  # grows as it is walked
            if id == gate or self.nodes[id].is_guard:
                behind += [parent for parent in self.parents(id) if len(self.outgoing[parent]) == 1 and ran(parent)]
        again: dict[str, None] = {}
        for id in reversed(behind[1:]):
            element = self.nodes[id]
            if element.type in ("step", "evidence") or (element.is_guard and again.keys() & self.parents(id)):
                again[id] = None
        return list(again)

    def _reached(self, start: str, neighbours: Callable[[str], list[str]]) -> list[str]:
        found, pending = set[str](), [start]
        while pending:
            pending += (new := set(neighbours(pending.pop())) - found)
            found |= new
        return sorted(found, key=self._rank.__getitem__)

    @functools.cached_property
    def _rank(self) -> dict[str, int]:
        return {id: number for number, id in enumerate(self.order)}

    def _edges_by(self, end: Callable[[Link], str]) -> dict[str, list[Link]]:
        grouped: dict[str, list[Link]] = {id: [] for id in self.nodes}
        for edge in self.edges:
            grouped[end(edge)].append(edge)
        return grouped


def _node(element: Element) -> Json:
    approval = element.approval and _policy(element.approval)
    return _present(
        {
            "id": element.id,
            "elementType": element.type,
            "label": element.title,
            "retry": element.retry and _policy(element.retry),
            "timeout": element.timeout,
            # On any other node, even an empty one says that it waits for approval.
            "approval": (approval or None) if element.type == "approval_gate" else approval,
        }
    )


def _policy(policy: Retry | Approval) -> Json:
    from pydantic.alias_generators import to_camel

    fields = {to_camel(name): list(v) if isinstance(v, tuple) else v for name, v in asdict(policy).items()}
    return _present(fields | {"approvers": None, "sendBackTo": None})  # the ProcessDAG has no such fields


def _present(fields: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}
