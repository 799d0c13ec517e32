"""Reading JSON and JSON Lines as rows. A broken record is a row with an error, and those after it are still read."""

import itertools
import re
from collections.abc import Collection, Iterator

from thoughtdag.graph import Json
from thoughtdag.inputs import latex_json
from thoughtdag.inputs.files import InputFile
from thoughtdag.inputs.rows import BARE, Fields, Row
from thoughtdag.strings import plain_name

LARGEST_READ_WHOLE = 4 << 20
"""Bytes. A larger array is streamed."""

_WRAPPERS = ("data", "records", "rows", "examples", "items", "problems", "results", "samples", "traces")
# Beside the records there may be a code fence or a comment.
_ASIDE = re.compile(r"```\w*\s*$|//|#(?!#)")
_VALUE = re.compile(r"[^\s,\ufeff]")
_INDENT = re.compile(r"(?:\A|\n)([ \t]*)\Z")
_CHUNK = 1 << 16


def has_content(line: str) -> bool:
    return bool(line.strip()) and not _ASIDE.match(line)


def json_lines(file: InputFile) -> Iterator[Row]:
    for line, text in enumerate(file.text(), 1):
        if has_content(text := text.strip().strip("\ufeff,")):
            yield _parsed(line, text)


def json_values(file: InputFile) -> Iterator[Row]:
    """The items of an array, or values that follow one another."""
    streamed = 0
    if file.size > LARGEST_READ_WHOLE and file.head.lstrip().startswith("["):
        import ijson

        try:
            for streamed, row in enumerate(_streamed(file), 1):  # noqa: B007
                yield row
            return
        except (ijson.JSONError, ValueError):
            pass  # ijson cannot go on after a fault
    yield from itertools.starmap(_parsed, itertools.islice(_pieces(file.text().read()), streamed, None))


def unwrapped(row: Row, columns: Collection[str]) -> Iterator[Row]:
    """The records inside `{"data": [...]}` and its like, or in a table as pandas writes it; else the row itself."""
    fields = row.fields
    name = fields.name_of(*_WRAPPERS) or ""
    is_wrapper = _is_list_of(dict, fields.get(name)) and not fields.name_of(
        "steps", "problem", "question", "solution", "response"
    )
    if is_wrapper and (opening := re.search(rf'"{re.escape(name)}"\s*:\s*(?=\[)', row.text)):
        first = row.line + row.text.count("\n", 0, opening.end())
        array = row.text[opening.end() : latex_json.end_of_value(row.text, opening.end())]
        yield from (_parsed(first + line - 1, text) for line, text in _pieces(array))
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


def _parsed(line: int, text: str) -> Row:
    try:
        value, recovered = latex_json.loads(text)
    except ValueError as error:
        if latex_json.is_cut_off(text):
            return Row(Fields(), line, text, "The JSON stops before its end.")
        return Row(Fields(), line, text, f"This is not valid JSON: {latex_json.reason_of(error)}.")
    return Row(Fields(value if isinstance(value, dict) else {BARE: value}), line, text, None, recovered)


def _streamed(file: InputFile) -> Iterator[Row]:
    """The items of a large array. ijson is fed line by line, since it reports no positions."""
    import ijson

    items = ijson.sendable_list()
    parser, stream = ijson.items_coro(items, "item", use_float=True), file.text()
    line, start = 1, 0
    while piece := stream.readline(_CHUNK):
        start = start or (line if piece.strip(" \t\n,[") else 0)
        parser.send(piece.encode(errors="replace"))
        yield from (_parsed(start or line, latex_json.dumps(item)) for item in items)
        line, start = line + piece.endswith("\n"), 0 if items else start
        items.clear()
    parser.close()


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """The line and the text of each value. That of an array which is never closed ends with a lone `[`."""
    line, counted, end, in_array = 1, 0, 0, False
    while first := _VALUE.search(text, end):
        start, end = first.span()
        line, counted = line + text.count("\n", counted, start), start
        if first[0] == ("]" if in_array else "["):
            in_array = not in_array
        elif first[0] in "[{" or (in_array and first[0] not in "/#"):
            end = _end_of(text, start, in_array)
            yield line, text[start:end]
        else:  # a comment, a code fence, or prose after the value
            end = text.find("\n", start) % (len(text) + 1)
    if in_array and not latex_json.is_cut_off(text[counted:end]):
        yield line + text.count("\n", counted), "["


def _end_of(text: str, start: int, in_array: bool) -> int:
    try:
        return latex_json.DECODER.raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        if text[start] not in "[{":
            return text.find("\n", start) % (len(text) + 1)
    # A value that starts a line ends, however broken, before the next line that starts the same way.
    indent = _INDENT.search(text[max(0, start - 200) : start])
    sibling = text.find(f"\n{indent[1]}" + ("{" if in_array else "{\n"), start) if indent else -1
    stop = sibling if sibling >= 0 else None
    return latex_json.end_of_value(text, start, stop) or stop or len(text)
