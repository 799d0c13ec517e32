"""`Plan`: a snapshot of a plan's state. The rules never change one: each returns a new one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from thoughtdag.common.strings import suggestion
from thoughtdag.errors import Refused
from thoughtdag.plans.atoms import (
    Atom,
    Binding,
    Control,
    Decomposition,
    HistoryEntry,
    Limits,
    OrGroup,
    Purpose,
    TrailEntry,
)
from thoughtdag.plans.structure import Structure


@dataclass
class Plan:
    """A snapshot of a plan, as `PlanFile.read` returns it.

    Attributes:
        goal: What the plan is for.
        atoms: Its tasks by id, in the file's order.
        bindings: The results of its resolved atoms, by id.

    Example:
        >>> file = PlanFile("site.md")
        >>> _ = file.init("Publish the site"), file.add("text", "Write the text")
        >>> file.read().goal, list(file.read().atoms)
        ('Publish the site', ['text'])
    """

    goal: str = ""
    limits: Limits = field(default_factory=Limits)
    control: Control = field(default_factory=Control)
    atoms: dict[str, Atom] = field(default_factory=dict)
    decompositions: tuple[Decomposition, ...] = ()
    groups: dict[str, OrGroup] = field(default_factory=dict)
    bindings: dict[str, Binding] = field(default_factory=dict)
    trail: tuple[TrailEntry, ...] = ()
    history: tuple[HistoryEntry, ...] = ()
    purpose: Purpose = field(default_factory=Purpose)

    @cached_property
    def shape(self) -> Structure:
        return Structure(self.atoms, self.groups, self.decompositions)

    def draft(self, *, same_shape: bool = True) -> "Plan":
        """A copy that a rule may change. Pass `same_shape=False` if atoms or their links will change."""
        copy = replace(self, atoms=dict(self.atoms), groups=dict(self.groups), bindings=dict(self.bindings))
        if same_shape:
            copy.shape = self.shape
        return copy

    def amend(self, id: str, **changes: Any) -> None:
        """Change an atom's fields, in place."""
        self.atoms[id] = replace(self.atoms[id], **changes)

    def steer(self, **changes: Any) -> None:
        """Change the fields of `control`, in place."""
        self.control = replace(self.control, **changes)

    def require_sound(self) -> None:
        if self.shape.problems:
            raise Refused(self.shape.problems[0].message)

    def atom(self, id: str) -> Atom:
        if id not in self.atoms:
            raise Refused(f"The plan has no atom {id!r}.{suggestion(id, self.atoms)}")
        return self.atoms[id]
