"""`TraceAudit`, the result of auditing one trace."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Literal, TypeAlias

from thoughtdag.analysis.audits.analyses import ANALYSES, FOUND, Observation
from thoughtdag.analysis.audits.checks import StepVerdicts, statements_of
from thoughtdag.analysis.audits.closeness import Shape, count_edges, count_paths, support_of
from thoughtdag.analysis.audits.outcomes import TraceOutcome, is_broken
from thoughtdag.analysis.audits.steps import Fates, StepAudit, step_audits
from thoughtdag.analysis.thinking.suspects import Suspect
from thoughtdag.common.notebooks import Displayed
from thoughtdag.errors import GraderError
from thoughtdag.graph import Finding, Json, Opinion, Step, Trace, Turn, Verdict, codec
from thoughtdag.graph.node_text import as_text, text_of

if TYPE_CHECKING:
    from thoughtdag.analysis.audits.thinking import ThinkingAudit

StepStatus: TypeAlias = Literal["verified", "refuted", "unchecked"]
TraceClass: TypeAlias = Literal["perfect", "imperfect", "correct", "incorrect"]

COLUMNS = (
    *("id", "problem_id", "source", "line", "format", "model", "difficulty", "strategy", "well_formed"),
    *("answer", "gold", "correct", "class", "closeness", "closed", "unused", "refuted", "tainted", "doubted"),
    *(each.name for each in fields(Shape)),
    *("findings", "outcome", "recorded", "grader", "score", "characters", "tokens", "thinking_characters", "task"),
    *("suspect", "first_answer_at", "loop_at", "right_answer_left_step", "matches"),
)
"""Those that every table has."""
_PATHS_IN_JSON = 5


@dataclass(frozen=True)
class TraceAudit(Displayed):
    r"""The audit of one trace: its grade, its false steps, and how much of it leads to the answer.

    Attributes:
        trace: The trace, with the answer that was found, and a `Verdict` mark on each step that could be checked.
        closeness: The share of steps that a later one uses, before any repair. None if no parents are declared.
        unused: The ids of the steps that no later one uses, leaving out the final step.
        refuted: The ids of the steps that a check found false.
        tainted: The ids of their descendants.
        derivation: The ids of the final step and its ancestors.
        findings: Its errors, warnings and notes.
        correct: None without a grade, when undecided, or if its request, record or grader failed.
            A malformed trace is not correct, whatever it answers.
        shape: The size and proportions of its graph. None if no parents are declared.
        outcome: "correct", "wrong", "undecided", "no-answer", "unfinished", "looping", "failed" or "malformed".
            None for a finished reply with nothing to grade it by.
        grader: Whose grade it is: a grader's name, or "log" with the log's metric. For `auto`, the one that it picked.
        matches: The grader's verdict, also where the log's grade counts. None where it has none.
        analyses: What each analysis gave, by its name.
        graded_by_model: Whether the grade is a model's opinion.
        score: From 0 to 1, where the grader gave a number or the log gave partial credit.
        thinking: The analysis of its thinking, if it has any.
        suspect: If it is not correct, the id of the step, in its thinking or its reply, at which it leaves the
            reference solution and the right samples for good. It is only a suspicion.

    Example:
        >>> (audited,) = audit(read_reply("There are 4 * 6 = 26 jars.\nThe answer is 26.")).traces
        >>> audited.refuted, sorted(audited.tainted)
        (('1',), ['2'])
    """

    trace: Trace
    closeness: float | None
    unused: tuple[str, ...]
    refuted: tuple[str, ...]
    tainted: frozenset[str]
    derivation: frozenset[str]
    findings: tuple[Finding, ...]
    correct: bool | None = None
    shape: Shape | None = None
    outcome: TraceOutcome | None = None
    grader: str = ""
    graded_by_model: bool = False
    score: float | None = None
    thinking: "ThinkingAudit | None" = None
    suspect: str | None = None
    matches: bool | None = None
    analyses: dict[str, Observation] = field(default_factory=dict)
    checked: dict[str, StepVerdicts] = field(default_factory=dict, repr=False)
    fates: Fates = field(default_factory=dict, repr=False)
    may_have_suspect: bool = field(default=False, repr=False)
    parting: Suspect | None = field(default=None, repr=False)

    @property
    def grader_named(self) -> str:
        return f"{self.grader} (a model's opinion)" if self.graded_by_model else self.grader

    @property
    def is_lost(self) -> bool:
        return self.correct is None and (self.outcome == "failed" or is_broken(self.trace))

    def raise_if_grader_failed(self) -> None:
        for found in self.findings:
            if found.code == "grader-failed":
                raise GraderError(found.message)

    @property
    def recorded(self) -> bool | None:
        """The log's own grade, if it has one. Partial credit is False."""
        output = self.trace.output
        return None if output is None or output.recorded is None else output.recorded >= 1

    @property
    def characters(self) -> int:
        """The length of the whole output, thinking included."""
        output = self.trace.output
        return output.characters if output else sum(len(statements_of(node)) for node in self.trace.graph)

    @property
    def tokens(self) -> int | None:
        """The tokens of the whole output, if the log counts them."""
        return self.trace.output.tokens if self.trace.output else None

    @property
    def well_formed(self) -> bool:
        """Whether the trace could be read with no error in its format."""
        return self.trace.well_formed

    @property
    def closed(self) -> bool | None:
        """Whether every step but the final one is used. None if no parents are declared."""
        return None if self.closeness is None else not self.unused

    @property
    def grade(self) -> TraceClass | None:
        """The trace's class: "perfect" if correct and closed, "imperfect" if only correct, or "incorrect".

        It is just "correct" if the trace has no closeness, and None if there was nothing to grade it by.
        """
        if self.correct:
            return "correct" if self.closed is None else "perfect" if self.closed else "imperfect"
        is_graded = self.correct is not None or (self.outcome in ("undecided", "malformed") and not self.is_lost)
        return "incorrect" if is_graded else None

    @property
    def doubted(self) -> tuple[str, ...]:
        """The ids of the steps that a critic model thinks are wrong. That is an opinion, not a refutation."""
        return tuple(m.node for m in self.trace.graph.all_marks() if isinstance(m, Opinion) and not m.sound)

    def status(self, step: str) -> StepStatus:
        """Give the checks' verdict on one step of the reply.

        Args:
            step: The step's id.

        Returns:
            "verified", "refuted" or "unchecked".
        """
        verdicts = self.trace.graph.marks(step, Verdict)
        return verdicts[-1].status if verdicts else "unchecked"

    @functools.cached_property
    def steps(self) -> tuple[StepAudit, ...]:
        """The steps of the thinking and then of the reply, each with its kind, its parents and its verdict."""
        from thoughtdag.analysis.thinking.kinds import kinds_of
        from thoughtdag.analysis.thinking.parents import infer_parents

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

    def paths(self) -> Iterator[list[str]]:
        """Each path of step ids from a premise to the answer, lazily. There are none if no parents are declared."""
        trace = self.trace
        if trace.declares_parents and trace.final is not None:
            support = support_of(trace.graph)
            for node in support:
                if node.id in self.derivation and not node.edges:
                    yield from support.paths(node.id, trace.final)

    def to_json(self, *, steps: bool = False) -> Json:
        """The audit as `thoughtdag audit --json` prints it.

        Args:
            steps: Also list each step.

        Returns:
            An object with the keys that docs/audit.md lists.
        """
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
            "matches": self.matches,
            "analyses": {name: codec.encode(v) if isinstance(v, Finding) else v for name, v in self.analyses.items()},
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
            **({"steps": [step.to_json() for step in self.steps]} if steps else {}),
        }

    def to_row(self) -> dict[str, Json]:
        """One flat row, with the record's own columns, as `--table` writes it and as pandas takes it."""
        audit = self.to_json()
        codes = list(dict.fromkeys(found.code for found in self.findings))
        known = audit["labels"] | (audit["thinking"] or {}) | audit | (audit["shape"] or {}) | {"findings": codes}
        row = {name: " ".join(cell) if isinstance(cell := known.get(name), list) else _cell(cell) for name in COLUMNS}
        for name, value in self.analyses.items():
            column = f"analysis.{name}" if name in row and name not in ANALYSES else name
            row[column] = value.node or FOUND if isinstance(value, Finding) else value
        return row | {f"row.{name}" if name in row else name: _cell(value) for name, value in self.trace.row.items()}


def _cell(value: Json) -> Json:
    return as_text(value) if isinstance(value, list | dict) else value
