"""Giving each lost trace its suspect step, by the problem's reference solution and its right samples."""

import re
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.analysis.audits.workings import TraceWorking, reply_steps, working_of_reference, working_of_trace
from thoughtdag.analysis.readers.gold import problem_key
from thoughtdag.analysis.thinking.results import working_of
from thoughtdag.analysis.thinking.steps import LONGEST
from thoughtdag.analysis.thinking.suspects import RightSolutions, Suspect, after_the_last_right_result, suspect_step
from thoughtdag.common.strings import shorten
from thoughtdag.graph import Trace
from thoughtdag.graph.findings import finding

T = TypeVar("T")

LOSSES = ("wrong", "no-answer", "undecided")
"""The outcomes for which a suspect step is looked for."""
LOOK_AHEAD = 256
_REMEMBERED = 32_000_000
"""Characters of right samples."""


class RightSamples:
    """A problem's right samples. Their numbers are read only once a lost trace needs them."""

    def __init__(self) -> None:
        self._solutions = RightSolutions()
        self._unread: list[tuple[list[str], str, str | None]] = []
        self.characters = 0

    def add(self, trace: Trace) -> int:
        """Keep a sample, and return its length."""
        texts = [trace.output.thinking[:LONGEST] if trace.output else "", *reply_steps(trace).values()]
        self._unread.append((texts, trace.problem, trace.answer))
        length = sum(map(len, texts)) + len(trace.problem)
        self.characters += length
        return length

    def solutions_for(self, lost: Trace) -> RightSolutions:
        for texts, problem, answer in self._unread:
            self._solutions.add(working_of(texts, problem, answer))
        self._unread.clear()
        if not self._solutions.has_reference and (reference := working_of_reference(lost)):
            self._solutions.add(reference.working, is_reference=True)
        return self._solutions


def with_suspects(audits: Iterable[tuple[TraceAudit, T]]) -> Iterator[tuple[TraceAudit, T]]:
    """Add suspect steps, by the right samples among the next 256 traces and those that are still remembered."""
    right: OrderedDict[str, RightSamples] = OrderedDict()
    waiting: deque[tuple[TraceAudit, T]] = deque()
    remembered = 0

    def settled() -> tuple[TraceAudit, T]:
        audit, other = waiting.popleft()
        samples = right.get(problem_of(audit.trace)) if audit.may_have_suspect else None
        return with_suspect(audit, samples) if samples else audit, other

    for audit, other in audits:
        if audit.outcome == "correct" and (key := problem_of(audit.trace)):
            remembered += right.setdefault(key, RightSamples()).add(audit.trace)
            right.move_to_end(key)
            while remembered > _REMEMBERED and len(right) > 1:
                remembered -= right.popitem(last=False)[1].characters
        waiting.append((audit, other))
        while waiting and (len(waiting) > LOOK_AHEAD or not waiting[0][0].may_have_suspect):
            yield settled()
    while waiting:
        yield settled()


def problem_of(trace: Trace) -> str:
    """A problem's key: its text, or its id and gold answer, since another file may use the id for another problem."""
    if trace.problem:
        return problem_key(trace.problem)
    return f"{trace.problem_id} {trace.gold}" if trace.problem_id else ""


def with_suspect(audit: TraceAudit, samples: RightSamples) -> TraceAudit:
    """The audit with the suspect that these samples and its reference give, in place of any that it had."""
    trace, right = audit.trace, samples.solutions_for(audit.trace)
    if not (right.samples or right.results):
        return audit
    own = working_of_trace(trace)
    carried = [step.id for step in audit.thinking.false_steps if step.fate == "carried"] if audit.thinking else []
    refuted = next((own.ids.index(id) for id in (*carried, *audit.refuted) if id in own.ids), None)
    if refuted is not None and refuted >= own.thoughts > 0:
        refuted = None  # The thinking has gone astray before its reply.
    suspect = suspect_step(own.working, right, len(own.ids), is_thinking=own.thoughts > 0, refuted=refuted)
    if own.thoughts and refuted is None and (suspect is None or suspect.step >= own.thoughts):
        others = (after_the_last_right_result(own.working, right), _by_its_answer(audit, own, right), suspect)
        suspect = min(filter(None, others), key=lambda each: each.step, default=None)
    findings = tuple(each for each in audit.findings if each.code != "suspect-step")
    if suspect is None:
        return replace(audit, suspect=None, parting=None, findings=findings)
    id = own.ids[suspect.step]
    line = trace.line if suspect.step < own.thoughts else getattr(trace.graph[id].content, "line", None)
    found = finding("suspect-step", f"This step {suspect.reason}.", id, line, own.texts[suspect.step])
    return replace(audit, suspect=id, parting=suspect, findings=(*findings, found))


def _by_its_answer(audit: TraceAudit, own: TraceWorking, right: RightSolutions) -> Suspect | None:
    """For thinking whose calculations show nothing, as when its answer is a letter or a word."""
    trace = audit.trace
    if audit.thinking is None or audit.outcome != "wrong":
        return None
    if (step := audit.thinking.history.first_step) is not None:
        answer = shorten(trace.answer or "", 60)
        return Suspect(step, f"first writes the wrong answer, {answer}; {right.who_ends()} on another")
    if trace.gold and re.fullmatch("[A-Z]", letter := trace.gold):
        names_it = re.compile(rf"(?i:option|choice|answer(?: is)?) \W{{0,3}}{letter}\b|(?<![\w'.]){letter}[).:*](?!\w)")
        step = next((at for at in reversed(range(own.thoughts)) if names_it.search(own.texts[at])), None)
        if step is not None:
            return Suspect(step, f"is the last to name option {letter}; {right.who_ends()} on it")
    return None
