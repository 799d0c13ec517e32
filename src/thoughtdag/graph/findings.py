"""What can be wrong with a trace. docs/findings.md explains each code."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from thoughtdag.text import shorten

Severity: TypeAlias = Literal["error", "warning", "note"]

SEVERITIES: dict[str, Severity] = {
    # Any file
    "unreadable": "error",
    "bad-json": "error",
    "cut-off": "error",
    "no-steps": "error",
    "latex-recovered": "warning",
    "failed-request": "warning",
    # Steps and their parents
    "bad-step": "error",
    "bad-id": "error",
    "bad-parent": "error",
    "id-as-text": "note",
    "missing-parents": "warning",
    "undeclared-citation": "warning",
    "uncited-parent": "warning",
    # Diagram of Thought
    "bad-record": "error",
    "bad-edge-target": "error",
    "bad-edge-kind": "error",
    "bad-status": "error",
    "repeated-status": "error",
    "unvalidated-summary": "error",
    "bad-reference": "error",
    "builds-on-invalidated": "warning",
    "role-mismatch": "warning",
    "tag-without-node": "warning",
    "inferred-edges": "note",
    "no-summary": "note",
    # What the steps say
    "false-statement": "error",
    "validated-but-false": "error",
    "repaired-step": "warning",
    "invalidated-step": "note",
    "loose-statement": "warning",
    "right-despite-error": "warning",
    "fallback": "warning",
    "nothing-checked": "note",
    "no-answer": "warning",
    "undecided-answer": "warning",
    "critic-doubt": "note",
    "suspect-step": "note",
    # Thinking
    "false-thought": "note",
    "right-answer-left": "warning",
    "long-thinking": "warning",
}


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing wrong with a trace. `code` is stable; `node` and `line` say where, as far as is known."""

    code: str
    severity: Severity
    message: str
    node: str | None = None
    line: int | None = None
    text: str = ""
    """The start of the offending text."""


def finding(code: str, message: str, node: str | None = None, line: int | None = None, text: str = "") -> Finding:
    """A finding with its code's severity."""
    return Finding(code, SEVERITIES[code], message, node, line, shorten(text, 160))
