"""The audit of each step of the thinking or the reply: its kind, its parents, its verdict, and its fate if false."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from thoughtdag.analysis.audits.checks import MATH, StepVerdicts, statements_of
from thoughtdag.analysis.audits.closeness import support_of
from thoughtdag.analysis.formats.plain import INFERRED
from thoughtdag.analysis.thinking.fates import Fate, fates
from thoughtdag.graph import Edge, Graph, Json, Node, Replaced, Step, Trace, Verdict, codec

Part: TypeAlias = Literal["thinking", "reply"]
Fates: TypeAlias = dict[str, tuple[Fate, str | None]]
"""For each refuted step that has a fate: that fate, and the id of the step that corrects it."""


@dataclass(frozen=True, slots=True)
class StepAudit:
    """One step of a trace, with its verdict.

    Attributes:
        id: Its node's id in the reply, or t1, t2 and so on in the thinking.
        part: "thinking" or "reply".
        text: What the step says.
        kind: "planning", "fact", "reasoning", "restatement", "assumption", "example", "reflection" or "conclusion".
            It is always inferred.
        parents: The ids of the steps that it uses.
        inferred: Whether the parents were inferred from the text, and not declared by the model.
        status: "verified", "refuted" or "unchecked".
        fate: For a refuted step: "corrected", or "carried" into the answer, where the text shows it.
        corrected_at: The id of the step that corrects it.
        witness: For a refuted step, why it is false.
        check: The name of the check that gave the status.

    Example:
        >>> step = audit("examples/traces.jsonl").traces[2].steps[0]
        >>> step.status, step.witness, step.fate
        ('refuted', '4 * 6 is 24, not 26', 'carried')
    """

    id: str
    part: Part
    text: str
    kind: str
    parents: tuple[str, ...]
    inferred: bool
    status: str
    fate: str | None = None
    corrected_at: str | None = None
    witness: str | None = None
    check: str | None = None

    def to_json(self) -> Json:
        """The step as `thoughtdag audit --json --steps` prints it."""
        return codec.encode(self)


def step_id(position: int) -> str:
    """The id of a step of thinking."""
    return f"t{position + 1}"


def step_audits(
    part: Part,
    steps: Mapping[str, str],
    kinds: Sequence[str],
    parents: Sequence[Sequence[int]],
    checked: Mapping[str, StepVerdicts],
    fates: Fates,
    *,
    inferred: bool = True,
) -> tuple[StepAudit, ...]:
    ids, found = list(steps), []
    for id, kind, own in zip(ids, kinds, parents, strict=True):
        name, verdict = checked[id].gravest if id in checked else StepVerdicts().gravest
        step = StepAudit(id, part, steps[id], kind, tuple(map(ids.__getitem__, own)), inferred, verdict.status)
        if verdict.status != "unchecked":
            fate, at = fates.get(id, (None, None))
            step = replace(
                step, fate=fate.kind if fate else None, corrected_at=at, witness=verdict.witness or None, check=name
            )
        found.append(step)
    return tuple(found)


def reply_fates(
    trace: Trace,
    checked: Mapping[str, StepVerdicts],
    before: tuple[Mapping[str, str], Mapping[str, StepVerdicts]] = ({}, {}),
) -> Fates:
    """The fate of each false step that has one. `before` is the thinking's steps and their verdicts."""
    thoughts, thoughts_checked = before
    every = {**thoughts_checked, **checked}
    if all(each.status != "refuted" for each in every.values()):
        return {}
    ids, texts = [*thoughts, *checked], [*thoughts.values(), *(statements_of(trace.graph[id]) for id in checked)]
    unchecked = StepVerdicts().gravest[1]
    followed = fates(texts, [every[id].gravest[1] if id in every else unchecked for id in ids], trace.answer)
    found: Fates = {ids[at]: (fate, None if fate.at is None else ids[fate.at]) for at, fate in followed.items()}
    support = support_of(trace.graph)
    derivation = set() if trace.final is None else {trace.final, *support.ancestors(trace.final)}
    for id in (id for id, each in checked.items() if each.status == "refuted"):
        if repairs := trace.graph.marks(id, Replaced):
            found[id] = Fate("corrected"), repairs[-1].by
        elif trace.declares_parents and id in derivation:
            found[id] = Fate("carried"), None
        elif trace.declares_parents and id in found and found[id][0].kind == "carried":
            del found[id]  # the declared graph says that the answer does not rest on it
    return found


def inferred_graph(steps: Sequence[StepAudit]) -> Graph:
    """The steps as a graph, with their verdicts. Each edge has the role "inferred"."""
    nodes = (Node(s.id, Step(s.text.strip()), tuple(Edge(each, INFERRED) for each in s.parents)) for s in steps)
    marks = (
        Verdict(s.id, "refuted" if s.status == "refuted" else "verified", s.witness or "", s.check or MATH)
        for s in steps
        if s.status != "unchecked"
    )
    return Graph(nodes, marks)
