"""Files attached to an answer. A run records each one's path, size and SHA-256."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from thoughtdag.errors import InputError, Refused
from thoughtdag.graph import Json


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file that someone gave as part of an answer. The run records where it is, and does not copy it.

    Attributes:
        node: The id of the node that was answered.
        field: The field of the answer.
        path: The file's absolute path.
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


def fingerprint(file: str) -> Json:
    try:
        return _measured(Path(file).expanduser().resolve())
    except (FileNotFoundError, ValueError, RuntimeError):
        raise InputError(f"There is no file {file} to record as evidence.") from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error


def _measured(path: Path) -> Json:
    if not path.is_file():
        raise FileNotFoundError
    with path.open("rb") as opened:
        sha256 = hashlib.file_digest(opened, "sha256").hexdigest()
    return {"path": str(path), "bytes": path.stat().st_size, "sha256": sha256}
