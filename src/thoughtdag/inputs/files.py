"""Opening a file or standard input, compressed or not, so that it can be read again from its start."""

import contextlib
import functools
import io
import itertools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.inputs.encodings import encoding_of

FilePath: TypeAlias = str | os.PathLike[str]

LARGEST_UNPACKED = 256 << 20
"""Bytes in one member of an archive. A whole file may pass this only if it grows at most `MOST_GROWTH` times."""
MOST_GROWTH = 100

_CHUNK = 1 << 16


class InputFile:
    """An open file, with its encoding detected on demand. `binary` can seek. `name` is as the user gave it."""

    def __init__(self, name: str, binary: IO[bytes]) -> None:
        self.name, self.binary = name, binary
        self.suffix = uncompressed_name(name).suffix.lower()
        self.size = binary.seek(0, os.SEEK_END)
        binary.seek(0)
        self._start = binary.read(4 * _CHUNK)
        self.is_zip = self._start.startswith(b"PK\x03\x04")
        self.is_parquet = self._start.startswith(b"PAR1")
        self.warnings: list[str] = []
        """What had to be guessed in reading it."""
        self._stream: IO[str] | None = None

    @functools.cached_property
    def encoding(self) -> str:
        """Detected from the first part that is not ASCII, which may lie far in."""
        self.binary.seek(0)
        chunks = itertools.dropwhile(bytes.isascii, iter(lambda: self.binary.read(_CHUNK), b""))
        if not (encoding := encoding_of(b"".join(itertools.islice(chunks, 3)) or self._start)).startswith("utf"):
            self.warnings.append(f"It is not UTF-8, and is read as {encoding}. If that is wrong, save it as UTF-8.")
        return encoding

    @functools.cached_property
    def head(self) -> str:
        """The start of the text."""
        return self._start.decode(self.encoding, "ignore")

    def text(self, newline: str | None = None) -> IO[str]:
        """A stream of the text from its start. The stream that was returned before can no longer be used."""
        encoding = self.encoding
        if isinstance(self._stream, io.TextIOWrapper):
            self._stream.detach()  # or it would close the file
        self.binary.seek(0)
        self._stream = io.TextIOWrapper(self.binary, encoding, "replace", newline)  # a log may stop mid-character
        return self._stream

    def read(self) -> str:
        """All the text. A carriage return is kept only in a file whose lines do not end with one."""
        return self.text(None if "\r" in self.head.partition("\n")[0] else "").read()


@contextlib.contextmanager
def open_input(path: FilePath) -> Iterator[InputFile]:
    """Open a file, or standard input for `-`. A failure to read it is an InputError."""
    from xopen import xopen

    name = "stdin" if path == "-" else os.fspath(path)
    try:
        with contextlib.ExitStack() as stack:
            given: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            if path == "-" or not given.seekable():
                shutil.copyfileobj(given, given := stack.enter_context(tempfile.TemporaryFile()))
                given.seek(0)
            # Opened by its descriptor, the file has no name, so xopen goes by its content.
            binary = stack.enter_context(open(given.fileno(), "rb", closefd=False))
            if (unpacking := stack.enter_context(xopen(binary, "rb", threads=0))) is binary:
                yield InputFile(name, binary)
                return
            unpacked = stack.enter_context(tempfile.TemporaryFile())
            while unpacked.write(_next_chunk(name, unpacking)):
                check_growth(name, os.fstat(binary.fileno()).st_size, unpacked.tell())
            yield InputFile(name, unpacked)
    except UnicodeError as error:
        raise InputError(f"{name} is not text. Save it as UTF-8: JSON, JSON Lines, CSV or plain text.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error


def uncompressed_name(path: FilePath) -> Path:
    return Path(re.sub(r"(?i)\.(?:gz|zstd?|xz|bz2)$", "", os.fspath(path)))


def check_growth(name: str, size: int, unpacked: int, largest_member: int = 0) -> None:
    """Refuse a file that would unpack to too much."""
    if largest_member > LARGEST_UNPACKED or unpacked > max(LARGEST_UNPACKED, MOST_GROWTH * size):
        raise InputError(
            f"{name} unpacks to too much: the limit is {LARGEST_UNPACKED >> 20} MiB for one member, and that "
            f"or {MOST_GROWTH} times the file's size for the whole. Unpack or split it yourself, if you trust it."
        )


def _next_chunk(name: str, unpacking: IO[bytes]) -> bytes:
    try:
        return unpacking.read(_CHUNK)
    except Exception as error:  # Each compression library has errors of its own.
        raise InputError(f"Cannot read {name}, which is compressed and is damaged or cut short: {error}.") from error
