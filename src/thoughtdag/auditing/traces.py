"""The audit of one trace: its closeness, what the step check makes of each step, and whether its answer is right."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from thoughtdag.auditing.checking import check_trace, statements_of
from thoughtdag.auditing.citations import citation_findings
from thoughtdag.auditing.method import Method
from thoughtdag.auditing.outcomes import Outcome, result_of
from thoughtdag.auditing.support import Shape, closeness_of, count_edges, count_paths, review_of, shape_of, support_of
from thoughtdag.auditing.table import flat_row
from thoughtdag.graph import Finding, Graph, Json, Opinion, Replaced, Trace, Verdict, codec
from thoughtdag.graph.findings import finding
from thoughtdag.maths import StepCheck
from thoughtdag.notebooks import Displayed
from thoughtdag.text import shorten

Status: TypeAlias = Literal["verified", "refuted", "unchecked"]
Grade: TypeAlias = Literal["perfect", "imperfect", "correct", "incorrect"]

_PATHS_IN_JSON = 5


@dataclass(frozen=True)
class TraceAudit(Displayed):
    """What the audit found in one trace."""

    trace: Trace
    """The trace, with a Verdict mark on each step that could be checked."""
    closeness: float | None
    """Of what the model first wrote, before any repair. None where the trace declares no parents."""
    unused: tuple[str, ...]
    refuted: tuple[str, ...]
    tainted: frozenset[str]
    """The descendants of refuted steps."""
    derivation: frozenset[str]
    """The final step and its ancestors."""
    findings: tuple[Finding, ...]
    correct: bool | None = None
    """None without a gold answer, or when undecided. A malformed trace is not correct, whatever it answers."""
    shape: Shape | None = None
    """None where the trace declares no parents."""
    outcome: Outcome | None = None
    """None for a finished reply with nothing to grade it by."""
    grader: str = ""
    """The grader that looked for the answer. For `auto`, the one that it picked."""
    graded_by_model: bool = False
    score: float | None = None
    """From 0 to 1, where the grader gave a number."""

    @property
    def grader_named(self) -> str:
        return self.grader + " (a model's opinion)" * self.graded_by_model

    @property
    def recorded(self) -> bool | None:
        """The log's own grade. Partial credit is False."""
        output = self.trace.output
        return None if output is None or output.recorded is None else output.recorded >= 1

    @property
    def characters(self) -> int:
        """Of the whole output, thinking included."""
        output = self.trace.output
        return output.characters if output else sum(len(statements_of(node)) for node in self.trace.graph)

    @property
    def tokens(self) -> int | None:
        return self.trace.output.tokens if self.trace.output else None

    @property
    def well_formed(self) -> bool:
        return self.trace.well_formed

    @property
    def closed(self) -> bool | None:
        return None if self.closeness is None else not self.unused

    @property
    def grade(self) -> Grade | None:
        """The trace's class. It is just "correct" where no closeness can tell perfect from imperfect."""
        if self.correct:
            return "correct" if self.closed is None else "perfect" if self.closed else "imperfect"
        is_graded = self.correct is not None or self.outcome in ("undecided", "malformed")
        return "incorrect" if is_graded else None

    @property
    def doubted(self) -> tuple[str, ...]:
        """The steps that a critic model thinks are wrong. That is an opinion, not a refutation."""
        return tuple(m.node for m in self.trace.graph.all_marks() if isinstance(m, Opinion) and not m.sound)

    def status(self, step: str) -> Status:
        verdicts = self.trace.graph.marks(step, Verdict)
        return verdicts[-1].status if verdicts else "unchecked"

    def paths(self) -> Iterator[list[str]]:
        """Each path from a premise to the answer, lazily. There are none where the trace declares no parents."""
        trace = self.trace
        if trace.declares_parents and trace.final is not None:
            support = support_of(trace.graph)
            for node in support:
                if node.id in self.derivation and not node.edges:
                    yield from support.paths(node.id, trace.final)

    def to_json(self) -> Json:
        trace, graph = self.trace, self.trace.graph
        final = trace.final if trace.declares_parents else None
        return {
            "id": trace.id,
            "problem_id": trace.problem_id,
            "format": trace.format,
            "source": trace.source or None,
            "line": trace.line,
            "labels": trace.labels,
            "nodes": len(graph),
            "edges": count_edges(graph),
            "well_formed": self.well_formed,
            "closeness": self.closeness,
            "closed": self.closed,
            "unused": list(self.unused),
            "answer": trace.answer,
            "gold": trace.gold,
            "correct": self.correct,
            "class": self.grade,
            "outcome": self.outcome,
            "grader": self.grader or None,
            "graded_by_model": self.graded_by_model,
            "score": self.score,
            "recorded": self.recorded,
            "characters": self.characters,
            "thinking_characters": len(trace.output.thinking) if trace.output else 0,
            "tokens": self.tokens,
            "verified": [node.id for node in graph if self.status(node.id) == "verified"],
            "refuted": list(self.refuted),
            "tainted": [node.id for node in graph if node.id in self.tainted],
            "doubted": list(self.doubted),
            "derivation": [node.id for node in graph if node.id in self.derivation],
            "path_count": None if final is None else count_paths(support_of(graph), final),
            "paths": list(itertools.islice(self.paths(), _PATHS_IN_JSON)),
            "shape": self.shape and codec.encode(self.shape),
            "findings": [codec.encode(each) for each in self.findings],
        }

    def to_row(self) -> dict[str, Json]:
        """One flat row, with the record's own columns, as `--table` writes it and as pandas takes it."""
        return flat_row(self.to_json(), self.trace.row)


def audit_trace(trace: Trace, method: Method | None = None, value: object = None) -> TraceAudit:
    """Check each step, and grade the answer, or else a strategy's typed `value`."""
    method = method or Method()
    support = support_of(trace.graph)
    checks = check_trace(trace, support) if method.check_steps else {}
    outcome, found = result_of(trace, method.found_grader, value)
    trace = replace(trace, answer=found.answer)
    refuted = tuple(id for id, check in checks.items() if check.status == "refuted")
    derivation = frozenset(() if trace.final is None else {trace.final, *support.ancestors(trace.final)})
    findings = (
        *trace.findings,
        *(each for id, check in checks.items() for each in _step_findings(trace.graph, id, check)),
        *citation_findings(trace),
        *_answer_findings(trace, outcome, [id for id in refuted if id in derivation], bool(trace.steps() or checks)),
    )
    # Verdicts that came with the trace are not taken on trust.
    marks = [mark for mark in trace.graph.all_marks() if not isinstance(mark, Verdict)]
    verdicts = [Verdict(id, check.status, check.witness) for id, check in checks.items() if check.status != "unchecked"]
    return TraceAudit(
        replace(trace, graph=Graph(trace.graph, [*marks, *verdicts])),
        *closeness_of(trace),
        refuted,
        frozenset(support.descendants(*refuted)),
        derivation,
        findings,
        found.correct,
        shape_of(trace.graph) if trace.declares_parents and trace.graph else None,
        outcome,
        found.grader,
        found.by_model,
        found.score,
    )


def _step_findings(graph: Graph, id: str, check: StepCheck) -> Iterator[Finding]:
    found = [("loose-statement", warning) for warning in check.warnings]
    if check.status == "refuted":
        review = review_of(graph, id)
        if graph.marks(id, Replaced):
            found.insert(0, ("repaired-step", check.witness))
        elif review == "validated":
            found.insert(0, ("validated-but-false", f"A critic validated this proposal, but {check.witness}"))
        else:
            found.insert(0, ("invalidated-step" if review else "false-statement", check.witness))
    for code, message in found:
        yield finding(code, message, id, getattr(graph[id].content, "line", None), statements_of(graph[id]))


def _answer_findings(
    trace: Trace, outcome: Outcome | None, false_steps: list[str], has_steps: bool
) -> Iterator[Finding]:
    line = trace.line if trace.final is None else getattr(trace.graph[trace.final].content, "line", trace.line)
    if trace.answer is None and has_steps and outcome in (None, "no-answer"):
        yield finding("no-answer", "No answer could be found.", trace.final, line)
    elif outcome == "undecided":
        message = f"The answer may or may not equal {shorten(trace.gold or 'the right one')}. It counts as incorrect."
        yield finding("undecided-answer", message, trace.final, line, trace.answer or "")
    elif outcome == "correct" and false_steps:
        message = f"The answer is right, but it {'rests on' if trace.declares_parents else 'follows'} the false step"
        yield finding("right-despite-error", f"{message} {false_steps[0]}.", trace.final, line, trace.answer or "")
