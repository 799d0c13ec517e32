"""A plan's graph structure (parents, dependencies, OR groups, topological order) and its validation.

It ignores the atoms' statuses. Nothing recurses, so depth has no limit.
"""

import graphlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from thoughtdag.plans.atoms import Atom, Decomposition, OrGroup


class AnyOf(NamedTuple):
    """An OR group as a node of the dependency graph, in which atoms are plain ids."""

    group: str


class Defect(NamedTuple):
    message: str
    atom: str | None = None


class Structure:
    """Indexes of the links between atoms. They are incomplete if there are `problems`."""

    def __init__(
        self, atoms: Mapping[str, Atom], groups: Mapping[str, OrGroup], splits: Iterable[Decomposition]
    ) -> None:
        self.problems: list[Defect] = []
        self.group_of: dict[str, str] = {}
        self.choices: dict[str, list[str]] = {}
        """Each group's choices that name an atom."""
        self.parent: dict[str, str] = {}
        self.children: dict[str, list[str]] = {}
        self.needs: dict[str, tuple[str, ...]] = {id: atom.depends_on for id, atom in atoms.items()}
        """Each atom's own dependencies, and then those that it inherits."""
        self.waits_for: dict[str | AnyOf, list[str | AnyOf]] = {}
        self.order: list[str | AnyOf] = []
        """In topological order."""
        self.outline: list[str] = []
        """Each parent before its children."""
        self.within: dict[str, str | None] = {}
        """The nearest choice above each atom."""
        self._find_groups(atoms, groups)
        self._find_families(atoms, splits)
        self._check_names(atoms)
        if not self.problems:
            self._find_outline(atoms)
        if len(self.outline) == len(atoms):  # else some atom is its own ancestor, which the order will show
            self._inherit()
        self._find_order(atoms)
        if not self.problems:
            self._check_reach(atoms)
        self.parents = [each for each in self.order if isinstance(each, str) and each in self.children]
        """The atoms that have children, in topological order."""

    def unit(self, id: str) -> str | AnyOf:
        """The node that a dependency on this atom waits for: its OR group, or else the atom."""
        return AnyOf(self.group_of[id]) if id in self.group_of else id

    def subtree(self, *ids: str) -> Iterator[str]:
        """The atoms, each followed by its descendants."""
        pending = list(reversed(ids))
        while pending:
            yield (id := pending.pop())
            pending += reversed(self.children.get(id, ()))

    def under(self, ids: Iterable[str]) -> set[str]:
        """The atoms and their descendants. Unlike `subtree`, it visits overlapping subtrees once."""
        found, pending = set(), list(ids)
        while pending:
            if (id := pending.pop()) not in found:
                found.add(id)
                pending += self.children.get(id, ())
        return found

    def choices_around(self, id: str) -> Iterator[str]:
        """The choices that this atom is, or is under, nearest first."""
        choice = id if id in self.group_of else self.within[id]
        while choice is not None:
            yield choice
            choice = self.within[choice]

    def ancestors(self, id: str) -> Iterator[str]:
        while id in self.parent:
            yield (id := self.parent[id])

    def _complain(self, atom: str, message: str) -> None:
        self.problems.append(Defect(message, atom))

    def _find_groups(self, atoms: Mapping[str, Atom], groups: Mapping[str, OrGroup]) -> None:
        for name, group in groups.items():
            self.choices[name] = [choice for choice in group.choices if choice in atoms]
            for choice in self.choices[name]:
                if (other := self.group_of.setdefault(choice, name)) != name:
                    self._complain(choice, f"{choice!r} is a choice in two groups, {other!r} and {name!r}.")

    def _find_families(self, atoms: Mapping[str, Atom], splits: Iterable[Decomposition]) -> None:
        for split in splits:
            for id in (split.parent, *split.children):
                if id not in atoms:
                    self._complain(split.parent, f"The decomposition of {split.parent!r} names {id!r}, not an atom.")
            for child in split.children:
                # A child's alternatives are children too, listed or not.
                for each in self.choices[self.group_of[child]] if child in self.group_of else [child]:
                    if each not in self.parent:
                        self.parent[each] = split.parent
                        self.children.setdefault(split.parent, []).append(each)
                if (other := self.parent[child]) != split.parent:
                    what = "and its alternatives have" if child in self.group_of else "has"
                    self._complain(child, f"{child!r} {what} two parents, {other!r} and {split.parent!r}.")

    def _check_names(self, atoms: Mapping[str, Atom]) -> None:
        for id, atom in atoms.items():
            for needed in atom.depends_on:
                if needed not in atoms:
                    self._complain(id, f"{id!r} depends on {needed!r}, which is not an atom.")

    def _inherit(self) -> None:
        """A child that was written by hand may not list its parent's dependencies."""
        for id in self.outline:
            if id in self.children and self.needs[id]:
                outside = [needed for needed in self.needs[id] if id not in self.ancestors(needed)]
                for child in self.children[id]:
                    self.needs[child] = tuple(dict.fromkeys((*self.needs[child], *outside)))

    def _find_order(self, atoms: Mapping[str, Atom]) -> None:
        while cycle := self._sort():
            for id, awaited in itertools.pairwise(cycle):
                if isinstance(id, str) and awaited not in self._units(id, atoms[id].depends_on):
                    # What waits for a child is not handed down to that child.
                    self.needs[id] = tuple(each for each in self.needs[id] if self.unit(each) != awaited)
                    break
            else:
                names = [f"the group {each.group}" if isinstance(each, AnyOf) else each for each in cycle]
                shown = names if len(names) <= 12 else [*names[:6], "…", *names[-5:]]
                first = next(each for each in cycle if isinstance(each, str))
                self._complain(first, f"There is a cycle, in which each waits for the next: {' → '.join(shown)}.")
                return

    def _sort(self) -> list[str | AnyOf]:
        """Set the order, or give a cycle that prevents one."""
        self.waits_for = {id: self._units(id, needs) for id, needs in self.needs.items()}
        self.waits_for |= {AnyOf(name): list(choices) for name, choices in self.choices.items() if choices}
        try:
            self.order = list(graphlib.TopologicalSorter(self.waits_for).static_order())
        except graphlib.CycleError as error:
            return list(reversed(error.args[1]))
        return []

    def _units(self, id: str, needs: Iterable[str]) -> list[str | AnyOf]:
        return list(dict.fromkeys(map(self.unit, (*needs, *self.children.get(id, ())))))

    def _find_outline(self, atoms: Mapping[str, Atom]) -> None:
        self.outline = list(self.subtree(*(id for id in atoms if id not in self.parent)))
        for id in self.outline:
            parent = self.parent.get(id)
            self.within[id] = parent if parent is None or parent in self.group_of else self.within[parent]

    def _check_reach(self, atoms: Mapping[str, Atom]) -> None:
        for id, atom in atoms.items():
            for needed in atom.depends_on:
                if (choice := self.within[needed]) is not None and choice not in self.choices_around(id):
                    self._complain(
                        id,
                        f"{id!r} depends on {needed!r}, a part of the choice {choice!r}, and would wait for ever "
                        f"if that lost. Depend on {choice!r} instead.",
                    )
