"""`Trace`, a graph of reasoning steps with its problem and answer, and `Output`, the text that it was read from."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from thoughtdag.common.notebooks import Displayed
from thoughtdag.errors import GraphError
from thoughtdag.graph import codec
from thoughtdag.graph.dag import Graph
from thoughtdag.graph.findings import Finding
from thoughtdag.graph.marks import Review
from thoughtdag.graph.nodes import Json, Step

FORMAT = "thoughtdag.trace"
VERSION = 2
"""Version 2 adds an output's `metric`, `plain_match` and `reduced`."""

Ending: TypeAlias = Literal["finished", "cut-off", "failed"]


@dataclass(frozen=True, slots=True)
class Output:
    """The model output that a trace was read from, and what its log says about it.

    Attributes:
        reply: The text without the thinking. Of a transcript, the last turn.
        thinking: The reasoning before the reply.
        characters: The length of all that the model wrote.
        tokens: The number of output tokens, if known.
        ending: `finished`, `cut-off` or `failed`. None where neither the log nor the text shows how it ended.
        recorded: The log's own grade, from 0 to 1.
        score: What ranks it among the samples of its problem, such as a reward model's score.
        metric: The log's name for its grade, such as `prompt_level_strict_acc`.
        plain_match: That metric is known to be a plain match of an extracted answer with the gold one.
        reduced: The log's grade of the whole problem, where that is not the mean of its samples' grades.

    Example:
        >>> output = read_reply("<think>Six sevens.</think>The answer is 42.").output
        >>> output.thinking, output.reply
        ('Six sevens.', 'The answer is 42.')
    """

    reply: str
    thinking: str = ""
    characters: int = 0
    tokens: int | None = None
    ending: Ending | None = None
    recorded: float | None = None
    score: float | None = None
    metric: str = ""
    plain_match: bool = False
    reduced: float | None = None


@dataclass(frozen=True, slots=True)
class Trace(Displayed):
    """A model's reasoning on one problem as a graph of steps, read from a file or produced by a strategy.

    Args:
        graph: The steps and their dependencies.
        format: The format that it was read from, such as `plain`, `dag-math` or `diagram`.
        declares_parents: False where edges are absent or only guessed from the order. It then has no closeness.
        final: The id of the step that states the answer.
        answer: The final answer.
        problem: The problem's text.
        id: The trace's own id.
        problem_id: Shared by the traces that answer the same problem.
        gold: The reference answer.
        findings: What the reader found wrong. An error among them makes the trace malformed.
        labels: Other metadata, such as `model` and `difficulty`.
        source: The file or run that it was read from.
        line: Where its record starts in that file.
        solved: Whether its own file says that the answer is right. It counts only where there is no gold answer.
        output: The model's text. None where the trace was not read from one.
        row: Its record's own columns, with the gold answer as given under `gold`, and any options under `choices`.

    Example:
        >>> trace = next(read_traces("examples/traces.jsonl"))
        >>> trace.answer, trace.gold, list(trace.steps())
        ('19', '19', ['1', '2', '3'])
    """

    graph: Graph
    format: str
    declares_parents: bool
    final: str | None = None
    answer: str | None = None
    problem: str = ""
    id: str = "1"
    problem_id: str | None = None
    gold: str | None = None
    findings: tuple[Finding, ...] = ()
    labels: dict[str, Json] = field(default_factory=dict)
    source: str = ""
    line: int | None = None
    solved: bool | None = None
    output: Output | None = None
    row: dict[str, Json] = field(default_factory=dict)

    @property
    def well_formed(self) -> bool:
        """Whether none of its findings is an error."""
        return not any(finding.severity == "error" for finding in self.findings)

    def steps(self) -> dict[str, Step]:
        """The reasoning steps by id, in order. Nodes of other kinds are left out."""
        return {node.id: node.content for node in self.graph if isinstance(node.content, Step)}

    def validated(self) -> dict[str, Step]:
        """The proposals of a Diagram of Thought that a critic has validated, by id, in order."""
        return {
            id: step
            for id, step in self.steps().items()
            if any(review.status == "validated" for review in self.graph.marks(id, Review))
        }

    def to_json(self) -> Json:
        """The whole trace as JSON data, with the format's version."""
        fields = codec.encode(self) | {"graph": self.graph.to_json()}
        optional = {"output": (output := fields.pop("output")) and codec.encode(output), "row": fields.pop("row")}
        return {"format": FORMAT, "version": VERSION, "trace": fields | {k: v for k, v in optional.items() if v}}

    @classmethod
    def from_json(cls, data: Json) -> "Trace":
        """Read a trace from JSON data.

        Args:
            data: What `to_json` returned, in this release or an earlier one.

        Returns:
            The trace.

        Raises:
            GraphError: The data is not a trace, is damaged, or has a newer version.
        """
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
