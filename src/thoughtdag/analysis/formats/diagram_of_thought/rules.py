"""The validity rules of a Diagram of Thought, checked one record at a time.

A record that is out of its place breaks the protocol, and is reported. It still goes into the graph at the end.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from thoughtdag.analysis.formats.diagram_of_thought.tokens import TaggedRecord, plain_role
from thoughtdag.common.strings import counted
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
_Fields = dict[str, str]


@dataclass(slots=True)
class Declared:
    """A node that a `@node` record declares, with what later records add to it."""

    id: str
    role: str
    line: int
    edges: dict[Edge, None] = field(default_factory=dict)
    users: list[str] = field(default_factory=list)
    critics: list[str] = field(default_factory=list)
    status: str | None = None
    revision: int = 0


class Rules:
    """Keeps the nodes and marks that the records declare, and reports each breach as soon as it is certain."""

    def __init__(self, report: Callable[[Finding], None]) -> None:
        self.nodes: dict[str, Declared] = {}
        self.marks: list[Mark] = []
        self.current: Declared | None = None
        self._report = report
        self._highest = -1
        self._refused: TaggedRecord | None = None
        """The last `@node` record, if it was refused. The records under it then get no finding for their place."""
        self._early_statuses: list[tuple[TaggedRecord, _Fields]] = []
        self._misplaced: list[tuple[TaggedRecord, _Fields]] = []
        self._summarised: list[tuple[TaggedRecord, Declared, str]] = []
        self._lost_edges: list[TaggedRecord] = []

    def apply(self, record: TaggedRecord) -> None:
        if record.name == "node":
            self._end_node()
            self.current, self._refused = None, record
        if (fields := self._checked(record)) is None:
            if record.name == "edge":
                self._lost_edges.append(record)
        elif record.name == "node":
            self._node(record, fields)
        elif self._refused and record.name == "edge" and record.fields["dst"] == self._refused.fields.get("id"):
            self._lost_edges.append(record)
        elif self._refused:
            self._misplaced.append((record, fields))
        elif record.name == "edge":
            self._edge(record, fields)
        elif record.name == "status":
            self._status(record, fields)
        elif unknown := self._undeclared(fields):
            message = f"@{record.name} names node {unknown[0]}, which is not declared."
            self._put_off("bad-reference", message, record, fields)
        else:
            self._claim(record, fields)

    def finish(self) -> None:
        """Add the misplaced records, now that every node is known, and report what only the whole graph shows."""
        self._end_node()
        self.current = None
        # A status needs its critic's edge, so the edges go first.
        for record, fields in sorted(self._misplaced, key=lambda each: each[0].name != "edge"):
            self._add_late(record, fields)
        for record, source, summary in self._summarised:
            self._check_summary(record, source, summary)
        if self._lost_edges:
            first = min(self._lost_edges, key=lambda record: record.line)
            message = f"The graph lacks {counted(len(self._lost_edges), 'edge')} of the text, so it has no closeness."
            self._breach("lost-edge", message, first)

    def _add_late(self, record: TaggedRecord, fields: _Fields) -> None:
        if record.name == "edge":
            if self._undeclared(fields) or int(fields["src"]) >= int(fields["dst"]):
                self._lost_edges.append(record)
            else:
                self._link(record, fields)
        elif self._undeclared(fields):
            return
        elif record.name != "status":
            self._claim(record, fields)
        elif (target := self.nodes[fields["target"]]).critics and target.status is None:
            critic = fields["just"] if fields.get("just") in target.critics else target.critics[0]
            self._review(record, fields, critic)

    def _end_node(self) -> None:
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

    def _node(self, record: TaggedRecord, fields: _Fields) -> None:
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
        self._refused = None

    def _edge(self, record: TaggedRecord, fields: _Fields) -> None:
        node, source = self.current, fields["src"]
        if node is None or node.id != fields["dst"]:
            current = f"which is {node.id}" if node else "and there is none yet"
            self._put_off("bad-edge-target", f"An edge must end at the current node, {current}.", record, fields)
        elif source not in self.nodes or int(source) >= int(node.id):
            self._put_off("bad-parent", f"Node {node.id} names {source}, which is not an earlier node.", record, fields)
        else:
            self._link(record, fields)
            waiting, self._early_statuses = self._early_statuses, []
            for status in waiting:
                self._status(*status, may_wait=status[1]["target"] != source)

    def _link(self, record: TaggedRecord, fields: _Fields) -> None:
        source, node, kind = self.nodes[fields["src"]], self.nodes[fields["dst"]], fields["kind"]
        node.edges[Edge(source.id, kind)] = None
        starts, ends = _EDGES[kind]
        if source.role not in starts or node.role not in ends:
            message = (
                f"A {kind} edge leads from a {' or '.join(starts)} to a {' or '.join(ends)}, "
                f"and this one from a {source.role} to a {node.role}."
            )
            self._breach("bad-edge-kind", message, record, node.id)
        elif kind == "critique":
            source.critics.append(node.id)
        elif kind == "use" and source.role == "proposer":
            self._use(record, source, node)

    def _use(self, record: TaggedRecord, source: Declared, node: Declared) -> None:
        if node.role == "proposer":
            source.users.append(node.id)
            if source.status == "invalidated":
                self._builds_on_invalidated(record, source.id, node.id)
        elif source.status:
            self._check_summary(record, source, node.id)
        else:
            self._summarised.append((record, source, node.id))

    def _check_summary(self, record: TaggedRecord, source: Declared, summary: str) -> None:
        if source.status != "validated":
            state = "was invalidated" if source.status else "no critic has validated"
            message = f"The summary uses proposal {source.id}, which {state}."
            self._breach("unvalidated-summary", message, record, summary)

    def _builds_on_invalidated(self, record: TaggedRecord, source: str, user: str) -> None:
        message = f"Proposal {user} builds on proposal {source}, which is invalidated."
        self._breach("builds-on-invalidated", message, record, user)

    def _status(self, record: TaggedRecord, fields: _Fields, may_wait: bool | None = None) -> None:
        id, just = fields["target"], fields.get("just")
        target, critique = self.nodes.get(id), Edge(id, "critique")
        critics = [node for node in (self.current, self.nodes.get(just or "")) if node and node.role == "critic"]
        critic = next((node for node in critics if critique in node.edges), None)
        if may_wait is None:  # a critic may give its verdict before its edges
            may_wait = bool(self.current and self.current.role == "critic" and not self.current.edges)
        if target is None or target.role != "proposer":
            what = f"a {target.role}" if target else "not declared"
            self._put_off("bad-status", f"Only a proposer has a status, and node {id} is {what}.", record, fields)
        elif target.status is not None:
            self._breach("repeated-status", f"Proposal {id} is already {target.status}, and that stands.", record, id)
        elif critic is None and may_wait:
            self._early_statuses.append((record, fields))
        elif critic is None:
            message = f"The status of {id} must stand under a critic that has a critique edge from it."
            self._put_off("bad-status", message, record, fields)
        elif self._undeclared(fields):
            self._put_off("bad-reference", f"@status names node {just}, which is not declared.", record, fields)
        else:
            self._review(record, fields, critic.id)

    def _review(self, record: TaggedRecord, fields: _Fields, critic: str) -> None:
        target = self.nodes[fields["target"]]
        target.status = fields["mark"]
        is_valid = target.status == "validated"
        self.marks.append(Review(target.id, "validated" if is_valid else "invalidated", critic, fields.get("just")))
        if not is_valid:
            for user in target.users:
                self._builds_on_invalidated(record, target.id, user)

    def _claim(self, record: TaggedRecord, fields: _Fields) -> None:
        """Add a `@prop`, `@entails` or `@eq` whose nodes are declared."""
        if record.name == "prop":
            try:
                self.marks.append(Proposition(fields["id"], latex_json.loads(record.payload)[0]))
            except ValueError:
                self._breach("bad-record", '@prop needs a JSON object on its line, such as {"gt": [4, 2]}.', record)
        elif all(self._referred(record, fields[end], "proposer") for end in ("src", "dst")):
            source, other, witness = fields["src"], fields["dst"], fields.get("witness")
            self.marks.append(Relation(source, "eq" if record.name == "eq" else "entails", other, witness))

    def _undeclared(self, fields: _Fields) -> list[str]:
        return [id for name, id in fields.items() if name not in _WORDS and id not in self.nodes]

    def _put_off(self, code: str, message: str, record: TaggedRecord, fields: _Fields) -> None:
        self._breach(code, message, record)
        self._misplaced.append((record, fields))

    def _referred(self, record: TaggedRecord, id: str, role: str) -> Declared | None:
        node = self.nodes.get(id)
        if node is not None and node.role == role:
            return node
        what = f"a {node.role}, not a {role}" if node else "not declared"
        self._breach("bad-reference", f"@{record.name} names node {id}, which is {what}.", record)
        return None

    def _breach(self, code: str, message: str, record: TaggedRecord, node: str | None = None) -> None:
        node = node or (self.current.id if self.current else None)
        self._report(finding(code, message, node, record.line, record.written))
