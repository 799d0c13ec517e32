"""The coefficients of the fitted models, and their stored form."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from thoughtdag.analysis.thinking.fitted.arrays import Array
from thoughtdag.errors import ThoughtdagError

FORMAT = "thoughtdag.coefficients"
VERSION = 1
SHIPPED = Path(__file__).with_name("coefficients.json")
"""Written by benchmarks/fit_thinking.py, which must be run again after any change to a feature."""


class Coefficients(NamedTuple):
    """Each matrix has a row for each input and a column for each output. All but `phrase_kinds` end in a bias row."""

    phrases: Array
    """The hashes of the known phrases, sorted."""
    phrase_kinds: Array
    context_kinds: Array
    pair_hidden: Array
    hidden_link: Array
    use: Array


@cache
def shipped() -> Coefficients:
    return read_coefficients(SHIPPED.read_text(encoding="utf-8"))


def read_coefficients(text: str) -> Coefficients:
    stored = json.loads(text)
    if (stored.get("format"), stored.get("version")) != (FORMAT, VERSION):
        raise ThoughtdagError(f"The coefficients are not version {VERSION} of {FORMAT}. Install thoughtdag again.")
    matrices = (
        np.array(stored[name]["columns"], np.float32).T * np.array(stored[name]["scales"], np.float32)
        for name in Coefficients._fields[1:]
    )
    return Coefficients(np.cumsum(stored["phrase_gaps"], dtype=np.int64), *map(np.ascontiguousarray, matrices))


def write_coefficients(coefficients: Coefficients) -> str:
    """JSON with each matrix as whole numbers, and a scale for each of its columns."""
    stored: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    stored["phrase_gaps"] = np.diff(coefficients.phrases, prepend=0).tolist()
    for name, matrix in zip(Coefficients._fields[1:], coefficients[1:], strict=True):
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-6) / (99 if name == "phrase_kinds" else 999)
        columns = np.rint(matrix / scales).astype(int).T
        stored[name] = {"scales": [float(f"{scale:.4g}") for scale in scales], "columns": columns.tolist()}
    return json.dumps(stored, separators=(",", ":")) + "\n"
