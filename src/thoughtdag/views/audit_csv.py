"""Audits as CSV, one row a trace."""

import csv
import dataclasses
import re
from typing import IO

from thoughtdag.auditing import TraceAudit
from thoughtdag.auditing.support import Shape
from thoughtdag.graph import Json
from thoughtdag.graph.labels import as_text
from thoughtdag.text import printable

_COLUMNS = (
    *("id", "problem_id", "source", "line", "format", "model", "difficulty", "strategy", "well_formed"),
    *("answer", "gold", "correct", "class", "closeness", "closed", "unused", "refuted", "tainted", "doubted"),
    *(field.name for field in dataclasses.fields(Shape)),
    "findings",
)
_FORMULA = re.compile(r"\s*[=+@-](?![\d.]+$)")


class AuditCsv:
    def __init__(self, file: IO[str]) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(_COLUMNS)

    def add(self, audit: TraceAudit) -> None:
        facts = audit.to_json()
        codes = list(dict.fromkeys(found.code for found in audit.findings))
        facts = facts["labels"] | facts | (facts["shape"] or {}) | {"findings": codes}
        self._writer.writerow([_cell(facts.get(column)) for column in _COLUMNS])


def _cell(value: Json) -> str:
    values = value if isinstance(value, list) else [] if value is None else [value]
    text = printable(" ".join(map(as_text, values)))
    return f"'{text}" if _FORMULA.match(text) else text  # a spreadsheet would run it
