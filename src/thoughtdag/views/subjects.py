"""`Subject`, one trace, run, plan or process ready to be drawn, and `Item`, a trace or run as it was read."""

from collections import Counter
from dataclasses import dataclass, field, replace

from thoughtdag.analysis.audits import TraceAudit
from thoughtdag.analysis.audits.analyses import ANALYSES
from thoughtdag.analysis.audits.problem_graph import ProblemGraph
from thoughtdag.analysis.stats.rows import RowResult
from thoughtdag.common.strings import counted, shorten
from thoughtdag.graph import Finding, Graph, Step, Task, Turn
from thoughtdag.graph.records import Record
from thoughtdag.views.figures import what_was_found
from thoughtdag.views.runs.costs import describe_price, describe_tokens
from thoughtdag.views.runs.story import StoryLine, story_of
from thoughtdag.views.scenes.calls import scene_of_calls, scene_of_nodes
from thoughtdag.views.scenes.problems import scene_of_problem
from thoughtdag.views.scenes.scene import Scene
from thoughtdag.views.scenes.steps import scene_of_steps
from thoughtdag.views.scenes.tasks import scene_of_tasks
from thoughtdag.views.scenes.timeline import Timeline, timeline_of
from thoughtdag.views.typesetting.spans import as_formula

_LONGEST_FACT = 1020
"""With room for the longest answer that is typeset."""
_VERDICTS = {"correct": " ✓ right", "wrong": " ✗ wrong", "undecided": " ? undecided"}
_ENDINGS = {
    "no-answer": "✗ no answer",
    "unfinished": "✗ unfinished",
    "looping": "✗ looping",
    "failed": "✗ the request failed",
    "malformed": "✗ malformed",
}


@dataclass(frozen=True)
class Subject:
    title: str
    scenes: tuple[Scene, ...]
    """The reasoning comes before the calls."""
    problem: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    timeline: Timeline | None = None
    story: tuple[StoryLine, ...] = ()
    audit_with_thinking: TraceAudit | None = None
    """The audit, where it has thinking to show."""

    def with_facts(self, facts: dict[str, str | None]) -> "Subject":
        known = {label: shorten(fact, _LONGEST_FACT) for label, fact in facts.items() if fact}
        return replace(self, facts=self.facts | known)


@dataclass(frozen=True)
class Item:
    """One trace or run, as it was read."""

    audit: TraceAudit
    row: RowResult
    record: Record | None = None
    is_an_attempt: bool = False
    """Whether an eval made it."""
    failure: str | None = None
    has_reasoning: bool = True
    """False for a graph of calls or of tasks, whose audit is of an empty trace."""
    system: str = ""
    """Its system's name, in a comparison."""

    @property
    def name(self) -> str:
        return self.audit.trace.id

    def subject(self, *, every_node: bool = False) -> Subject:
        """`every_node` adds a run's graph as it is stored, where the calls leave any of it out."""
        audit, record = self.audit, self.record
        if record and has_tasks(record.graph):
            return subject_of_tasks(self.name, record.graph)
        subject = Subject(self.name, ())
        if self.has_reasoning:
            scenes = (scene_of_steps(audit, record),)
            audit_with_thinking = audit if audit.thinking else None
            subject = Subject(
                self.name, scenes, audit.trace.problem, findings=audit.findings, audit_with_thinking=audit_with_thinking
            )
        if record and (record.graph or not self.has_reasoning):
            calls = scene_of_calls(record)
            whole = [scene_of_nodes(record)] if every_node and len(calls.cards) < len(record.graph) else []
            story, timeline = tuple(story_of(record)), timeline_of(record)
            subject = replace(subject, scenes=(*subject.scenes, calls, *whole), timeline=timeline, story=story)
        return subject.with_facts(
            {"System": self.system}
            | (_about_audit(audit) if self.has_reasoning else {})
            | _about_row(self.row)
            | {"Failure": self.failure}
            | (_about_cost(record) if record else {})
        )


def has_steps(graph: Graph) -> bool:
    return any(isinstance(node.content, Step | Turn) for node in graph)


def has_tasks(graph: Graph) -> bool:
    return bool(graph) and all(isinstance(node.content, Task) for node in graph)


def subject_of_tasks(title: str, graph: Graph, goal: str = "", facts: dict[str, str] | None = None) -> Subject:
    tasks = [node.content for node in graph if isinstance(node.content, Task)]
    states = Counter(task.state for task in tasks if task.type != "group")
    tally = ", ".join(f"{count:,} {state}" for state, count in states.items())
    return Subject(title, (scene_of_tasks(graph),), goal).with_facts({**(facts or {}), "Tasks": tally})


def subject_of_problem(graph: ProblemGraph) -> Subject:
    right = f", {graph.right:,} right" if any(answer.correct is not None for answer in graph.answers) else ""
    gold = next((path.audit.trace.gold for path in graph.paths if path.audit and path.audit.trace.gold), None)
    has_reference = any(path.audit is None for path in graph.paths)
    facts = {"Samples": f"{graph.samples:,}{right}", "Gold": None if has_reference else as_formula(gold or "")}
    return Subject(f"Problem {graph.id}", (scene_of_problem(graph),), graph.problem).with_facts(facts)


def _about_audit(audit: TraceAudit) -> dict[str, str | None]:
    trace, outcome = audit.trace, audit.outcome or ""
    standing = ", ".join(id for id in audit.refuted if id in audit.derivation)
    differs = audit.recorded is not None and audit.matches is not None and audit.recorded != audit.matches
    ours = "and we match it with the gold answer" if audit.matches else "and we do not"
    return {
        "Answer": as_formula(trace.answer or "none") + _VERDICTS.get(outcome, ""),
        "Gold": as_formula(trace.gold or ""),
        "Outcome": _ENDINGS.get(outcome),
        **what_was_found(audit),
        "Harness": f"calls it {'right' if audit.recorded else 'wrong'}, {ours}" if differs else None,
        "Rests on" if trace.declares_parents else "Follows": f"✗ refuted step {standing}" if standing else None,
        "Closeness": None if audit.closeness is None else f"{audit.closeness:.2f}",
        **{name.capitalize(): str(trace.labels.get(name) or "") for name in ("strategy", "model")},
    }


def _about_row(row: RowResult) -> dict[str, str | None]:
    analyses = {name: f"{value:.3g}" if isinstance(value, float) else value for name, value in row.analyses.items()}
    return {
        "Errors": None if row.errors is None else f"{row.errors:,}",
        "Score": None if row.score is None else f"{row.score:.3g}",
        **{name: str(value) for name, value in analyses.items() if value is not None and name not in ANALYSES},
    }


def _about_cost(record: Record) -> dict[str, str | None]:
    if not (samples := record.samples.values()):
        return {}
    return {"Cost": f"{counted(len(samples), 'sample')}, {describe_tokens(samples)}", "Money": describe_price(samples)}
