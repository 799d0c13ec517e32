"""What a plan is made of. The rules never change a plan: each gives a new one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

from thoughtdag.errors import Refused
from thoughtdag.plans.shape import Shape
from thoughtdag.text import suggestion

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
class Group:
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
class Turn:
    """An entry in the trail. `selected` is None where no choice was left."""

    or_group: str
    selected: str | None
    reason: str
    timestamp: str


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


@dataclass
class Plan:
    """A plan as it stands at one moment."""

    goal: str = ""
    limits: Limits = field(default_factory=Limits)
    control: Control = field(default_factory=Control)
    atoms: dict[str, Atom] = field(default_factory=dict)
    decompositions: tuple[Decomposition, ...] = ()
    groups: dict[str, Group] = field(default_factory=dict)
    bindings: dict[str, Binding] = field(default_factory=dict)
    trail: tuple[Turn, ...] = ()

    @cached_property
    def shape(self) -> Shape:
        return Shape(self)

    def draft(self, *, same_shape: bool = True) -> "Plan":
        """A copy for a rule to work on."""
        copy = replace(self, atoms=dict(self.atoms), groups=dict(self.groups), bindings=dict(self.bindings))
        if same_shape:
            copy.shape = self.shape
        return copy

    def amend(self, id: str, **changes: Any) -> None:
        self.atoms[id] = replace(self.atoms[id], **changes)

    def steer(self, **changes: Any) -> None:
        self.control = replace(self.control, **changes)

    def atom(self, id: str) -> Atom:
        if id not in self.atoms:
            raise Refused(f"The plan has no atom {id!r}.{suggestion(id, self.atoms)}")
        return self.atoms[id]
