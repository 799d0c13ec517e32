"""The traces embedded in a report page, compressed in batches so that opening one unpacks only its batch."""

import base64
import gzip

from thoughtdag.views.pages.data import subject_data
from thoughtdag.views.pages.html_file import to_json
from thoughtdag.views.subjects import Item

MOST_BYTES = 40_000_000
"""Once so much is packed, a trace is listed but cannot be opened."""
_BATCH_CHARACTERS = 500_000


class Archive:
    def __init__(self) -> None:
        self._batches: list[str] = []
        self._open: list[str] = []
        self._packed = self._waiting = 0

    def add(self, item: Item) -> tuple[int, int] | None:
        """Store an item, and return its batch and its index there, or None if there is no more room."""
        if self._packed >= MOST_BYTES:
            return None
        place = len(self._batches), len(self._open)
        self._open.append(to_json(subject_data(item.subject())))
        self._waiting += len(self._open[-1])
        if self._waiting >= min(_BATCH_CHARACTERS, MOST_BYTES):
            self._pack()
        return place

    def batches(self) -> list[str]:
        if self._open:
            self._pack()
        return self._batches

    def _pack(self) -> None:
        packed = gzip.compress(f"[{','.join(self._open)}]".encode(), 6, mtime=0)
        self._batches.append(base64.b64encode(packed).decode())
        self._open, self._waiting, self._packed = [], 0, self._packed + len(self._batches[-1])
