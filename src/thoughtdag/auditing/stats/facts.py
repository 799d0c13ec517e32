"""`Facts`, the part of an audit that summaries and comparisons need. It is cheap to send between processes."""

import dataclasses
from collections import Counter
from typing import NamedTuple

from thoughtdag.auditing.closeness import Shape, count_edges, is_summary
from thoughtdag.auditing.outcomes import Outcome
from thoughtdag.auditing.stats.thinking_summary import ThinkingFacts
from thoughtdag.auditing.trace_audit import TraceAudit
from thoughtdag.graph import Output, Step
from thoughtdag.inputs.rows import identifier
from thoughtdag.readers.gold import problem_key

SHAPE = tuple(field.name for field in dataclasses.fields(Shape))
GROUPINGS = ("class", "model", "file", "task", "split", "difficulty", "strategy")


class Facts(NamedTuple):
    id: str
    source: str
    line: int | None
    system: str
    """Its model and strategy, or else its file. Samples of different systems are never pooled for pass@k or votes."""
    problem_id: str | None
    problem_text: str | None
    """A digest of the problem's text."""
    answer: str | None
    gold: str | None
    correct: bool | None
    """None only where nothing was there to grade it by. An undecided answer is not correct."""
    outcome: Outcome | None
    grader: str
    output: Output
    """Without its texts."""
    closeness: float | None
    malformed: bool
    declares_parents: bool
    shape: tuple[float, ...]
    groups: dict[str, str]
    counts: dict[str, int]
    codes: list[str]
    errors: int
    thinking: ThinkingFacts | None

    @classmethod
    def of(cls, audit: TraceAudit, system: str = "") -> "Facts":
        """`system` names the trace's system, if the trace names no model."""
        trace, graph = audit.trace, audit.trace.graph
        correct = False if audit.outcome == "undecided" else audit.correct
        labels = trace.labels | {"class": audit.grade, "file": system or None}
        groups = {by: name for by in GROUPINGS if (name := identifier(labels.get(by))) is not None}
        counts = Counter(audit.status(node.id) for node in graph if isinstance(node.content, Step) or is_summary(node))
        totals = {
            "nodes": len(graph),
            "edges": count_edges(graph),
            "graded": int(correct is not None),
            "closed": int(bool(audit.closed)),
            "doubted": len(audit.doubted),
        }
        output = trace.output or Output("", characters=audit.characters)
        return cls(
            trace.id,
            trace.source,
            trace.line,
            f"{groups.get('model', system)} {groups.get('strategy', '')}",
            trace.problem_id,
            problem_key(trace.problem) if trace.problem else None,
            trace.answer,
            trace.gold,
            correct,
            audit.outcome,
            audit.grader_named,
            dataclasses.replace(output, reply="", thinking=""),
            audit.closeness,
            not audit.well_formed,
            trace.declares_parents,
            tuple(getattr(audit.shape, name) for name in SHAPE) if audit.shape else (),
            groups,
            totals | {str(status): count for status, count in counts.items()},
            [found.code for found in audit.findings if found.code != "suspect-step"],  # some are found only later
            sum(found.severity == "error" for found in audit.findings),
            ThinkingFacts.of(audit.thinking) if audit.thinking else None,
        )

    def problem(self, *, across_files: bool) -> str | None:
        """The key of its problem. Two files may give one id to different problems, so across files the text counts."""
        if self.problem_id is None:
            return self.problem_text
        return f"{self.groups.get('task', '')} {self.problem_id} {self.problem_text if across_files else ''}"
