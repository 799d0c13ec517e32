"""A mark is a later fact about a node. A node's status is derived from its marks."""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from thoughtdag.graph.nodes import Json


@dataclass(frozen=True, slots=True)
class Score:
    """What a judge gave. Higher is better."""

    kind: ClassVar[str] = "score"
    node: str
    value: float
    by: str


@dataclass(frozen=True, slots=True)
class Validity:
    """Whether the node passed a check."""

    kind: ClassVar[str] = "validity"
    node: str
    valid: bool
    by: str


@dataclass(frozen=True, slots=True)
class Selection:
    """Whether a choice among candidates kept the node."""

    kind: ClassVar[str] = "selection"
    node: str
    kept: bool
    by: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the check `by` found. A step without one is unchecked."""

    kind: ClassVar[str] = "verdict"
    node: str
    status: Literal["verified", "refuted"]
    witness: str = ""
    by: str = "math"


@dataclass(frozen=True, slots=True)
class Replaced:
    """A repair put the node `by` in this node's place."""

    kind: ClassVar[str] = "replaced"
    node: str
    by: str


@dataclass(frozen=True, slots=True)
class Review:
    """What the critic node `by` said of a proposal, in a Diagram of Thought. `just` is the node that says why."""

    kind: ClassVar[str] = "review"
    node: str
    status: Literal["validated", "invalidated"]
    by: str
    just: str | None = None


@dataclass(frozen=True, slots=True)
class Proposition:
    """What a proposal claims, as data: `{"gt": [4, 2]}`."""

    kind: ClassVar[str] = "proposition"
    node: str
    value: Json


@dataclass(frozen=True, slots=True)
class Relation:
    """The trace says that this proposal entails, or is equivalent to, the proposal `other`."""

    kind: ClassVar[str] = "relation"
    node: str
    relation: Literal["entails", "eq"]
    other: str
    witness: str | None = None


@dataclass(frozen=True, slots=True)
class Opinion:
    """What the model `by` thinks of a step that the exact check could not decide. It proves nothing."""

    kind: ClassVar[str] = "opinion"
    node: str
    sound: bool
    reason: str
    by: str


@dataclass(frozen=True, slots=True)
class Written:
    """Who wrote a step. For the model, `reply` is the node of its reply among the run's calls."""

    kind: ClassVar[str] = "written"
    node: str
    by: Literal["model", "recalculation", "strategy"]
    reply: str | None = None


Mark: TypeAlias = (
    Score | Validity | Selection | Verdict | Replaced | Review | Proposition | Relation | Opinion | Written
)
