"""The scene of an audited trace: a card for each reasoning step, with its verdict and findings."""

import re
from collections import defaultdict

from thoughtdag.analysis.audits import TraceAudit
from thoughtdag.analysis.audits.closeness import review_of
from thoughtdag.analysis.formats.plain import FOLLOWS
from thoughtdag.graph import (
    Edge,
    Effect,
    Finding,
    Graph,
    Node,
    Opinion,
    Proposition,
    Relation,
    Replaced,
    Step,
    Verdict,
    Written,
)
from thoughtdag.graph.node_text import as_text, call_text, text_of, title_of
from thoughtdag.graph.records import Record
from thoughtdag.views.runs.drafts import drafts_of
from thoughtdag.views.runs.values import steps_in
from thoughtdag.views.scenes import styles
from thoughtdag.views.scenes.calls import about_call, about_marks
from thoughtdag.views.scenes.scene import Arrow, Card, Passage, Scene

_WITHOUT_MODEL = {"recalculation": "recalculated, without the model", "strategy": "the strategy, without the model"}
_NUMBERED = re.compile(r"Step (\d+)[:.]\s+(?=\S)")


def scene_of_steps(audit: TraceAudit, record: Record | None = None) -> Scene:
    """The scene of a trace's steps. With the run's record, each card also shows the call that wrote its step."""
    graph, maker = audit.trace.graph, _Cards(audit, record)
    links = [_link(audit, edge, node.id) for node in graph for edge in node.edges]
    links += [Arrow(m.node, m.by, "replaced") for m in graph.all_marks() if isinstance(m, Replaced) and m.by in graph]
    start = audit.refuted[0] if audit.refuted else audit.suspect if audit.suspect in graph else audit.trace.final
    return Scene("Reasoning", {node.id: maker.card(node) for node in graph}, links, start)


def describe_fate(fate: str, corrected_at: str | None) -> str:
    if fate == "corrected":
        return f"corrected at step {corrected_at}" if corrected_at else "corrected"
    return "carried into the answer"


def _link(audit: TraceAudit, edge: Edge, child: str) -> Arrow:
    if edge.role == FOLLOWS:
        return Arrow(edge.parent, child, "follows")
    leads_there = edge.parent in audit.derivation and child in audit.derivation and edge.role != "critique"
    label = "refine" if edge.role == "refine" else ""
    return Arrow(edge.parent, child, "derivation" if leads_there else "plain", label)


def _without_number(text: str, id: str) -> str:
    """The text without a leading "Step 3:", which the card's heading shows already."""
    numbered = _NUMBERED.match(text)
    return text[numbered.end() :] if numbered and numbered[1] == id else text


def _call_card(id: str, call: Effect) -> Card:
    """A tool call in a transcript."""
    passages = tuple(Passage(name.capitalize(), as_text(value), raw=True) for name, value in call.value.items())
    return Card(id, f"Tool: {call.function}", call_text(call), raw=True, passages=passages)


class _Cards:
    def __init__(self, audit: TraceAudit, record: Record | None) -> None:
        self._audit, self._graph, self._record = audit, audit.trace.graph, record
        self._authors = record and Authors(record, self._graph)
        self._unused = set(audit.unused)
        self._findings: dict[str | None, list[Finding]] = defaultdict(list)
        for finding in audit.findings:
            self._findings[finding.node].append(finding)

    def card(self, node: Node) -> Card:
        id, content = node.id, node.content
        if isinstance(content, Effect) and isinstance(content.value, dict):
            return _call_card(id, content)
        witnesses = [mark.witness for mark in self._graph.marks(id, Verdict) if mark.status == "refuted"]
        facts, passages = about_marks(self._graph, id), self._passages(node, witnesses)
        if id in self._audit.fates and not self._graph.marks(id, Replaced):
            fate, at = self._audit.fates[id]
            facts["Fate"] = describe_fate(fate.kind, at) + ("" if self._audit.trace.declares_parents else " (inferred)")
        if line := getattr(content, "line", None):
            facts["Line"] = str(line)
        if self._record and self._authors:
            facts["Written by"], reply = self._authors.of(node)
            if reply:
                call_facts, call_passages = about_call(reply, self._record.samples)
                facts |= about_marks(self._record.graph, reply.id) | call_facts
                passages += call_passages
        return Card(
            id,
            f"Step {id}" if isinstance(content, Step) else f"{title_of(content).capitalize()} {id}",
            _without_number(text_of(content), id),
            self._looks(id),
            witnesses[-1] if witnesses else "",
            id in self._audit.derivation,
            facts=facts,
            passages=tuple(passages),
        )

    def _looks(self, id: str) -> tuple[styles.Look, ...]:
        audit, review = self._audit, review_of(self._graph, id)
        discarded = bool(self._graph.marks(id, Replaced)) or review == "invalidated"
        applies = {
            styles.REFUTED: audit.status(id) == "refuted",
            styles.DISCARDED: discarded,
            styles.SUSPECT: id == audit.suspect,
            styles.TAINTED: id in audit.tainted,
            styles.UNUSED: id in self._unused and not discarded,
            styles.ANSWER: id == audit.trace.final and audit.trace.answer is not None,
            styles.VERIFIED: audit.status(id) == "verified" and not discarded,
            styles.VALIDATED: review == "validated",
            styles.DOUBTED: any(not opinion.sound for opinion in self._graph.marks(id, Opinion)),
        }
        return tuple(look for look, holds in applies.items() if holds)

    def _passages(self, node: Node, witnesses: list[str]) -> list[Passage]:
        passages = [Passage("Witness", witness) for witness in witnesses]
        if isinstance(node.content, Step) and node.content.justification.strip():
            passages.append(Passage("Justification", node.content.justification))
        for mark in self._graph.marks(node.id):
            if isinstance(mark, Opinion):
                passages.append(Passage(f"Opinion of {mark.by}: {'sound' if mark.sound else 'unsound'}", mark.reason))
            elif isinstance(mark, Proposition):
                passages.append(Passage("Proposition", as_text(mark.value), raw=True))
            elif isinstance(mark, Relation):
                relation = "entails" if mark.relation == "entails" else "is equivalent to"
                passages.append(Passage("Relation", f"It {relation} step {mark.other}."))
        findings = [each for each in self._findings[node.id] if each.message not in witnesses]
        return passages + [Passage(f"{each.severity.capitalize()}: {each.code}", each.message) for each in findings]


class Authors:
    def __init__(self, record: Record, steps: Graph) -> None:
        self._calls, self._steps = record.graph, steps
        self._winner = next((draft for draft in drafts_of(record) if draft.won), None)
        self._drafted = (self._winner and steps_in(getattr(self._winner.reply.content, "value", None))) or {}

    def of(self, step: Node) -> tuple[str, Node | None]:
        """Who wrote the step, in words, and the reply's node if the model did."""
        for mark in self._steps.marks(step.id, Written):
            if mark.by != "model":
                return _WITHOUT_MODEL[mark.by], None
            reply = self._calls[mark.reply] if mark.reply and mark.reply in self._calls else None
            return "the model" + (f", asked by {title_of(reply.content)}" if reply else ""), reply
        # The edges lead from the run's value back to this reply, and the step is still as the reply had it.
        if self._winner and self._drafted.get(step.id) == text_of(step.content):
            return f"the model, in draft {self._winner.number}", self._winner.reply
        return "not recorded", None
