"""Loading what `view` is given (files, runs, plans, processes or results) as one subject or a stream of items."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from thoughtdag.auditing import TraceAudit, audit_trace
from thoughtdag.auditing.audit import AuditReport
from thoughtdag.auditing.comparison import Comparison
from thoughtdag.auditing.method import Method
from thoughtdag.auditing.parallel import Auditor, audits_of
from thoughtdag.auditing.stats.facts import Facts
from thoughtdag.auditing.stats.summary import Summary
from thoughtdag.auditing.suspects import with_suspects
from thoughtdag.errors import InputError
from thoughtdag.evals.attempts import Attempt
from thoughtdag.evals.reports import EvalReport
from thoughtdag.flows.evaluation import Result
from thoughtdag.formats import own_json
from thoughtdag.graph import Graph, Trace, codec
from thoughtdag.inputs.files import FilePath
from thoughtdag.readers.base import FileReport
from thoughtdag.readers.entries import UNKNOWN, TraceEntry
from thoughtdag.readers.fields import ReadOptions
from thoughtdag.readers.gold import GoldAnswers
from thoughtdag.readers.sources import Entries
from thoughtdag.runtime import run_records
from thoughtdag.runtime.run_records import Record
from thoughtdag.runtime.runs import find_run
from thoughtdag.runtime.storage.store import StoreChoice, open_store
from thoughtdag.strategies.solve import Solution
from thoughtdag.strategies.tasks.solve import TaskSolution
from thoughtdag.views.figures import Overview, overview_of_eval
from thoughtdag.views.scenes.calls import has_lost, is_judgement
from thoughtdag.views.subjects import Item, Subject, has_steps, subject_of_tasks
from thoughtdag.views.task_graphs import task_graph


@dataclass(frozen=True)
class ItemList:
    title: str
    items: Iterator[Item]
    facts: dict[str, str]
    across_files: bool
    files: list[FileReport]
    """Complete once the items have been read."""
    summary: Summary | None = None
    """The summary of an audit that has been made already."""


Found: TypeAlias = Subject | ItemList | Overview | Comparison


@dataclass(frozen=True)
class Gatherer:
    reading: ReadOptions = field(default_factory=ReadOptions)
    store: StoreChoice = None
    answers: FilePath | None = None
    id: str | None = None
    """Only the trace with this id."""
    jobs: int | None = 1
    method: Method = field(default_factory=Method)

    def gather(self, sources: Sequence[object]) -> Found:
        if len(sources) == 1 and isinstance(sources[0], EvalReport):
            return overview_of_eval(sources[0])
        if len(sources) == 1 and isinstance(sources[0], Comparison):
            return sources[0]
        tasks = [found for source in sources if not self.reading.format and (found := task_graph(source, self.store))]
        if tasks and len(sources) > 1:
            raise InputError("A plan or a process has a page of its own. View it alone.")
        if tasks:
            return subject_of_tasks(tasks[0].title, tasks[0].shown(), tasks[0].goal, tasks[0].facts)
        if not sources:
            raise InputError("There is nothing to view. Give a file, a folder, a run's id, or - for standard input.")
        readable = [source for source in sources if isinstance(source, str | os.PathLike | Trace)]
        results = [source for source in sources if not isinstance(source, str | os.PathLike | Trace)]
        entries = Entries(readable, self.reading, self.store, skip=self.answers) if readable else None
        given = [item for result in results for item in _items_of(result) if self.id in (None, item.name)]
        items = itertools.chain(self._read(entries) if entries else (), given)
        title, facts = self._heading(sources)
        first = list(itertools.islice(items, 2))
        if not first:
            which = f" with the id {self.id!r}" if self.id else ""
            raise InputError(f"There is no trace{which}. `thoughtdag audit --json` lists the ids.")
        if len(first) > 1:
            several = len(sources) > 1 or bool(entries and entries.several)
            if len(sources) == 1 and isinstance(report := sources[0], AuditReport) and self.id is None:
                several = bool(report.summary.groups["file"])
                return ItemList(title, itertools.chain(first, items), facts, several, report.files, report.summary)
            return ItemList(title, itertools.chain(first, items), facts, several, entries.files if entries else [])
        if (audit := first[0].audit).trace.format == UNKNOWN:
            raise InputError(f"{audit.trace.source or audit.trace.id}: {audit.findings[0].message}")
        subject = first[0].subject(every_node=True)
        if subject.title == facts.get("Run"):  # a solve's own title is its problem, which is shown anyway
            subject = replace(subject, title=f"Run {facts.pop('Run')}" if subject.problem else title)
        return subject.with_facts({**facts})

    def _read(self, entries: Entries) -> Iterator[Item]:
        answers = GoldAnswers.read(self.answers, self.reading)
        regrades = self.answers is not None or self.method.grader != "auto"
        items = audits_of(entries, _Reader(self.reading, answers, self.method, audited, self.id, regrades), self.jobs)
        return (replace(item, audit=audit) for audit, item in with_suspects((item.audit, item) for item in items))

    def _heading(self, sources: Sequence[object]) -> tuple[str, dict[str, str]]:
        names = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
        if len(sources) == len(names) == 1 and names[0] != "-" and not os.path.exists(names[0]):  # noqa: PTH110
            with contextlib.closing(open_store(self.store, create=False)) as store:
                info = find_run(store, names[0])
            why = (info.error or "").removeprefix(f"{info.status.capitalize()}: ")
            status = "" if info.status == "completed" else ": ".join(filter(None, [info.status, why]))
            facts = {"Run": info.run, "Model": info.model, "Status": status}
            return info.title, {label: fact for label, fact in facts.items() if fact}
        # A page is made to be shared, so it names no folder.
        shown = list(dict.fromkeys("standard input" if n == "-" else Path(n).resolve().name for n in names))
        return (f"{shown[0]} and {len(shown) - 1:,} more" if len(shown) > 4 else ", ".join(shown) or "Traces"), {}


@dataclass(frozen=True)
class _Reader(Auditor[Item]):
    """An auditor that also keeps a run's record, and passes over the traces that were not asked for."""

    regrades: bool = False
    """Otherwise an eval's own grades stand, whichever grader gave them."""

    def of(self, entries: list[TraceEntry]) -> list[Item]:
        items = (self._item(entry, entry.trace(self.reading)) for entry in entries)
        return [item for item in items if item]

    def _item(self, entry: TraceEntry, trace: Trace) -> Item | None:
        document = (entry.document if trace.format != UNKNOWN else None) or {}
        attempt = codec.decode(Attempt, document["attempt"]) if "attempt" in document else None
        name = _name_of(attempt, trace.id) if attempt else trace.id
        if self.id not in (None, name, trace.id):
            return None
        record = Record.from_json(document) if document.get("format") == run_records.FORMAT else None
        item = _item_of(replace(self.answers.joined(trace), id=name), record, self.method, entry.system)
        return _with_attempt(item, attempt, entry.system, self.regrades) if attempt else item


def audited(audit: TraceAudit, system: str) -> Item:
    return Item(audit, Facts.of(audit, system))


def _item_of(trace: Trace, record: Record | None = None, method: Method | None = None, system: str = "") -> Item:
    """Only reasoning is audited. A graph of calls or of tasks is shown as it is."""
    if has_steps(trace.graph) or not (trace.graph or (record and not record.trace)):
        return replace(audited(audit_trace(trace, method), system), record=record)
    record = record or Record(trace.graph, (trace.final,) if trace.final else (), {})
    empty = own_json.with_samples(Trace(Graph(), own_json.CALLS, False, id=trace.id), record.samples)
    audit = TraceAudit(empty, None, (), (), frozenset(), frozenset(), ())
    return replace(audited(audit, system), record=record, has_reasoning=False)


def _with_attempt(item: Item, attempt: Attempt, system: str, regrades: bool) -> Item:
    """The attempt and the audit get one verdict, so that no two parts of a page can differ."""
    audit = item.audit
    if regrades and item.has_reasoning:
        return replace(item, attempt=replace(attempt, correct=item.facts.correct, outcome=audit.outcome))
    outcome = attempt.outcome or audit.outcome
    if outcome is None and attempt.correct is not None:  # a task in a store of 0.1
        outcome = "correct" if attempt.correct else "wrong"
    trace = replace(audit.trace, problem_id=attempt.problem, labels={"strategy": attempt.strategy} | audit.trace.labels)
    audit = replace(audit, trace=trace, correct=None if outcome == "undecided" else attempt.correct, outcome=outcome)
    return replace(item, audit=audit, facts=Facts.of(audit, system), attempt=attempt)


def _items_of(result: object) -> list[Item]:
    match result:
        case AuditReport():
            files = result.summary.groups["file"]
            sources = ((audit, audit.trace.source) for audit in result.traces)
            return [audited(audit, file if file in files else str(Path(file).parent)) for audit, file in sources]
        case TraceAudit():
            return [audited(result, "")]
        case Solution():
            audit = replace(result.audit, trace=replace(result.audit.trace, id=f"Run {result.run}"))
            return [replace(audited(audit, ""), record=Record(result.graph, _ends(result.graph), {}, audit.trace))]
        case TaskSolution():
            trace = Trace(result.graph, own_json.CALLS, True, id=f"Run {result.run}")
            return [_item_of(trace, Record(result.graph, _ends(result.graph), {}))]
        case Result():
            value = result.value if isinstance(result.value, Trace) else None
            trace = replace(value or Trace(result.graph, own_json.CALLS, True), id=f"Run {result.run}")
            return [_item_of(trace, Record(result.graph, result.outputs, result.samples, value))]
        case Graph():
            final = [node.id for node in result][-1] if has_steps(result) else None
            return [_item_of(Trace(result, own_json.CALLS, True, final, id="Graph"))]
    raise InputError(f"Cannot view a {type(result).__name__}. Give a path, a run's id, or a result of ours.")


def _name_of(attempt: Attempt, stored: str) -> str:
    """An attempt at a task has no trace to name it, only the numbers under which it is stored."""
    numbers = re.fullmatch(r"\d{9}/\d{3}/(\d{6})", stored)
    return f"{attempt.problem}/{attempt.strategy}/{int(numbers[1]) + 1}" if numbers else stored


def _ends(graph: Graph) -> tuple[str, ...]:
    """A solution does not name its output, which is the deepest of its nodes that no choice passed over."""
    standing = [node.id for node in graph if not has_lost(graph, node) and not is_judgement(node)]
    return tuple(sorted(standing, key=graph.depth)[-1:])
