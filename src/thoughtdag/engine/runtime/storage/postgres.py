"""The PostgreSQL store, which several machines can share. Its tables are in a schema of their own."""

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool

from thoughtdag.common.strings import shorten
from thoughtdag.engine.runtime.storage.sql import OLDEST_READABLE, Query, SqlStore, migrations
from thoughtdag.errors import StoreError

T = TypeVar("T")

MIGRATIONS = migrations(serial="BIGINT GENERATED ALWAYS AS IDENTITY", ordered='COLLATE "C"')
CONNECTIONS = 4
"""The most that one process opens for its queries. One more holds its claims, unless it is a worker."""
PATIENCE = 60.0
"""Seconds to wait for an unreachable server, since replies that are paid for would otherwise be lost."""
_MIGRATION_LOCK = int.from_bytes(b"TDAG")
_CONNECTING = {"autocommit": True, "connect_timeout": 10, "keepalives_idle": 10, "tcp_user_timeout": 30_000}

_pools: dict[str, ConnectionPool[Any]] = {}
_locks: dict[str, "_AdvisoryLocks"] = {}
_opening = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pools.clear)
    os.register_at_fork(after_in_child=_locks.clear)


class PostgresStore(SqlStore):
    """Cheap to open and close: a process keeps one pool for each database."""

    reads_are_instant = False
    now = "extract(epoch FROM clock_timestamp())::float8"
    for_update = "FOR UPDATE"

    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:  # its message may quote the password
            raise StoreError("The store's URL must look like postgresql://USER@HOST:PORT/DATABASE.") from None
        place = ":".join(str(parts[name]) for name in ("host", "port") if name in parts)
        self.location = f"postgresql://{place}/{parts.get('dbname', '')}"
        with _opening:
            if url not in _pools:
                self._migrate(url)
                _pools[url] = pool = ConnectionPool(
                    url, kwargs=_CONNECTING, configure=_prepare, min_size=1, max_size=CONNECTIONS, timeout=2, open=True
                )
                atexit.register(pool.close)
            self._pool = _pools[url]
            self._locks = _locks.setdefault(url, _AdvisoryLocks(url))

    def claim(self, number: int) -> bool:
        return self._locks.call("pg_try_advisory_lock", number)

    def release(self, number: int) -> None:
        self._locks.call("pg_advisory_unlock", number)

    def close(self) -> None:
        pass

    def _query(self, sql: str, /, *parameters: object) -> list[Any]:
        return self._persistently(lambda connection: _through(connection)(sql, *parameters))

    def _transact(self, work: Callable[[Query], T]) -> T:
        def transaction(connection: psycopg.Connection[Any]) -> T:
            with connection.transaction():
                return work(_through(connection))

        return self._persistently(transaction)

    def _persistently(self, work: Callable[[psycopg.Connection[Any]], T]) -> T:
        waited = 0.0
        while True:
            started = time.monotonic()
            try:
                with self._pool.connection() as connection:
                    return work(connection)
            except psycopg.Error as error:
                if waited > PATIENCE or not _may_pass(error):
                    raise self._explain(error) from None
            time.sleep(0.1)
            waited += min(time.monotonic() - started, 10)  # a process that was paused has not been waiting

    def _migrate(self, url: str) -> None:
        try:
            with psycopg.connect(url, **_CONNECTING) as connection:  # type: ignore[arg-type]
                _prepare(connection)
                query = _through(connection)
                version = self._version(query)
                if version == len(MIGRATIONS) or (version >= OLDEST_READABLE and _is_read_only(query)):
                    return
                # Taken outside the transaction, which then sees all that the lock's last holder made.
                query("SELECT pg_advisory_lock(?)", _MIGRATION_LOCK)
                with connection.transaction():
                    if not (version := self._version(query)):
                        if not query("SELECT 1 FROM pg_namespace WHERE nspname = 'thoughtdag'"):
                            query("CREATE SCHEMA thoughtdag")
                        query("CREATE TABLE migrations (version INTEGER PRIMARY KEY)")
                    for number, statements in enumerate(MIGRATIONS[version:], version + 1):
                        for statement in statements:
                            query(statement)
                        query("INSERT INTO migrations VALUES (?)", number)
        except psycopg.Error as error:
            raise self._explain(error) from None

    def _version(self, query: Query) -> int:
        if not query("SELECT 1 FROM pg_tables WHERE schemaname = 'thoughtdag' AND tablename = 'migrations'"):
            return 0
        ((version,),) = query("SELECT max(version) FROM migrations")
        self._check_version(version, len(MIGRATIONS))
        return int(version)

    def _explain(self, error: psycopg.Error) -> StoreError:
        reason = shorten(str(error).partition("\n")[0], 300).rstrip(".")
        return StoreError(f"The store {self.location} cannot be used: {reason}. Check the server and --store.")


class _AdvisoryLocks:
    """PostgreSQL advisory locks, on a connection of their own, since they last as long as their connection."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._using = threading.Lock()
        self._connection: psycopg.Connection[Any] | None = None

    def call(self, function: str, number: int) -> bool:
        with self._using, contextlib.suppress(psycopg.Error):
            if self._connection is None or self._connection.closed:
                self._connection = psycopg.connect(self._url, **_CONNECTING)  # type: ignore[arg-type]
                atexit.register(self._connection.close)
            return bool(_through(self._connection)(f"SELECT {function}(?::int, ?::int)", _MIGRATION_LOCK, number)[0][0])
        return True  # the journal's own next query says what is wrong with the server


def _is_read_only(query: Query) -> bool:
    sql = "SELECT current_setting('transaction_read_only') = 'on' OR NOT has_table_privilege('entries', 'INSERT')"
    return bool(query(sql)[0][0])


def _prepare(connection: psycopg.Connection[Any]) -> None:
    # A worker that is paused inside a transaction would otherwise keep its locks, and stall the others.
    connection.execute(
        "SET search_path = thoughtdag; SET idle_in_transaction_session_timeout = '5s';"
        " SET default_transaction_isolation = 'read committed'"
    )


def _through(connection: psycopg.Connection[Any]) -> Query:
    def query(sql: str, /, *parameters: object) -> list[Any]:
        cursor = connection.execute(sql.replace("?", "%s").encode(), parameters)
        return cursor.fetchall() if cursor.description else []

    return query


def _may_pass(error: psycopg.Error) -> bool:
    """Whether an error is transient: a lost connection, a restart, a deadlock, or a transaction ended for idling."""
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError)
    return error.sqlstate.startswith(("08", "40", "57P", "25P03", "53300"))
