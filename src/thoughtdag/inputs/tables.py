"""Reading CSV, TSV and Parquet files as rows."""

import csv
import io
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator

from thoughtdag.common.strings import plain_name
from thoughtdag.errors import InputError, needing_extra
from thoughtdag.graph.values import as_json
from thoughtdag.inputs.files import InputFile, check_growth
from thoughtdag.inputs.rows import Fields, Row

HEADER_WITHIN = 20
"""The header is looked for in this many lines, since a title may stand above it."""
_SEPARATORS = ",;\t|"
# Numbers that can be read only one way. 1,250 and 1.250 are neither.
_SURELY = {
    ",": re.compile(r"-?(?![1-9]\d{0,2},\d{3}(?!\d))(?:\d{1,3}(?:[.\s]\d{3})+|\d+),\d+\s?[%€]?"),
    ".": re.compile(r"-?(?![1-9]\d{0,2}\.\d{3}(?!\d))(?:\d{1,3}(?:,\d{3})+|\d+)\.\d+|-?\d{1,3}(?:,\d{3}){2,}"),
}
_EITHER = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def find_header(head: str, columns: Collection[str]) -> tuple[str, int, int]:
    """The separator, how many rows stand above the header, and how many of its names are expected ones."""
    csv.field_size_limit(2**31 - 1)
    expected = set(map(plain_name, columns))
    guesses = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
        for above, cells in enumerate(itertools.islice(reader, HEADER_WITHIN)):
            names = [cell for cell in cells if cell.strip()]
            if names and all(len(name) < 80 for name in names):
                known = sum(plain_name(name) in expected for name in names)
                guesses.append(((known, len(names) > 1, -above, len(names)), separator, above))
    if not guesses:
        return ",", 0, 0
    (known, *_), separator, above = max(guesses, key=lambda guess: guess[0])
    return separator, above, known


def csv_rows(file: InputFile, columns: Collection[str]) -> Iterator[Row]:
    separator, above, _ = find_header(file.head, columns)
    marks = _decimal_marks(file) if separator == ";" else {"."}
    records = _records(file.name, file.text(), separator, above)
    header = [name.strip() for name in next(records, (0, []))[1]]
    in_doubt = [name for name in header if len(marks) != 1 and plain_name(name) in map(plain_name, columns)]
    for line, cells in records:
        if any(map(str.strip, cells[len(header) :])):
            error = f"This row has {len(cells)} cells, and the header {len(header)}. Put quotes around a {separator!r}."
            yield Row(Fields(), line, separator.join(cells), error)
        elif any(map(str.strip, cells)) and cells not in (header, ["```"]):
            fields = Fields(zip(header, cells, strict=False))
            fields.decimal_comma = "," in marks
            for number in filter(_EITHER.fullmatch, (fields.get(name, "").strip() for name in in_doubt)):
                raise InputError(
                    f"{file.name}, line {line}: the table does not show whether {number} has a decimal mark or a mark "
                    "for thousands. Save its numbers without marks for thousands, and with commas between the cells."
                )
            yield Row(fields, line)


def parquet_rows(file: InputFile) -> Iterator[Row]:
    with needing_extra("parquet", f"Reading {file.name}"):
        import pyarrow
        from pyarrow import parquet
    try:
        table = parquet.ParquetFile(file.binary)
        unpacked = sum(table.metadata.row_group(n).total_byte_size for n in range(table.num_row_groups))
        check_growth(file.name, file.size, unpacked)
        records = (record for batch in table.iter_batches(64) for record in batch.to_pylist())
        for number, record in enumerate(records, 1):
            # pandas writes NaN for a blank.
            yield Row(Fields({name: as_json(cell) if cell == cell else None for name, cell in record.items()}), number)
    except pyarrow.ArrowException as error:
        raise InputError(f"{file.name} is not whole Parquet: {error}") from error


def _records(name: str, stream: Iterable[str], separator: str, above: int) -> Iterator[tuple[int, list[str]]]:
    """The line and the cells of each record from the header on. A stray quote never swallows the rows below it."""
    source, again, taken = iter(stream), deque[str](), list[str]()

    def lines() -> Iterator[str]:
        while text := again.popleft() if again else next(source, ""):
            taken.append(text)
            yield text

    line, width = 1, 0
    for number in itertools.count():
        try:
            cells = next(csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=number >= above), None)
        except csv.Error:
            cells = [] if taken[0].count('"') % 2 or separator == "\t" else _loosely(taken, separator)
        if cells is None:
            return
        if '"' in taken[0] and (not cells or _are_rows(taken, separator, width)):
            cells = taken[0].rstrip("\n").split(separator)
            if separator != "\t" or len(cells) != (width or len(cells)):  # most programs write TSV without quoting
                raise InputError(
                    f'{name}, line {line}: a quote (") opens a cell and is not closed in its row, so the rows below '
                    'would become part of it. Put quotes around the whole cell, and write a quote inside it as "".'
                )
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
        if number >= above:
            width = width or len(cells)
            yield line, cells
        line += len(taken)
        taken.clear()


def _loosely(lines: list[str], separator: str) -> list[str]:
    """One line with something after a closing quote, as in `"Hello" she said,4`."""
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True)) if len(lines) == 1 else []


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether each line of one record is a whole row by itself, as when two stray quotes pair up."""
    if len(lines) < 2 or width < 2 or (separator == "," and len(lines) + width < 5):  # too little to tell from prose
        return False
    between = re.compile(re.escape(separator) + ("" if separator == "\t" else "(?! )"))
    return all(len(between.findall(line)) == width - 1 for line in lines)


def _decimal_marks(file: InputFile) -> set[str]:
    """The decimal marks of a semicolon table's numbers that can be read only one way."""
    cells = (cell.strip() for cells in csv.reader(file.text(), delimiter=";") for cell in cells)
    return {mark for cell in cells for mark, number in _SURELY.items() if number.fullmatch(cell)}
