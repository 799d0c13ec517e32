"""Parsing the values in a log's fields: grades, scores, counts and lists of options."""

import ast
import contextlib
import math
import warnings

from thoughtdag.common.strings import BOOLEANS
from thoughtdag.graph import Json
from thoughtdag.graph.node_text import as_text
from thoughtdag.inputs import latex_json


def number_in(value: Json) -> float | None:
    """The value as a finite number, or None. Of a list, such as a score for each step, the last item."""
    if isinstance(value, list):
        return number_in(value[-1]) if value else None
    try:
        number = float(BOOLEANS.get(value.strip().lower(), value) if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def grade_in(value: Json) -> float | None:
    """The value as a grade from 0 to 1. A reward of -1 for a wrong answer is 0."""
    return None if (number := number_in(value)) is None else min(1.0, max(0.0, number))


def count_in(value: Json) -> int | None:
    number = None if isinstance(value, list) else number_in(value)
    return None if number is None or number < 0 else int(number)


def options_in(value: Json) -> list[str]:
    """A list of texts, `{"text": [...]}` as in ARC, or an object from letters to texts."""
    value = unpacked(value)
    if isinstance(value, dict):
        value = value.get("text") or ([*value.values()] if all(len(key) == 1 for key in value) else None)
    is_options = isinstance(value, list) and len(value) > 1 and all(isinstance(v, str | int | float) for v in value)
    return [as_text(each) for each in value] if is_options else []


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def unpacked(cell: Json) -> Json:
    """The list that a table's cell spells out as JSON or as Python prints it; else the cell itself."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with contextlib.suppress(ValueError):
            return latex_json.loads(cell)[0]
        with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):  # noqa: SIM117
            with warnings.catch_warnings(action="ignore"):
                return latex_json.loads(latex_json.dumps(ast.literal_eval(cell.strip())))[0]
    return cell


def sample_of(record: dict[str, Json], position: int, samples: int) -> dict[str, Json]:
    """One sample's view of a record of several: each list with one item a sample is replaced by that item."""
    return {
        name: value[position] if isinstance(value, list) and len(value) == samples and name not in _SHARED else value
        for name, value in record.items()
    }


_SHARED = ("choices", "options", "messages", "prompt", "gold", "answer", "target", "ground_truth")
