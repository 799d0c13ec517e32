"""The text of each value in a JSON array, or in a run of JSON values, without holding the whole file."""

import re
from collections.abc import Iterator
from typing import IO

from thoughtdag.inputs.latex_json import DECODER, end_of_value

UNCLOSED = "["
"""The last text of a file that stops between two values of its array."""

_CHUNK = 1 << 16
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_LINE_END = re.compile(r"\r\n?")


class JsonStream:
    """Yields (line, text). The text of a broken value is yielded too, and the next value is found after it."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self._text = ""
        self._at = 0
        self._line = 1
        self._indent: str | None = ""
        self._ran_out = False

    def __iter__(self) -> Iterator[tuple[int, str]]:
        in_array = False
        while first := self._next_character():
            if first == ("]" if in_array else "["):
                in_array = not in_array
                self._take(1)
                self._indent = None
            elif first in "[{":
                yield self._line, self._take(self._length_of_value(in_array))
            elif in_array and first not in "/#":
                yield self._line, self._take(self._length_of_scalar())
            else:  # a comment, a code fence, or prose after the value
                self._take(self._length_of_line())
        if in_array and not self._ran_out:
            yield self._line, UNCLOSED

    def _next_character(self) -> str:
        while True:
            blank = self._take(_BETWEEN.match(self._text, self._at).end() - self._at)  # type: ignore[union-attr]
            self._indent = blank.rpartition("\n")[2] if "\n" in blank else self._indent
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _length_of_value(self, in_array: bool) -> int:
        # A value that starts a line ends, however broken, before the next line that starts the same way.
        opening = r"\{" if in_array else r"\{\n"
        sibling = None if self._indent is None else re.compile(f"\n{re.escape(self._indent)}{opening}")
        self._indent = None
        while True:
            try:
                return DECODER.raw_decode(self._text, self._at)[1] - self._at
            except (ValueError, RecursionError) as error:
                wants_more = "Unterminated" in str(error) or getattr(error, "pos", 0) > len(self._text) - 16
            if wants_more and self._read_more():
                continue
            following = sibling and sibling.search(self._text, self._at)
            stop = following.start() if following else None
            if end := end_of_value(self._text, self._at, stop) or stop:
                return end - self._at
            if not self._read_more():
                self._ran_out = True
                return len(self._text) - self._at

    def _length_of_scalar(self) -> int:
        length = self._length_of_line()
        try:
            return DECODER.raw_decode(self._text[self._at : self._at + length])[1]
        except ValueError:
            return length

    def _length_of_line(self) -> int:
        while (end := self._text.find("\n", self._at)) < 0:
            if not self._read_more():
                return len(self._text) - self._at
        return end - self._at

    def _take(self, length: int) -> str:
        taken = self._text[self._at : self._at + length]
        self._at += length
        self._line += taken.count("\n")
        return taken

    def _read_more(self) -> bool:
        """Doubling what is held keeps the work on one huge value linear."""
        more = self._stream.read(max(_CHUNK, len(self._text) - self._at))
        while more.endswith("\r") and (following := self._stream.read(1)):
            more += following
        self._text, self._at = self._text[self._at :] + _LINE_END.sub("\n", more), 0
        return bool(more)
