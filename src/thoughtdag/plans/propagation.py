"""Propagate a change through a plan: resolve finished parents, and move undone results to the history."""

from thoughtdag.plans.atoms import Binding, HistoryEntry
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.readiness import blockers, open_atoms, set_aside, standing_for


def settled(plan: Plan) -> Plan:
    """The plan with each parent resolved whose children are, and with `given_up` brought up to date.

    A parent that has a check becomes ready instead, since only a command can tell whether it is done.
    """
    draft, shape, aside = plan.draft(), plan.shape, set_aside(plan)
    for id in shape.parents:
        atom = draft.atoms[id]
        if atom.status != "resolved" and not atom.check_command and id not in aside and not blockers(draft, id):
            draft.bindings[id] = joined(draft, id)
            longest = max(draft.atoms[each].iteration for each in (id, *_parts(draft, id)))
            draft.amend(id, status="resolved", iteration=longest)
    failed = shape.under(choice for group in plan.groups.values() for choice in group.failed if choice in plan.atoms)
    for id in failed ^ {id for id, atom in plan.atoms.items() if atom.given_up}:
        draft.amend(id, given_up=id in failed)
    return draft


def revised(old: Plan, draft: Plan, reason: str, at: str) -> Plan:
    """`settled`, after a change that may have reopened work. Lost results go to the history with `reason`."""
    new = settled(draft)
    if new.control.status == "completed" and open_atoms(new):
        new.steer(status="running")
    for id, binding in old.bindings.items():
        # A parent's binding that only repeats its children's is no record of its own.
        if new.bindings.get(id) is not binding and (id not in old.shape.children or binding != joined(old, id)):
            new.history += (undone(old, id, reason, at),)
    return new


def undone(plan: Plan, id: str, reason: str, at: str) -> HistoryEntry:
    binding, by = plan.bindings.get(id, Binding()), plan.atoms[id].claimed_by if id in plan.atoms else ""
    return HistoryEntry(id, "reopened", reason, by, binding.summary, binding.artifacts, at)


def _parts(plan: Plan, id: str) -> list[str]:
    return list(dict.fromkeys(standing_for(plan, child) for child in plan.shape.children[id]))


def joined(plan: Plan, id: str) -> Binding:
    """The results of a parent's children, as one."""
    bound = [plan.bindings[part] for part in _parts(plan, id) if part in plan.bindings]
    summary = "\n".join(each.summary for each in bound if each.summary)
    return Binding(summary, tuple(dict.fromkeys(path for each in bound for path in each.artifacts)))
