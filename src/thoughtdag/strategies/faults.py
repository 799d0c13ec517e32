"""The first step of a trace that must be redone, and the trace with it replaced. Nothing is ever removed."""

from dataclasses import dataclass, replace

from thoughtdag.analysis.audits import TraceAudit, audit_trace
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.formats import plain
from thoughtdag.analysis.formats.trace_answers import answered, standing_steps
from thoughtdag.analysis.graders.multiple_choice.choices import options_of
from thoughtdag.analysis.maths import calculations, numbers
from thoughtdag.graph import Edge, Graph, Node, Replaced, Step, Trace, Written
from thoughtdag.strategies.recalculation import recalculated, with_new_inputs, with_new_option
from thoughtdag.strategies.step_parents import results_of

MOST_REVISIONS = 3
AS_WRITTEN = "answer_as_written"
"""The label that keeps the answer that a trace had before its last step was repaired."""


@dataclass(frozen=True)
class Fault:
    """A step that has to be redone: it is false, or a step that it uses was replaced."""

    step: str
    text: str
    witness: str
    """Why it is false; empty if it is only out of date."""
    premises: tuple[str, ...]
    """Its ancestors as they now stand."""
    recalculated: str | None
    """Its text with the right numbers, where arithmetic alone settles them."""


def first_fault(trace: Trace, method: Method | None = None) -> Fault | None:
    audit = audit_trace(trace, method)
    if not trace.declares_parents:
        return _first_in_chain(trace, audit)
    steps = trace.steps()
    standing = [_latest(trace, id) for id, step in steps.items() if step.revision == 0]
    for position, id in enumerate(standing):
        outdated = any(trace.graph.marks(parent, Replaced) for parent in trace.graph.parents(id))
        if outdated or (id in audit.refuted and steps[id].revision < MOST_REVISIONS):
            return _fault(trace, id, standing[:position], "" if outdated else audit.checked[id].witness)
    return None


def with_repair(trace: Trace, fault: Fault, text: str, reply: str | None = None) -> Trace:
    """`reply` is the node in which the model wrote the text, if it did."""
    if not trace.declares_parents:
        return _with_new_ending(trace, fault, text, reply)
    old, graph = trace.steps()[fault.step], trace.graph.copy()
    id = f"{fault.step.partition('.')[0]}.{old.revision + 1}"
    edges = tuple(Edge(_latest(trace, parent)) for parent in graph.parents(fault.step))
    graph.add(Node(id, Step(text, revision=old.revision + 1), edges))
    graph.mark(Replaced(fault.step, id))
    graph.mark(Written(id, "model" if reply else "strategy" if fault.recalculated is None else "recalculation", reply))
    return _ending_at(trace, graph, id) if fault.step == trace.final else replace(trace, graph=graph)


def _fault(trace: Trace, id: str, earlier: list[str], witness: str) -> Fault:
    texts = {id: step.text for id, step in trace.steps().items()}
    current = {parent: _latest(trace, parent) for parent in trace.graph.parents(id)}
    ancestry = trace.graph.ancestors(*current.values()).union(current.values())
    stale = [(texts[old], texts[new]) for old, new in current.items() if old != new]
    if stale and id == trace.final and (options := options_of({"problem": trace.problem})):
        text = with_new_option(texts[id], stale, options, trace.problem)
    else:
        # In a calculation, a number that has another possible source cannot be swapped blindly.
        elsewhere = {number.value for number in numbers(trace.problem)}.union(*(results_of(texts[e]) for e in earlier))
        text = with_new_inputs(texts[id], stale, elsewhere if calculations(texts[id]) else set())
        text = text and recalculated(text)
    is_mended = not witness or text != texts[id]
    premises = tuple(texts[each] for each in earlier if each in ancestry)
    return Fault(id, texts[id], witness, premises, text if is_mended else None)


def _first_in_chain(trace: Trace, audit: TraceAudit) -> Fault | None:
    """Nothing says which later steps rest on a false one, so the model goes on from it."""
    steps, standing = trace.steps(), list(standing_steps(trace))
    for position, id in enumerate(standing):
        if id in audit.refuted and _revisions(trace) < MOST_REVISIONS:
            return Fault(
                id, steps[id].text, audit.checked[id].witness, tuple(steps[e].text for e in standing[:position]), None
            )
    return None


def _with_new_ending(trace: Trace, fault: Fault, text: str, reply: str | None) -> Trace:
    steps, standing, graph = trace.steps(), list(standing_steps(trace)), trace.graph.copy()
    start, revision = standing.index(fault.step), _revisions(trace) + 1
    old = standing[start:]
    written = [step.text for step in plain.read_text(text).steps().values()] if reply else []
    # Models often begin again from the top. If nothing new comes, the ending stays, and has had its try.
    texts = [each for each in written if each not in fault.premises] or [steps[id].text for id in old]
    ids = [f"{start + number}.{revision}" for number in range(1, len(texts) + 1)]
    for id, parent, new in zip(ids, [standing[start - 1] if start else None, *ids], texts, strict=False):
        graph.add(Node(id, Step(new, revision=revision), (Edge(parent, plain.FOLLOWS),) if parent else ()))
        graph.mark(Written(id, "model" if reply else "strategy", reply))
    for position, id in enumerate(old):
        graph.mark(Replaced(id, ids[min(position, len(ids) - 1)]))
    return _ending_at(trace, graph, ids[-1])


def _ending_at(trace: Trace, graph: Graph, final: str) -> Trace:
    labels = {AS_WRITTEN: trace.answer} | trace.labels
    return answered(replace(trace, graph=graph, final=final, answer=None, labels=labels))


def _revisions(trace: Trace) -> int:
    return max(step.revision for step in trace.steps().values())


def _latest(trace: Trace, id: str) -> str:
    while replaced := trace.graph.marks(id, Replaced):
        id = replaced[-1].by
    return id
