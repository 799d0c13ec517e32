"""From whatever is to be viewed, to one subject or to many items."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from thoughtdag.auditing import TraceAudit, comparison
from thoughtdag.auditing.method import Method
from thoughtdag.auditing.pool import Auditor, audits_of
from thoughtdag.auditing.reports import AuditReport
from thoughtdag.errors import InputError
from thoughtdag.evals.attempts import Attempt
from thoughtdag.evals.reports import EvalReport
from thoughtdag.flows.evaluation import Result
from thoughtdag.formats import documents
from thoughtdag.graph import Graph, Trace, codec
from thoughtdag.inputs.files import FilePath
from thoughtdag.readers.fields import Reading
from thoughtdag.readers.gold import GoldAnswers
from thoughtdag.readers.sources import Entries
from thoughtdag.readers.traces import UNKNOWN, Entry
from thoughtdag.runtime import records
from thoughtdag.runtime.records import Record
from thoughtdag.runtime.runs import find_run
from thoughtdag.runtime.store import StoreChoice, open_store
from thoughtdag.strategies.solving import Solution
from thoughtdag.strategies.tasks.solving import TaskSolution
from thoughtdag.views.comparison_text import verdict
from thoughtdag.views.comparisons import Comparison, Figures
from thoughtdag.views.scenes.calls import has_lost, is_judgement
from thoughtdag.views.subjects import Item, Subject, has_steps, item_of, subject_of_tasks
from thoughtdag.views.task_graphs import task_graph


@dataclass(frozen=True)
class Many:
    title: str
    items: Iterator[Item]
    facts: dict[str, str]


@dataclass(frozen=True)
class Gatherer:
    reading: Reading = field(default_factory=Reading)
    store: StoreChoice = None
    answers: FilePath | None = None
    id: str | None = None
    """Only the trace with this id."""
    jobs: int | None = 1
    method: Method = field(default_factory=Method)

    def gather(self, sources: Sequence[object]) -> Subject | Many | Comparison:
        if len(sources) == 1 and isinstance(sources[0], EvalReport):
            return _comparison_of(sources[0])
        if len(sources) == 1 and isinstance(sources[0], comparison.Comparison):
            return _of_systems(sources[0])
        tasks = [found for source in sources if not self.reading.format and (found := task_graph(source, self.store))]
        if tasks and len(sources) > 1:
            raise InputError("A plan or a process has a page of its own. View it alone.")
        if tasks:
            return subject_of_tasks(tasks[0].title, tasks[0].graph, tasks[0].goal, tasks[0].facts)
        if not sources:
            raise InputError("There is nothing to view. Give a file, a folder, a run's id, or - for standard input.")
        items = itertools.chain.from_iterable([self._items(source) for source in sources])
        title, facts = self._heading(sources)
        first = list(itertools.islice(items, 2))
        if not first:
            which = f" with the id {self.id!r}" if self.id else ""
            raise InputError(f"There is no trace{which}. `thoughtdag audit --json` lists the ids.")
        if len(first) > 1:
            return Many(title, itertools.chain(first, items), facts)
        if (audit := first[0].audit) and audit.trace.format == UNKNOWN:
            raise InputError(f"{audit.trace.source or audit.trace.id}: {audit.findings[0].message}")
        subject = first[0].subject()
        if subject.title == facts.get("Run"):  # a solve's own title is its problem, which is shown anyway
            subject = replace(subject, title=f"Run {facts.pop('Run')}" if subject.problem else title)
        return subject.with_facts({**facts})

    def _items(self, source: object) -> Iterator[Item]:
        match source:
            case str() | os.PathLike() | Trace():
                entries = Entries([source], self.reading, self.store, skip=self.answers)
                answers = GoldAnswers.read(self.answers, self.reading)
                return audits_of(entries, _Reader(self.reading, answers, self.method, _audited, self.id), self.jobs)
            case AuditReport():
                items = [_audited(audit) for audit in source.traces]
            case TraceAudit():
                items = [_audited(source)]
            case Solution():
                items = [Item(f"Run {source.run}", source.audit, Record(source.graph, _ends(source.graph), {}))]
            case TaskSolution():
                items = [Item(f"Run {source.run}", None, Record(source.graph, _ends(source.graph), {}))]
            case Result():
                record = Record(source.graph, source.outputs, source.samples)
                trace = source.value if isinstance(source.value, Trace) else Trace(source.graph, documents.CALLS, True)
                items = [item_of(replace(trace, id=f"Run {source.run}"), record)]
            case Graph():
                final = [node.id for node in source][-1] if has_steps(source) else None
                items = [item_of(Trace(source, documents.CALLS, True, final, id="Graph"))]
            case _:
                raise InputError(
                    f"Cannot view a {type(source).__name__}. Give a path, a run's id, or a result of ours."
                )
        return (item for item in items if self.id in (None, item.name))

    def _heading(self, sources: Sequence[object]) -> tuple[str, dict[str, str]]:
        names = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
        if len(sources) == len(names) == 1 and names[0] != "-" and not os.path.exists(names[0]):  # noqa: PTH110
            with contextlib.closing(open_store(self.store, create=False)) as store:
                info = find_run(store, names[0])
            status = "" if info.status == "completed" else ": ".join(filter(None, [info.status, info.error]))
            facts = {"Run": info.run, "Model": info.model, "Status": status}
            return info.title, {label: fact for label, fact in facts.items() if fact}
        # A page is made to be shared, so it names no folder.
        return ", ".join("standard input" if n == "-" else Path(n).resolve().name for n in names) or "Traces", {}


@dataclass(frozen=True)
class _Reader(Auditor[Item]):
    """An auditor that also keeps a run's record, and passes over the traces that were not asked for."""

    def of(self, entries: list[Entry]) -> list[Item]:
        items = (self._item(entry, entry.trace(self.reading)) for entry in entries)
        return [item for item in items if item]

    def _item(self, entry: Entry, trace: Trace) -> Item | None:
        document = (entry.document if trace.format != UNKNOWN else None) or {}
        attempt = codec.decode(Attempt, document["attempt"]) if "attempt" in document else None
        name = _name_of(attempt, trace.id) if attempt else trace.id
        if self.id not in (None, name, trace.id):
            return None
        record = Record.from_json(document) if document.get("format") == records.FORMAT else None
        return item_of(replace(self.answers.joined(trace), id=name), record, attempt, self.method)


def _audited(audit: TraceAudit, system: str = "") -> Item:
    return Item(audit.trace.id, audit)


def _name_of(attempt: Attempt, stored: str) -> str:
    """An attempt at a task has no trace to name it, only the numbers under which it is stored."""
    numbers = re.fullmatch(r"\d{9}/\d{3}/(\d{6})", stored)
    return f"{attempt.problem}/{attempt.strategy}/{int(numbers[1]) + 1}" if numbers else stored


def _ends(graph: Graph) -> tuple[str, ...]:
    """A solution does not name its output, which is the deepest of its nodes that no choice passed over."""
    standing = [node.id for node in graph if not has_lost(graph, node) and not is_judgement(node)]
    return tuple(sorted(standing, key=graph.depth)[-1:])


def _comparison_of(report: EvalReport) -> Comparison:
    groups = [
        Figures(
            each.strategy,
            each.scores,
            (each.cost.input_tokens + each.cost.output_tokens) / max(1, each.scores.traces),
            each.errors.value if each.errors else None,
        )
        for each in report.results
    ]
    return Comparison(f"Eval of {report.task}", "Strategy", groups, facts={"Run": report.run, "Model": report.model})


def _of_systems(compared: comparison.Comparison) -> Comparison:
    groups = [Figures(system.name, system.summary) for system in compared.systems]
    facts = {f"{pair.b} against {pair.a}": verdict(pair) for pair in compared.pairs}
    return Comparison(" and ".join(group.name for group in groups), "System", groups, facts=facts)
