"""The records of a JSON, JSON Lines or CSV file, one at a time, each with its line."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.formats.files import FilePath, TextFile, open_text
from thoughtdag.formats.json_stream import JsonStream
from thoughtdag.graph import Json
from thoughtdag.inputs import latex_json
from thoughtdag.text import plain_name

Layout: TypeAlias = Literal["json", "jsonl", "csv", "text"]

BARE = "value"
"""The one field of a record that is not an object, such as a string in a list."""

_WRAPPERS = ("data", "records", "rows", "examples", "items", "problems", "results", "samples", "traces")
# Beside the records there may be a code fence or a comment.
_ASIDE = re.compile(r"```\w*\s*$|//|#(?!#)")
_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*["\[\]{])')
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20
# Not 1,000 and its like, which data sets write for a thousand.
_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}(?!\d))(?:\d{1,3}(?:\.\d{3})+|\d+),\d+\s?[%€]?")


class Fields(dict[str, Json]):
    """A record's fields, which can be looked up by their usual names."""

    decimal_comma = False
    """Spreadsheets put semicolons between cells where numbers are written so."""

    def name_of(self, *names: str) -> str | None:
        """The record's own spelling of the first of these names that it has."""
        return next((key for key, inner in _matches(tuple(self), names) if not inner), None)

    def find(self, *names: str) -> Json:
        """The first of these fields that is neither absent, null nor blank. `a.b` looks inside `a`."""
        for key, inner in _matches(tuple(self), names):
            value = self[key]
            if inner:
                value = Fields(value).find(inner) if isinstance(value, dict) else None
            if value is not None and not (isinstance(value, str) and not value.strip()):
                return value
        return None

    def find_answer(self, *names: str) -> Json:
        """`find`, with a spreadsheet's 2,5 as 2.5."""
        value = self.find(*names)
        if self.decimal_comma and isinstance(value, str) and _DECIMAL_COMMA.fullmatch(value.strip()):
            return value.replace(".", "").replace(",", ".")
        return value


@functools.lru_cache(maxsize=1024)  # a file's records mostly have the same keys
def _matches(keys: tuple[str, ...], names: tuple[str, ...]) -> list[tuple[str, str]]:
    """The key for each name that has one, and what to look for inside it."""
    spellings = {plain_name(key): key for key in reversed(keys)}
    found = []
    for name in names:
        outer, _, inner = name.partition(".")
        if name in keys or plain_name(name) in spellings:
            found.append((name if name in keys else spellings[plain_name(name)], ""))
        elif inner and plain_name(outer) in spellings:
            found.append((spellings[plain_name(outer)], inner))
    return found


@dataclass(frozen=True, slots=True)
class Row:
    """One record. If it cannot be read, `error` says why, and it has no fields."""

    fields: Fields
    line: int
    text: str = ""
    """Its JSON as written."""
    error: str | None = None
    latex_recovered: bool = False


def read_records(path: FilePath, columns: Collection[str] = ()) -> Iterator[Row]:
    """The records of a file, or of standard input for `-`. A bad record is a row with an error; the rest follow.

    `columns` are names that a table's header is likely to have. They tell it from a title above it.
    """
    with open_text(path) as file:
        if (layout := layout_of(file, columns)) == "text":
            problem = "is not JSON, JSON Lines or CSV with a header" if file.head.strip() else "is empty"
            raise InputError(f"{file.name} {problem}.")
        yield from rows_of(file, layout, columns)


def layout_of(file: TextFile, columns: Collection[str] = ()) -> Layout:
    lines = [line.rstrip() for line in itertools.islice(filter(_has_content, _lines(file.head)), _HEADER_WITHIN)]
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
    separator, above, known = _header(file.head, columns)
    is_header = not above and re.fullmatch(rf'[\w"]+(?:{re.escape(separator)}[\w"]+)+', lines[0])
    return "csv" if (known >= 2 and file.suffix != ".md") or (known and is_header) else "text"


def rows_of(file: TextFile, layout: Layout, columns: Collection[str] = ()) -> Iterator[Row]:
    if layout == "csv":
        yield from _table(file, columns)
    elif layout == "jsonl":
        for line, text in enumerate(file.stream, 1):
            if _has_content(text := text.strip().strip("\ufeff,")):
                yield _parsed(line, text)
    else:
        for line, text in JsonStream(file.stream):
            yield from _unwrapped(_parsed(line, text))


def _has_content(line: str) -> bool:
    return bool(line.strip()) and not _ASIDE.match(line)


def _lines(text: str) -> io.StringIO:
    return io.StringIO(text, newline="")


def _parsed(line: int, text: str) -> Row:
    try:
        value, recovered = latex_json.loads(text)
    except ValueError as error:
        if latex_json.is_cut_off(text):
            return Row(Fields(), line, text, "The JSON stops before its end.")
        return Row(Fields(), line, text, f"This is not valid JSON: {latex_json.reason_of(error)}.")
    return Row(Fields(value if isinstance(value, dict) else {BARE: value}), line, text, None, recovered)


def _unwrapped(row: Row) -> Iterator[Row]:
    """The records inside `{"data": [...]}` and its like, else the row itself."""
    name = row.fields.name_of(*_WRAPPERS)
    inner = row.fields.get(name or "")
    is_wrapper = isinstance(inner, list) and inner and all(isinstance(item, dict) for item in inner)
    opening = is_wrapper and re.search(rf'"{re.escape(name or "")}"\s*:\s*(?=\[)', row.text)
    if not opening or row.fields.name_of("steps", "problem", "question", "solution", "response"):
        yield row
        return
    first = row.line + row.text.count("\n", 0, opening.end())
    array = row.text[opening.end() : latex_json.end_of_value(row.text, opening.end())]
    yield from (_parsed(first + line - 1, text) for line, text in JsonStream(_lines(array)))


def _header(head: str, columns: Collection[str]) -> tuple[str, int, int]:
    """The separator, how many rows stand above the header, and how many of its names are expected ones."""
    csv.field_size_limit(2**31 - 1)
    expected = set(map(plain_name, columns))
    guesses = []
    for separator in _SEPARATORS:
        for above, cells in enumerate(itertools.islice(csv.reader(_lines(head), delimiter=separator), _HEADER_WITHIN)):
            names = [cell for cell in cells if cell.strip()]
            if names and all(len(name) < 80 for name in names):
                known = sum(plain_name(name) in expected for name in names)
                guesses.append(((known, len(names) > 1, -above, len(names)), separator, above))
    if not guesses:
        return ",", 0, 0
    (known, *_), separator, above = max(guesses, key=lambda guess: guess[0])
    return separator, above, known


def _table(file: TextFile, columns: Collection[str]) -> Iterator[Row]:
    separator, above, _ = _header(file.head, columns)
    reader = csv.reader(file.stream, delimiter=separator, skipinitialspace=True)
    header = [name.strip() for name in next(itertools.islice(reader, above, None), [])]
    line = reader.line_num + 1
    for cells in reader:
        if any(map(str.strip, cells[len(header) :])):
            error = f"This row has {len(cells)} cells, and the header {len(header)}. Put quotes around a {separator!r}."
            yield Row(Fields(), line, separator.join(cells), error)
        elif any(map(str.strip, cells)) and cells not in (header, ["```"]):
            values = (cell.replace("\r\n", "\n").replace("\r", "\n") for cell in cells)
            fields = Fields(zip(header, values, strict=False))
            fields.decimal_comma = separator == ";"
            yield Row(fields, line)
        line = reader.line_num + 1
