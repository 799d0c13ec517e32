"""`audit_trace`, which grades one trace, checks its steps, analyses its thinking and measures its closeness."""

import re
from collections.abc import Iterator
from dataclasses import replace

from thoughtdag.analysis.audits.analyses import analysed
from thoughtdag.analysis.audits.checks import MATH, StepVerdicts, check_trace, statements_of
from thoughtdag.analysis.audits.closeness import closeness_of, review_of, shape_of, support_of
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.outcomes import TraceOutcome, is_broken, result_of
from thoughtdag.analysis.audits.steps import reply_fates
from thoughtdag.analysis.audits.suspects import LOSSES, RightSamples, with_suspect
from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.analysis.formats.trace_answers import row_of
from thoughtdag.common.strings import shorten
from thoughtdag.graph import Finding, Graph, Mark, Replaced, Step, Trace, Verdict
from thoughtdag.graph.findings import finding

_NUMBER = r"\d{1,9}(?![\d%]|\.\d)"
_CITATION = re.compile(
    rf"\bstep(s?)[ _#]*({_NUMBER}(?:(?:, and |, ?| and | & | ?[-–] ?| to | through ){_NUMBER})*)", re.I
)
_RANGE = re.compile(r"(\d+)(?:(?: ?[-–] ?| to | through )(\d+))?", re.IGNORECASE)
_LONGEST_RANGE = 1000


def audit_trace(trace: Trace, method: Method | None = None, value: object = None) -> TraceAudit:
    """Check each step, and grade the answer, or else a strategy's typed `value`."""
    method = method or Method()
    outcome, found, matches, failure = result_of(trace, method.found_grader, value, method.grader)
    trace, support = replace(trace, answer=found.answer), support_of(trace.graph)
    checks, row = method.found_checks, row_of(trace) if method.found_checks or method.thinking else {}
    checked = check_trace(trace, support, checks, row)
    refuted = tuple(id for id, each in checked.items() if each.status == "refuted")
    derivation = frozenset(() if trace.final is None else {trace.final, *support.ancestors(trace.final)})
    thinking, text = None, trace.output.thinking if trace.output and method.thinking else ""
    if text.strip():
        from thoughtdag.analysis.audits.thinking import audit_thinking

        thinking, fates = audit_thinking(trace, text, checked, checks, row)
    else:
        fates = reply_fates(trace, checked)
    findings = (
        *trace.findings,
        *([finding("grader-failed", failure, line=trace.line)] if failure else ()),
        *(thinking.findings(trace) if thinking else ()),
        *(each for id, check in checked.items() for each in _step_findings(trace.graph, id, check)),
        *citation_findings(trace),
        *_answer_findings(trace, outcome, [id for id in refuted if id in derivation], bool(checked)),
    )
    closeness, unused = closeness_of(trace)
    audit = TraceAudit(
        trace=replace(trace, graph=Graph(trace.graph, _marks(trace.graph, checked))),
        closeness=closeness,
        unused=unused,
        refuted=refuted,
        tainted=frozenset(support.descendants(*refuted)),
        derivation=derivation,
        findings=findings,
        correct=found.correct,
        shape=shape_of(trace.graph) if trace.declares_parents and trace.graph else None,
        outcome=outcome,
        grader=found.grader,
        graded_by_model=found.by_model,
        score=found.score,
        thinking=thinking,
        matches=matches,
        checked=checked,
        fates=fates,
        may_have_suspect=outcome in LOSSES and MATH in checks,
    )
    if audit.may_have_suspect:
        audit = with_suspect(audit, RightSamples())
    return audit if is_broken(trace) else analysed(audit, method.found_analyses)


def _marks(graph: Graph, checked: dict[str, StepVerdicts]) -> Iterator[Mark]:
    """The graph's marks with fresh verdicts: those that came with it are not trusted. Refutations come last."""
    yield from (mark for mark in graph.all_marks() if not isinstance(mark, Verdict))
    for id, each in checked.items():
        for name, verdict in sorted(each.verdicts.items(), key=lambda item: item[1].status == "refuted"):
            if verdict.status != "unchecked":
                yield Verdict(id, verdict.status, verdict.witness, name)
        yield from each.opinions


def _step_findings(graph: Graph, id: str, checked: StepVerdicts) -> Iterator[Finding]:
    found = [("loose-statement", warning) for verdict in checked.verdicts.values() for warning in verdict.warnings]
    if checked.status == "refuted":
        review, witness = review_of(graph, id), checked.witness
        if graph.marks(id, Replaced):
            found.insert(0, ("repaired-step", witness))
        elif review == "validated":
            found.insert(0, ("validated-but-false", f"A critic validated this proposal, but {witness}"))
        else:
            found.insert(0, ("invalidated-step" if review else "false-statement", witness))
    for doubt in (each for each in checked.opinions if not each.sound):
        found.append(
            ("critic-doubt", f"The critic {doubt.by} thinks that this step is wrong: {shorten(doubt.reason, 400)}")
        )
    for code, message in found:
        yield finding(code, message, id, getattr(graph[id].content, "line", None), statements_of(graph[id]))


def _answer_findings(
    trace: Trace, outcome: TraceOutcome | None, false_steps: list[str], has_steps: bool
) -> Iterator[Finding]:
    line = trace.line if trace.final is None else getattr(trace.graph[trace.final].content, "line", trace.line)
    if trace.answer is None and has_steps and outcome in (None, "no-answer"):
        yield finding("no-answer", "No answer could be found.", trace.final, line)
    elif outcome == "undecided":
        message = f"The answer may or may not equal {shorten(trace.gold or 'the right one')}. It counts as incorrect."
        yield finding("undecided-answer", message, trace.final, line, trace.answer or "")
    elif outcome == "correct" and false_steps:
        message = f"The answer is right, but it {'rests on' if trace.declares_parents else 'follows'} the false step"
        yield finding("right-despite-error", f"{message} {false_steps[0]}.", trace.final, line, trace.answer or "")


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
