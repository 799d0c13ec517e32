"""Detecting a file's layout (JSON, JSON Lines, CSV, TSV or Parquet), and reading its records one at a time."""

import io
import itertools
import re
from collections.abc import Callable, Collection, Generator, Iterator
from typing import Literal, TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.inputs.files import FilePath, InputFile, open_input
from thoughtdag.inputs.json_rows import has_content, json_lines, json_values, unwrapped
from thoughtdag.inputs.rows import Row
from thoughtdag.inputs.tables import HEADER_WITHIN, csv_rows, find_header, parquet_rows

Layout: TypeAlias = Literal["json", "jsonl", "csv", "parquet", "text"]

_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*["\[\]{])')


def read_records(
    path: FilePath, columns: Collection[str] = (), warn: Callable[[str], object] | None = None
) -> Generator[Row, None, None]:
    """The records of a file, or of standard input for `-`. A bad record is a row with an error; the rest follow.

    Args:
        path: The file.
        columns: Names that a table's header is likely to have. They tell it from a title above it.
        warn: Is called with what had to be guessed, such as the encoding.
    """
    with open_input(path) as file:
        if (layout := layout_of(file, columns)) == "text":
            problem = "is not JSON, JSON Lines, Parquet or CSV with a header" if file.head.strip() else "is empty"
            raise InputError(f"{file.name} {problem}.")
        for row in rows_of(file, layout, columns):
            while warn and file.warnings:
                warn(f"{file.name}: {file.warnings.pop(0)}")
            yield from unwrapped(row, columns) if layout == "json" else [row]


def layout_of(file: InputFile, columns: Collection[str] = ()) -> Layout:
    if file.is_parquet:
        return "parquet"
    content = filter(has_content, io.StringIO(file.head, newline=""))
    lines = [line.rstrip() for line in itertools.islice(content, HEADER_WITHIN)]
    named_so = file.suffix in (".jsonl", ".ndjson")
    if not lines or (lines[0].startswith(("<", "@")) and not named_so):  # a tag or a record of a reply
        return "text"
    whole = sum(line.lstrip().startswith('{"') and not line.endswith((",", "[")) for line in lines)
    if (named_so and lines[0].strip() not in "{[" and lines[0][0] != "[") or (whole >= 2 and 2 * whole > len(lines)):
        return "jsonl"
    if _STARTS_AS_JSON.match("\n".join(lines[:2])):
        return "json"
    if file.suffix in (".csv", ".tsv"):
        return "csv"
    # A line of prose may have commas too, but not bare column names between them.
    separator, above, known = find_header(file.head, columns)
    is_header = not above and re.fullmatch(rf'[\w"]+(?:{re.escape(separator)}[\w"]+)+', lines[0])
    return "csv" if (known >= 2 and file.suffix != ".md") or (known and is_header) else "text"


def rows_of(file: InputFile, layout: Layout, columns: Collection[str] = ()) -> Iterator[Row]:
    """The rows as they stand in the file: a JSON document that wraps its records is one row."""
    if layout == "csv":
        return csv_rows(file, columns)
    if layout == "json":
        return json_values(file.text())
    return parquet_rows(file) if layout == "parquet" else json_lines(file)
