"""Files attached to an answer. A run keeps a copy of each, and records its path, size and SHA-256."""

import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from thoughtdag.engine.runtime.storage.store import is_shared
from thoughtdag.errors import InputError, Refused, StoreError
from thoughtdag.graph import Json


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file that someone gave as part of an answer. The run keeps a copy of it beside the store.

    Attributes:
        node: The id of the node that was answered.
        field: The field of the answer.
        path: The copy's absolute path.
        bytes: Its size.
        sha256: Its hash when it was recorded.

    Example:
        >>> run = processes.run("examples/expense.lagom.md", {"employee": "ana"}).run
        >>> claim = dict(amount=90, spent_on="2030-01-31", category="travel", receipt="examples/problems.csv")
        >>> _ = processes.complete(run, "claim", by="ana", output=claim)
        >>> [(file.field, file.name) for file in processes.resume(run).requests[0].files]
        [('receipt', 'problems.csv')]
    """

    node: str
    field: str
    path: str
    bytes: int
    sha256: str

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return Path(self.path).name

    def open(self) -> IO[Json]:
        """Open the file to read as bytes. Raises `Refused` if it has moved or changed since it was recorded."""
        try:
            if _measured(Path(self.path))["sha256"] == self.sha256:
                return Path(self.path).open("rb")
        except OSError:
            raise Refused(f"{self.name} is no longer where it was recorded, or is on another machine.") from None
        raise Refused(f"{self.name} has changed since it was recorded, so it is not the evidence.")


def uploads_of(store: str) -> Path:
    """The folder in which a store's files are kept."""
    return Path(".thoughtdag/uploads" if is_shared(store) else f"{store}-uploads").expanduser().resolve()


def kept_copy(file: str, store: str) -> Json:
    """Copy a file to where the store keeps it, so that later steps read what was approved. Gives its record."""
    uploads = uploads_of(store)
    try:
        source = Path(file).expanduser().resolve()
        if not source.is_file():
            raise FileNotFoundError
        original = source.open("rb")
    except (FileNotFoundError, ValueError, RuntimeError):
        raise InputError(f"There is no file {file} to record as evidence.") from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    try:
        with original:
            uploads.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=uploads) as folder:
                with (draft := Path(folder, source.name)).open("wb") as written:
                    shutil.copyfileobj(original, written)
                    written.flush()
                    os.fsync(written.fileno())
                # The copy is measured, and not the original, which may change meanwhile.
                measured = _measured(draft)
                (copy := uploads / measured["sha256"] / source.name).parent.mkdir(exist_ok=True)
                draft.replace(copy)
    except OSError as error:
        raise StoreError(f"A copy of {source.name} cannot be kept: {error.strerror}. Nothing was recorded.") from error
    return measured | {"path": str(copy)}


def _measured(path: Path) -> Json:
    if not path.is_file():
        raise FileNotFoundError
    with path.open("rb") as opened:
        sha256 = hashlib.file_digest(opened, "sha256").hexdigest()
    return {"path": str(path), "bytes": path.stat().st_size, "sha256": sha256}
