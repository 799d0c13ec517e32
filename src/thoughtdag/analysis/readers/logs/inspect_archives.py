"""Reading the JSON members of a zip archive as rows, for Inspect AI's `.eval` logs."""

import json
import re
import sys
import zlib
from collections.abc import Iterator

from thoughtdag.errors import InputError
from thoughtdag.inputs.files import InputFile, check_growth
from thoughtdag.inputs.rows import Fields, Row

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_PIECE = 1 << 12
"""Bytes to read at a time. zipfile unpacks all that it reads at once, also where a member's stated size is a lie."""


def archive_rows(file: InputFile) -> Iterator[Row]:
    """The log's header, its reductions if it has any, and then each sample, in the order of their numbers."""
    try:
        archive = zipfile.ZipFile(file.binary)
    except zipfile.BadZipFile as error:
        raise InputError(f"{file.name} is not a whole archive. Its run may not have finished.") from error
    members = {info.filename: info for info in archive.infolist()}  # of two with one name, the later stands
    if (header := next((name for name in ("header.json", "_journal/start.json") if name in members), None)) is None:
        raise InputError(f"{file.name} is not text. Save it as JSON, JSON Lines, CSV, Parquet or plain text.")
    samples = sorted((name for name in members if re.match("samples/.*json$", name)), key=_by_number)
    names = [header, *({"reductions.json"} & members.keys()), *samples]
    sizes = [members[name].file_size for name in names]
    check_growth(file.name, file.size, sum(sizes), max(sizes))
    for name in names:
        try:
            with archive.open(members[name]) as member:
                value = json.loads(b"".join(iter(lambda: member.read(_PIECE), b"")))
            yield Row(Fields({"reductions": value} if name == "reductions.json" else value), 0)
        except (zipfile.BadZipFile, zlib.error, ZstdError, ValueError, TypeError, RuntimeError, EOFError) as error:
            yield Row(Fields(), 0, name, f"The member {name} cannot be read: {error}.")


def _by_number(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
