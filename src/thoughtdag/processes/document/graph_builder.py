"""Build a process's edges from its elements' order, branches and gates. Nothing recurses, so nesting has no limit."""

import graphlib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from thoughtdag.common.strings import suggestion
from thoughtdag.errors import GraphError
from thoughtdag.processes.definition import EdgeType, Link
from thoughtdag.processes.document.blocks import Place
from thoughtdag.processes.document.element_reader import Branch, Declaration
from thoughtdag.processes.elements import Element

_MOST_SHOWN = 30


def by_id(declarations: Iterable[Declaration]) -> dict[str, Declaration]:
    declared: dict[str, Declaration] = {}
    for each in declarations:
        if (first := declared.setdefault(each.element.id, each)) is not each:
            message = f"duplicate id {each.element.id!r}: line {first.element.line} has it too. Give each its own."
            raise each.form.at("id").error(message)
    return declared


def check_known(ids: Iterable[str], declared: dict[str, Declaration], place: Place) -> None:
    for id in ids:
        if id not in declared:
            raise place.error(f"unknown target {id!r}: no element has that id.{suggestion(id, declared)}")


def cycle_error(path: Sequence[str], place: Place, advice: str = "") -> GraphError:
    shown = path if len(path) <= _MOST_SHOWN else [*path[: _MOST_SHOWN - 3], "...", *path[-2:]]
    return place.error(f"there is a cycle: {' -> '.join(shown)}.{advice}")


def topological_order(needs: dict[str, list[str]], declared: dict[str, Declaration]) -> list[str]:
    """The ids in topological order. A cycle is refused."""
    try:
        return list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        raise cycle_error(error.args[1], declared[error.args[1][-2]].form.place) from None


@dataclass(frozen=True, slots=True)
class _Seat:
    """An element's position: the element that owns it, the branch, and the index in that branch."""

    owner: str | None
    branch: int
    index: int


class Derivation:
    """Derives the graph from the declared elements. A guard is an approval gate or a policy rule."""

    def __init__(self, declared: dict[str, Declaration]) -> None:
        self._declared = declared
        self._position = {id: number for number, id in enumerate(declared)}
        self._seats: dict[str, _Seat] = {}
        self._depths: dict[str, int] = {}
        self._guards: dict[str, list[str]] = {}
        """The gates and rules that go directly before an element, in order."""
        self._anchors: dict[str, str] = {}
        """The element that each of those goes before."""
        self._seat_members()
        self._place_guards()

    def graph(self) -> tuple[dict[str, Element], tuple[Link, ...]]:
        edges: list[Link] = []
        replaced = set()
        top = [id for id in self._declared if id not in self._seats or self._seats[id].owner is None]
        pending: list[tuple[list[str], str | None]] = [(self._seated(top), None)]
        for sequence, after in pending:  # grows as it is walked
            for id, following in itertools.zip_longest(sequence, sequence[1:]):
                chain, declaration = self._chain(id), self._declared[id]
                if chain[-1] != id:
                    replaced.add(id)
                edges += [Link(source, target, "sequential") for source, target in itertools.pairwise(chain)]
                onward = self._chain(following)[0] if following else after
                if onward and not declaration.branches:
                    edges.append(Link(id, onward, "sequential" if following else "join"))
                type: EdgeType = "parallel" if declaration.element.type == "flow" else "conditional"
                for branch in declaration.branches:
                    members = self._seated(branch.members)
                    pending.append((members, onward))
                    first = self._chain(members[0])[0] if members else onward if type == "conditional" else None
                    edges += [Link(chain[-1], first, type, condition) for condition in branch.conditions if first]
        edges.sort(key=lambda edge: (self._position[edge.source], self._position[edge.target]))
        return {id: each.element for id, each in self._declared.items() if id not in replaced}, tuple(edges)

    def governed(self) -> dict[str, tuple[str, ...]]:
        """Each rule's targets. One that names none governs the whole process, unless it is in a branch."""
        rules = {id: each for id, each in self._declared.items() if each.element.type == "policy_rule"}
        return {
            id: tuple(self._chain(target)[-1] if target not in self._anchors else target for target in each.targets)
            for id, each in rules.items()
            if each.targets or self._seats[id].owner is None
        }

    def within(self, ids: Iterable[str]) -> tuple[str, ...]:
        """These elements, and their members at any depth."""
        found = list(ids)
        for id in found:  # grows as it is walked
            found += [member for branch in self._declared[id].branches for member in branch.members]
        return tuple(dict.fromkeys(found))

    def _seated(self, ids: Iterable[str]) -> list[str]:
        return [id for id in ids if not self._declared[id].targets]

    def _chain(self, id: str) -> list[str]:
        """The nodes that stand for an element: its guards and itself, unless a gate takes a flow's place."""
        guards, element = self._guards.get(id, []), self._declared[id].element
        if element.type == "flow" and not element.approval:
            for guard in reversed(guards):
                if self._declared[guard].element.type == "approval_gate" and id in self._declared[guard].targets:
                    if any(later in self._declared[guard].targets for later in guards):
                        break  # it must stay ahead of another guard
                    return [*(other for other in guards if other != guard), guard]
        return [*guards, id]

    def _seat_members(self) -> None:
        for id, declaration in self._declared.items():
            for number, branch in enumerate(declaration.branches):
                check_known(branch.members, self._declared, branch.place)
                for index, member in enumerate(branch.members):
                    self._check_member(id, member, branch)
                    self._seats[member] = _Seat(id, number, index)
        owners = {id: [seat.owner] for id, seat in self._seats.items() if seat.owner}
        for id in self._declared:
            self._seats.setdefault(id, _Seat(None, 0, self._position[id]))
        for id in topological_order(owners, self._declared):
            self._depths[id] = self._depths[owners[id][0]] + 1 if id in owners else 0

    def _check_member(self, owner: str, member: str, branch: Branch) -> None:
        earlier = self._position[member] <= self._position[owner] and not self._declared[member].targets
        if earlier and self._declared[owner].element.type != "flow":
            between = list(self._declared)[self._position[member] + 1 : self._position[owner]]
            way = [id for id in self._seated(between) if id not in self._seats]
            path = [*dict.fromkeys([member, *way, owner]), member]
            advice = " A branch can only name later elements. To do work again, use retry, or a gate that revises."
            raise cycle_error(path, branch.place, advice)
        if member in self._seats:
            first = self._seats[member].owner
            whose = f"is named twice by {owner}" if first == owner else f"has two owners, {first} and {owner}"
            raise branch.place.error(f"{member} {whose}. An element can be in one branch or flow only.")

    def _place_guards(self) -> None:
        guards = {id: each for id, each in self._declared.items() if each.targets}
        for each in guards.values():
            check_known(each.targets, self._declared, each.form.at("appliesTo"))
        needs = {id: [target for target in each.targets if target in guards] for id, each in guards.items()}
        plain = [id for id in guards if not needs[id]]
        for id in [*plain, *(id for id in topological_order(needs, self._declared) if needs[id])]:
            anchor, *others = (self._anchors.get(target, target) for target in guards[id].targets)
            for other in others:
                anchor = self._common_point(anchor, other)
            self._anchors[id] = anchor
            self._check_stays_inside(id, anchor)
            before = self._guards.setdefault(anchor, [])
            before.insert(min((before.index(t) for t in needs[id] if t in before), default=len(before)), id)

    def _common_point(self, one: str, other: str) -> str:
        """The last element that every path to either of them passes."""
        while one != other:
            first, second = self._seats[one], self._seats[other]
            if (first.owner, first.branch) == (second.owner, second.branch):
                return one if first.index < second.index else other
            if self._depths.get(one, 0) >= self._depths.get(other, 0):
                one = first.owner or one
            else:
                other = second.owner or other
        return one

    def _check_stays_inside(self, guard: str, anchor: str) -> None:
        """A guard that a branch names, and that applies to something outside it, says two things at once."""
        seat, inner = self._seats[guard], self._seats[anchor]
        if seat.owner is None:
            return
        while inner.owner not in (None, seat.owner):
            inner = self._seats[inner.owner or ""]
        in_flow = self._declared[seat.owner].element.type == "flow"
        if inner.owner is None or (inner.branch != seat.branch and not in_flow):
            message = (
                f"{guard} has two owners: {seat.owner} names it, and it applies to {anchor}, which is elsewhere. "
                f"Drop its appliesTo, or take it out of {seat.owner}."
            )
            raise self._declared[guard].form.at("appliesTo").error(message)
