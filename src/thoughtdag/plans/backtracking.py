"""Backtracking: select another choice in an OR group, and undo the work that depended on the old one.

Each function changes a draft of the plan in place.
"""

from collections.abc import Iterable
from dataclasses import replace

from thoughtdag.plans.atoms import OrGroup, TrailEntry
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.readiness import dead_ends, untried
from thoughtdag.plans.structure import AnyOf


def give_up(plan: Plan, choice: str, reason: str, at: str) -> None:
    """Mark a choice as failed and select the next. With none left, fail the enclosing choice, or stop the plan."""
    shape = plan.shape
    for failing in shape.choices_around(choice):
        name, under = shape.group_of[failing], list(shape.subtree(failing))
        plan.amend(failing, iteration=max(plan.atoms[id].iteration for id in under))
        for id in under:
            _reset(plan, id)
        plan.groups[name] = replace(plan.groups[name], failed=(*plan.groups[name].failed, failing))
        following = next(iter(untried(plan, name)), None)
        _select(plan, name, following, reason, at)
        if following is not None:
            return
        reason = f"{failing} failed: the group {name} has no choice left"
    plan.steer(status="stopped", stop_reason=name)


def take(plan: Plan, choice: str, reason: str, at: str) -> None:
    """Select a choice, even a failed one. Enclosing choices are selected too where their groups have no other."""
    shape, stuck = plan.shape, dead_ends(plan)
    for each in shape.choices_around(choice):
        name = shape.group_of[each]
        if each != choice and plan.groups[name].chosen is not None:
            break
        plan.groups[name] = replace(plan.groups[name], failed=tuple(c for c in plan.groups[name].failed if c != each))
        _select(plan, name, each, reason, at)
    restart(plan, stuck)


def restart(plan: Plan, stuck: list[str]) -> None:
    """Restart a plan that these exhausted groups stopped, once each has a choice again."""
    if plan.control.status == "stopped" and stuck:
        if left := dead_ends(plan):
            plan.steer(stop_reason=left[0])
        elif not plan.control.stop_requested:
            plan.steer(status="running", stop_reason=None, stall_count=0)


def _select(plan: Plan, name: str, choice: str | None, reason: str, at: str) -> None:
    shape, old = plan.shape, plan.groups[name].selected
    plan.groups[name] = replace(plan.groups[name], selected=choice)
    plan.trail += (TrailEntry(name, choice, reason, at),)
    if choice != old:
        if old:
            for id in shape.subtree(old):
                if plan.atoms[id].status == "in_progress":
                    _reset(plan, id)
        undo(plan, [AnyOf(name)])
    if not choice:
        return
    for id in shape.subtree(*shape.children.get(choice, ())):
        inner = shape.group_of.get(id)
        if inner is not None and plan.groups[inner].chosen is None:  # a fresh start for a group that was exhausted
            plan.groups[inner] = OrGroup(plan.groups[inner].choices, shape.choices[inner][0])


def undo(plan: Plan, units: Iterable[str | AnyOf]) -> None:
    """Make these atoms pending again, with every resolved or claimed atom that depends on them."""
    undone: set[str | AnyOf | None] = set(units)
    for each in plan.shape.order:
        if isinstance(each, AnyOf):
            if plan.groups[each.group].selected in undone:
                undone.add(each)
        elif plan.atoms[each].status != "pending" and not undone.isdisjoint((each, *plan.shape.waits_for[each])):
            _reset(plan, each)
            undone.add(each)


def _reset(plan: Plan, id: str) -> None:
    plan.atoms[id] = plan.atoms[id].unclaimed()
    plan.bindings.pop(id, None)
