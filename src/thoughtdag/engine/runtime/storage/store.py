"""The `Store` protocol, the records that pass through it, and `open_store`. Values are JSON, never pickles."""

import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol, TypeAlias

from thoughtdag.common.strings import iso_time
from thoughtdag.errors import InputError, needing_extra
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage

DEFAULT_STORE = ".thoughtdag/store.db"

StoreChoice: TypeAlias = str | os.PathLike[str] | None


@dataclass(frozen=True, slots=True)
class Entry:
    """One journal entry, such as a sample or a side effect's result. `kind` groups the entries of a run."""

    key: str
    kind: str
    value: Json


@dataclass(frozen=True, slots=True)
class Lease:
    run: str
    part: str
    epoch: int
    turn: int


@dataclass(frozen=True, slots=True)
class Committed:
    values: Mapping[str, Json]
    """What the store now holds under each key: ours, or that of whoever wrote first."""
    spent: Usage
    """The run's total, over all processes and invocations."""


@dataclass(frozen=True, slots=True)
class RunInfo:
    """A run, as `runs` lists it.

    Attributes:
        run: Its id.
        kind: What started it, such as `flow`, `solve`, `eval`, `plan` or `process`.
        title: A short description, such as its strategy and problem.
        model: The name of its model.
        status: `running`, `completed`, `paused`, `failed`, `interrupted`, `waiting`, `aborted` or `cancelled`.
        error: Why it stopped, if it did not complete.
        created, updated: When it began, and when its status was last set, in seconds since the epoch.
        runner: The process that last ran it, as `HOST:PID`.
        spent: What it has spent, over all its invocations.

    Example:
        >>> solution = solve("6 * 7?", "cot", model=lambda text: "The answer is 42.", store="runs.db")
        >>> [(run.kind, run.status, run.spent.requests) for run in runs("runs.db")]
        [('solve', 'completed', 1)]
    """

    run: str
    kind: str
    title: str
    model: str = ""
    status: str = "running"
    error: str | None = None
    created: float = 0.0
    updated: float = 0.0
    runner: str = ""
    spent: Usage = field(default_factory=Usage)

    def to_json(self) -> Json:
        """Its fields as JSON data, with the times in ISO 8601."""
        times = {name: iso_time(getattr(self, name)) for name in ("created", "updated")}
        spent = {name: count for name, count in asdict(self.spent).items() if name != "replayed"}
        return asdict(self) | times | {"spent": spent}


class Store(Protocol):
    """A database of runs. It blocks, and is safe in threads and across processes. Every failure is a StoreError.

    A write given a lease raises LeaseError, and changes nothing, if someone has taken that lease since.
    """

    location: str
    reads_are_instant: bool
    """Whether `read` is quick enough for the event loop's own thread."""

    def read(self, keys: Sequence[str]) -> dict[str, Json]:
        """The values of those keys that are recorded."""

    def write(self, run: str, entries: Sequence[Entry], spent: Usage, lease: Lease | None = None) -> Committed:
        """In one durable transaction, insert the entries that are absent and add to the run's spending."""

    def entries(self, run: str, kind: str) -> Iterator[Entry]:
        """The entries of one kind that this run wrote, oldest first."""

    def begin(self, info: RunInfo) -> RunInfo:
        """Create the run, or set an existing one running again."""

    def set_status(self, run: str, status: str, error: str | None = None, lease: Lease | None = None) -> None: ...

    def runs(self, prefix: str = "") -> list[RunInfo]:
        """The runs whose id starts with `prefix`, latest first."""

    def run(self, id: str) -> RunInfo | None:
        """The run with just this id. Unlike `runs`, it does not look through the others."""

    def save_result(self, run: str, name: str, value: Json, lease: Lease | None = None) -> None:
        """Save a run's result. Unlike an entry, a result is derived, and may be replaced."""

    def result(self, run: str, name: str) -> Json:
        """A saved result, or None."""

    def results(self, run: str) -> Iterator[tuple[str, Json]]:
        """A run's results in the order of their names, a few in memory at a time."""

    def acquire(self, run: str, holder: str, seconds: float, part: str = "", turn: int = 0) -> Lease:
        """Take the lease on a run, or on a part of one, unless a live holder has it.

        Among workers that a queue appoints, a later `turn` takes it from an earlier one, live or not.
        """

    def renew(self, lease: Lease, seconds: float) -> None:
        """Extend the lease to so many seconds from now. Zero releases it."""

    def confirm(self, lease: Lease) -> Usage:
        """Make sure, without writing, that the lease is still ours. Returns what the run has spent."""

    def claim(self, number: int) -> bool:
        """Take a lock that ends with this process, unless another process has it. It never waits or raises."""

    def release(self, number: int) -> None: ...

    def news(self, kind: str) -> dict[str, int]:
        """The runs that a non-worker has written to, as by an approval, each with a count for `clear_news`."""

    def clear_news(self, run: str, seen: int) -> None:
        """Take a run off that list, unless it has been written to again."""

    def close(self) -> None: ...


def store_location(choice: StoreChoice) -> str:
    return os.fspath(choice or os.environ.get("THOUGHTDAG_STORE") or DEFAULT_STORE)


def is_shared(location: str) -> bool:
    return location.startswith(("postgresql://", "postgres://"))


def open_store(choice: StoreChoice, *, create: bool = True) -> Store:
    """Open a store. Without `create`, a file that does not exist opens as an empty store, and nothing is written."""
    from thoughtdag.engine.runtime.storage.sqlite import IN_MEMORY, SqliteStore

    location = store_location(choice)
    if is_shared(location):
        with needing_extra("cluster", "A PostgreSQL store"):
            from thoughtdag.engine.runtime.storage.postgres import PostgresStore
        return PostgresStore(location)
    if "://" in location:
        raise InputError(f"A store is a file's path or a postgresql:// URL, not {location.partition('://')[0]}://.")
    if location == IN_MEMORY:
        return SqliteStore(IN_MEMORY)
    path = Path(location).expanduser()
    return SqliteStore(str(path) if create or os.path.exists(path) else IN_MEMORY)  # noqa: PTH110


def this_process() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def has_ended(process: str) -> bool:
    """Whether a process is known to be gone. Of one on another machine, nothing is known."""
    host, _, pid = process.rpartition(":")
    if host != socket.gethostname() or not pid.isdigit():
        return False
    import psutil

    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)
