"""Finding a run's drafts, the whole solutions that the model wrote, and following each through its repairs."""

from dataclasses import dataclass, field

from thoughtdag.common.strings import counted, shorten
from thoughtdag.graph import Candidate, Computed, Graph, Node
from thoughtdag.graph.records import Record
from thoughtdag.strategies.faults import with_repair
from thoughtdag.views.runs.values import steps_in

_ORIGINS = {"aggregate": "merged", "refine": "refined"}


@dataclass
class Draft:
    number: int
    reply: Node
    versions: list[str]
    """The nodes that hold it: the reply, and then what was computed from that."""
    as_written: str | None
    answer: str | None
    """After any repairs."""
    repairs: list[Node] = field(default_factory=list)
    won: bool = False

    @property
    def origin(self) -> str | None:
        """How it was made from other drafts, if it was."""
        return next((_ORIGINS[edge.role] for edge in self.reply.edges if edge.role in _ORIGINS), None)

    @property
    def name(self) -> str:
        return f"Draft {self.number}, {self.origin}" if self.origin else f"Draft {self.number}"

    def describe_repairs(self, graph: Graph) -> str:
        faults = [_value(graph[repair.parents[1]]) for repair in self.repairs]
        false = [
            f"Step {fault.get('step')} was false: {shorten(str(fault['witness']), 120)}."
            for fault in faults
            if fault.get("witness")
        ]
        asked = sum(isinstance(graph[repair.parents[-1]].content, Candidate) for repair in self.repairs)
        how = f"{asked:,} by the model" if asked else "without the model"
        return " ".join([*false[:3], f"Redone: {counted(len(faults), 'step')}, {how}."])


def drafts_of(record: Record) -> list[Draft]:
    """The run's drafts, in the order in which they were requested."""
    graph = record.graph

    def order(node: Node) -> tuple[int, float, str, int, str]:
        assert isinstance(node.content, Candidate)
        sample, (question, _, index) = record.samples.get(node.content.sample), node.content.sample.rpartition(".")
        began = min(started[question]) if sample else 0.0
        return graph.depth(node.id), began, question, len(index), index

    started: dict[str, list[float]] = {}
    for key, sample in record.samples.items():
        started.setdefault(key.rpartition(".")[0], []).append(sample.started)
    drafts = [
        Draft(number, node, [node.id], _answer(node), _answer(node))
        for number, node in enumerate(sorted(filter(is_draft, graph), key=order), 1)
    ]
    owners = {draft.reply.id: draft for draft in drafts}
    for node in graph:
        content = node.content
        if isinstance(content, Computed) and node.edges and steps_in(content.value) is not None:
            if (draft := owners.get(node.parents[0])) is None:
                continue
            owners[node.id], draft.answer = draft, _answer(node)
            draft.versions.append(node.id)
            if content.function == with_repair.__name__ and len(node.parents) > 2:
                draft.repairs.append(node)
            elif not draft.repairs:  # the problem's options may change how the answer is read
                draft.as_written = draft.answer
    for draft in drafts:
        draft.won = any(id in record.outputs for id in draft.versions)
    return drafts


def is_draft(node: Node) -> bool:
    return isinstance(node.content, Candidate) and steps_in(node.content.value) is not None


def _value(node: Node) -> dict[str, object]:
    value = getattr(node.content, "value", None)
    return value if isinstance(value, dict) else {}


def _answer(node: Node) -> str | None:
    return None if (answer := _value(node).get("answer")) is None else str(answer)
