"""The row of an eval's attempt, as its run stores it. Whatever reads the run takes its verdict from there."""

import dataclasses
import re

from thoughtdag.analysis.stats.rows import RowResult
from thoughtdag.graph import Json

# What the eval's own grader and samples decided. The rest of a row is counted again by whoever audits the run.
_DECIDED = ("id", "strategy", "sample", "answer", "gold", "correct", "outcome", "score", "errors", "grader", "key")
_COUNTED = ("is_lost", "malformed", "closeness", "characters", "tokens", "paid_tokens", "dollars")
_FIELDS = {field.name for field in dataclasses.fields(RowResult)} - {"right_sample"}


def to_stored(row: RowResult) -> dict[str, Json]:
    return {name: getattr(row, name) for name in sorted(_FIELDS - {"id"})} | {"problem": row.id}


def stored_row(attempt: dict[str, Json], name: str, audited: RowResult | None = None) -> RowResult:
    """The row of the attempt that is stored under this name, with the counts of a new audit if there is one."""
    stored = attempt | {"id": attempt["problem"]}
    if "key" not in attempt:  # Versions 0.1 and 0.2 stored less, and counted a failure as wrong.
        numbers = re.fullmatch(r"(\d{9})/\d{3}/(\d{6})", name)
        is_lost, cost = bool(attempt.get("failure")), attempt["cost"]
        outcome = attempt.get("outcome") or {True: "correct", False: "wrong", None: None}[attempt["correct"]]
        stored |= {
            "key": numbers[1] if numbers else attempt["problem"],
            "sample": int(numbers[2]) + 1 if numbers else 1,
            "system": attempt["strategy"],
            "labels": {"strategy": attempt["strategy"]},
            "outcome": "failed" if is_lost else outcome,
            "paid_tokens": cost["input_tokens"] + cost["output_tokens"],
            "dollars": cost.get("dollars"),
            "is_lost": is_lost,
        } | (dict.fromkeys(("correct", "score", "errors")) if is_lost else {})
    if audited is None:
        return RowResult(**{name: value for name, value in stored.items() if name in _FIELDS})
    row = dataclasses.replace(audited, **{name: stored[name] for name in (*_DECIDED, *_COUNTED) if name in stored})
    row.cluster = row.cluster or stored.get("cluster")
    row.analyses = stored.get("analyses", {}) | row.analyses
    row.matches = row.recorded = None
    return row
