"""What the audit found in one trace, and its JSON."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from thoughtdag.auditing.checks import StepVerdicts, statements_of
from thoughtdag.auditing.closeness import Shape, count_edges, count_paths, shape_of, support_of
from thoughtdag.auditing.flat_rows import flat_row
from thoughtdag.auditing.outcomes import Outcome
from thoughtdag.auditing.steps import Fates, StepAudit, closeness_of_parents, inferred_graph, step_audits
from thoughtdag.graph import Finding, Json, Opinion, Step, Trace, Turn, Verdict, codec
from thoughtdag.graph.node_text import text_of
from thoughtdag.notebooks import Displayed

if TYPE_CHECKING:
    from thoughtdag.auditing.thinking import ThinkingAudit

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
    thinking: "ThinkingAudit | None" = None
    suspect: str | None = None
    """In a loss, the step at which it parts from a reference solution or from right samples. It is only a suspicion."""
    checked: dict[str, StepVerdicts] = field(default_factory=dict, repr=False)
    fates: Fates = field(default_factory=dict, repr=False)
    has_reference: bool = field(default=False, repr=False)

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

    @functools.cached_property
    def steps(self) -> tuple[StepAudit, ...]:
        """Those of the thinking and then those of the reply, each with its kind and its parents."""
        from thoughtdag.thinking.kinds import kinds_of
        from thoughtdag.thinking.parents import infer_parents

        graph, declared = self.trace.graph, self.trace.declares_parents
        texts = {node.id: text_of(node.content) for node in graph if isinstance(node.content, Step | Turn)}
        kinds, places = kinds_of(list(texts.values())), {id: at for at, id in enumerate(texts)}
        parents: Sequence[Sequence[int]] = (
            [[places[each] for each in graph.parents(id) if each in places] for id in texts]
            if declared
            else infer_parents(list(texts.values()), kinds)
        )
        reply = step_audits("reply", texts, kinds, parents, self.checked, self.fates, inferred=not declared)
        return (*(self.thinking.steps if self.thinking else ()), *reply)

    def inferred(self) -> dict[str, Json]:
        """Closeness, unused steps, taint and shape by inferred parents, for each part that declares none."""
        found = {}
        for part in ("thinking", "reply"):
            if steps := [step for step in self.steps if step.part == part and step.inferred]:
                graph, (closeness, unused) = inferred_graph(steps), closeness_of_parents(steps)
                tainted = graph.descendants(*(step.id for step in steps if step.status == "refuted"))
                ids = [step.id for step in steps if step.id in tainted]
                found[part] = {
                    "closeness": closeness,
                    "unused": unused,
                    "tainted": ids,
                    "shape": codec.encode(shape_of(graph)),
                }
        return found

    def paths(self) -> Iterator[list[str]]:
        """Each path from a premise to the answer, lazily. There are none where the trace declares no parents."""
        trace = self.trace
        if trace.declares_parents and trace.final is not None:
            support = support_of(trace.graph)
            for node in support:
                if node.id in self.derivation and not node.edges:
                    yield from support.paths(node.id, trace.final)

    def to_json(self, *, steps: bool = False) -> Json:
        """With `steps`, also each step and the figures of the inferred graphs."""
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
            "suspect": self.suspect,
            "verdicts": [codec.encode(mark) for mark in graph.all_marks() if isinstance(mark, Verdict)],
            "thinking": self.thinking and self.thinking.to_json(),
            "findings": [codec.encode(each) for each in self.findings],
            **({"steps": [step.to_json() for step in self.steps], "inferred": self.inferred()} if steps else {}),
        }

    def to_row(self) -> dict[str, Json]:
        """One flat row, with the record's own columns, as `--table` writes it and as pandas takes it."""
        return flat_row(self.to_json(), self.trace.row)
