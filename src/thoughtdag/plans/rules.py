"""A plan's state transitions (add, claim, resolve, fail, ...). Each returns a new plan, or raises Refused."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from thoughtdag.errors import Refused
from thoughtdag.plans import backtracking
from thoughtdag.plans.atoms import Atom, Binding, Decomposition, HistoryEntry, OrGroup, Part
from thoughtdag.plans.claimants import holder_of
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.propagation import revised, settled, undone
from thoughtdag.plans.readiness import blockers, dead_ends, set_aside, why_stopped

MOST_FAILURES = 3
LONGEST_NAME = 200


def add(
    plan: Plan, id: str, description: str, depends_on: Iterable[str] = (), or_group: str = "", at: str = ""
) -> Plan:
    return _with_parts(plan, [Part(id, description, tuple(depends_on), or_group)], (), at)


def with_check(plan: Plan, id: str, command: str, at: str = "") -> Plan:
    """The plan with another check for an atom. The history keeps the old one."""
    old = plan.atom(id).check_command
    if command == old:
        return plan
    if command and plan.atoms[id].status == "resolved":
        raise Refused(f"{id!r} is resolved already. Reopen it first.")
    draft = plan.draft()
    draft.amend(id, check_command=command)
    if old:
        draft.history += (HistoryEntry(id, "edited", f"its check was: {old}", timestamp=at),)
    return settled(draft)


def decompose(plan: Plan, id: str, parts: Sequence[Part], reason: str = "", at: str = "") -> Plan:
    parent = plan.atom(id)
    if parent.status == "resolved":
        raise Refused(f"{id!r} is resolved already. Reopen it, or add a new atom for further work.")
    if not parts:
        raise Refused(f"A decomposition of {id!r} needs at least one child.")
    for part in parts:
        if any(plan.shape.parent.get(choice) != id for choice in plan.shape.choices.get(part.or_group, ())):
            raise Refused(f"The group {part.or_group!r} has choices outside {id!r}. Use another name.")
    waiting = plan.draft()
    waiting.atoms[id] = parent.unclaimed()
    children = [replace(part, depends_on=parent.depends_on + part.depends_on) for part in parts]
    return _with_parts(waiting, children, (Decomposition(id, tuple(part.id for part in parts), reason),), at)


def claim(plan: Plan, id: str, by: str, at: str = "") -> Plan:
    if plan.atom(id).status == "in_progress":
        raise Refused(f"{id!r} is claimed already, by {holder_of(plan.atoms[id])}. Take another, or release it first.")
    require_running(plan)
    _require_workable(plan, id)
    draft = plan.draft()
    draft.amend(id, status="in_progress", claimed_by=by, claimed_at=at, runner="")
    return draft


def release(plan: Plan, id: str, note: str = "", by: str = "", at: str = "") -> Plan:
    if plan.atom(id).status != "in_progress":
        raise Refused(f"{id!r} is not claimed: it is {plan.atoms[id].status}.")
    draft = plan.draft()
    draft.atoms[id] = plan.atoms[id].unclaimed()
    if plan.atoms[id].runner:  # an attempt that never ended is no link in a chain
        draft.amend(id, iteration=max(0, plan.atoms[id].iteration - 1))
    if note:
        draft.history += (HistoryEntry(id, "released", note, by, timestamp=at),)
    return draft


def resolve(plan: Plan, id: str, summary: str, artifacts: Iterable[str] = (), at: str = "") -> Plan:
    _require_workable(plan, id)
    draft = plan.draft()
    if id in plan.bindings:  # it was made pending again by hand
        draft.history += (undone(plan, id, f"{id} was resolved again", at),)
    draft.amend(id, status="resolved", runner="")
    draft.bindings[id] = Binding(summary, tuple(artifacts))
    draft.steer(stall_count=0)
    return settled(draft)


def credit(plan: Plan, id: str, by: str, at: str = "") -> Plan:
    """After `resolve`, record `by` as the one who did the work, whoever had claimed it. It may be empty."""
    draft, holder = plan.draft(), plan.atoms[id].claimed_by
    if holder != by:
        draft.amend(id, claimed_by=by, claimed_at="")
    if holder and holder != by:
        draft.history += (
            HistoryEntry(id, "overruled", "it was resolved by someone who did not hold the claim", timestamp=at),
        )
    return draft


def fail(plan: Plan, id: str, reason: str, at: str = "") -> Plan:
    atom, draft = plan.atom(id), plan.draft()
    choice = next(plan.shape.choices_around(id), None)
    if choice is not None and id not in set_aside(plan):
        backtracking.give_up(draft, choice, why := f"{id} failed: {reason}", at)
        return revised(plan, draft, why, at)
    _require_workable(plan, id)
    draft.atoms[id] = replace(atom.unclaimed(), attempts=atom.attempts + 1, last_failure=reason)
    if atom.attempts + 1 >= MOST_FAILURES and plan.control.status != "stopped":
        draft.steer(status="stopped", stop_reason=f"{id} failed {atom.attempts + 1} times")
    return draft


def switch(plan: Plan, name: str, choice: str, reason: str, at: str = "") -> Plan:
    if name not in plan.groups:
        raise Refused(f"The plan has no group {name!r}. Its groups: {', '.join(plan.groups) or 'none'}.")
    if choice not in plan.shape.choices[name]:
        raise Refused(f"{choice!r} is not a choice in {name!r}. Its choices: {', '.join(plan.shape.choices[name])}.")
    draft = plan.draft()
    backtracking.take(draft, choice, reason, at)
    return revised(plan, draft, f"{name} was switched to {choice}: {reason}".removesuffix(": "), at)


def stop(plan: Plan, reason: str) -> Plan:
    draft = plan.draft()
    draft.steer(status="stopped", stop_requested=True, stop_reason=reason)
    return draft


def resume(plan: Plan) -> Plan:
    if stuck := dead_ends(plan):
        raise Refused(f"The group {stuck[0]!r} has no choice left. Add one, or switch to one that failed.")
    draft = plan.draft()
    draft.steer(stop_requested=False, redirect_requested=False)
    if plan.control.status == "stopped":
        draft.steer(status="running", stop_reason=None, stall_count=0)
    return draft


def require_running(plan: Plan) -> None:
    """Refuse a new claim in a stopped plan. What is claimed already may still be finished."""
    if (why := why_stopped(plan)) or plan.control.stop_requested:
        remedy = "Add a choice, or switch to one" if dead_ends(plan) else "`thoughtdag plan resume` restarts it"
        raise Refused(f"The plan is stopped: {why or 'a stop was requested'}. {remedy}.")


def _with_parts(plan: Plan, parts: Sequence[Part], splits: tuple[Decomposition, ...], at: str) -> Plan:
    draft = plan.draft(same_shape=False)
    draft.decompositions += splits
    for part in parts:
        _require_name(part.id, "An atom's id")
        if part.id in draft.atoms:
            raise Refused(f"The plan already has an atom {part.id!r}. Choose another id.")
        needs = tuple(dict.fromkeys(part.depends_on))
        draft.atoms[part.id] = Atom(part.id, part.description, "pending", needs, part.or_group)
        if part.or_group:
            _require_name(part.or_group, "A group's name")
            group = draft.groups.get(part.or_group, OrGroup())
            draft.groups[part.or_group] = replace(group, choices=tuple(dict.fromkeys((*group.choices, part.id))))
    draft.require_sound()
    for part in parts:
        name = draft.shape.group_of.get(part.id)
        if name is None or draft.groups[name].chosen is not None:
            continue
        if draft.groups[name].failed:
            backtracking.take(draft, part.id, f"{part.id} was added", at)
        else:
            draft.groups[name] = replace(draft.groups[name], selected=part.id)
    return revised(plan, draft, f"{', '.join(part.id for part in parts)} was added", at)


def _require_name(name: str, what: str) -> None:
    if not name or name != name.strip() or len(name) > LONGEST_NAME or any(character < " " for character in name):
        raise Refused(f"{what} must be one line of 1 to {LONGEST_NAME} characters with no space at its ends: {name!r}.")


def _require_workable(plan: Plan, id: str) -> None:
    """Refuse an atom that is neither ready nor in progress."""
    atom = plan.atom(id)
    for choice in plan.shape.choices_around(id):
        name = plan.shape.group_of[choice]
        if plan.groups[name].chosen != choice:
            what = "is" if choice == id else f"is a part of {choice!r},"
            how = "failed" if choice in plan.groups[name].failed else "is not selected"
            raise Refused(f"{id!r} {what} a choice in the group {name!r} that {how}. Switch to it first.")
    if atom.status == "resolved":
        raise Refused(f"{id!r} is resolved already. Reopen it first.")
    if atom.status == "pending" and (awaited := blockers(plan, id)):
        raise Refused(f"{id!r} is not ready: it waits for {', '.join(awaited)}.")
