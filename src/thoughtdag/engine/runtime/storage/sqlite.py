"""The default store: one SQLite file, with a write-ahead log and full sync."""

import contextlib
import errno
import os
import sqlite3
import stat
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from thoughtdag.engine.runtime.storage.sql import OLDEST_READABLE, Query, SqlStore, migrations
from thoughtdag.engine.runtime.storage.store import DEFAULT_STORE
from thoughtdag.errors import StoreError

_TAKEN = (errno.EACCES, errno.EAGAIN)
T = TypeVar("T")

IN_MEMORY = ":memory:"
APPLICATION_ID = int.from_bytes(b"TDAG")
MIGRATIONS = migrations(serial="INTEGER", ordered="")
_BUSY_SECONDS = 30
_OLDEST_SQLITE = (3, 35)  # for RETURNING
_TROUBLES = {
    "SQLITE_FULL": "cannot grow: the disk is full. Free some space and run again; what was recorded is safe",
    "SQLITE_IOERR": "cannot be written: the disk is full or failing. Free some space and run again",
    "SQLITE_READONLY": "is read-only. Make it and its folder writable, or pass another --store",
    "SQLITE_CANTOPEN": "cannot be opened. It must be a file in a folder that is not read-only",
    "SQLITE_NOTADB": "is damaged, or is not a database. It was left as it is; pass another --store",
    "SQLITE_CORRUPT": "is damaged. Restore a copy, try `sqlite3 FILE .recover`, or pass another --store",
    "SQLITE_BUSY": "stayed locked by another program. Close that program and run again",
}


class SqliteStore(SqlStore):
    reads_are_instant = True
    now = "((julianday('now') - 2440587.5) * 86400)"

    def __init__(self, location: str) -> None:
        self.location = location
        self._is_read_only = location != IN_MEMORY and _is_read_only(location)
        self._locks = None if location == IN_MEMORY else FileLocks(f"{os.path.realpath(location)}-calls")
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(f"This Python has SQLite {sqlite3.sqlite_version}, and the store needs 3.35 or later.")
        try:
            if location != IN_MEMORY:
                _create_privately(Path(location))
            with contextlib.ExitStack() as opened:
                self._writer = self._reader = opened.enter_context(contextlib.closing(self._connect()))
                self._write_lock = self._read_lock = threading.RLock()
                self._migrate()
                if location != IN_MEMORY:  # so that reading never waits for a sync
                    self._reader, self._read_lock = self._connect(), threading.RLock()
                opened.pop_all()
        except sqlite3.Error as error:
            raise self._explain(error) from error
        except OSError as error:
            raise StoreError(f"Cannot create the store {location}: {error.strerror}.") from error

    def claim(self, number: int) -> bool:
        return self._locks is None or self._locks.claim(number)

    def release(self, number: int) -> None:
        if self._locks:
            self._locks.release(number)

    def close(self) -> None:
        if self._locks:
            self._locks.close()
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()

    def _query(self, sql: str, /, *parameters: object) -> list[Any]:
        try:
            with self._read_lock:
                return self._reader.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _transact(self, work: Callable[[Query], T]) -> T:
        try:
            with self._write_lock, self._writer as connection:
                connection.execute("BEGIN IMMEDIATE")
                return work(lambda sql, *parameters: connection.execute(sql, parameters).fetchall())
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _connect(self) -> sqlite3.Connection:
        target = self.location
        if self._is_read_only:
            # To read through a log, SQLite must make files beside it. Without a log, the file is all there is.
            mode = "mode=ro" if Path(f"{target}-wal").exists() else "immutable=1"
            target = f"{Path(target).resolve().as_uri()}?{mode}"
        return sqlite3.connect(
            target, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=self._is_read_only
        )

    def _version(self, query: Query) -> int:
        ((application, version, tables),) = query(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID and (application or tables):
            raise StoreError(f"{self.location} is another program's database. Pass another --store.")
        self._check_version(version, len(MIGRATIONS))
        return int(version)

    def _migrate(self) -> None:
        def upgrade(query: Query) -> None:
            for statements in MIGRATIONS[self._version(query) :]:  # again: another process may have been quicker
                for statement in statements:
                    query(statement)
            query(f"PRAGMA application_id = {APPLICATION_ID}")
            query(f"PRAGMA user_version = {len(MIGRATIONS)}")

        version = self._version(self._query)  # first, so that a file that is not ours stays untouched
        self._writer.execute("PRAGMA synchronous = FULL")
        if version < (OLDEST_READABLE if self._is_read_only else len(MIGRATIONS)):
            if version:  # earlier versions let everyone read it
                with contextlib.suppress(OSError):
                    for file in filter(Path.exists, (Path(self.location + end) for end in ("", "-wal", "-shm"))):
                        file.chmod(file.stat().st_mode & ~stat.S_IRWXO)
            self._use_write_ahead_log()
            self._transact(upgrade)

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for its lock here, and several processes may be creating the store at once.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._writer.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _explain(self, error: sqlite3.Error) -> StoreError:
        family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        trouble = _TROUBLES.get(family, f"is damaged or cannot be used ({error})")
        return StoreError(f"The store {self.location} {trouble}.")


def _create_privately(path: Path) -> None:
    """A store holds prompts, replies and the inbox's key. SQLite gives its own files beside it the same mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(OSError):  # it exists, or SQLite will say why it cannot
        Path(os.path.realpath(path)).touch(0o600, exist_ok=False)
    if path.parent.name == Path(DEFAULT_STORE).parent.name:
        with contextlib.suppress(OSError), (path.parent / ".gitignore").open("x") as ignored:
            ignored.write("*\n")


def _is_read_only(location: str) -> bool:
    path, effective = Path(os.path.realpath(location)), os.access in os.supports_effective_ids
    # The file is looked for first. One that another process creates meanwhile must not seem read-only.
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    return not all(os.access(each, os.W_OK, effective_ids=effective) for each in (path, path.parent))


class FileLocks:
    """Each is a lock on one byte of an empty file. It costs no write, and ends with its process."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._file: int | None = None

    def claim(self, number: int) -> bool:
        """False if another process has it. Where nothing can be locked, every claim succeeds."""
        try:
            if self._file is None:
                self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError:
            return True
        return self._set(number, locked=True)

    def release(self, number: int) -> None:
        self._set(number, locked=False)

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _set(self, number: int, *, locked: bool) -> bool:
        if self._file is None:
            return True
        try:
            if sys.platform == "win32":
                import msvcrt

                os.lseek(self._file, number, os.SEEK_SET)
                msvcrt.locking(self._file, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)
            else:
                import fcntl

                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN, 1, number)
        except OSError as error:
            return error.errno not in _TAKEN
        return True
