"""`StateFile`: read a plan from disk, or update it under the lock."""

import time
from collections.abc import Callable
from pathlib import Path

from thoughtdag.common.strings import iso_time
from thoughtdag.errors import Refused
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.storage import file_access
from thoughtdag.plans.storage.document import Document


class StateFile:
    """A plan's file. Its bytes are read each time, and parsed again only if they have changed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._last: Document | None = None

    @property
    def real_path(self) -> Path:
        return self._path.resolve()

    def create(self, data: bytes) -> None:
        document = Document(data, str(self._path))
        with file_access.locked(self._path):
            if self._path.exists() and file_access.read(self._path).strip():
                raise Refused(f"{self._path} exists already. Delete it, or give another --state-file.")
            file_access.write(self._path, document.data)

    def document(self) -> Document:
        last = self._last
        data = last.data if last and self._path == file_access.STANDARD_INPUT else file_access.read(self._path)
        self._last = last = last if last and last.data == data else Document(data, str(self._path))
        return last

    def update(self, rule: Callable[[Plan], Plan]) -> tuple[Plan, Plan]:
        """Apply a rule and save the result. Returns the plan before and after."""
        if not self._path.is_file():
            self.document()  # to say why, before a lock is made for nothing
        with file_access.locked(self._path):
            document = self.document()
            if (plan := rule(document.plan)) != document.plan:
                self._last = written = document.holding(plan)
                file_access.write(self._path, written.data)
        return document.plan, plan


def now() -> str:
    return iso_time(time.time())
