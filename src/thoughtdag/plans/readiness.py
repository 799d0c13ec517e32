"""Queries on a plan: which atoms are ready or blocked, and whether the plan is stopped or finished."""

from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

from thoughtdag.plans.plan import Plan

State: TypeAlias = Literal["ready", "blocked", "in progress", "resolved", "failed", "not selected"]
OPEN: tuple[State, ...] = ("ready", "blocked", "in progress")


def standing_for(plan: Plan, id: str) -> str:
    """The atom itself or, for a choice, whichever its group has selected."""
    name = plan.shape.group_of.get(id)
    return id if name is None else plan.groups[name].chosen or id


def satisfied(plan: Plan, id: str) -> bool:
    name = plan.shape.group_of.get(id)
    counted = id if name is None else plan.groups[name].chosen
    return counted is not None and plan.atoms[counted].status == "resolved"


def blockers(plan: Plan, id: str) -> list[str]:
    """The dependencies and children that this atom still waits for."""
    awaited = (*plan.shape.needs[id], *plan.shape.children.get(id, ()))
    return standing(plan, (each for each in awaited if not satisfied(plan, each)))


def set_aside(plan: Plan) -> set[str]:
    """The unselected and the failed choices, and their descendants."""
    losers = [id for id, name in plan.shape.group_of.items() if plan.groups[name].chosen != id]
    return plan.shape.under(losers)


def states(plan: Plan) -> dict[str, State]:
    aside = set_aside(plan)
    failed = {choice for group in plan.groups.values() for choice in group.failed}

    def state(id: str) -> State:
        if id in aside:
            return "failed" if id in failed else "not selected"
        if plan.atoms[id].status == "pending":
            return "ready" if _is_free(plan, id) else "blocked"
        return "resolved" if plan.atoms[id].status == "resolved" else "in progress"

    return {id: state(id) for id in plan.atoms}


def ready(plan: Plan) -> list[str]:
    return list(each_ready(plan))


def each_ready(plan: Plan) -> Iterator[str]:
    """The ready atoms in the file's order. It is lazy, since a run calls it after every atom."""
    aside = set_aside(plan)
    for id, atom in plan.atoms.items():
        if atom.status == "pending" and id not in aside and _is_free(plan, id):
            yield id


def open_atoms(plan: Plan) -> list[str]:
    return [id for id, state in states(plan).items() if state in OPEN]


def is_finished(plan: Plan) -> bool:
    """Whether the plan has atoms, and all that it needs are resolved."""
    return bool(plan.atoms) and not open_atoms(plan) and not dead_ends(plan)


def untried(plan: Plan, name: str) -> list[str]:
    """A group's choices that have not failed."""
    return [choice for choice in plan.shape.choices[name] if choice not in plan.groups[name].failed]


def dead_ends(plan: Plan) -> list[str]:
    """The OR groups that the plan needs, and that have no choice left."""
    aside, shape = set_aside(plan), plan.shape
    return [
        name
        for name, choices in shape.choices.items()
        if choices and plan.groups[name].chosen is None and shape.parent.get(choices[0]) not in aside
    ]


def why_stopped(plan: Plan) -> str | None:
    """Why the plan is stopped, or None. The file records an exhausted group by its name alone."""
    reason = plan.control.stop_reason
    if plan.control.status != "stopped":
        return None
    return f"the group {reason!r} has no choice left" if reason in plan.groups else reason or "no reason was given"


def why_failed(plan: Plan, choice: str) -> str:
    """The latest reason in the trail for a choice's failure. Empty if it was marked as failed by hand."""
    name, under = plan.shape.group_of[choice], tuple(f"{id} failed" for id in plan.shape.subtree(choice))
    reasons = (turn.reason for turn in reversed(plan.trail) if turn.or_group == name)
    # The AoT Loop plugin's agents put a word before the id.
    return next((reason for reason in reasons if reason.removeprefix("Auto-backtrack: ").startswith(under)), "")


def next_iteration(plan: Plan, id: str) -> int:
    """The iteration number of the atom's next attempt: one more than that of any attempt that it follows."""
    shape = plan.shape
    failed = [each for choice in shape.choices_around(id) for each in plan.groups[shape.group_of[choice]].failed]
    followed = (id, *standing(plan, shape.needs[id]), *shape.ancestors(id), *failed)
    return 1 + max(plan.atoms[each].iteration for each in followed if each in plan.atoms)


def _is_free(plan: Plan, id: str) -> bool:
    for awaited in plan.shape.waits_for[id]:
        counted = awaited if isinstance(awaited, str) else plan.groups[awaited.group].chosen
        if counted is None or plan.atoms[counted].status != "resolved":
            return False
    return True


def standing(plan: Plan, ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(standing_for(plan, id) for id in ids))
