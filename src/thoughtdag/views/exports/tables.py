"""Writing an audit's table, with a row for each trace, as CSV or Parquet."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import IO

from thoughtdag.analysis.audits import TraceAudit
from thoughtdag.analysis.audits.trace_audit import COLUMNS
from thoughtdag.common.strings import printable
from thoughtdag.errors import needing_extra
from thoughtdag.graph import Json
from thoughtdag.graph.node_text import as_text

_FORMULA = re.compile(r"\s*[=+@-](?![\d.]+$)")
_ROWS_AT_ONCE = 1000


class AuditTable:
    """Collects rows and writes them. They wait in the file `spool`, since the columns are known only at the end."""

    def __init__(self, spool: IO[str], *, parquet: bool) -> None:
        if parquet:
            with needing_extra("parquet", "Writing Parquet"):
                import pyarrow  # noqa: F401
        self._spool, self._parquet = spool, parquet
        self._kinds: dict[str, set[type]] = {name: set() for name in COLUMNS}

    def add(self, audit: TraceAudit) -> None:
        row = audit.to_row()
        for name, cell in row.items():
            is_huge = type(cell) is int and abs(cell) > 2**53
            self._kinds.setdefault(name, set()).update([] if cell is None else [str if is_huge else type(cell)])
        self._spool.write(json.dumps(row) + "\n")

    def write(self, file: IO[bytes]) -> None:
        self._spool.seek(0)
        (self._write_parquet if self._parquet else self._write_csv)(map(json.loads, self._spool), file)

    def _write_csv(self, rows: Iterator[dict[str, Json]], file: IO[bytes]) -> None:
        text = io.TextIOWrapper(file, "utf-8", "replace", newline="")
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_inert, self._kinds))
        writer.writerows([_inert(row.get(name)) for name in self._kinds] for row in rows)
        text.detach()

    def _write_parquet(self, rows: Iterator[dict[str, Json]], file: IO[bytes]) -> None:
        import pyarrow
        from pyarrow import parquet

        types = {(bool,): "bool", (int,): "int64", (float,): "double", (float, int): "double"}
        names = {name: types.get(tuple(sorted(kinds, key=str)), "string") for name, kinds in self._kinds.items()}
        schema = pyarrow.schema([(_encodable(name), kind) for name, kind in names.items()])
        with parquet.ParquetWriter(file, schema) as writer:
            while batch := list(itertools.islice(rows, _ROWS_AT_ONCE)):
                columns = [
                    [_encodable(row.get(name)) if kind == "string" else row.get(name) for row in batch]
                    for name, kind in names.items()
                ]
                writer.write_table(pyarrow.table(columns, schema=schema))


def _encodable(cell: Json) -> str | None:
    return None if cell is None else as_text(cell).encode(errors="replace").decode()


def _inert(cell: Json) -> str:
    text = "" if cell is None else printable(as_text(cell))
    is_formula = isinstance(cell, str) and _FORMULA.match(text)
    return f"'{text}" if is_formula else text  # a spreadsheet would run it
