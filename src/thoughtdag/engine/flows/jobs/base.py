"""A job's two kinds of outcome: one value, or a pool of candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from thoughtdag.common.strings import sentence, shorten
from thoughtdag.errors import EmptyPool
from thoughtdag.graph import Edge
from thoughtdag.graph.values import as_json


@dataclass(slots=True)
class One:
    """A value, and the node that holds it."""

    value: Any
    node: str
    score: float | None = None

    @property
    def nodes(self) -> tuple[str, ...]:
        return (self.node,)


@dataclass(slots=True)
class Many:
    """The candidates in a pool, in the order in which they were asked for."""

    members: tuple[One, ...]
    why_empty: str = "it was given none"
    are_parts: bool = False
    """Whether they are the items of a list, which all count and may be none, and not attempts at one thing."""
    gap: str = ""
    """Why a thought that was gathered into it is missing. One can still choose among the rest."""
    original: tuple[str, ...] = ()
    """For the pool of `refine`, the node that was refined."""

    @property
    def value(self) -> list[Any]:
        return [member.value for member in self.whole()]

    @property
    def is_lost(self) -> bool:
        return not self.members and not self.are_parts

    def whole(self) -> tuple[One, ...]:
        if self.gap:
            raise EmptyPool(f"{self.gap} To go on without it, give gather() skip_lost=True.")
        return self.members

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(member.node for member in self.members)

    def required(self) -> tuple[One, ...]:
        if not self.members:
            raise EmptyPool(f"No candidate is left: {self.why_empty}.")
        return self.members


JobResult = One | Many


@dataclass(frozen=True)
class LostPart:
    """A part that a flow went on without, because it gave `skip_lost=True`.

    Attributes:
        part: Its position, from 1, in the pool of `for_each` or among the arguments of `gather`.
        of: How many there were.
        input: For `for_each`, the start of the part's value as text.
        reason: Why it gave no result.

    Example:
        >>> count = prompt(int)(lambda text: text)
        >>> counts = given(["10", "many"]).each().for_each(lambda part: generate(count, part), skip_lost=True)
        >>> result = counts.run(model=lambda text: text[:4])
        >>> result.value, [(lost.part, lost.input) for lost in result.missing]
        ([10], [(2, 'many')])
    """

    part: int
    of: int
    input: str
    reason: str

    def __str__(self) -> str:
        quoted = f" ({self.input!r})" if self.input else ""
        return sentence(f"Part {self.part:,} of {self.of:,}{quoted} was lost: {self.reason}")


def lost_part(position: int, parts: Sequence[One], reason: str) -> LostPart:
    value = parts[position].value
    text = value if isinstance(value, str) else str(as_json(value))
    return LostPart(position + 1, len(parts), shorten(text, 60), reason)


def pooled(outcomes: Iterable[JobResult], *, are_parts: bool = False, gap: str = "") -> Many:
    members: list[One] = []
    why_empty = "it was given none"
    for outcome in outcomes:
        if isinstance(outcome, One):
            members.append(outcome)
        else:
            members += outcome.members
            why_empty, gap = outcome.why_empty, gap or outcome.gap
    return Many(tuple(members), why_empty, are_parts, gap)


def edges_from(outcomes: Iterable[JobResult], role: str) -> tuple[Edge, ...]:
    return tuple(Edge(node, role) for outcome in outcomes for node in outcome.nodes)


def values_of(outcomes: Iterable[JobResult]) -> list[Any]:
    return [outcome.value for outcome in outcomes]
