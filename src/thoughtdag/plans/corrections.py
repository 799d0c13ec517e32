"""Edit, drop and reopen an atom, as pure functions. Each returns a new plan, or raises Refused."""

from collections.abc import Sequence
from dataclasses import replace

from thoughtdag.errors import Refused
from thoughtdag.plans import backtracking
from thoughtdag.plans.atoms import HistoryEntry
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.propagation import revised, undone
from thoughtdag.plans.readiness import blockers, dead_ends, untried


def edit(plan: Plan, id: str, description: str | None, depends_on: Sequence[str] | None, at: str = "") -> Plan:
    """None leaves a value as it is. The atom's descendants gain and lose dependencies with it."""
    atom, draft = plan.atom(id), plan.draft(same_shape=depends_on is None)
    if description is not None and description != atom.description:
        draft.amend(id, description=description)
        draft.history += (HistoryEntry(id, "edited", f"its description was: {atom.description}", timestamp=at),)
    if depends_on is not None:
        _rewire(plan, draft, id, depends_on)
        if draft.atoms[id].depends_on != atom.depends_on:
            draft.history += (HistoryEntry(id, "edited", f"it depended on: {_named(atom.depends_on)}", timestamp=at),)
    return revised(plan, draft, f"{id} was edited", at)


def drop(plan: Plan, id: str, at: str = "") -> Plan:
    """Remove an atom and its descendants. The history keeps their descriptions and results."""
    plan.atom(id)
    gone, reason = list(plan.shape.subtree(id)), f"{id} was dropped"
    successor = _successor(plan, id)
    _require_droppable(plan, gone, successor)
    draft = plan.draft()
    if successor and plan.groups[plan.shape.group_of[id]].chosen == id:
        backtracking.take(draft, successor, reason, at)
    draft = _without(draft, gone, successor)
    draft.require_sound()
    backtracking.restart(draft, dead_ends(plan))
    for each in gone:
        draft.history += (undone(plan, each, plan.atoms[each].description, at)._replace(event="dropped"),)
    kept = plan.draft()
    kept.bindings = {each: binding for each, binding in plan.bindings.items() if each not in gone}
    return revised(kept, draft, reason, at)


def reopen(plan: Plan, id: str, reason: str, at: str = "") -> Plan:
    """Make a resolved atom pending again, with its resolved descendants and all that depended on them."""
    if (atom := plan.atom(id)).status != "resolved":
        remedy = " Switch to its choice to try it again." if atom.given_up else ""
        raise Refused(f"{id!r} is not resolved: it is {atom.status}.{remedy}")
    draft, why = plan.draft(), f"{id} was reopened: {reason}"
    backtracking.undo(draft, plan.shape.subtree(id))
    new = revised(plan, draft, why, at)
    if all(event.atom != id for event in new.history[len(plan.history) :]):  # it had no result of its own
        new.history += (HistoryEntry(id, "reopened", why, timestamp=at),)
    return new


def _rewire(plan: Plan, draft: Plan, id: str, depends_on: Sequence[str]) -> None:
    shape = plan.shape
    inherited = [each for each in shape.needs.get(shape.parent.get(id, ""), ()) if each in shape.needs[id]]
    needs = tuple(dict.fromkeys((*inherited, *depends_on)))
    lost = set(plan.atoms[id].depends_on) - set(needs)
    gained = [each for each in needs if each not in shape.needs[id]]
    for each in shape.subtree(id):
        kept = [needed for needed in plan.atoms[each].depends_on if needed not in lost]
        draft.amend(each, depends_on=needs if each == id else tuple(dict.fromkeys((*kept, *gained))))
    draft.require_sound()
    for each in shape.subtree(id):
        status, before = plan.atoms[each].status, blockers(plan, each)
        if status != "pending" and (awaited := [need for need in blockers(draft, each) if need not in before]):
            remedy = "Reopen" if status == "resolved" else "Release"
            raise Refused(f"{each!r} is {status}, so it cannot wait for {_named(awaited)}. {remedy} it first.")


def _successor(plan: Plan, id: str) -> str | None:
    """The choice that its group will select once this one is dropped."""
    if (name := plan.shape.group_of.get(id)) is None:
        return None
    chosen, others = plan.groups[name].chosen, [each for each in plan.shape.choices[name] if each != id]
    if chosen == id and others and untried(plan, name) == [id]:
        raise Refused(f"The other choices in {name!r} have failed. Add one, or switch to one, and then drop {id!r}.")
    return next((each for each in (chosen, *untried(plan, name), *others) if each in others), None)


def _require_droppable(plan: Plan, gone: list[str], successor: str | None) -> None:
    id, leaving = gone[0], set(gone)
    for each in gone:
        if (atom := plan.atoms[each]).status == "in_progress":
            raise Refused(f"{each!r} is claimed by {atom.claimed_by or 'someone'}. Release it first.")
    needed = leaving - {id} if successor else leaving
    left = (atom for atom in plan.atoms.values() if atom.id not in leaving)
    if waiting := [atom.id for atom in left if not needed.isdisjoint(atom.depends_on)]:
        raise Refused(f"{id!r} is needed by {_named(waiting)}. Edit their dependencies, or drop them, first.")
    if not successor and (parent := plan.shape.parent.get(id)) and plan.atoms[parent].status == "resolved":
        raise Refused(f"{id!r} is a part of {parent!r}, which is resolved. Reopen {id!r} first.")


def _without(plan: Plan, gone: list[str], successor: str | None) -> Plan:
    """The plan without these atoms. References to the first of them go to its successor."""
    draft, leaving = plan.draft(same_shape=False), set(gone)

    def left(ids: Sequence[str], instead: str | None = None) -> tuple[str, ...]:
        named = (instead if each == gone[0] else each for each in ids)
        return tuple(dict.fromkeys(each for each in named if each and each not in leaving))

    for id, atom in plan.atoms.items():
        if id in leaving:
            del draft.atoms[id]
            draft.bindings.pop(id, None)
        elif gone[0] in atom.depends_on:
            draft.amend(id, depends_on=left(atom.depends_on, successor))
    splits = (replace(each, children=left(each.children, successor)) for each in plan.decompositions)
    draft.decompositions = tuple(each for each in splits if each.children and each.parent not in leaving)
    for name in {plan.shape.group_of[id] for id in gone if id in plan.shape.group_of}:
        group = draft.groups.pop(name)
        if leaving.issuperset(plan.shape.choices[name]):
            continue
        selected = None if group.selected in leaving else group.selected
        draft.groups[name] = replace(group, choices=left(group.choices), selected=selected, failed=left(group.failed))
    return draft


def _named(ids: Sequence[str]) -> str:
    return ", ".join(ids) or "nothing"
