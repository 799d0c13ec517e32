"""Findings for steps whose justification cites other steps than their declared parents."""

import re
from collections.abc import Iterator

from thoughtdag.graph import Finding, Step, Trace
from thoughtdag.graph.findings import finding

_NUMBER = r"\d{1,9}(?![\d%]|\.\d)"
_CITATION = re.compile(
    rf"\bstep(s?)[ _#]*({_NUMBER}(?:(?:, and |, ?| and | & | ?[-–] ?| to | through ){_NUMBER})*)", re.I
)
_RANGE = re.compile(r"(\d+)(?:(?: ?[-–] ?| to | through )(\d+))?", re.IGNORECASE)
_LONGEST_RANGE = 1000


def citation_findings(trace: Trace) -> Iterator[Finding]:
    """Steps without a justification are skipped, as are repairs, whose parents have new ids."""
    if not trace.declares_parents:
        return
    for node in trace.graph:
        step = node.content
        if not isinstance(step, Step) or not step.justification.strip() or step.revision:
            continue
        surely, perhaps = _cited(step.justification)
        parents = node.parents
        if undeclared := sorted(surely - {node.id, *parents}, key=int):
            message = f"Step {node.id} cites {_listed(undeclared)} without declaring it as a parent."
            yield finding("undeclared-citation", message, node.id, step.line, step.justification)
        if uncited := [parent for parent in parents if parent not in perhaps]:
            message = f"Step {node.id} declares {_listed(uncited)}, which its justification does not cite."
            yield finding("uncited-parent", message, node.id, step.line, step.justification)


def _cited(text: str) -> tuple[set[str], set[str]]:
    """The ids that are surely cited, and those that may be: in "Step 2 and 5 more", 5 may not be a step."""
    surely: set[str] = set()
    perhaps: set[str] = set()
    for plural, listed in _CITATION.findall(text):
        numbers: list[str] = []
        for first, last in _RANGE.findall(listed):
            end = min(max(int(first), int(last or 0)), int(first) + _LONGEST_RANGE)
            numbers += map(str, range(int(first), end + 1))
        surely.update(numbers if plural else numbers[:1])
        perhaps.update(numbers)
    return surely, perhaps


def _listed(ids: list[str]) -> str:
    more = f" and {len(ids) - 8} more" if len(ids) > 8 else ""
    return f"step{'s' if len(ids) > 1 else ''} {', '.join(ids[:8])}{more}"
