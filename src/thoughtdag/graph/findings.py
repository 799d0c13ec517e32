"""`Finding`, a problem found in a trace, and the severity of each code. docs/findings.md explains the codes."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from thoughtdag.common.strings import shorten

Severity: TypeAlias = Literal["error", "warning", "note"]

SEVERITIES: dict[str, Severity] = {
    # Any file
    "unreadable": "error",
    "bad-json": "error",
    "cut-off": "error",
    "no-steps": "error",
    "latex-recovered": "warning",
    "failed-request": "warning",
    "grader-failed": "error",
    "analysis-failed": "warning",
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
    "lost-edge": "note",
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
    """One problem found in a trace, like a linter's diagnostic.

    Attributes:
        code: A stable name for the kind of problem, such as `false-statement`.
        severity: `error`, `warning` or `note`.
        message: What is wrong, for a person to read.
        node: The id of the node concerned, if known.
        line: Its line in the source, if known.
        text: The start of the offending text.

    Example:
        >>> [(found.code, found.severity) for found in read_reply("").findings]
        [('no-steps', 'error')]
    """

    code: str
    severity: Severity
    message: str
    node: str | None = None
    line: int | None = None
    text: str = ""


def finding(code: str, message: str, node: str | None = None, line: int | None = None, text: str = "") -> Finding:
    """A finding with its code's severity."""
    return Finding(code, SEVERITIES[code], message, node, line, shorten(text, 160))
