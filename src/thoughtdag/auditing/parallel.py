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
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

from thoughtdag.auditing.method import Method
from thoughtdag.auditing.stats.facts import Facts
from thoughtdag.auditing.trace_audit import TraceAudit
from thoughtdag.auditing.trace_auditor import audit_trace
from thoughtdag.errors import InputError, ThoughtdagError
from thoughtdag.graph import Content, Edge, Finding, Mark, Node, Trace
from thoughtdag.readers.entries import TraceEntry
from thoughtdag.readers.fields import ReadOptions
from thoughtdag.readers.gold import GoldAnswers
from thoughtdag.readers.sources import Entries
from thoughtdag.threads import cores

T = TypeVar("T")

SECONDS_ALONE = 1.0
"""Starting workers costs about this much, so a job that ends sooner has none."""
_BATCH_ENTRIES = 32
_BATCH_BYTES = 1 << 18


@dataclass(frozen=True)
class Auditor(Generic[T]):
    """Everything needed to read and audit a batch of entries, in this process or in a worker."""

    reading: ReadOptions
    answers: GoldAnswers
    method: Method
    kept: Callable[[TraceAudit, str], T]
    """Takes an audit and its system's name, and gives the part to keep. A worker sends back only that."""
    id: str | None = None
    """Only the trace with this id."""

    def of(self, entries: list[TraceEntry]) -> list[T]:
        traces = ((self.answers.joined(entry.trace(self.reading)), entry.system) for entry in entries)
        return [
            self.kept(audit_trace(trace, self.method), system)
            for trace, system in traces
            if self.id in (None, trace.id)
        ]


def with_facts(audit: TraceAudit, system: str) -> tuple[TraceAudit, Facts]:
    return audit, Facts.of(audit, system)


def audits_of(entries: Entries, auditor: Auditor[T], jobs: int | None) -> Generator[T, None, None]:
    """What the auditor keeps of each entry, in order. `jobs` is the most processes to use, or None for one a core."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    if runs := auditor.method.runs:  # the time goes on waiting for a model
        threads = ThreadPoolExecutor(at_once := max(run.sampler.concurrency for run in runs))
        yield from _in_order(threads, auditor.of, ([entry] for entry in entries), at_once)
        return
    jobs = (jobs or cores()) if auditor.method.can_be_sent else 1
    remaining, started = iter(entries), time.monotonic()
    for entry in remaining:
        yield from auditor.of([entry])
        elapsed = time.monotonic() - started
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


def _in_workers(batches: Iterator[list[TraceEntry]], auditor: Auditor[T], jobs: int) -> Iterator[T]:
    # Not forked: the progress bar has a thread, and so may whoever called us.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (auditor,))
    try:
        yield from _in_order(pool, _work, batches, jobs)
    except BrokenExecutor as error:
        raise ThoughtdagError(
            "A worker process ended early. It may have run out of memory, or a script may lack "
            '`if __name__ == "__main__":`. Try again with one job (--jobs 1).'
        ) from error


def _in_order(
    pool: Executor, work: Callable[[list[TraceEntry]], list[T]], batches: Iterator[list[TraceEntry]], size: int
) -> Iterator[T]:
    pending: collections.deque[Future[list[T]]] = collections.deque()
    try:
        for batch in batches:
            pending.append(pool.submit(work, batch))
            if len(pending) > 4 * size:  # so that memory does not grow with the input
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(isinstance(pool, ProcessPoolExecutor), cancel_futures=True)  # a thread may be waiting on a server


_auditor: Auditor[Any]


def _start_worker(auditor: Auditor[Any]) -> None:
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


def _work(batch: list[TraceEntry]) -> list[Any]:
    return _auditor.of(batch)
