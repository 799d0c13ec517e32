"""The validity rules of a Diagram of Thought, checked one record at a time."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from thoughtdag.formats.diagram_of_thought.tokens import TaggedRecord, plain_role
from thoughtdag.graph import Edge, Finding, Mark, Proposition, Relation, Replaced, Review
from thoughtdag.graph.findings import finding
from thoughtdag.inputs import latex_json

_ROLES = ("problem", "proposer", "critic", "summarizer")
_EDGES = {
    "use": (("problem", "proposer"), ("proposer", "summarizer")),
    "critique": (("proposer",), ("critic",)),
    "refine": (("proposer", "critic"), ("proposer",)),
}
_WORDS = {"role": _ROLES, "kind": tuple(_EDGES), "mark": ("validated", "invalidated")}
_REQUIRED = {
    "node": ("id", "role"),
    "edge": ("src", "dst", "kind"),
    "status": ("target", "mark"),
    "prop": ("id",),
    "entails": ("src", "dst"),
    "eq": ("src", "dst"),
}
_OPTIONAL = ("just", "witness", "replaces")
_NUMBER = re.compile(r"[0-9]{1,18}")


@dataclass(slots=True)
class Declared:
    """A node that a `@node` record declares, with what later records add to it."""

    id: str
    role: str
    line: int
    edges: dict[Edge, None] = field(default_factory=dict)
    users: list[str] = field(default_factory=list)
    status: str | None = None
    revision: int = 0


class Rules:
    """Keeps the nodes and marks that the records declare, and reports each breach as soon as it is certain."""

    def __init__(self, report: Callable[[Finding], None]) -> None:
        self.nodes: dict[str, Declared] = {}
        self.marks: list[Mark] = []
        self.current: Declared | None = None
        """None also after a node that was refused, whose own records are then passed over."""
        self._report = report
        self._highest = -1
        self._after_refusal = False
        self._early_statuses: list[tuple[TaggedRecord, dict[str, Any]]] = []

    def apply(self, record: TaggedRecord) -> None:
        if record.name == "node":
            self.end_node()
            self.current, self._after_refusal = None, True
        elif self._after_refusal:
            return
        if (fields := self._checked(record)) is not None:
            appliers = {"node": self._node, "edge": self._edge, "status": self._status, "prop": self._prop}
            appliers.get(record.name, self._relation)(record, fields)

    def end_node(self) -> None:
        waiting, self._early_statuses = self._early_statuses, []
        for record, fields in waiting:
            self._status(record, fields, may_wait=False)

    def _checked(self, record: TaggedRecord) -> dict[str, str] | None:
        fields = {}
        for name in (*_REQUIRED[record.name], *(name for name in _OPTIONAL if name in record.fields)):
            value = plain_role(record.fields.get(name, ""))
            if name in _WORDS and value in _WORDS[name]:
                fields[name] = value
            elif name not in _WORDS and _NUMBER.fullmatch(value):
                fields[name] = str(int(value))
            else:
                self._breach("bad-record", f"@{record.name} needs {name}={'|'.join(_WORDS.get(name, 'N'))}.", record)
                return None
        return fields

    def _node(self, record: TaggedRecord, fields: dict[str, str]) -> None:
        id = fields["id"]
        if id in self.nodes:
            self._breach("bad-id", f"The id {id} is used twice. The second node is left out.", record, id)
            return
        if int(id) < self._highest:
            self._breach("bad-id", f"Node {id} comes after node {self._highest}, but ids must rise.", record, id)
        self._highest = max(self._highest, int(id))
        node = Declared(id, fields["role"], record.line)
        if "replaces" in fields and (old := self._referred(record, fields["replaces"], "proposer")):
            node.revision = old.revision + 1
            self.marks.append(Replaced(old.id, id))
        self.nodes[id] = self.current = node
        self._after_refusal = False

    def _edge(self, record: TaggedRecord, fields: dict[str, str]) -> None:
        node, source, kind = self.current, self.nodes.get(fields["src"]), fields["kind"]
        if node is None or node.id != fields["dst"]:
            current = f"which is {node.id}" if node else "and there is none yet"
            self._breach("bad-edge-target", f"An edge must end at the current node, {current}.", record)
            return
        if source is None or int(source.id) >= int(node.id):
            self._breach("bad-parent", f"Node {node.id} names {fields['src']}, which is not an earlier node.", record)
            return
        node.edges[Edge(source.id, kind)] = None
        starts, ends = _EDGES[kind]
        if source.role not in starts or node.role not in ends:
            message = (
                f"A {kind} edge leads from a {' or '.join(starts)} to a {' or '.join(ends)}, "
                f"and this one from a {source.role} to a {node.role}."
            )
            self._breach("bad-edge-kind", message, record)
        elif kind == "use" and source.role == "proposer":
            self._use(record, source, node)
        elif self._early_statuses:
            waiting, self._early_statuses = self._early_statuses, []
            for status in waiting:
                self._status(*status, may_wait=status[1]["target"] != source.id)

    def _use(self, record: TaggedRecord, source: Declared, node: Declared) -> None:
        if node.role == "proposer":
            source.users.append(node.id)
            if source.status == "invalidated":
                self._builds_on_invalidated(record, source.id, node.id)
        elif source.status != "validated":
            state = "was invalidated" if source.status else "no critic has validated"
            self._breach("unvalidated-summary", f"The summary uses proposal {source.id}, which {state}.", record)

    def _builds_on_invalidated(self, record: TaggedRecord, source: str, user: str) -> None:
        message = f"Proposal {user} builds on proposal {source}, which is invalidated."
        self._breach("builds-on-invalidated", message, record, user)

    def _status(self, record: TaggedRecord, fields: dict[str, Any], may_wait: bool | None = None) -> None:
        id, just = fields["target"], fields.get("just")
        target, critique = self.nodes.get(id), Edge(id, "critique")
        critics = [node for node in (self.current, self.nodes.get(just or "")) if node and node.role == "critic"]
        critic = next((node for node in critics if critique in node.edges), None)
        if may_wait is None:  # a critic may give its verdict before its edges
            may_wait = bool(self.current and self.current.role == "critic" and not self.current.edges)
        if target is None or target.role != "proposer":
            what = f"a {target.role}" if target else "not declared"
            self._breach("bad-status", f"Only a proposer has a status, and node {id} is {what}.", record)
        elif target.status is not None:
            self._breach("repeated-status", f"Proposal {id} is already {target.status}, and that stands.", record, id)
        elif critic is None and may_wait:
            self._early_statuses.append((record, fields))
        elif critic is None:
            self._breach("bad-status", f"Only a critic with a critique edge from {id} may set its status.", record)
        elif just is None or self._referred(record, just):
            target.status = fields["mark"]
            self.marks.append(Review(id, fields["mark"], critic.id, just))
            for user in target.users if target.status == "invalidated" else ():
                self._builds_on_invalidated(record, id, user)

    def _prop(self, record: TaggedRecord, fields: dict[str, str]) -> None:
        try:
            value = latex_json.loads(record.payload)[0]
        except ValueError:
            self._breach("bad-record", '@prop needs a JSON object on its line, such as {"gt": [4, 2]}.', record)
        else:
            if self._referred(record, fields["id"]):
                self.marks.append(Proposition(fields["id"], value))

    def _relation(self, record: TaggedRecord, fields: dict[str, str]) -> None:
        ends = [self._referred(record, fields[end], "proposer") for end in ("src", "dst")]
        witness = fields.get("witness")
        if (witness is None or self._referred(record, witness)) and all(ends):
            self.marks.append(
                Relation(fields["src"], "eq" if record.name == "eq" else "entails", fields["dst"], witness)
            )

    def _referred(self, record: TaggedRecord, id: str, role: str | None = None) -> Declared | None:
        node = self.nodes.get(id)
        if node is not None and role in (None, node.role):
            return node
        what = f"a {node.role}, not a {role}" if node else "not declared"
        self._breach("bad-reference", f"@{record.name} names node {id}, which is {what}.", record)
        return None

    def _breach(self, code: str, message: str, record: TaggedRecord, node: str | None = None) -> None:
        node = node or (self.current.id if self.current else None)
        self._report(finding(code, message, node, record.line, record.written))
