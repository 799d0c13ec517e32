"""What a worker is told: the context of its atom, and the problem that remains."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, TypedDict

from thoughtdag.plans.atoms import Binding
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.readiness import OPEN, standing, states, untried

LONGEST_SUMMARY = 2000
"""How many characters of one worker's text the next one gets. The plan's file keeps all of it."""


class Context(TypedDict):
    """All that a worker needs to know."""

    goal: str
    intent: str
    deliverables: str
    definition_of_done: str
    description: str
    check: str
    """The command that must succeed before the atom is resolved, or empty."""
    bindings: dict[str, dict[str, Any]]
    """The `summary` and `artifacts` of each atom that it depends on, and of its children."""
    part_of: list[str]
    """The descriptions of its ancestors, nearest first."""
    failures: list[str]
    """Why its last attempt failed, and why other choices were left."""
    notes: list[str]
    """The notes left when it, or an ancestor, was released."""
    earlier: list[dict[str, Any]]
    """Results that were undone, here and in the other choices: `atom_id`, `summary`, `artifacts` and the `reason`.

    Their files may still be on disk.
    """


class Remainder(TypedDict):
    goal: str
    atoms: list[dict[str, Any]]
    """The open atoms, each with `id`, `description`, `state`, `depends_on`, `parent` and `alternatives`."""
    bindings: dict[str, dict[str, Any]]


def notes(plan: Plan, *ids: str) -> list[str]:
    released = (event for event in plan.history if event.event == "released" and event.atom in ids)
    return [(f"{event.by}: " if event.by else "") + _capped(event.note, event.atom) for event in released]


def earlier(plan: Plan, *ids: str) -> list[dict[str, Any]]:
    """The undone results of these atoms, oldest first."""
    wanted = set(ids)
    return [
        {
            "atom_id": event.atom,
            "summary": _capped(event.summary, event.atom),
            "artifacts": list(event.artifacts),
            "reason": _capped(event.note, event.atom),
        }
        for event in plan.history
        if event.event == "reopened" and event.atom in wanted
    ]


def context(plan: Plan, id: str) -> Context:
    atom, shape = plan.atoms[id], plan.shape
    groups = {shape.group_of[choice] for choice in shape.choices_around(id)}
    turns = [turn.reason for turn in plan.trail if turn.or_group in groups]
    rivals = [choice for name in groups for choice in shape.choices[name] if choice != plan.groups[name].chosen]
    return {
        "goal": plan.goal,
        "intent": plan.purpose.intent,
        "deliverables": plan.purpose.deliverables,
        "definition_of_done": plan.purpose.definition_of_done,
        "description": atom.description,
        "check": atom.check_command,
        "bindings": _bindings(plan, standing(plan, (*shape.needs[id], *shape.children.get(id, ())))),
        "part_of": [plan.atoms[ancestor].description for ancestor in shape.ancestors(id)],
        "failures": [_capped(reason, id) for reason in (*turns, atom.last_failure) if reason],
        "notes": notes(plan, id, *shape.ancestors(id)),
        "earlier": earlier(plan, id, *shape.ancestors(id), *shape.subtree(*rivals)),
    }


def shrink(plan: Plan) -> Remainder:
    """The remaining problem. A resolved parent's result replaces its children's, unless an open atom needs one."""
    state, shape = states(plan), plan.shape
    left = [id for id in plan.atoms if state[id] in OPEN]
    needs = {id: standing(plan, shape.needs[id]) for id in left}
    needed = {each for ids in needs.values() for each in ids}
    atoms = [
        {
            "id": id,
            "description": plan.atoms[id].description,
            "state": state[id],
            "depends_on": [each for each in needs[id] if state[each] != "resolved"],
            "parent": shape.parent.get(id),
            "alternatives": [c for c in untried(plan, shape.group_of[id]) if c != id] if id in shape.group_of else [],
        }
        for id in left
    ]
    resolved = [id for id in plan.atoms if state[id] == "resolved"]
    shown = [id for id in resolved if id in needed or state.get(shape.parent.get(id, "")) != "resolved"]
    return {"goal": plan.goal, "atoms": atoms, "bindings": _bindings(plan, shown)}


def all_about(plan: Plan, id: str) -> dict[str, Any]:
    """One atom in full, for a worker whose claim had only the start of a long text."""
    atom, groups = plan.atom(id), {plan.shape.group_of[choice] for choice in plan.shape.choices_around(id)}
    return {
        **asdict(atom),
        "state": states(plan)[id],
        **asdict(plan.bindings.get(id, Binding())),
        "history": [event._asdict() for event in plan.history if event.atom == id],
        "trail": [asdict(turn) for turn in plan.trail if turn.or_group in groups],
    }


def _bindings(plan: Plan, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
    found = {id: plan.bindings.get(id, Binding()) for id in ids}
    return {id: {"summary": _capped(each.summary, id), "artifacts": list(each.artifacts)} for id, each in found.items()}


def _capped(text: str, id: str) -> str:
    if len(text) <= LONGEST_SUMMARY:
        return text
    more = len(text) - LONGEST_SUMMARY
    return f"{text[:LONGEST_SUMMARY]}\n[{more:,} more characters are cut. `plan show` with the id {id!r} gives them.]"
