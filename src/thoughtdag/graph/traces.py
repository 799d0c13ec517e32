"""A trace is a graph of reasoning steps, with the problem that it answers and what is wrong with its form."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from thoughtdag.errors import GraphError
from thoughtdag.graph import codec
from thoughtdag.graph.dag import Graph
from thoughtdag.graph.findings import Finding
from thoughtdag.graph.nodes import Json, Step
from thoughtdag.notebooks import Displayed

FORMAT = "thoughtdag.trace"
VERSION = 1

Ending: TypeAlias = Literal["finished", "cut-off", "failed"]


@dataclass(frozen=True, slots=True)
class Output:
    """What a model wrote, and what its log says of it."""

    reply: str
    """Without the thinking. Of a transcript, the last turn."""
    thinking: str = ""
    characters: int = 0
    """Of all that it wrote."""
    tokens: int | None = None
    ending: Ending | None = None
    """None where neither the log nor the text shows how it ended."""
    recorded: float | None = None
    """The log's own grade, from 0 to 1."""
    score: float | None = None
    """What ranks it among the samples of its problem, such as a reward model's score."""


@dataclass(frozen=True, slots=True)
class Trace(Displayed):
    """What a reader or a strategy made of a model's reasoning."""

    graph: Graph
    format: str
    declares_parents: bool
    """False where the edges are absent or only guessed from the order; such a trace has no closeness."""
    final: str | None = None
    """The step that states the answer."""
    answer: str | None = None
    problem: str = ""
    id: str = "1"
    problem_id: str | None = None
    gold: str | None = None
    findings: tuple[Finding, ...] = ()
    """What the reader found. An error among them makes the trace malformed."""
    labels: dict[str, Json] = field(default_factory=dict)
    """What else is known of it, such as `model` and `difficulty`."""
    source: str = ""
    """The file or run that it was read from."""
    line: int | None = None
    """Where its record starts in that file."""
    solved: bool | None = None
    """Whether its own file says that the answer is right. It counts only where there is no gold answer."""
    output: Output | None = None
    """None where the trace was not read from a model's text."""
    row: dict[str, Json] = field(default_factory=dict)
    """Its record's own columns, with the gold answer as it was given under `gold`, and any options under `choices`."""

    @property
    def well_formed(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)

    def steps(self) -> dict[str, Step]:
        return {node.id: node.content for node in self.graph if isinstance(node.content, Step)}

    def to_json(self) -> Json:
        fields = codec.encode(self) | {"graph": self.graph.to_json()}
        optional = {"output": (output := fields.pop("output")) and codec.encode(output), "row": fields.pop("row")}
        return {"format": FORMAT, "version": VERSION, "trace": fields | {k: v for k, v in optional.items() if v}}

    @classmethod
    def from_json(cls, data: Json) -> "Trace":
        codec.check_format(data, FORMAT, VERSION)
        fields = data.get("trace")
        if not isinstance(fields, dict):
            raise GraphError('The trace is damaged: it has no "trace" object.')
        graph = Graph.from_json(fields.get("graph"))
        trace = codec.decode(cls, fields | {"graph": graph})
        if trace.final is not None and trace.final not in graph:
            raise GraphError(f"The trace is damaged: its final step {trace.final!r} is not in its graph.")
        return trace

    __pydantic_config__ = {"arbitrary_types_allowed": True}  # noqa: RUF012
