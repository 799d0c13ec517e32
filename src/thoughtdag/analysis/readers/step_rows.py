"""Grouping records into one trace, for files that have a record for each step."""

import itertools
from collections.abc import Iterable, Iterator

from thoughtdag.analysis.formats import graph_of_thoughts
from thoughtdag.inputs.rows import BARE, Fields, Row


def grouped(rows: Iterable[Row]) -> Iterator[Row]:
    """A list of steps, or of Graph of Thoughts operations, is one trace and not one for each item."""
    group: list[Row] = []
    for row in rows:
        fields = row.fields
        is_step = bool(row.text and fields.name_of("step_id")) and not fields.name_of("steps", "problem_id")
        ends_group = bool(group) and (graph_of_thoughts.is_totals(fields) or row.error is not None)
        if is_step or ends_group or graph_of_thoughts.is_operation(fields):
            group.append(row)
            if not ends_group:
                continue
        if group:
            yield _as_one(group)
            group = []
        if not (is_step or ends_group):
            yield row
    if group:
        yield _as_one(group)


def _as_one(rows: list[Row]) -> Row:
    pieces = [rows[0].text]
    for above, row in itertools.pairwise(rows):  # on the lines where they stood
        pieces += [",", "\n" * (row.line - above.line - above.text.count("\n")), row.text]
    error = next((row.error for row in rows if row.error), None)
    text = "[" + "".join(pieces) + ("" if error else "]")
    fields = Fields({} if error else {BARE: [row.fields for row in rows]})
    return Row(fields, rows[0].line, text, error)
