"""An analysis that finds where a reply hedges."""

import re

from thoughtdag import Finding, Trace


def hedge(trace: Trace) -> Finding | None:
    for id, step in trace.steps().items():
        if word := re.search(r"\b(?:about|roughly|perhaps)\b", step.text, re.IGNORECASE):
            return Finding("hedge", "note", f"It says {word[0]!r}.", id)
    return None
