"""The `Job` base class, and a job's two kinds of outcome: one value, or a pool of candidates."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from thoughtdag.errors import EmptyPool
from thoughtdag.graph import Edge, Json

if TYPE_CHECKING:
    from thoughtdag.flows.evaluation import Evaluation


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

    @property
    def value(self) -> list[Any]:
        return [member.value for member in self.members]

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(member.node for member in self.members)

    def required(self) -> tuple[One, ...]:
        if not self.members:
            raise EmptyPool(f"No candidate is left: {self.why_empty}.")
        return self.members


Outcome = One | Many


class Job(ABC):
    """The work behind a `Thought`. It holds no state of a run, so it can be run many times, also concurrently."""

    inputs: Sequence["Job"]

    @abstractmethod
    def describe(self) -> Json:
        """What this job does, apart from its inputs. It starts with a name, and goes into the run's id."""

    @abstractmethod
    def perform(self, run: "Evaluation", inputs: list[Any]) -> Outcome | Awaitable[Outcome]:
        """Do the work, given the outcomes of `self.inputs`. Async only where there is something to wait for."""

    def sources(self) -> Sequence["Job"]:
        """Every job that this one was built from, whether or not it waits for all of them."""
        return self.inputs

    def builders(self) -> Sequence[object]:
        """The prompts that it uses, and the functions that may use others. They go into the run's definition."""
        return ()

    def values(self) -> Sequence[object]:
        """The user's values in it, which `describe` may not show in full."""
        return ()

    def waves(self) -> Sequence["Job"]:
        """A pool split into smaller pools, in the order in which `keep_best(enough=...)` evaluates them."""
        return [self]


def pooled(outcomes: Iterable[Outcome]) -> Many:
    members: list[One] = []
    reasons: list[str] = []
    for outcome in outcomes:
        if isinstance(outcome, One):
            members.append(outcome)
        else:
            members += outcome.members
            reasons.append(outcome.why_empty)
    return Many(tuple(members), *reasons[-1:])


def edges_from(outcomes: Iterable[Outcome], role: str) -> tuple[Edge, ...]:
    return tuple(Edge(node, role) for outcome in outcomes for node in outcome.nodes)


def values_of(outcomes: Iterable[Outcome]) -> list[Any]:
    return [outcome.value for outcome in outcomes]
