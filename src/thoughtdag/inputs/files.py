"""Opening a file or standard input, gzipped or not, so that it can be read again from its start."""

import contextlib
import functools
import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.inputs.encodings import encoding_of

FilePath: TypeAlias = str | os.PathLike[str]

LARGEST_UNPACKED = 256 << 20
"""Bytes in one member of an archive. A whole archive may pass this only if it grows at most `MOST_GROWTH` times."""
MOST_GROWTH = 100

_CHUNK = 1 << 18


class InputFile:
    """An open file, with its encoding detected on demand. `binary` can seek. `name` is as the user gave it."""

    def __init__(self, name: str, binary: IO[bytes]) -> None:
        self.name, self.binary = name, binary
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix
        self.size = binary.seek(0, os.SEEK_END)
        binary.seek(0)
        self._start = binary.read(_CHUNK)
        self.is_zip = self._start.startswith(b"PK\x03\x04")
        self.is_parquet = self._start.startswith(b"PAR1")
        self.warnings: list[str] = []
        """What had to be guessed in reading it."""
        self._stream: IO[str] | None = None

    @functools.cached_property
    def encoding(self) -> str:
        """Detected from the first part that is not ASCII, which may lie far in."""
        self.binary.seek(0)
        chunks = iter(lambda: self.binary.read(_CHUNK), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii() or b"\0" in chunk[:8]), b"")
        if len(sample) == _CHUNK:  # end it between two characters, in whichever encoding
            sample = sample[: next((end for end in range(_CHUNK, 0, -4) if sample[end - 1] < 0x30), _CHUNK)]
        if not (encoding := encoding_of(sample)).startswith("utf"):
            self.warnings.append(f"It is not UTF-8, and is read as {encoding}. If that is wrong, save it as UTF-8.")
        return encoding

    @functools.cached_property
    def head(self) -> str:
        """The start of the text."""
        head = self._start.decode(self.encoding, "ignore")
        has_nul = "\0" in head[:1024] and not head.startswith(("<", "@", "{", "["))
        if has_nul or self.is_zip or self._start.startswith((b"%PDF", b"\x89PNG")):
            raise InputError(f"{self.name} is not text. Save it as JSON, JSON Lines, CSV, Parquet or plain text.")
        return head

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
        text = self.text(newline="").read()
        if "\r" in text.partition("\n")[0]:
            return text.replace("\r\n", "\n").replace("\r", "\n")
        return text


@contextlib.contextmanager
def open_input(path: FilePath) -> Iterator[InputFile]:
    """Open a file, or standard input for `-`. A failure to read it is an InputError."""
    name = "stdin" if path == "-" else os.fspath(path)
    try:
        with contextlib.ExitStack() as stack:
            binary: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            if path == "-" or not binary.seekable():
                shutil.copyfileobj(binary, binary := stack.enter_context(tempfile.TemporaryFile()))
            file = InputFile(name, binary)
            binary.seek(0)
            if binary.read(2) == b"\x1f\x8b":
                file = InputFile(name, _unpacked(file, stack.enter_context(tempfile.TemporaryFile())))
            yield file
    except UnicodeError as error:
        raise InputError(f"{name} is not text in a usual encoding. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from error


def check_growth(file: InputFile, whole: int, largest_member: int = 0) -> None:
    """Refuse an archive that would unpack to too much."""
    if largest_member > LARGEST_UNPACKED or whole > max(LARGEST_UNPACKED, MOST_GROWTH * file.size):
        raise InputError(
            f"{file.name} unpacks to too much: the limit is {LARGEST_UNPACKED >> 20} MiB for one member, and that "
            f"or {MOST_GROWTH} times the file's size for the whole. Unpack or split it yourself, if you trust it."
        )


def _unpacked(file: InputFile, target: IO[bytes]) -> IO[bytes]:
    file.binary.seek(0)
    with gzip.GzipFile(fileobj=file.binary) as packed:
        while target.write(packed.read(_CHUNK)):
            check_growth(file, target.tell())
    return target
