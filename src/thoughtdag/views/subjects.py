"""A subject is one thing to look at: a trace, a run, a plan or a process, with its scenes."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from thoughtdag.auditing import TraceAudit, audit_trace
from thoughtdag.auditing.method import Method
from thoughtdag.evals.attempts import Attempt
from thoughtdag.graph import Finding, Graph, Step, Task, Trace, Turn
from thoughtdag.runtime.records import Record
from thoughtdag.text import counted, shorten
from thoughtdag.views.scenes.calls import scene_of_calls
from thoughtdag.views.scenes.scene import Scene
from thoughtdag.views.scenes.steps import scene_of_steps
from thoughtdag.views.scenes.tasks import scene_of_tasks
from thoughtdag.views.scenes.timeline import Timeline, timeline_of

_LONGEST_FACT = 200
_LATEX, _DELIMITER = re.compile(r"\\[a-zA-Z]|[\^_]\{"), re.compile(r"\$|\\[(\[]")


@dataclass(frozen=True)
class Subject:
    title: str
    scenes: tuple[Scene, ...]
    """The reasoning comes before the calls."""
    problem: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    timeline: Timeline | None = None

    def with_facts(self, facts: dict[str, str | None]) -> "Subject":
        known = {label: shorten(fact, _LONGEST_FACT) for label, fact in facts.items() if fact}
        return replace(self, facts=self.facts | known)


@dataclass(frozen=True)
class Item:
    """One trace or run, as it was read."""

    name: str
    audit: TraceAudit | None = None
    record: Record | None = None
    attempt: Attempt | None = None
    """What an eval noted of it."""

    def subject(self) -> Subject:
        audit, record, attempt = self.audit, self.record, self.attempt
        scenes = [scene_of_steps(audit, record)] if audit else []
        if record and has_tasks(record.graph):
            return subject_of_tasks(self.name, record.graph)
        if record:
            scenes.append(scene_of_calls(record))
        subject = Subject(self.name, tuple(scenes), timeline=timeline_of(record) if record else None)
        if audit:
            subject = replace(subject, problem=audit.trace.problem, findings=audit.findings)
        return subject.with_facts(
            (_about_audit(audit) if audit else {})
            | (_about_attempt(attempt) if attempt else {})
            | (_about_cost(record) if record else {})
        )


def item_of(
    trace: Trace, record: Record | None = None, attempt: Attempt | None = None, method: Method | None = None
) -> Item:
    """Only reasoning is audited. A graph of calls or of tasks is shown as it is."""
    if has_steps(trace.graph) or not (trace.graph or (record and not record.trace)):
        return Item(trace.id, audit_trace(trace, method), record, attempt)
    return Item(trace.id, None, record or Record(trace.graph, (trace.final,) if trace.final else (), {}), attempt)


def has_steps(graph: Graph) -> bool:
    return any(isinstance(node.content, Step | Turn) for node in graph)


def has_tasks(graph: Graph) -> bool:
    return bool(graph) and all(isinstance(node.content, Task) for node in graph)


def subject_of_tasks(title: str, graph: Graph, goal: str = "", facts: dict[str, str] | None = None) -> Subject:
    tasks = [node.content for node in graph if isinstance(node.content, Task)]
    states = Counter(task.state for task in tasks if task.type != "group")
    tally = ", ".join(f"{count:,} {state}" for state, count in states.items())
    return Subject(title, (scene_of_tasks(graph),), goal).with_facts({**(facts or {}), "Tasks": tally})


def _about_audit(audit: TraceAudit) -> dict[str, str | None]:
    trace = audit.trace
    verdicts = {True: " ✓ right", False: " ✗ wrong", None: " ? undecided" if trace.gold else ""}
    verdict = verdicts[audit.correct] if audit.well_formed else ""
    standing = [id for id in audit.refuted if id in audit.derivation]
    return {
        "Answer": (_as_formula(trace.answer) or "none") + verdict,
        "Gold": _as_formula(trace.gold),
        "Rests on": f"✗ refuted step {', '.join(standing)}" if standing else None,
        "Form": None if audit.well_formed else "✗ malformed",
        "Closeness": None if audit.closeness is None else f"{audit.closeness:.2f}",
        **{name.capitalize(): str(trace.labels.get(name) or "") for name in ("strategy", "model")},
    }


def _as_formula(answer: str | None) -> str | None:
    """An answer is LaTeX without its dollar signs."""
    is_bare = answer and len(answer) < 150 and _LATEX.search(answer) and not _DELIMITER.search(answer)
    return rf"\({answer}\)" if is_bare else answer


def _about_attempt(attempt: Attempt) -> dict[str, str | None]:
    return {
        "Errors": None if attempt.errors is None else f"{attempt.errors:,}",
        "Score": None if attempt.score is None else f"{attempt.score:.3g}",
        "Failure": attempt.failure,
    }


def _about_cost(record: Record) -> dict[str, str | None]:
    cost, about = record.cost, "about " * any(sample.estimated for sample in record.samples.values())
    spent = f"{counted(cost.samples, 'sample')}, {about}{cost.input_tokens:,} tokens in and {cost.output_tokens:,} out"
    return {"Cost": spent if cost.samples else None}
