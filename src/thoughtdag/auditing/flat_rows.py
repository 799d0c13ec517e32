"""A trace's audit as one row of a table, for CSV, Parquet and pandas."""

import dataclasses

from thoughtdag.auditing.closeness import Shape
from thoughtdag.graph import Json
from thoughtdag.graph.node_text import as_text

COLUMNS = (
    *("id", "problem_id", "source", "line", "format", "model", "difficulty", "strategy", "well_formed"),
    *("answer", "gold", "correct", "class", "closeness", "closed", "unused", "refuted", "tainted", "doubted"),
    *(field.name for field in dataclasses.fields(Shape)),
    *("findings", "outcome", "recorded", "grader", "score", "characters", "tokens", "thinking_characters", "task"),
    *("suspect", "first_answer_at", "loop_at", "right_answer_left_step"),
)


def flat_row(audit: Json, own: dict[str, Json]) -> dict[str, Json]:
    """Every cell is a scalar. A column of the record's whose name is taken gets `row.` before it."""
    codes = list(dict.fromkeys(found["code"] for found in audit["findings"]))
    facts = audit["labels"] | (audit["thinking"] or {}) | audit | (audit["shape"] or {}) | {"findings": codes}
    row = {name: " ".join(cell) if isinstance(cell := facts.get(name), list) else _scalar(cell) for name in COLUMNS}
    return row | {f"row.{name}" if name in row else name: _scalar(value) for name, value in own.items()}


def _scalar(value: Json) -> Json:
    return as_text(value) if isinstance(value, list | dict) else value
