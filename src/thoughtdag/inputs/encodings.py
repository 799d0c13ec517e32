"""Detecting a file's character encoding, and reading it as text."""

import sys
from pathlib import Path

from thoughtdag.errors import InputError


def encoding_of(sample: bytes) -> str:
    """The encoding of a text that holds these bytes. Raises UnicodeDecodeError if they are not text."""
    if sample.isascii() and b"\0" not in sample[:8]:  # There is nothing to detect, and chardet is slow to load.
        return "utf-8"
    import chardet

    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(sample), compat_names=False
    )
    if encoding := found["encoding"]:
        return encoding
    raise UnicodeDecodeError("utf-8", sample, 0, 1, "it is not text")


def read_text(path: str | Path) -> str:
    """A whole file, or standard input for `-`, in any usual encoding and with plain line ends."""
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not text. Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")
