"""The immutable records in a plan: atoms, OR groups, results, history entries and limits."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

AtomStatus: TypeAlias = Literal["pending", "in_progress", "resolved"]
PlanStatus: TypeAlias = Literal["pending", "running", "stopped", "completed"]


@dataclass(frozen=True, slots=True)
class Atom:
    """One small task in a plan.

    Attributes:
        id: Its name, unique in the plan.
        description: The task.
        status: "pending", "in_progress" or "resolved".
        depends_on: The ids of the atoms that must be resolved first.
        or_group: The OR group in which it is one alternative, or empty.
        claimed_by: Who has claimed it or resolved it, or empty.
        attempts: How many attempts at it have failed.
        last_failure: Why the last of those failed.
        check_command: A shell command that must succeed before the atom is resolved, or empty.

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Publish the site"), plan.add("text", "Write the text"), plan.claim(by="ana")
        >>> atom = plan.read().atoms["text"]
        >>> atom.status, atom.claimed_by
        ('in_progress', 'ana')
    """

    id: str
    description: str = ""
    status: AtomStatus = "pending"
    depends_on: tuple[str, ...] = ()
    or_group: str = ""
    claimed_by: str = ""
    claimed_at: str = ""
    runner: str = ""  # the host and process of the `run` that claimed it
    attempts: int = 0
    last_failure: str = ""
    iteration: int = 0  # the length of the longest chain of attempts that ends with its latest
    given_up: bool = False  # in a failed choice; it follows from the groups, and is kept for other readers
    check_command: str = ""

    def unclaimed(self, status: AtomStatus = "pending") -> "Atom":
        return replace(self, status=status, claimed_by="", claimed_at="", runner="")


@dataclass(frozen=True, slots=True)
class Part:
    """A child atom for `PlanFile.decompose` to create.

    Args:
        id: Its name, unique in the plan.
        description: The task.
        depends_on: The atoms, such as other parts, that it needs besides its parent's dependencies.
        or_group: The OR group in which it is one alternative.

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Publish the site"), plan.add("text", "Write the text")
        >>> plan.decompose("text", [Part("draft", "Draft it"), Part("proof", "Check it", ("draft",))])["ready"]
        ['draft']
    """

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
    """The result of a resolved atom.

    Attributes:
        summary: The result in words. A parent's joins those of its children.
        artifacts: The paths of the files that were made.

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Publish the site"), plan.add("text", "Write the text")
        >>> _ = plan.resolve("text", "One page", ["index.html"])
        >>> plan.read().bindings["text"]
        Binding(summary='One page', artifacts=('index.html',))
    """

    summary: str = ""
    artifacts: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class TrailEntry:
    """A change of selection in an OR group. `selected` is None where no choice was left."""

    or_group: str
    selected: str | None
    reason: str
    timestamp: str


class HistoryEntry(NamedTuple):
    """A change or a note in an atom's history, with the result that the atom lost, if any."""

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


class Purpose(NamedTuple):
    """What a plan's author says of its goal, in words."""

    intent: str = ""
    deliverables: str = ""
    definition_of_done: str = ""


@dataclass(frozen=True, slots=True)
class Limits:
    max_iterations: int = 100
    max_parallel_agents: int = 3
    max_stall_count: int = 3
