"""The replies behind a measurement, kept in recorded/, so that it can be checked or continued on another machine."""

import contextlib
import gzip
import json
from collections.abc import Iterator
from pathlib import Path

from thoughtdag import Usage
from thoughtdag.engine.runtime.storage.store import Entry, open_store

FOLDER = Path(__file__).with_name("recorded")
_RUN = "recorded"


def restore(name: str, store: str) -> None:
    """Put the recorded samples into a store's journal. A run finds each by its key, as it would its own."""
    if (file := FOLDER / f"{name}.jsonl.gz").exists():
        rows = map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
        with contextlib.closing(open_store(store)) as journal:
            journal.write(_RUN, [Entry(row["key"], "sample", row["sample"]) for row in rows], Usage())


def keep(name: str, store: str) -> None:
    """Write out every sample in a store. No prompt is in them, so no problem of a data set is either."""
    FOLDER.mkdir(exist_ok=True)
    lines = sorted(json.dumps({"key": entry.key, "sample": entry.value}) + "\n" for entry in _samples(store))
    (FOLDER / f"{name}.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode(), mtime=0))


def _samples(store: str) -> Iterator[Entry]:
    with contextlib.closing(open_store(store)) as journal:
        for run in [_RUN, *(info.run for info in journal.runs())]:
            yield from journal.entries(run, "sample")
