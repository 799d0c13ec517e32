"""Repairs of a trace. A repair adds a step and marks the old one replaced; nothing is removed."""

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from thoughtdag.auditing import audit_trace
from thoughtdag.formats.answers import answered
from thoughtdag.graph import Edge, Node, Replaced, Step, Trace, Verdict, Written
from thoughtdag.maths import Number, calculations, check_step, numbers
from thoughtdag.strategies.links import results_of

MOST_REVISIONS = 3
AS_WRITTEN = "answer_as_written"
"""The label that keeps the answer that a trace had before its last step was repaired."""
_MOST_DECIMALS = 8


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


def first_fault(trace: Trace) -> Fault | None:
    steps, checked = trace.steps(), audit_trace(trace).trace.graph
    standing = [_latest(trace, id) for id, step in steps.items() if step.revision == 0]
    for position, id in enumerate(standing):
        outdated = any(trace.graph.marks(parent, Replaced) for parent in trace.graph.parents(id))
        witnesses = [verdict.witness for verdict in checked.marks(id, Verdict) if verdict.status == "refuted"]
        if outdated or (witnesses and steps[id].revision < MOST_REVISIONS):
            return _fault(trace, id, standing[:position], "" if outdated else witnesses[0])
    return None


def _fault(trace: Trace, id: str, earlier: list[str], witness: str) -> Fault:
    texts = {id: step.text for id, step in trace.steps().items()}
    current = {parent: _latest(trace, parent) for parent in trace.graph.parents(id)}
    ancestry = trace.graph.ancestors(*current.values()).union(current.values())
    # In a calculation, a number that has another possible source cannot be swapped blindly.
    elsewhere = {number.value for number in numbers(trace.problem)}.union(*(results_of(texts[e]) for e in earlier))
    stale = [(texts[old], texts[new]) for old, new in current.items() if old != new]
    text = _with_new_inputs(texts[id], stale, elsewhere if calculations(texts[id]) else set())
    text = text and _recalculated(text)
    is_mended = not witness or text != texts[id]
    premises = tuple(texts[each] for each in earlier if each in ancestry)
    return Fault(id, texts[id], witness, premises, text if is_mended else None)


def with_repair(trace: Trace, fault: Fault, text: str, reply: str | None = None) -> Trace:
    """`reply` is the node in which the model wrote the text, if it did."""
    old, graph = trace.steps()[fault.step], trace.graph.copy()
    id = f"{fault.step.partition('.')[0]}.{old.revision + 1}"
    edges = tuple(Edge(_latest(trace, parent)) for parent in graph.parents(fault.step))
    graph.add(Node(id, Step(text, revision=old.revision + 1), edges))
    graph.mark(Replaced(fault.step, id))
    graph.mark(Written(id, "model" if reply else "strategy" if fault.recalculated is None else "recalculation", reply))
    if fault.step == trace.final:
        labels = {AS_WRITTEN: trace.answer} | trace.labels
        return answered(replace(trace, graph=graph, final=id, answer=None, labels=labels))
    return replace(trace, graph=graph)


def _latest(trace: Trace, id: str) -> str:
    while replaced := trace.graph.marks(id, Replaced):
        id = replaced[-1].by
    return id


def _with_new_inputs(text: str, stale: list[tuple[str, str]], ambiguous: set[Fraction]) -> str | None:
    changes: dict[Fraction, Fraction] = {}
    for old, new in stale:
        before, after = results_of(old), results_of(new)
        if len(before) != len(after) or any(c.stated.value < 0 for c in calculations(old) + calculations(new)):
            return None
        changes |= {was: now for was, now in zip(before, after, strict=True) if was != now}
    own = {calculation.stated.end for calculation in calculations(text)}
    inputs = [number for number in numbers(text) if number.value in changes and number.end not in own]
    if (changes and not inputs) or any(number.value in ambiguous for number in inputs):
        return None
    return _rewritten(text, [(number, changes[number.value]) for number in inputs])


def _recalculated(text: str) -> str | None:
    """Correct each false result from left to right, and its uses in the rest of the step."""
    for _ in calculations(text):
        if (wrong := next((each for each in calculations(text) if not each.holds), None)) is None:
            break
        later = [n for n in numbers(text) if n.start >= wrong.stated.end and n.value == wrong.stated.value]
        if (corrected := _rewritten(text, [(n, wrong.value) for n in (wrong.stated, *later)])) is None:
            return None
        text = corrected
    return None if check_step(text).status == "refuted" else text


def _rewritten(text: str, changes: list[tuple[Number, Fraction]]) -> str | None:
    for number, value in reversed(changes):
        scaled = value * 10**_MOST_DECIMALS
        if scaled.denominator != 1:  # how to round is for the model to say
            return None
        digits = f"{Decimal(f'{scaled.numerator}e-{_MOST_DECIMALS}'):f}".rstrip("0").rstrip(".")
        text = text[: number.start] + digits + text[number.end :]
    return text
