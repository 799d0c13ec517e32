"""`DataSet`: an eval's problems, read before any model call and spooled to disk so that memory stays flat."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator

from thoughtdag.errors import InputError
from thoughtdag.strategies.evals.problems import Problem, Skipped

_MOST_NAMED = 20


class DataSet:
    def __init__(self, name: str, rows: Iterable[Problem | Skipped], limit: int | None, whole_rows: bool) -> None:
        """`whole_rows` says that the other columns matter too, to a strategy or to the grader."""
        self.size = self.skipped = self.without_gold = 0
        self.warnings: list[str] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        contents = hashlib.sha256()
        try:
            for row in rows:
                if isinstance(row, Skipped):
                    self.skipped += 1
                    if self.skipped <= _MOST_NAMED:
                        self.warnings.append(f"{name}, line {row.line}: {row.reason}")
                    continue
                named = {name: value for name, value in vars(row).items() if whole_rows or name != "row"}
                contents.update(json.dumps(named).encode() + b"\n")
                self._file.write(json.dumps(vars(row)).encode() + b"\n")
                self.size += 1
                self.without_gold += row.gold is None
                if self.size == limit:
                    break
            if not self.size:
                raise InputError(self.warnings[0] if self.warnings else f"{name} holds no problems.")
        except BaseException:
            self.close()
            raise
        self.digest = contents.hexdigest()
        """Identifies the problems, whatever the file's path and format."""

    def __iter__(self) -> Iterator[Problem]:
        self._file.seek(0)
        return (Problem(**json.loads(line)) for line in self._file)

    def close(self) -> None:
        self._file.close()
