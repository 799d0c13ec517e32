"""The return types of a plan's operations. Each is also the JSON of the matching command and MCP tool."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypeAlias, TypedDict

from thoughtdag.errors import Refused
from thoughtdag.plans.briefings import Context
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.readiness import is_finished, ready, why_stopped

if TYPE_CHECKING:
    from thoughtdag.graph.usage import Usage

RunEnding: TypeAlias = Literal["completed", "failed", "paused"]

FINISHED = "The plan is finished: every atom that it needs is resolved."


class Finished(Refused):
    """A claim found no work left."""

    def __init__(self) -> None:
        super().__init__(FINISHED)
        self.details = {"finished": True}


class Change(TypedDict):
    """The effects of a change to a plan, as a dict. The keys from `atom_id` on depend on the operation.

    Attributes:
        success: Always True: a refused change raises.
        ready: The atoms that can be worked on now.
        resolved: The atoms that it resolved, including parents that resolved automatically.
        reopened: The atoms that were resolved or claimed, and are pending again.
        switched: The new selection of each OR group that changed; None where no alternative is left.
        stopped: Why the plan is stopped, or None.
        finished: Whether every atom that the plan needs is resolved.
        warnings: Effects that may be unintended, such as ending someone else's claim by force.
        atom_id: The atom that was changed.
        dropped: From `drop`, the atoms that were removed.
        depends_on: From `add` and `edit`, the atom's dependencies.
        parent, children, inherited_deps: From `decompose`, the atom, its parts and the dependencies that they inherit.
        or_group, selected: From `switch`, the group and its selection.

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Publish the site"), plan.add("text", "Write it"), plan.add("publish", "Upload it", ["text"])
        >>> change = plan.resolve("text", "Written")
        >>> change["resolved"], change["ready"]
        (['text'], ['publish'])
    """

    success: bool
    ready: list[str]
    resolved: list[str]
    reopened: list[str]
    switched: dict[str, str | None]
    stopped: str | None
    finished: bool
    warnings: list[str]
    atom_id: NotRequired[str]
    dropped: NotRequired[list[str]]
    depends_on: NotRequired[list[str]]
    parent: NotRequired[str]
    children: NotRequired[list[str]]
    inherited_deps: NotRequired[list[str]]
    or_group: NotRequired[str]
    selected: NotRequired[str]


class Claim(TypedDict):
    """A claimed atom and the context needed to work on it, as a dict.

    Attributes:
        success: Always True: a refused claim raises.
        atom_id: The atom.
        context: The plan's `goal`, `intent`, `deliverables` and `definition_of_done`. The atom's `description` and
            `check`, its dependencies' results (`bindings`), its ancestors' descriptions (`part_of`), past
            `failures`, other workers' `notes`, and undone results (`earlier`).

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Publish the site"), plan.add("text", "Write the text")
        >>> plan.claim(by="ana")["context"]["description"]
        'Write the text'
    """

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
    """The result of one check of a plan's base case, or of a group of checks.

    Attributes:
        item: The check's name.
        type: Its type, such as "command", "file" or "assertion"; for a group, "group" or "any_of".
        passed: Whether it passed.
        evidence: Why, such as how the command ended or the judge's reason.
        checks: The results inside a group.

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Publish the site", check="test -e index.html")
        >>> [check.item for check in plan.verify().failures()]
        ['test -e index.html']
    """

    item: str
    type: str
    passed: bool
    evidence: str = ""
    checks: "tuple[Checked, ...]" = ()

    def failures(self) -> "Iterator[Checked]":
        """The individual checks that make this one fail, at any depth."""
        if self.passed:
            return
        if not self.checks:
            yield self
        for inner in self.checks:
            yield from inner.failures()

    def to_json(self) -> dict[str, Any]:
        """The result as a dict, with its nested checks."""
        return asdict(self)


@dataclass(frozen=True)
class Outcome:
    """The result of `PlanFile.run`.

    Attributes:
        ending: "completed", "failed" or "paused". Paused means that nothing went wrong: a stop was requested,
            `max_iterations` was reached, others have claimed the remaining work, or a worker kept asking for time.
        reason: Why it ended.
        advice: What to do before running again. Empty if it completed.
        plan: The plan at the end.
        resolved: The atoms that this run's workers resolved.
        failures: Each failed attempt, as its atom's id and the reason.
        base_case: The result of the final checks, or None if the run did not reach them.
        usage: What the run spent on the model.

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Name the site"), plan.add("name", "Think of a name")
        >>> outcome = plan.run("echo Daily Bread")
        >>> outcome.ending, outcome.resolved
        ('completed', ('name',))
    """

    ending: RunEnding
    reason: str
    advice: str
    plan: Plan
    resolved: tuple[str, ...]
    failures: tuple[tuple[str, str], ...]
    base_case: Checked | None
    usage: "Usage"

    def to_json(self) -> dict[str, Any]:
        """The outcome as `thoughtdag plan run --json` prints it."""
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
        "finished": is_finished(new),
        "warnings": [],
    }


def ready_report(plan: Plan) -> dict[str, Any]:
    """The ids that are ready. The key `finished` is there only if the plan is."""
    report = {"ready": ready(plan), "stopped": why_stopped(plan)}
    return {**report, "finished": True} if is_finished(plan) else report
