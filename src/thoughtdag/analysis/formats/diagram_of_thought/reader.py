"""The streaming reader of Diagram of Thought (Zhang and Yao, arXiv 2409.10038): text with role tags and records."""

import codecs
import itertools
import re
from dataclasses import dataclass, field, replace
from typing import Any

from thoughtdag.analysis.formats.diagram_of_thought.rules import Declared, Rules
from thoughtdag.analysis.formats.diagram_of_thought.tokens import (
    BadBlock,
    FreeText,
    Tag,
    TaggedRecord,
    Token,
    Tokenizer,
)
from thoughtdag.analysis.formats.plain import FOLLOWS
from thoughtdag.analysis.graders import find_answer
from thoughtdag.errors import InputError
from thoughtdag.graph import Edge, Finding, Graph, Node, Step, Trace, Turn
from thoughtdag.graph.findings import finding

FORMAT = "diagram"
SIGN = re.compile(
    r"@(?:node|edge|status)[ \t,]+[a-z]+ ?=|<(?:proposer|critic|summari[sz]er)\b[^<>\n]{0,80}>|@@len=\d+@@"
    r"|^[ \t#*_-]{0,12}proposer(?: \d+)?(?::|\*\*|[ \t\r]*$)",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(slots=True)
class _Section:
    """The text that belongs to one node. A tag opens a section, or a @node without one."""

    role: str
    line: int
    tagged: bool
    has_record: bool = False
    node: Declared | None = None
    lead: list[FreeText] = field(default_factory=list)
    """Lines above an untagged @node, which are its own or the previous node's."""
    body: list[FreeText] = field(default_factory=list)
    justification: str = ""


class DiagramValidator:
    r"""Validate a Diagram of Thought while a model streams it. A broken rule is reported as soon as it is certain.

    Attributes:
        findings: All the findings so far.

    Example:
        >>> validator = DiagramValidator()
        >>> [found.code for found in validator.feed("@node id=1 role=proposer\n@edge src=7 dst=1 kind=use\n")]
        ['bad-parent']
        >>> [found.code for found in validator.close()], validator.trace.well_formed
        (['lost-edge', 'no-summary'], False)
    """

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._tokenizer = Tokenizer()
        self._rules = Rules(self.findings.append)
        self._sections: list[_Section] = []
        self._loose: list[FreeText] = []
        self._labelled: dict[str, str] = {}
        self._record_line = 0
        self._trace: Trace | None = None

    def feed(self, chunk: str | bytes) -> list[Finding]:
        """Read the next part of the text.

        Args:
            chunk: Text or UTF-8 bytes, of any size. It may end inside a line or a character.

        Returns:
            The findings that are new.

        Raises:
            InputError: The validator is closed.
        """
        if self._trace is not None:
            raise InputError("This validator is closed. Make a new one for each trace.")
        known = len(self.findings)
        for token in self._tokenizer.feed(chunk if isinstance(chunk, str) else self._decoder.decode(chunk)):
            self._take(token)
        return self.findings[known:]

    def close(self) -> list[Finding]:
        """End the text and return the findings that are new, such as a missing summary."""
        known = len(self.findings)
        if self._trace is None:
            self.feed(self._decoder.decode(b"", final=True))
            for token in self._tokenizer.close():
                self._take(token)
            self._rules.finish()
            self._trace = self._finish()
        return self.findings[known:]

    @property
    def trace(self) -> Trace:
        """The trace that was read. Before `close`, it raises `InputError`."""
        if self._trace is None:
            raise InputError("The trace is not whole yet. Call close() first.")
        return self._trace

    def _take(self, token: Token) -> None:
        if isinstance(token, BadBlock):
            self.findings.append(finding(token.code, token.message, line=token.line))
        elif isinstance(token, Tag):
            self._tag(token)
        elif isinstance(token, TaggedRecord):
            self._record(token)
        elif token.label == "Justification" and self._sections:
            self._sections[-1].justification = token.text
        elif token.label:
            self._labelled[token.label] = token.text
        else:
            self._loose.append(token)

    def _tag(self, tag: Tag) -> None:
        self._settle()
        last = self._sections[-1] if self._sections else None
        if last and not last.tagged and last.role == tag.role and not _joined(last.body):
            last.tagged = True  # the record stood above its tag
        else:
            self._sections.append(_Section(tag.role, tag.line, tagged=True))

    def _record(self, record: TaggedRecord) -> None:
        self._rules.apply(record)
        if record.name == "node":
            self._open(record, self._rules.current)
        self._settle()
        self._record_line = record.line

    def _open(self, record: TaggedRecord, node: Declared | None) -> None:
        last = self._sections[-1] if self._sections else None
        role = node.role if node else record.fields.get("role", "")
        if last and not last.has_record and (last.role != "problem" or role == "problem"):
            if node and last.role != role:
                message = f"Node {node.id} is a {role} under a <{last.role}> tag. The record stands."
                self.findings.append(finding("role-mismatch", message, node.id, record.line, record.written))
            last.role, last.node, last.has_record = role, node, True
            return
        if last and not last.has_record:
            self._settle()
        section = _Section(role, record.line, tagged=False, has_record=True, node=node)
        for text in self._loose:
            if last and text.line == self._record_line:
                last.body.append(text)
            else:
                (section.body if text.line == record.line else section.lead).append(text)
        self._loose.clear()
        self._sections.append(section)

    def _settle(self) -> None:
        if self._sections:
            self._sections[-1].body += self._loose
        self._loose.clear()

    def _finish(self) -> Trace:
        self._settle()
        _assign_leads(self._sections)
        if declared := bool(self._record_line):
            for section in self._sections:
                if not section.has_record and section.role != "problem":
                    message = f"This <{section.role}> has no @node record, so it is not in the graph."
                    self.findings.append(finding("tag-without-node", message, None, section.line))
        elif self._sections:
            _infer_nodes(self._sections)
            message = "The trace has tags and no records. Its edges are inferred from the order; it has no closeness."
            self.findings.append(finding("inferred-edges", message, line=self._sections[0].line))
        texts = [(section, _joined(section.body)) for section in self._sections]
        texts.sort(key=lambda each: int(each[0].node.id) if each[0].node else -1)  # an edge leads to a higher id
        nodes = (_node(section.node, section, text) for section, text in texts if section.node)
        graph = Graph(nodes, self._rules.marks)
        ends = [each for each in texts if each[0].role == "summarizer"]
        if not ends and (ends := [each for each in texts if each[0].role == "proposer" and each[0].node]):
            self.findings.append(finding("no-summary", "There is no summary, so the last proposal gives the answer."))
        final = next((section.node.id for section, _ in reversed(ends) if section.node), None)
        if not ends:
            self.findings.append(finding("no-steps", "The trace has no proposal and no summary."))
        return Trace(
            graph,
            FORMAT,
            declared,
            final,
            self._labelled.get("Answer") or (find_answer(ends[-1][1]) if ends else None),
            self._labelled.get("Problem") or next((text for each, text in texts if each.role == "problem"), ""),
            findings=tuple(self.findings),
        )


def read_text(text: str, at: int | None = None) -> Trace:
    """`at` is the line of the record that holds the text. Without it, lines are those of the text."""
    validator = DiagramValidator()
    validator.feed(text)
    validator.close()
    trace = validator.trace
    if at is None:
        return trace
    nodes = (replace(node, content=_at(node.content, at)) for node in trace.graph)
    findings = tuple(_at(each, at) for each in trace.findings)
    return replace(trace, graph=Graph(nodes, trace.graph.all_marks()), findings=findings)


def _at(located: Any, line: int) -> Any:
    return replace(located, line=line)


def _node(node: Declared, section: _Section, text: str) -> Node:
    role: Any = node.role
    content = Step(text, section.justification, node.line, node.revision) if role == "proposer" else None
    return Node(node.id, content or Turn(role, text, node.line), tuple(node.edges))


def _joined(pieces: list[FreeText]) -> str:
    """Free text loses the space around it. A raw block is kept exactly."""
    filled = [position for position, piece in enumerate(pieces) if piece.raw or piece.text.strip()]
    if not filled:
        return ""
    pieces = pieces[filled[0] : filled[-1] + 1]
    text = "".join(piece.text if piece.raw else piece.text.replace("\r\n", "\n") for piece in pieces)
    text = text if pieces[0].raw else text.lstrip()
    return text if pieces[-1].raw else text.rstrip()


def _assign_leads(sections: list[_Section]) -> None:
    """Assign the text between untagged records to the node above or the node below, the same way for a whole trace."""
    gaps = [section.lead for section in sections[1:] if _joined(section.lead)]
    # A blank line parts text from the records that are not its own.
    votes = sum(bool(lead[-1].text.strip()) - bool(lead[0].text.strip()) for lead in gaps)
    if not votes and sections:
        votes = bool(_joined(sections[0].lead)) - bool(_joined(sections[-1].body))
    for previous, section in itertools.pairwise(sections):
        if votes > 0:
            section.body[:0] = section.lead
        else:
            previous.body += section.lead
    if sections and (votes > 0 or not _joined(sections[0].body)):
        sections[0].body[:0] = sections[0].lead


def _infer_nodes(sections: list[_Section]) -> None:
    """Build nodes from tags alone. A critic reviews the last proposal, which the next refines and the summary uses."""
    previous = proposal = None
    for number, section in enumerate(sections, 1):
        node = section.node = Declared(str(number), section.role, section.line)
        if node.role == "proposer":
            if previous:
                node.edges[Edge(previous.id, {"problem": "use", "critic": "refine"}.get(previous.role, FOLLOWS))] = None
            proposal = node
        elif proposal and node.role != "problem":
            node.edges[Edge(proposal.id, "critique" if node.role == "critic" else "use")] = None
        previous = node
