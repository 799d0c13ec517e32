"""Numbered file locks between the processes that share a SQLite store."""

import errno
import os
import sys

_TAKEN = (errno.EACCES, errno.EAGAIN)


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
