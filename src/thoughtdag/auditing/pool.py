"""Audits in the input's order, on several cores once the work has proved large enough."""

import collections
import copyreg
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

from thoughtdag.auditing.traces import TraceAudit, audit_trace
from thoughtdag.errors import ThoughtdagError
from thoughtdag.formats.fields import Reading
from thoughtdag.formats.gold import GoldAnswers
from thoughtdag.formats.sources import Entries, Entry
from thoughtdag.graph import Content, Edge, Finding, Mark, Node, Trace

T = TypeVar("T")

SECONDS_ALONE = 1.0
"""Starting workers costs about this much, so a job that ends sooner has none."""
_BATCH_ENTRIES = 32
_BATCH_BYTES = 1 << 18


@dataclass(frozen=True)
class Auditor(Generic[T]):
    reading: Reading
    answers: GoldAnswers
    kept: Callable[[TraceAudit], T]
    """What is wanted of each audit. A worker sends back only that."""

    def of(self, entries: list[Entry]) -> list[T]:
        traces = (trace for entry in entries for trace in entry.traces(self.reading))
        return [self.kept(audit_trace(self.answers.joined(trace))) for trace in traces]


def whole(audit: TraceAudit) -> TraceAudit:
    return audit


def audits_of(entries: Entries, auditor: Auditor[T], jobs: int) -> Generator[T, None, None]:
    remaining, started = iter(entries), time.monotonic()
    for entry in remaining:
        yield from auditor.of([entry])
        if jobs > 1 and time.monotonic() - started > SECONDS_ALONE:
            yield from _in_workers(_batches(remaining, entries), auditor, jobs)


def _batches(remaining: Iterator[Entry], entries: Entries) -> Iterator[list[Entry]]:
    batch, start = [], entries.done
    for entry in remaining:
        batch.append(entry)
        if len(batch) == _BATCH_ENTRIES or entries.done - start > _BATCH_BYTES:
            yield batch
            batch, start = [], entries.done
    if batch:
        yield batch


def _in_workers(batches: Iterator[list[Entry]], auditor: Auditor[T], jobs: int) -> Iterator[T]:
    # Not forked: the progress bar has a thread, and so may whoever called us.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (auditor,))
    pending: collections.deque[Future[list[T]]] = collections.deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_work, batch))
            if len(pending) > 4 * jobs:  # so that memory does not grow with the input
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenExecutor as error:
        raise ThoughtdagError(
            "A worker process ended early. It may have run out of memory, or a script may lack "
            '`if __name__ == "__main__":`. Try again with one job (--jobs 1).'
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


_auditor: Auditor[Any]


def _start_worker(auditor: Auditor[Any]) -> None:
    global _auditor
    _auditor = auditor
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for kind in (Trace, Node, Edge, Finding, *get_args(Content), *get_args(Mark)):
        copyreg.pickle(kind, _as_a_call)


def _as_a_call(record: Any) -> tuple[type, tuple[Any, ...]]:
    """A frozen, slotted dataclass otherwise looks up its own fields each time it is pickled or loaded."""
    return type(record), tuple([getattr(record, name) for name in record.__slots__])


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(batch: list[Entry]) -> list[Any]:
    return _auditor.of(batch)
