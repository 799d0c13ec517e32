"""Analyses: functions of a trace that give a number, a label or a finding. The built-in ones are listed here."""

import inspect
import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeAlias

from thoughtdag.analysis.audits.steps import step_id
from thoughtdag.common.strings import shorten
from thoughtdag.errors import InputError, ThoughtdagError, describe_exception
from thoughtdag.graph import Finding
from thoughtdag.graph.findings import finding
from thoughtdag.inputs.plugins import find_plugin

if TYPE_CHECKING:
    from thoughtdag.analysis.audits.trace_audit import TraceAudit

Observation: TypeAlias = bool | float | str | Finding | None
Analysis: TypeAlias = Callable[[Any], Any]
"""Takes the `Trace`, or its `TraceAudit` if the parameter is named `audit`. It may also be a `@prompt`."""
AnalysisChoice: TypeAlias = str | Analysis

FOUND = "found"
"""What a finding is counted as."""
_LONGEST_LABEL = 200


def first_answer_at(audit: "TraceAudit") -> float | None:
    return audit.thinking.first_answer_at if audit.thinking else None


def loop_at(audit: "TraceAudit") -> float | None:
    return audit.thinking.loop_at if audit.thinking else None


def false_thoughts(audit: "TraceAudit") -> int | None:
    is_checked = audit.thinking and audit.thinking.checked
    return len(audit.thinking.false_steps) if audit.thinking and is_checked else None


def right_answer_left(audit: "TraceAudit") -> Finding | None:
    thinking = audit.thinking
    if not (thinking and thinking.history.is_left and thinking.history.right_step is not None):
        return None
    at, message = thinking.history.right_step, "The thinking declared the right answer here, and later gave it up."
    return finding("right-answer-left", message, step_id(at), audit.trace.line, thinking.texts[at])


ANALYSES: dict[str, Analysis] = {
    "first_answer_at": first_answer_at,
    "loop_at": loop_at,
    "false_thoughts": false_thoughts,
    "right_answer_left": right_answer_left,
}
"""These run on every trace. One that gives None is not listed with that trace."""


def find_analysis(choice: AnalysisChoice) -> tuple[str, Analysis]:
    """An analysis and its name, from a name, `FILE.py:NAME` or an entry point. A function stands for itself."""
    if isinstance(choice, str):
        name, found = choice.rpartition(":")[2], ANALYSES.get(choice) or find_plugin("analysis", choice, ANALYSES)
    else:
        name = getattr(choice, "name", None) or getattr(choice, "__name__", type(choice).__name__)
        found = choice
    if not callable(found):
        raise InputError(f"The analysis {name} must be a function of a trace.")
    return str(name), found


def analysed(audit: "TraceAudit", analyses: Mapping[str, Analysis]) -> "TraceAudit":
    """The audit with each analysis's value, and with those that are findings among its findings."""
    values: dict[str, Observation] = {}
    findings = list(audit.findings)
    for name, analysis in analyses.items():
        is_ours = ANALYSES.get(name) is analysis
        try:
            takes_audit = is_ours or next(iter(inspect.signature(analysis).parameters), None) == "audit"
            value = _observation(name, analysis(audit if takes_audit else audit.trace))
        except ThoughtdagError:
            raise
        except Exception as error:
            message = f"The analysis {name} failed: {describe_exception(error)}"
            findings.append(finding("analysis-failed", message, line=audit.trace.line))
            value = None
        if isinstance(value, Finding):
            findings.append(value := replace(value, line=value.line or audit.trace.line))
        if value is not None or not is_ours:
            values[name] = value
    return replace(audit, analyses=values, findings=tuple(findings)) if values else audit


def _observation(name: str, value: Any) -> Observation:
    value = value.value if isinstance(value, Enum) else value.item() if hasattr(value, "item") else value
    if value is None or isinstance(value, bool | int | Finding):
        return value
    if isinstance(value, str):
        return shorten(value, _LONGEST_LABEL)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else None
    raise InputError(
        f"The analysis {name} must give a number, a text, a Finding or None, not a {type(value).__name__}."
    )
