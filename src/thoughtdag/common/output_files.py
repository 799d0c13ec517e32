"""Checks on the name of an output file, and atomic writes that leave the old file intact on failure."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from thoughtdag.errors import InputError


def check_output(path: str | os.PathLike[str], inputs: Iterable[object] = (), endings: Sequence[str] = ()) -> None:
    """Refuse, before any work, a path that is a folder, an input or a store, or has none of the `endings`."""
    target = Path(path)
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: {'it is a folder' if target.is_dir() else 'its folder is missing'}.")
    if target.is_file() and any(_is_same_file(target, name) for name in inputs):
        raise InputError(f"{path} is also an input. Choose another name to write to.")
    if _is_database(target.with_name(re.sub(r"-(?:wal|shm)$", "", target.name))):
        raise InputError(f"{path} is a store, or part of one. Choose another name to write to.")
    if endings and target.suffix.lower() not in endings:
        named = f"{', '.join(endings[:-1])} or {endings[-1]}" if endings[1:] else endings[0]
        raise InputError(f"Cannot tell what to write to {path}. End its name with {named}.")


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open a temporary file that atomically replaces `path` when the block succeeds."""
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe
            with Path(path).open("wb") as file:
                yield file
            return
        with partial.open("wb") as file:
            yield file
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _is_same_file(target: Path, input: object) -> bool:
    """Follows links, and also sees standard input that is redirected from the file."""
    if not isinstance(input, str | os.PathLike):
        return False
    with contextlib.suppress(OSError, ValueError):
        return os.path.samestat(target.stat(), os.fstat(0) if input == "-" else Path(input).stat())
    return False


def _is_database(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
