"""The schema and queries that the SQLite and PostgreSQL stores share. Each adds its connections and its errors."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from thoughtdag.engine.runtime.storage.packed_records import packed, unpacked
from thoughtdag.engine.runtime.storage.store import Committed, Entry, Lease, RunInfo, has_ended
from thoughtdag.errors import LeaseError, StoreError
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage

T = TypeVar("T")

OLDEST_READABLE = 1
"""A store of this version can be read as it is, where it cannot be written to and so not migrated."""
OLD_RUN = "old run "
"""With a run's id, the key of the entry which says that a store of version 1 or 2 held that run. Alone: any run."""
_PAGE = 100
_SPENT = "requests, samples, input_tokens, output_tokens, 0, cached_tokens, reasoning_tokens, dollars"
"""The fields of a `Usage`, in their order."""


def migrations(*, serial: str, ordered: str) -> list[list[str]]:
    """A store's version is the number of these that it has had. Append to the list; never edit it."""
    count, seconds = "BIGINT NOT NULL DEFAULT 0", "DOUBLE PRECISION NOT NULL"
    return [
        [
            f"""CREATE TABLE runs (
                run TEXT PRIMARY KEY, kind TEXT NOT NULL, title TEXT NOT NULL, model TEXT NOT NULL,
                status TEXT NOT NULL, error TEXT, created {seconds}, updated {seconds}, runner TEXT NOT NULL,
                requests {count}, samples {count}, input_tokens {count}, output_tokens {count}, news {count}
            )""",
            "CREATE INDEX runs_with_news ON runs (kind) WHERE news > 0",
            f"""CREATE TABLE entries (
                position {serial} PRIMARY KEY, key TEXT NOT NULL UNIQUE,
                run TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL
            )""",
            "CREATE INDEX entries_of_run ON entries (run, kind, position)",
            f"CREATE TABLE results (run TEXT, name TEXT {ordered}, value TEXT NOT NULL, PRIMARY KEY (run, name))",
            f"""CREATE TABLE leases (
                run TEXT, part TEXT, holder TEXT NOT NULL, epoch {count}, turn {count}, held_until {seconds},
                PRIMARY KEY (run, part)
            )""",
        ],
        # From here on there are also packed records, and effects under noted keys.
        [
            f"ALTER TABLE runs ADD COLUMN cached_tokens {count}",
            f"ALTER TABLE runs ADD COLUMN reasoning_tokens {count}",
            "ALTER TABLE runs ADD COLUMN dollars DOUBLE PRECISION DEFAULT 0",  # NULL is unknown, and stays so in a sum
            "UPDATE runs SET dollars = NULL WHERE samples + input_tokens + output_tokens > 0",
        ],
        # From here on, side effects have other keys.
        [
            f"INSERT INTO entries (key, run, kind, value) SELECT '{OLD_RUN}' || run, '', 'old run', 'true' FROM runs",
            f"INSERT INTO entries (key, run, kind, value) SELECT '{OLD_RUN}', '', 'old run', 'true' FROM runs LIMIT 1",
        ],
    ]


class Query(Protocol):
    def __call__(self, sql: str, /, *parameters: object) -> list[Any]:
        """The rows of one statement, whose parameters are written as `?`."""


class SqlStore(ABC):
    location: str
    now: str
    """The database's own clock, in seconds: the clocks of several machines may differ."""
    for_update = ""
    """What makes a SELECT lock its rows, where a transaction does not lock everything."""

    @abstractmethod
    def _query(self, sql: str, /, *parameters: object) -> list[Any]: ...

    @abstractmethod
    def _transact(self, work: Callable[[Query], T]) -> T:
        """Do the work in one durable transaction. After a lost connection it may be done again."""

    def read(self, keys: Sequence[str]) -> dict[str, Json]:
        return self._read(self._query, keys)

    def write(self, run: str, entries: Sequence[Entry], spent: Usage, lease: Lease | None = None) -> Committed:
        tried = False

        def work(query: Query) -> Committed:
            nonlocal tried
            self._check(query, lease)
            ours, lost = {}, []
            for entry in entries:
                row = (entry.key, run, entry.kind, json.dumps(entry.value))
                insert = "INSERT INTO entries (key, run, kind, value) VALUES (?, ?, ?, ?)"
                if query(f"{insert} ON CONFLICT DO NOTHING RETURNING key", *row):
                    ours[entry.key] = entry.value
                else:
                    lost.append(entry.key)
            # If a commit's answer was lost but the commit was not, its spending is counted already.
            added, tried = Usage() if tried and not ours else spent, True
            totals = query(
                "UPDATE runs SET requests = requests + ?, samples = samples + ?, input_tokens = input_tokens + ?,"
                " output_tokens = output_tokens + ?, cached_tokens = cached_tokens + ?,"
                " reasoning_tokens = reasoning_tokens + ?, dollars = dollars + ?,"
                f" news = CASE WHEN ? = 1 THEN abs(news) + 1 ELSE news END WHERE run = ? RETURNING {_SPENT}",
                *(added.requests, added.samples, added.input_tokens, added.output_tokens),
                *(added.cached_tokens, added.reasoning_tokens, added.dollars),
                int(not (lease and lease.turn)),
                run,
            )
            return Committed(self._read(query, lost) | ours, Usage(*(totals[0] if totals else ())))

        return self._transact(work)

    def entries(self, run: str, kind: str) -> Iterator[Entry]:
        sql = "SELECT position, key, value FROM entries WHERE run = ? AND kind = ? AND position > ? ORDER BY 1"
        return (Entry(key, kind, self._decode(value)) for _, key, value in self._pages(sql, run, kind, after=0))

    def begin(self, info: RunInfo) -> RunInfo:
        def work(query: Query) -> None:
            query(
                "INSERT INTO runs (run, kind, title, model, status, created, updated, runner)"
                f" VALUES (?, ?, ?, ?, 'running', {self.now}, {self.now}, ?) ON CONFLICT DO NOTHING",
                *(info.run, info.kind, _storable(info.title), info.model, info.runner),
            )
            if self._holder(query, info.run, "") is None:  # else the run's status is its holder's affair
                sql = (
                    f"UPDATE runs SET status = 'running', error = NULL, updated = {self.now}, runner = ? WHERE run = ?"
                )
                query(sql, info.runner, info.run)

        self._transact(work)
        return self._runs("run = ?", info.run)[0]

    def set_status(self, run: str, status: str, error: str | None = None, lease: Lease | None = None) -> None:
        sql = f"UPDATE runs SET status = ?, error = ?, updated = {self.now} WHERE run = ?"
        self._change(lease, sql, status, error and _storable(error), run)

    def runs(self, prefix: str = "") -> list[RunInfo]:
        return self._runs("substr(run, 1, ?) = ?", len(prefix), _storable(prefix))

    def run(self, id: str) -> RunInfo | None:
        return next(iter(self._runs("run = ?", _storable(id))), None)

    def news(self, kind: str) -> dict[str, int]:
        return dict(self._query("SELECT run, news FROM runs WHERE kind = ? AND news > 0", kind))

    def clear_news(self, run: str, seen: int) -> None:
        # Negative keeps the count rising, so that a slow caller cannot clear what came after its look.
        self._change(None, "UPDATE runs SET news = -news WHERE run = ? AND news = ?", run, seen)

    def save_result(self, run: str, name: str, value: Json, lease: Lease | None = None) -> None:
        sql = "INSERT INTO results VALUES (?, ?, ?) ON CONFLICT (run, name) DO UPDATE SET value = excluded.value"
        self._change(lease, sql, run, name, json.dumps(packed(value)))

    def result(self, run: str, name: str) -> Json:
        rows = self._query("SELECT value FROM results WHERE run = ? AND name = ?", run, name)
        return unpacked(self._decode(rows[0][0])) if rows else None

    def results(self, run: str) -> Iterator[tuple[str, Json]]:
        sql = "SELECT name, value FROM results WHERE run = ? AND name > ? ORDER BY 1"
        return ((name, unpacked(self._decode(value))) for name, value in self._pages(sql, run, after=""))

    def acquire(self, run: str, holder: str, seconds: float, part: str = "", turn: int = 0) -> Lease:
        def work(query: Query) -> Lease:
            query("INSERT INTO leases VALUES (?, ?, '', 0, 0, 0) ON CONFLICT DO NOTHING", run, part)
            ((epoch, last_turn),) = query(
                f"SELECT epoch, turn FROM leases WHERE run = ? AND part = ? {self.for_update}", run, part
            )
            if 0 < turn < last_turn:
                raise _taken_over(run)
            if not (turn and last_turn) and (other := self._holder(query, run, part)):
                raise LeaseError(f"Run {run} is held by the process {other}. Wait for it to end, or stop it.")
            query(
                f"UPDATE leases SET holder = ?, epoch = ?, turn = ?, held_until = {self.now} + ?"
                " WHERE run = ? AND part = ?",
                *(holder, epoch + 1, turn, seconds, run, part),
            )
            if not part:
                query("UPDATE runs SET runner = ? WHERE run = ?", holder, run)
            return Lease(run, part, epoch + 1, turn)

        return self._transact(work)

    def renew(self, lease: Lease, seconds: float) -> None:
        sql = f"UPDATE leases SET held_until = {self.now} + ? WHERE run = ? AND part = ?"
        self._change(lease, sql, seconds or -1.0, lease.run, lease.part)

    def confirm(self, lease: Lease) -> Usage:
        rows = self._query(
            f"SELECT {_SPENT} FROM runs JOIN leases USING (run) WHERE run = ? AND part = ? AND epoch = ?",
            *(lease.run, lease.part, lease.epoch),
        )
        if not rows:
            raise _taken_over(lease.run)
        return Usage(*rows[0])

    def _check_version(self, version: int, newest: int) -> None:
        if version > newest:
            raise StoreError(
                f"The store {self.location} was written by a newer version of thoughtdag (format {version}; "
                f"this one reads up to {newest}). Upgrade thoughtdag, or pass another --store."
            )

    def _check(self, query: Query, lease: Lease | None) -> None:
        if lease is not None:
            sql = f"SELECT epoch FROM leases WHERE run = ? AND part = ? {self.for_update}"
            if query(sql, lease.run, lease.part) != [(lease.epoch,)]:
                raise _taken_over(lease.run)

    def _change(self, lease: Lease | None, sql: str, *parameters: object) -> None:
        def work(query: Query) -> None:
            self._check(query, lease)
            query(sql, *parameters)

        self._transact(work)

    def _holder(self, query: Query, run: str, part: str) -> str | None:
        rows = query(f"SELECT holder FROM leases WHERE run = ? AND part = ? AND held_until > {self.now}", run, part)
        return next((holder for (holder,) in rows if not has_ended(holder)), None)

    def _read(self, query: Query, keys: Sequence[str]) -> dict[str, Json]:
        found = {}
        for at in range(0, len(keys), _PAGE):
            page = keys[at : at + _PAGE]
            for key, value in query(
                f"SELECT key, value FROM entries WHERE key IN ({', '.join('?' * len(page))})", *page
            ):
                found[key] = self._decode(value)
        return found

    def _runs(self, condition: str, *parameters: object) -> list[RunInfo]:
        # All columns, whichever there are: a read-only store of version 1 lacks those after `news`.
        rows = self._query(f"SELECT * FROM runs WHERE {condition} ORDER BY updated DESC", *parameters)
        return [RunInfo(*row[:9], spent=Usage(*[*row[9:13], 0, *row[14:]])) for row in rows]  # type: ignore[misc]

    def _pages(self, sql: str, *parameters: object, after: object) -> Iterator[Any]:
        while True:
            yield from (rows := self._query(f"{sql} LIMIT {_PAGE}", *parameters, after))
            if len(rows) < _PAGE:
                return
            after = rows[-1][0]

    def _decode(self, text: str) -> Json:
        try:
            return json.loads(text)
        except ValueError as error:
            raise StoreError(
                f"The store {self.location} is damaged. Restore a copy, or pass another --store."
            ) from error


def _taken_over(run: str) -> LeaseError:
    return LeaseError(f"Another process has taken over run {run}, so this one has stopped.")


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
