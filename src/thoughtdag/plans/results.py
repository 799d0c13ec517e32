"""What the operations on a plan answer. Each is also the command's JSON, and the MCP tool's."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypeAlias, TypedDict

from thoughtdag.plans.plan import Plan
from thoughtdag.plans.readiness import Context, ready, why_stopped

if TYPE_CHECKING:
    from thoughtdag.runtime.usage import Usage

Ending: TypeAlias = Literal["completed", "failed", "paused"]


class Change(TypedDict):
    """What a change led to."""

    success: bool
    ready: list[str]
    resolved: list[str]
    """With the parents that resolved by themselves."""
    reopened: list[str]
    """Atoms that were resolved or claimed, and are pending again."""
    switched: dict[str, str | None]
    """The groups whose selection changed."""
    stopped: str | None
    """Why, if the plan is stopped."""
    warnings: list[str]
    """What the change did that may not have been meant, such as ending another's claim."""
    atom_id: NotRequired[str]
    dropped: NotRequired[list[str]]
    depends_on: NotRequired[list[str]]
    parent: NotRequired[str]
    children: NotRequired[list[str]]
    inherited_deps: NotRequired[list[str]]
    or_group: NotRequired[str]
    selected: NotRequired[str]


class Claim(TypedDict):
    """An atom that was taken, with all that its worker needs to know."""

    success: bool
    atom_id: str
    context: Context


class Validation(TypedDict):
    valid: bool
    errors: list[str]
    warnings: list[str]
    unread_keys: NotRequired[list[str]]
    """The file's own keys, which are kept and have no effect."""


@dataclass(frozen=True, slots=True)
class Checked:
    """What became of one check, or of a group of them."""

    item: str
    type: str
    passed: bool
    evidence: str = ""
    checks: "tuple[Checked, ...]" = ()

    def failures(self) -> "Iterator[Checked]":
        """The single checks that keep this from passing."""
        if not self.passed and not self.checks:
            yield self
        for inner in () if self.passed else self.checks:
            yield from inner.failures()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Outcome:
    """How a run ended."""

    ending: Ending
    """Paused means that nothing went wrong: a stop was requested, a limit was reached, or others hold the work."""
    reason: str
    advice: str
    """What to do so that another run can go on."""
    plan: Plan
    resolved: tuple[str, ...]
    failures: tuple[tuple[str, str], ...]
    """Each failed attempt, as its atom and its reason."""
    base_case: Checked | None
    usage: "Usage"

    def to_json(self) -> dict[str, Any]:
        return {
            "success": self.ending == "completed",
            "ending": self.ending,
            "reason": self.reason,
            **({"error": f"The run ended: {self.reason}. {self.advice}"} if self.advice else {}),
            **{key: getattr(self.plan.control, key) for key in ("status", "stop_reason", "iteration")},
            "resolved": list(self.resolved),
            "failures": [{"atom_id": id, "reason": reason} for id, reason in self.failures],
            "base_case": self.base_case and self.base_case.to_json(),
            "usage": asdict(self.usage),
        }


def change_between(old: Plan, new: Plan) -> Change:
    moved = {id: atom.status for id, atom in new.atoms.items() if atom.status != old.atoms.get(id, atom).status}
    selections = {name: group.selected for name, group in new.groups.items() if name in old.groups}
    return {
        "success": True,
        "ready": ready(new),
        "resolved": [id for id in new.shape.order if isinstance(id, str) and moved.get(id) == "resolved"],
        "reopened": [id for id, status in moved.items() if status == "pending"],
        "switched": {name: choice for name, choice in selections.items() if choice != old.groups[name].selected},
        "stopped": why_stopped(new),
        "warnings": [],
    }
