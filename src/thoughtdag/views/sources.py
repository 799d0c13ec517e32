"""Loading what `view` is given (files, runs, plans, processes or results) as one subject or a stream of items."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from thoughtdag.analysis.audits import TraceAudit, audit_trace
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.problem_graph import ProblemGraph
from thoughtdag.analysis.formats import own_json
from thoughtdag.analysis.readers.base import FileReport
from thoughtdag.analysis.readers.entries import UNKNOWN
from thoughtdag.analysis.readers.fields import ReadOptions
from thoughtdag.analysis.readers.gold import GoldAnswers
from thoughtdag.analysis.stats.rows import row_of
from thoughtdag.analysis.stats.summary import Summary
from thoughtdag.auditing.audit import AuditReport, audit as audit_sources
from thoughtdag.auditing.comparison import Comparison
from thoughtdag.auditing.parallel import Audited, Auditor, audits_of
from thoughtdag.auditing.sources import Entries
from thoughtdag.common.strings import money
from thoughtdag.engine.flows.running import Result
from thoughtdag.engine.runtime.runs import find_run
from thoughtdag.engine.runtime.storage.store import StoreChoice, open_store
from thoughtdag.errors import InputError
from thoughtdag.graph import Graph, Trace, records
from thoughtdag.graph.records import Record
from thoughtdag.graph.usage import tokens_in_and_out
from thoughtdag.inputs.files import FilePath
from thoughtdag.strategies.evals.reports import EvalReport
from thoughtdag.strategies.solve import Solution
from thoughtdag.strategies.tasks.solve import TaskSolution
from thoughtdag.views.overviews import Overview, overview_of_eval
from thoughtdag.views.runs.costs import describe_spending
from thoughtdag.views.scenes.calls import has_lost, is_judgement
from thoughtdag.views.subjects import Item, Subject, has_steps, subject_of_problem, subject_of_tasks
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
        graph = sources[0].graph if len(sources) == 1 and isinstance(sources[0], AuditReport) else None
        if len(sources) == 1 and isinstance(shown := graph or sources[0], ProblemGraph):
            return subject_of_problem(shown)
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
        if self.id is not None:  # The run's cost is not that of one of its attempts.
            facts = {label: fact for label, fact in facts.items() if label not in ("Cost", "Money")}
        if subject.title == facts.get("Run"):  # a solve's own title is its problem, which is shown anyway
            subject = replace(subject, title=f"Run {facts.pop('Run')}" if subject.problem else title)
        used = first[0].record.cost if first[0].record and "Cost" in facts else None
        if used and tokens_in_and_out(used) not in facts["Cost"]:  # Replies were replayed, or paid for and not used.
            facts["Its graph uses"] = subject.facts.get("Cost", "")
        return subject.with_facts({**facts})

    def _read(self, entries: Entries) -> Iterator[Item]:
        answers = GoldAnswers.read(self.answers, self.reading)
        auditor = Auditor(self.reading, answers, self.method, entries.several, id=self.id, keeps_documents=True)
        return map(_item_read, audits_of(entries, auditor, self.jobs))

    def _heading(self, sources: Sequence[object]) -> tuple[str, dict[str, str]]:
        names = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
        if len(sources) == len(names) == 1 and names[0] != "-" and not os.path.exists(names[0]):  # noqa: PTH110
            with contextlib.closing(open_store(self.store, create=False)) as store:
                info = find_run(store, names[0])
            why = (info.error or "").removeprefix(f"{info.status.capitalize()}: ")
            status = "" if info.status == "completed" else ": ".join(filter(None, [info.status, why]))
            facts = {"Run": info.run, "Model": info.model, "Status": status, "Cost": describe_spending(info.spent)}
            facts["Money"] = money(info.spent.dollars) if info.spent.dollars else ""
            return info.title, {label: fact for label, fact in facts.items() if fact}
        # A page is made to be shared, so it names no folder.
        shown = list(dict.fromkeys("standard input" if n == "-" else Path(n).resolve().name for n in names))
        return (f"{shown[0]} and {len(shown) - 1:,} more" if len(shown) > 4 else ", ".join(shown) or "Traces"), {}


def graph_of_problem(sources: Sequence[object], problem: str, **options: Any) -> ProblemGraph:
    """`options` are those of `audit`."""
    readable: list[Any] = []
    for source in sources:
        readable += [each.trace for each in source.traces] if isinstance(source, AuditReport) else [source]
    graph = audit_sources(*readable, problem=problem, summary=True, **options).graph
    assert graph is not None
    return graph


def _item_read(read: Audited) -> Item:
    assert read.audit is not None
    document = read.document or {}
    record = Record.from_json(document) if document.get("format") == records.FORMAT else None
    has_reasoning = _has_reasoning(read.audit.trace, record)
    if attempt := document.get("attempt"):
        return Item(read.audit, read.row, record, True, attempt.get("failure"), has_reasoning)
    return (
        Item(read.audit, read.row, record)
        if has_reasoning
        else _item_of(read.audit.trace, record, read.row.labels.get("file", ""))
    )


def audited(audit: TraceAudit, file: str, *, across_files: bool = False) -> Item:
    return Item(audit, row_of(audit, file, across_files=across_files))


def _has_reasoning(trace: Trace, record: Record | None) -> bool:
    is_a_transcript = trace.output is not None and trace.format != own_json.CALLS
    return has_steps(trace.graph) or is_a_transcript or not (trace.graph or (record and not record.trace))


def _item_of(trace: Trace, record: Record | None = None, system: str = "") -> Item:
    """Only reasoning is audited. A graph of calls or of tasks is shown as it is."""
    if _has_reasoning(trace, record):
        return replace(audited(audit_trace(trace), system), record=record)
    record = record or Record(trace.graph, (trace.final,) if trace.final else (), {})
    empty = own_json.with_samples(Trace(Graph(), own_json.CALLS, False, id=trace.id), record.samples)
    audit = TraceAudit(
        trace=empty, closeness=None, unused=(), refuted=(), tainted=frozenset(), derivation=frozenset(), findings=()
    )
    item, cost = audited(audit, system), record.cost
    if record.samples:
        item.row.paid_tokens, item.row.dollars = cost.input_tokens + cost.output_tokens, cost.dollars
    return replace(item, record=record, has_reasoning=False)


def _items_of(result: object) -> list[Item]:
    match result:
        case AuditReport():
            files = result.summary.groups["file"]
            sources = ((audit, audit.trace.source) for audit in result.traces)
            named = ((audit, file if file in files else str(Path(file).parent)) for audit, file in sources)
            return [audited(audit, file, across_files=bool(files)) for audit, file in named]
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


def _ends(graph: Graph) -> tuple[str, ...]:
    """A solution does not name its output, which is the deepest of its nodes that no choice passed over."""
    standing = [node.id for node in graph if not has_lost(graph, node) and not is_judgement(node)]
    return tuple(sorted(standing, key=graph.depth)[-1:])
