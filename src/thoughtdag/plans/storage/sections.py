"""Convert between a `Plan` and the sections of its state file."""

import json
from dataclasses import asdict, replace
from typing import Any, get_args

from thoughtdag.plans.atoms import (
    Atom,
    AtomStatus,
    Binding,
    Control,
    Decomposition,
    HistoryEntry,
    Limits,
    OrGroup,
    PlanStatus,
    Purpose,
    TrailEntry,
)
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.storage.fields import PlanFields
from thoughtdag.plans.storage.yaml_tree import Unreadable

VERSION_KEY, VERSION = "thoughtdag_plan", 1
HISTORY = "atom_history"
FOR_PLUGIN = "aot_loop"
"""The AoT Loop plugin offers every pending atom, and takes the last `status` line in one, however deep."""
_WHEN_SET = ("or_group", "claimed_by", "claimed_at", "runner", "attempts", "last_failure", "iteration", "check_command")
_UNSAID = "See the goal"
_ATOM_STATUSES: tuple[AtomStatus, ...] = get_args(AtomStatus)
_PLAN_STATUSES: tuple[PlanStatus, ...] = get_args(PlanStatus)


def read_plan(root: PlanFields) -> tuple[Plan, list[tuple[str, int]]]:
    """The plan, and each atom's id with its position. Of atoms that share an id, the plan has the first."""
    if root.count(VERSION_KEY, VERSION) > VERSION:
        raise Unreadable("this plan was written by a newer thoughtdag. Upgrade to read it.", root.position)
    atoms: dict[str, Atom] = {}
    places = []
    for entry in root.each("atoms"):
        atom = _atom(entry)
        atoms.setdefault(atom.id, atom)
        places.append((atom.id, entry.position))
    objective = root.within("objective")
    limits = objective.within("constraints")
    plan = Plan(
        goal=objective.text("goal"),
        limits=Limits(**{name: limits.count(name, default, 1) for name, default in asdict(Limits()).items()}),
        control=_control(root.within("control")),
        atoms=atoms,
        decompositions=tuple(
            Decomposition(e.name("parent"), e.ids("children"), e.text("reason")) for e in root.each("decompositions")
        ),
        groups=_groups(root.within("or_groups"), atoms),
        bindings={
            id: _binding(PlanFields(node, f"the binding of {id!r}"))
            for id, node in root.within("bindings").nodes.items()
        },
        trail=tuple(
            TrailEntry(
                entry.text("or_group"), entry.text("selected") or None, entry.text("reason"), entry.text("timestamp")
            )
            for entry in root.each("trail")
        ),
        history=tuple(map(_event, root.each(HISTORY))),
        purpose=Purpose(
            *(_prose(objective, key) for key in ("background_intent", "deliverables", "definition_of_done"))
        ),
    )
    return plan, places


def sections_of(plan: Plan) -> dict[str, Any]:
    """The sections that the rules can change, in the file's format."""
    return {
        "control": asdict(plan.control),
        "atoms": [_atom_entry(atom) for atom in plan.atoms.values()],
        "decompositions": [_entry(split) for split in plan.decompositions],
        "or_groups": {name: _entry(group) for name, group in plan.groups.items()},
        "bindings": {id: _entry(binding) for id, binding in plan.bindings.items()},
        "trail": [_entry(turn) for turn in plan.trail],
        HISTORY: [_event_entry(event) for event in plan.history],
    }


def new_sections(goal: str, check: str | None, intent: str, deliverables: str, done: str) -> dict[str, Any]:
    """The sections of a new file, with every key that the AoT Loop plugin needs before it starts."""
    objective = {
        "goal": goal,
        "base_case": {"type": "command", "value": check} if check else None,
        "background_intent": intent or _UNSAID,
        "deliverables": deliverables or _UNSAID,
        "definition_of_done": done or ("The base case passes" if check else "Every atom is resolved"),
        "constraints": asdict(Limits()),
    }
    sections = {VERSION_KEY: VERSION, "objective": objective, **sections_of(Plan()), "corrections": []}
    return sections | {"control": asdict(Control()) | {"prev_pending_count": -1}}


def _entry(record: Any) -> dict[str, Any]:
    values = ((name, getattr(record, name)) for name in record.__slots__)
    return {name: list(value) if isinstance(value, tuple) else value for name, value in values}


def _atom_entry(atom: Atom) -> dict[str, Any]:
    entry = {key: value for key, value in _entry(atom).items() if value or key not in _WHEN_SET}
    if entry.pop("given_up"):
        entry[FOR_PLUGIN] = {"status": "failed"}
    return entry


def _event_entry(event: HistoryEntry) -> dict[str, Any]:
    return {key: value for key, value in (event._asdict() | {"artifacts": list(event.artifacts)}).items() if value}


def _atom(entry: PlanFields) -> Atom:
    return Atom(
        id=entry.name("id"),
        description=entry.text("description"),
        status=entry.word("status", _ATOM_STATUSES, "pending"),
        depends_on=entry.ids("depends_on"),
        or_group=entry.text("or_group").strip(),
        claimed_by=entry.text("claimed_by"),
        claimed_at=entry.text("claimed_at"),
        runner=entry.text("runner"),
        attempts=entry.count("attempts"),
        last_failure=entry.text("last_failure"),
        iteration=entry.count("iteration"),
        given_up=FOR_PLUGIN in entry.nodes,
        check_command=entry.text("check_command"),
    )


def _prose(section: PlanFields, key: str) -> str:
    """A value that is meant for a reader. People also write these as lists and mappings."""
    node = section.nodes.get(key)
    if node is None or node.is_null or node.value == _UNSAID:
        return ""
    return node.value if isinstance(node.value, str) else json.dumps(node.data(), ensure_ascii=False)


def _event(entry: PlanFields) -> HistoryEntry:
    event, note, by, summary = map(entry.text, ("event", "note", "by", "summary"))
    return HistoryEntry(entry.name("atom"), event, note, by, summary, entry.names("artifacts"), entry.text("timestamp"))


def _binding(entry: PlanFields) -> Binding:
    return Binding(entry.text("summary"), entry.names("artifacts"))


def _control(section: PlanFields) -> Control:
    return Control(
        section.word("status", _PLAN_STATUSES, "pending"),
        section.count("iteration"),
        section.count("stall_count"),
        section.flag("stop_requested"),
        section.text("stop_reason") or None,
        section.flag("redirect_requested"),
    )


def _groups(section: PlanFields, atoms: dict[str, Atom]) -> dict[str, OrGroup]:
    """An atom is a choice if its group lists it or if it names the group: files have either, or both."""
    groups = {}
    for name, node in section.nodes.items():
        entry = PlanFields(node, f"the group {name!r}")
        groups[name] = OrGroup(entry.ids("choices"), entry.text("selected").strip() or None, entry.ids("failed"))
    for atom in atoms.values():
        if atom.or_group and atom.id not in (group := groups.get(atom.or_group, OrGroup())).choices:
            groups[atom.or_group] = replace(group, choices=(*group.choices, atom.id))
    for name, group in groups.items():
        if group.selected not in atoms or group.selected not in group.choices:
            untried = (choice for choice in group.choices if choice in atoms and choice not in group.failed)
            groups[name] = replace(group, selected=next(untried, None))
    return groups
