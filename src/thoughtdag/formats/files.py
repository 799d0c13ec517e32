"""A file or standard input as a stream of text, in any usual encoding, gzipped or not."""

import codecs
import contextlib
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.inputs.encodings import encoding_of

FilePath: TypeAlias = str | os.PathLike[str]

_HEAD_BYTES = 1 << 18
_STRAY_BYTES = "thoughtdag.stray-bytes"


def _as_windows_text(error: Any) -> tuple[str, int]:
    """The encoding is judged by the head, so the first accented letter of a Windows file may come as a surprise."""
    stray = error.object[error.start : error.end]
    return stray.decode("cp1252", "replace") if error.encoding == "utf-8" else "\ufffd", error.end


codecs.register_error(_STRAY_BYTES, _as_windows_text)


class _Replay(io.RawIOBase):
    """A stream whose head can be looked at first, also where it is a pipe."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile) -> None:
        self._stream = stream
        self.head = self._pending = stream.read(_HEAD_BYTES)
        self.given = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pending[: len(buffer)] or self._stream.read(len(buffer))
        self._pending = self._pending[len(data) :]
        buffer[: len(data)] = data
        self.given += len(data)
        return len(data)


class TextFile:
    """`head` is the start of the text, and `stream` all of it, with the line ends as they are."""

    def __init__(self, name: str, binary: IO[bytes]) -> None:
        self.name = name
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix
        self._stored = plain = _Replay(binary)
        if plain.head.startswith(b"\x1f\x8b"):
            plain = _Replay(gzip.GzipFile(fileobj=io.BufferedReader(plain)))
        encoding = encoding_of(plain.head)
        if encoding == "cp1252" and _is_mostly_utf8(plain.head):
            encoding = "utf-8-sig"
        self.head = plain.head.decode(encoding, _STRAY_BYTES)
        has_nul = "\0" in self.head[:1024] and not self.head.startswith(("<", "@", "{", "["))
        if has_nul or plain.head.startswith((b"PK\x03\x04", b"PAR1", b"%PDF", b"\x89PNG")):
            raise InputError(f"{name} is not text. Save it as JSON, JSON Lines, CSV or plain text.")
        self.stream = io.TextIOWrapper(io.BufferedReader(plain), encoding, _STRAY_BYTES, newline="")

    @property
    def position(self) -> int:
        """How many of the stored bytes have been read."""
        return self._stored.given

    def read(self) -> str:
        """All the text. A carriage return is kept only in a file whose lines do not end with one."""
        text = self.stream.read()
        if "\r" in text.partition("\n")[0]:
            return text.replace("\r\n", "\n").replace("\r", "\n")
        return text


def _is_mostly_utf8(data: bytes) -> bool:
    return not data.decode("utf-8", "ignore").isascii()


@contextlib.contextmanager
def open_text(path: FilePath) -> Iterator[TextFile]:
    """Open a file, or standard input for `-`. A failure to read it is an InputError."""
    name = "stdin" if path == "-" else os.fspath(path)
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as binary:
            yield TextFile(name, binary)
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from error
