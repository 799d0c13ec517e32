"""Locate, lock, read and atomically write the state file. Readers always see a whole file, so they need no lock."""

import contextlib
import os
import re
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from thoughtdag.errors import InputError
from thoughtdag.plans.storage.document import LARGEST
from thoughtdag.plans.storage.front_matter import text_of

PLUGIN_FILE, OWN_FILE = Path(".claude/aot-loop-state.md"), Path("aot-state.md")
STANDARD_INPUT = Path("-")
LOCK_PATIENCE = 120.0

_HEAD = 1 << 20
_ATOMS_KEY = re.compile(r"""^["']?atoms["']?[ \t]*:[ \t\r]*(?:[\[#&]|$)""", re.MULTILINE)


def default_path() -> Path:
    if chosen := os.environ.get("THOUGHTDAG_STATE_FILE"):
        return Path(chosen).expanduser()
    return PLUGIN_FILE if PLUGIN_FILE.exists() else OWN_FILE


def is_plan(path: str | os.PathLike[str]) -> bool:
    """Whether a file starts with YAML that has `atoms`. Nothing is parsed, so the plan may still be broken."""
    try:
        if not Path(path).is_file():  # a pipe can be read only once
            return False
        with Path(path).open("rb") as file:
            return _ATOMS_KEY.search(text_of(file.read(_HEAD), whole=False).yaml) is not None
    except (OSError, ValueError):
        return False


def read(path: Path) -> bytes:
    if path == STANDARD_INPUT:
        return sys.stdin.buffer.read(LARGEST + 1)
    try:
        with path.open("rb") as file:
            return file.read(LARGEST + 1)
    except FileNotFoundError as error:
        raise InputError(
            f"There is no plan at {path}. Start one with `thoughtdag plan init --goal TEXT`, or give --state-file."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the writers' lock. The operating system releases it if its holder dies."""
    import filelock

    if path == STANDARD_INPUT:
        raise InputError("A plan on standard input cannot be changed. Give --state-file the path of a file.")
    try:
        with filelock.FileLock(_beside(path, "lock")).acquire(LOCK_PATIENCE, poll_interval=0.005):
            yield
    except filelock.Timeout as error:
        raise InputError(f"Another process has held {error.lock_file} for {LOCK_PATIENCE:g} s. Try again.") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def write(path: Path, data: bytes) -> None:
    """Replace the file in one step. Call it under the lock, which also guards the temporary file."""
    target, fresh = path.resolve(), _beside(path, "new")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")
    fresh.unlink(missing_ok=True)
    try:
        with fresh.open("xb") as file:
            if target.exists():
                fresh.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        fresh.replace(target)
    finally:
        fresh.unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # not every system can sync a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _beside(path: Path, suffix: str) -> Path:
    """A hidden file next to the resolved path, so that all symbolic links to it share one lock."""
    target = path.resolve()
    return target.with_name(f".{target.name}.{suffix}")
