"""A node holds what was known when it was made, and names its parents."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

from thoughtdag.graph.messages import Message

Json: TypeAlias = Any
"""None, a bool, a number, a string, or lists and string-keyed dicts of those."""


@dataclass(frozen=True, slots=True)
class Given:
    """An input."""

    kind: ClassVar[str] = "given"
    value: Json


@dataclass(frozen=True, slots=True)
class Computed:
    """What a Python function made of its parents."""

    kind: ClassVar[str] = "computed"
    function: str
    value: Json


@dataclass(frozen=True, slots=True)
class Effect:
    """What a function with side effects returned. It is recorded, and never called again in its run."""

    kind: ClassVar[str] = "effect"
    function: str
    value: Json


@dataclass(frozen=True, slots=True)
class Candidate:
    """A model's reply, and the value that was read from it. `sample` is its key in the journal."""

    kind: ClassVar[str] = "candidate"
    prompt: str
    messages: tuple[Message, ...]
    sample: str
    reply: str
    value: Json


@dataclass(frozen=True, slots=True)
class Unparsable:
    """A model's reply from which no value could be read."""

    kind: ClassVar[str] = "unparsable"
    prompt: str
    messages: tuple[Message, ...]
    sample: str
    reply: str
    reason: str


@dataclass(frozen=True, slots=True)
class Step:
    """One step of a reasoning trace. `revision` is 0 for what the model first wrote, and counts repairs."""

    kind: ClassVar[str] = "step"
    text: str
    justification: str = ""
    line: int | None = None
    revision: int = 0


@dataclass(frozen=True, slots=True)
class Turn:
    """A node of a Diagram of Thought that is not a proposal. Proposals are steps."""

    kind: ClassVar[str] = "turn"
    role: Literal["problem", "critic", "summarizer"]
    text: str
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Task:
    """A piece of work in a plan or a process, as it now stands. `facts` are further things to show, by label."""

    kind: ClassVar[str] = "task"
    label: str
    type: str
    state: str
    facts: dict[str, str]


Content: TypeAlias = Given | Computed | Effect | Candidate | Unparsable | Step | Turn | Task


@dataclass(frozen=True, slots=True)
class Edge:
    """A node's link to one of its parents, and what that parent is to it."""

    parent: str
    role: str = "use"


@dataclass(frozen=True, slots=True)
class Node:
    """Its `content` is what was known when it was made."""

    id: str
    content: Content
    edges: tuple[Edge, ...] = ()

    @property
    def parents(self) -> tuple[str, ...]:
        """The parents' ids, each once, in the order of the edges."""
        return tuple(dict.fromkeys(edge.parent for edge in self.edges))
