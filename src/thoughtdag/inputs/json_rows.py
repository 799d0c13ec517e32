"""Reading JSON and JSON Lines as rows. A broken record is a row with an error, and those after it are still read."""

import io
import re
from collections.abc import Collection, Iterator
from typing import IO

from thoughtdag.common.strings import plain_name
from thoughtdag.graph import Json
from thoughtdag.inputs import latex_json
from thoughtdag.inputs.files import InputFile
from thoughtdag.inputs.rows import BARE, Fields, Row

_WRAPPERS = ("data", "records", "rows", "examples", "items", "problems", "results", "samples", "traces")
# Beside the records there may be a code fence or a comment.
_ASIDE = re.compile(r"```\w*\s*$|//|#(?!#)")
_GAP = re.compile(r"[\s,\ufeff]*")
_INDENT = re.compile(r"(?:\A|\n)([ \t]*)\Z")
_CHUNK = 1 << 16


def has_content(line: str) -> bool:
    return bool(line.strip()) and not _ASIDE.match(line)


def json_lines(file: InputFile) -> Iterator[Row]:
    for line, text in enumerate(file.text(), 1):
        if has_content(text := text.strip().strip("\ufeff,")):
            yield _parsed(line, text)


def json_values(stream: IO[str], line: int = 1) -> Iterator[Row]:
    """The items of an array, or values that follow one another. About one value is in memory at a time."""
    text, start, in_array, last = "", 0, False, ""

    def read_on() -> bool:
        nonlocal text, start
        if more := stream.read(max(_CHUNK, 3 * (len(text) - start))):
            text, start = text[max(0, start - 200) :] + more, min(start, 200)  # The indent before it is kept.
        return bool(more)

    while (len(text) - start < _CHUNK and read_on()) or start < len(text):
        first, gap = text[start], _GAP.match(text, start)
        if gap and gap[0]:
            end = gap.end()
        elif first == ("]" if in_array else "["):
            in_array, end = not in_array, start + 1
        elif first in "[{" or (in_array and first not in "/#"):
            try:
                value, end = latex_json.value_at(text, start)
                row = _row(value, line, text[start:end])
            except ValueError:
                if read_on():
                    continue
                end = _end_of_broken(text, start, in_array)
                row = _parsed(line, text[start:end])
            last = row.text
            yield row
        else:  # a comment, a code fence, or prose after the value
            end = _end_of_line(text, start)
        line, start = line + text.count("\n", start, end), end
    if in_array and not latex_json.is_cut_off(last):
        yield _parsed(line, "[")


def unwrapped(row: Row, columns: Collection[str]) -> Iterator[Row]:
    """The records inside `{"data": [...]}` and its like, or in a table as pandas writes it; else the row itself."""
    fields = row.fields
    name = fields.name_of(*_WRAPPERS) or ""
    is_wrapper = _is_list_of(dict, fields.get(name)) and not fields.name_of(
        "steps", "problem", "question", "solution", "response"
    )
    if is_wrapper and (opening := re.search(rf'"{re.escape(name)}"\s*:\s*(?=\[)', row.text)):
        array = row.text[opening.end() : latex_json.end_of_value(row.text, opening.end())]
        yield from json_values(io.StringIO(array), row.line + row.text.count("\n", 0, opening.end()))
    elif _is_list_of(str, fields.get("columns")) and _is_list_of(list, fields.get("data")):
        yield from (Row(Fields(zip(fields["columns"], cells, strict=False)), row.line) for cells in fields["data"])
    elif _is_by_column(fields, set(map(plain_name, columns))):
        for index in next(iter(fields.values())):
            yield Row(Fields({name: column[index] for name, column in fields.items()}), row.line)
    else:
        yield row


def _is_list_of(kind: type, value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _is_by_column(fields: Fields, expected: set[str]) -> bool:
    """`{column: {index: cell}}`. One record's objects would have fields of their own, and not an index."""
    if not _is_list_of(dict, columns := list(fields.values())) or expected.isdisjoint(map(plain_name, fields)):
        return False
    index = columns[0].keys()
    is_an_index = all(map(str.isdecimal, index)) or (len(columns) > 1 and expected.isdisjoint(map(plain_name, index)))
    return bool(index) and is_an_index and all(column.keys() == index for column in columns)


def _row(value: Json, line: int, text: str) -> Row:
    return Row(Fields(value if isinstance(value, dict) else {BARE: value}), line, text)


def _parsed(line: int, text: str) -> Row:
    try:
        return _row(latex_json.loads_exactly(text), line, text)
    except ValueError as error:
        if latex_json.is_cut_off(text):
            return Row(Fields(), line, text, "The JSON stops before its end.")
        return Row(Fields(), line, text, f"This is not valid JSON: {latex_json.reason_of(error)}.")


def _end_of_line(text: str, start: int) -> int:
    return text.find("\n", start) % (len(text) + 1)


def _end_of_broken(text: str, start: int, in_array: bool) -> int:
    if text[start] not in "[{":
        return _end_of_line(text, start)
    # A value that starts a line ends, however broken, before the next line that starts the same way.
    indent = _INDENT.search(text[max(0, start - 200) : start])
    sibling = text.find(f"\n{indent[1]}" + ("{" if in_array else "{\n"), start) if indent else -1
    stop = sibling if sibling >= 0 else None
    return latex_json.end_of_value(text, start, stop) or stop or len(text)
