"""The records that a plan is made of."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

AtomStatus: TypeAlias = Literal["pending", "in_progress", "resolved"]
PlanStatus: TypeAlias = Literal["pending", "running", "stopped", "completed"]


@dataclass(frozen=True, slots=True)
class Atom:
    """One small task."""

    id: str
    description: str = ""
    status: AtomStatus = "pending"
    depends_on: tuple[str, ...] = ()
    or_group: str = ""
    claimed_by: str = ""
    claimed_at: str = ""
    runner: str = ""
    """The host and process of the `run` that claimed it."""
    attempts: int = 0
    """Those that failed."""
    last_failure: str = ""
    iteration: int = 0
    """The length of the longest chain of a run's attempts that ends with this atom's latest."""
    given_up: bool = False
    """Whether it is a failed choice, or under one. It follows from the groups, and is kept for other readers."""

    def unclaimed(self, status: AtomStatus = "pending") -> "Atom":
        return replace(self, status=status, claimed_by="", claimed_at="", runner="")


@dataclass(frozen=True, slots=True)
class Part:
    """A child to be made by a decomposition. It may depend on other parts, or be one of several alternatives."""

    id: str
    description: str
    depends_on: tuple[str, ...] = ()
    or_group: str = ""


@dataclass(frozen=True, slots=True)
class Decomposition:
    parent: str
    children: tuple[str, ...]
    reason: str = ""


@dataclass(frozen=True, slots=True)
class OrGroup:
    """Alternatives, of which one is worked on."""

    choices: tuple[str, ...] = ()
    selected: str | None = None
    failed: tuple[str, ...] = ()

    @property
    def chosen(self) -> str | None:
        return None if self.selected in self.failed else self.selected


@dataclass(frozen=True, slots=True)
class Binding:
    """What a resolved atom came to."""

    summary: str = ""
    artifacts: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class TrailEntry:
    """An entry in the trail. `selected` is None where no choice was left."""

    or_group: str
    selected: str | None
    reason: str
    timestamp: str


class HistoryEntry(NamedTuple):
    """An entry in the history: what was taken from an atom, or said of it."""

    atom: str
    event: str
    """One of reopened, released, edited, dropped and overruled."""
    note: str = ""
    by: str = ""
    summary: str = ""
    artifacts: tuple[str, ...] = ()
    timestamp: str = ""


@dataclass(frozen=True, slots=True)
class Control:
    status: PlanStatus = "pending"
    iteration: int = 0
    stall_count: int = 0
    stop_requested: bool = False
    stop_reason: str | None = None
    redirect_requested: bool = False


@dataclass(frozen=True, slots=True)
class Limits:
    max_iterations: int = 100
    max_parallel_agents: int = 3
    max_stall_count: int = 3
