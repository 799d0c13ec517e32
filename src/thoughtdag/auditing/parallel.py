"""Auditing many traces in the input's order, with worker processes once the input proves large enough."""

import collections
import copyreg
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.suspects import with_suspects
from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.analysis.audits.trace_auditor import audit_trace
from thoughtdag.analysis.formats import own_json
from thoughtdag.analysis.readers.entries import UNKNOWN, TraceEntry
from thoughtdag.analysis.readers.fields import ReadOptions
from thoughtdag.analysis.readers.gold import GoldAnswers
from thoughtdag.analysis.stats.rows import RowResult, right_sample_of, row_of
from thoughtdag.analysis.stats.stored_rows import stored_row
from thoughtdag.auditing.sources import Entries
from thoughtdag.common.events import Listener
from thoughtdag.common.threads import cores, started
from thoughtdag.errors import InputError, ThoughtdagError
from thoughtdag.graph import Content, Edge, Finding, Graph, Json, Mark, Node, Trace

SECONDS_ALONE = 1.0
"""Starting workers costs about this much, so a job that ends sooner has none."""
_BATCH_ENTRIES = 32
_BATCH_BYTES = 1 << 18


_PROGRESS_EVERY = 100
_LARGE = 1 << 20


class Audited(NamedTuple):
    row: RowResult
    audit: TraceAudit | None
    document: Json = None
    """The record of a run that it was read from."""


@dataclass(frozen=True)
class Auditor:
    """Everything needed to read and audit a batch of entries, in this process or in a worker."""

    reading: ReadOptions
    answers: GoldAnswers
    method: Method
    across_files: bool
    cluster: str | None = None
    id: str | None = None
    """Only the trace with this id."""
    keeps_audits: bool = True
    keeps_documents: bool = False
    """What is not kept is not sent back by a worker."""

    def of(self, entries: list[TraceEntry]) -> list[Audited]:
        traces = ((entry, entry.trace(self.reading)) for entry in entries)
        return [self._audited(entry, trace) for entry, trace in traces if self.id in (None, trace.id)]

    def _audited(self, entry: TraceEntry, trace: Trace) -> Audited:
        document = entry.document if trace.format != UNKNOWN else None
        attempt = document.get("attempt") if document else None
        is_a_task = attempt and trace.format == own_json.CALLS
        if is_a_task:  # It has a graph of calls, and no reasoning.
            trace = replace(trace, graph=Graph(), final=None, declares_parents=False)
        audit = audit_trace(self.answers.joined(trace), self.method)
        row = row_of(audit, entry.system, across_files=self.across_files, cluster=self.cluster)
        regrades = self.answers != GoldAnswers() or self.method.grader not in ("auto", "log")
        if attempt and (is_a_task or not regrades):
            row = stored_row(attempt, entry.name, row)
            correct = None if row.outcome == "undecided" else row.correct
            audit = replace(audit, correct=correct, outcome=row.outcome, grader=row.grader, score=row.score)
            row.labels = {by: name for by, name in (row.labels | {"class": audit.grade}).items() if name}
        elif attempt:
            kept = stored_row(attempt, entry.name)
            row = replace(row, key=kept.key, paid_tokens=kept.paid_tokens, dollars=kept.dollars)
        row.right_sample = right_sample_of(audit)
        return Audited(row, audit if self.keeps_audits else None, document if self.keeps_documents else None)


def audits_of(
    entries: Entries, auditor: Auditor, jobs: int | None, listener: Listener | None = None
) -> Generator[Audited, None, None]:
    """The result of each entry, in order. `jobs` is the most processes to use, or None for one a core."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    size, traces = entries.size, 0
    listener = listener if listener and (size > _LARGE or not size) else Listener()
    results = _audits(entries, auditor, jobs)
    if auditor.keeps_audits:
        audits = with_suspects((result.audit, result) for result in results if result.audit)
        results = (result._replace(audit=audit) for audit, result in audits)
    for traces, audited in enumerate(results, 1):
        if traces % _PROGRESS_EVERY == 0:
            listener.progress(f"Auditing: {traces:,} traces", min(entries.done, size - 1) if size else traces, size)
        yield audited
    if size and traces >= _PROGRESS_EVERY:
        listener.progress(f"Auditing: {traces:,} traces", size, size)


def _audits(entries: Entries, auditor: Auditor, jobs: int | None) -> Iterator[Audited]:
    if at_once := auditor.method.at_once:
        yield from _in_order(lambda batch: started(lambda: auditor.of(batch)), ([each] for each in entries), at_once)
        return
    jobs = (jobs or cores()) if auditor.method.can_be_sent else 1
    remaining, start = iter(entries), time.monotonic()
    for entry in remaining:
        yield from auditor.of([entry])
        elapsed = time.monotonic() - start
        if jobs > 1 and elapsed > SECONDS_ALONE and _is_worth_workers(entries, elapsed):
            yield from _in_workers(_batches(remaining, entries), auditor, jobs)


def _is_worth_workers(entries: Entries, elapsed: float) -> bool:
    """Whether enough work is left for workers. A run or a file read whole shows no progress, so time counts too."""
    left = (entries.size - entries.done) / max(1, entries.done) * elapsed
    return left > 2 * SECONDS_ALONE or elapsed > 3 * SECONDS_ALONE


def _batches(remaining: Iterator[TraceEntry], entries: Entries) -> Iterator[list[TraceEntry]]:
    batch, start = [], entries.done
    for entry in remaining:
        batch.append(entry)
        if len(batch) == _BATCH_ENTRIES or entries.done - start > _BATCH_BYTES:
            yield batch
            batch, start = [], entries.done
    if batch:
        yield batch


def _in_workers(batches: Iterator[list[TraceEntry]], auditor: Auditor, jobs: int) -> Iterator[Audited]:
    others = set(multiprocessing.active_children())
    # Not forked: the progress bar has a thread, and so may whoever called us.
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (auditor,)) as pool:
        try:
            yield from _in_order(lambda batch: pool.submit(_work, batch), batches, 4 * jobs)
        except BrokenExecutor as error:
            raise ThoughtdagError(
                "A worker process ended early. It may have run out of memory, or a script may lack "
                '`if __name__ == "__main__":`. Try again with one job (--jobs 1).'
            ) from error
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:  # A user's grader may hang.
                worker.kill()
            raise


def _in_order(
    start: Callable[[list[TraceEntry]], Future[list[Audited]]], batches: Iterator[list[TraceEntry]], ahead: int
) -> Iterator[Audited]:
    pending: collections.deque[Future[list[Audited]]] = collections.deque()
    for batch in batches:
        pending.append(start(batch))
        if len(pending) > ahead:  # Memory must not grow with the input.
            yield from pending.popleft().result()
    while pending:
        yield from pending.popleft().result()


_auditor: Auditor


def _start_worker(auditor: Auditor) -> None:
    global _auditor
    _auditor = auditor
    sys.stdout = sys.stderr  # a user's grader may print, and the output may be JSON
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for kind in (Trace, Node, Edge, Finding, *get_args(Content), *get_args(Mark)):
        copyreg.pickle(kind, _reduce_by_slots)


def _reduce_by_slots(record: Any) -> tuple[type, tuple[Any, ...]]:
    """A faster `__reduce__`: a frozen, slotted dataclass otherwise looks up its fields at each pickling or loading."""
    return type(record), tuple([getattr(record, name) for name in record.__slots__])


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(batch: list[TraceEntry]) -> list[Audited]:
    return _auditor.of(batch)
