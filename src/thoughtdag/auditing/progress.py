"""Progress reports for an audit, measured in bytes read. Small inputs get none."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from thoughtdag.events import Listener
from thoughtdag.readers.sources import Entries

T = TypeVar("T")

_EVERY = 100
_LARGE = 1 << 20


def with_progress(audits: Iterable[T], entries: Entries, listener: Listener) -> Iterator[T]:
    size, traces = entries.size, 0
    for traces, audit in enumerate(audits, 1):
        if traces % _EVERY == 0 and (size > _LARGE or not size):
            listener.progress(f"Auditing: {traces:,} traces", min(entries.done, size - 1) if size else traces, size)
        yield audit
    if size > _LARGE and traces >= _EVERY:
        listener.progress(f"Auditing: {traces:,} traces", size, size)
