"""`Node`, `Edge`, and the kinds of content that a node can hold."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

from thoughtdag.graph.messages import Message

Json: TypeAlias = Any
"""None, a bool, a number, a string, or lists and string-keyed dicts of those."""


@dataclass(frozen=True, slots=True)
class Given:
    """The content of a node that is an input of a flow, from `given`.

    Attributes:
        kind: `given`.
        value: The input, as JSON.
        name: The name that `given` gave it, if any.

    Example:
        >>> result = generate(prompt(str)(lambda word: word), given("hello")).run(model=str.upper)
        >>> next(iter(result.graph)).content
        Given(value='hello', name='')
    """

    kind: ClassVar[str] = "given"
    value: Json
    name: str = ""


@dataclass(frozen=True, slots=True)
class Computed:
    """The content of a node that a Python function computed from its parents, as in `Thought.map`.

    Attributes:
        kind: `computed`.
        function: The function's name.
        value: Its result, as JSON.

    Example:
        >>> result = generate(prompt(str)(lambda: "Name a bird.")).first().map(len).run(model=lambda text: "owl")
        >>> result.graph[result.outputs[0]].content
        Computed(function='len', value=3)
    """

    kind: ClassVar[str] = "computed"
    function: str
    value: Json


@dataclass(frozen=True, slots=True)
class Effect:
    """The content of a node for a recorded call, by `perform` or of a tool. Resuming the run does not repeat it.

    Attributes:
        kind: `effect`.
        function: The function's name.
        value: Its result, as JSON. For a tool, an object with `arguments`, and `result` or `error`.

    Example:
        >>> result = perform(print, generate(prompt(str)(lambda: "Greet me.")).first()).run(model=lambda text: "Hi!")
        Hi!
        >>> result.graph[result.outputs[0]].content
        Effect(function='print', value=None)
    """

    kind: ClassVar[str] = "effect"
    function: str
    value: Json


@dataclass(frozen=True, slots=True)
class Candidate:
    """The content of a node for a model's reply, with the value that was parsed from it.

    Attributes:
        kind: `candidate`.
        prompt: The prompt's name.
        messages: The messages of the request, without any feedback that a retry added.
        sample: The reply's key, in the journal and in `Result.samples`.
        reply: The reply's text.
        value: The parsed value, as JSON. None for a turn that calls tools.

    Example:
        >>> result = generate(prompt(int)(lambda: "6 * 7?")).run(model=lambda text: '{"value": 42}')
        >>> [(node.content.reply, node.content.value) for node in result.graph]
        [('{"value": 42}', 42)]
    """

    kind: ClassVar[str] = "candidate"
    prompt: str
    messages: tuple[Message, ...]
    sample: str
    reply: str
    value: Json


@dataclass(frozen=True, slots=True)
class Unparsable:
    """The content of a node for a model's reply that could not be used: it was invalid, empty or cut off.

    Attributes:
        kind: `unparsable`.
        prompt: The prompt's name.
        messages: The messages of the request, without any feedback that a retry added.
        sample: The reply's key, in the journal and in `Result.samples`.
        reply: The reply's text.
        reason: Why it could not be used.

    Example:
        >>> replies = iter(["No idea.", "42"])
        >>> result = generate(prompt(int)(lambda: "7 * 6?")).run(model=lambda text: next(replies))
        >>> [node.content.reply for node in result.graph if isinstance(node.content, Unparsable)]
        ['No idea.']
    """

    kind: ClassVar[str] = "unparsable"
    prompt: str
    messages: tuple[Message, ...]
    sample: str
    reply: str
    reason: str


@dataclass(frozen=True, slots=True)
class Step:
    """The content of a node that is one step of a reasoning trace.

    Args:
        text: What the step states.
        justification: Why it follows from its parents, where the format gives that.
        line: Its line in the source, if known.
        revision: 0 for what the model first wrote, and one more for each repair.

    Attributes:
        kind: `step`.

    Example:
        >>> next(read_traces("examples/traces.jsonl")).steps()["2"].text
        '24 - 5 = 19 are left.'
    """

    kind: ClassVar[str] = "step"
    text: str
    justification: str = ""
    line: int | None = None
    revision: int = 0


@dataclass(frozen=True, slots=True)
class Turn:
    """The content of a Diagram of Thought node that is not a proposal. A proposal is a `Step`.

    Attributes:
        kind: `turn`.
        role: `problem`, `critic` or `summarizer`.
        text: What was written in that role.
        line: Its line in the source, if known.

    Example:
        >>> Node("3", Turn("critic", "The product is right."), (Edge("2", "critique"),)).content.role
        'critic'
    """

    kind: ClassVar[str] = "turn"
    role: Literal["problem", "critic", "summarizer"]
    text: str
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Task:
    """The content of a node that is a piece of work in a plan or a process.

    Attributes:
        kind: `task`.
        label: Its description or title.
        type: `atom` or `group` in a plan; the node's type in a process.
        state: Its state when the graph was made, such as `pending`.
        facts: Further details to show, by label.

    Example:
        >>> Node("build", Task("Build the pages", "atom", "pending", {})).content.state
        'pending'
    """

    kind: ClassVar[str] = "task"
    label: str
    type: str
    state: str
    facts: dict[str, str]


Content: TypeAlias = Given | Computed | Effect | Candidate | Unparsable | Step | Turn | Task


@dataclass(frozen=True, slots=True)
class Edge:
    """A link from a node to one of its parents.

    Args:
        parent: The parent's id.
        role: How the node uses that parent, such as `use`, `generate`, `refine` or `context`.

    Example:
        >>> next(read_traces("examples/traces.jsonl")).graph["2"].edges
        (Edge(parent='1', role='use'),)
    """

    parent: str
    role: str = "use"


@dataclass(frozen=True, slots=True)
class Node:
    """An immutable node of a `Graph`. Facts that become known later are marks on it.

    Args:
        id: Unique within its graph.
        content: What it holds: a `Step`, a `Candidate` or another kind of content.
        edges: Its links to its parents.

    Example:
        >>> Node("3", Step("24 - 5 = 19"), (Edge("1"), Edge("2"))).parents
        ('1', '2')
    """

    id: str
    content: Content
    edges: tuple[Edge, ...] = ()

    @property
    def parents(self) -> tuple[str, ...]:
        """The parents' ids, each once, in the order of the edges."""
        return tuple(dict.fromkeys(edge.parent for edge in self.edges))
