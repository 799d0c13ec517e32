"""Finding the step where a wrong trace likely went astray, against a reference solution or right samples."""

from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from thoughtdag.auditing.checks import MATH, StepVerdicts, statements_of
from thoughtdag.auditing.trace_audit import TraceAudit
from thoughtdag.graph import Finding, Replaced, Trace
from thoughtdag.graph.findings import finding
from thoughtdag.inputs.rows import Fields
from thoughtdag.maths import StepCheck
from thoughtdag.readers.gold import problem_key
from thoughtdag.thinking.suspects.ranking import suspect_step

T = TypeVar("T")

LOSSES = ("wrong", "no-answer", "undecided")
"""The outcomes for which a suspect step is looked for."""
LOOK_AHEAD = 256
_REMEMBERED = 2000
_MOST_SAMPLES = 4
_LONGEST_SAMPLE = 8000
_NAMES = ("gold", "reference_solution", "gt_cot", "reference", "solution", "answer")


def reference_of(trace: Trace) -> str | None:
    """The record's worked solution, if any: the gold answer itself, or a column other than the reply's."""
    row, reply = Fields(trace.row), trace.output.reply.strip() if trace.output else ""
    values = (value[0] if isinstance(value, list) and len(value) == 1 else value for value in map(row.find, _NAMES))
    worked = (each for each in values if isinstance(each, str) and len(each.split()) > 3 and reply not in each)
    return next(worked, trace.gold if len((trace.gold or "").split()) > 3 else None)


def with_suspects(audits: Iterable[tuple[TraceAudit, T]]) -> Iterator[tuple[TraceAudit, T]]:
    """Add suspect steps, using the right samples among the next 256 traces and those of the last 2,000 problems."""
    right: OrderedDict[str, list[str]] = OrderedDict()
    waiting: deque[tuple[TraceAudit, T]] = deque()

    def settled() -> tuple[TraceAudit, T]:
        audit, other = waiting.popleft()
        samples = right.get(_problem(audit.trace)) if _needs_right_samples(audit) else None
        if samples and (found := suspect_of(audit.trace, samples, audit.checked)):
            audit = replace(audit, suspect=found.node, findings=(*audit.findings, found))
        return audit, other

    for audit, other in audits:
        is_right = audit.outcome == "correct" and not audit.refuted
        if is_right and audit.trace.output and (key := _problem(audit.trace)):
            samples = right.setdefault(key, [])
            samples += [audit.trace.output.reply[:_LONGEST_SAMPLE]][: _MOST_SAMPLES - len(samples)]
            right.move_to_end(key)
            if len(right) > _REMEMBERED:
                right.popitem(last=False)
        waiting.append((audit, other))
        while waiting and (len(waiting) > LOOK_AHEAD or not _needs_right_samples(waiting[0][0])):
            yield settled()
    while waiting:
        yield settled()


def _needs_right_samples(audit: TraceAudit) -> bool:
    return audit.outcome in LOSSES and audit.suspect is None and not audit.has_reference


def _problem(trace: Trace) -> str:
    """A problem's key: its text, or its id and gold answer, since another file may use the id for another problem."""
    return problem_key(trace.problem) if trace.problem else f"{trace.problem_id} {trace.gold}" * bool(trace.problem_id)


def suspect_of(trace: Trace, references: Sequence[str], checked: Mapping[str, StepVerdicts]) -> Finding | None:
    ids = [id for id in checked if not trace.graph.marks(id, Replaced)]
    texts = [statements_of(trace.graph[id]) for id in ids]
    checks = [checked[id].verdicts.get(MATH, StepCheck("unchecked")) for id in ids]
    if not ids or (found := suspect_step(texts, references, trace.problem, checks=checks)) is None:
        return None
    line = getattr(trace.graph[ids[found.index]].content, "line", None)
    return finding("suspect-step", f"This step {found.reason}.", ids[found.index], line, texts[found.index])
