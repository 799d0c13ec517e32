"""Validate a state file: list its errors, and warn of likely mistakes."""

from collections.abc import Iterator

from thoughtdag.errors import InputError
from thoughtdag.plans.base_case import read_base_case
from thoughtdag.plans.readiness import blockers, dead_ends
from thoughtdag.plans.results import Validation
from thoughtdag.plans.storage.document import Document, Malformed
from thoughtdag.plans.storage.fields import PlanFields
from thoughtdag.plans.storage.state_file import StateFile


def validate(file: StateFile) -> Validation:
    try:
        document = file.document()
    except Malformed as error:
        return {"valid": False, "errors": [str(error)], "warnings": []}
    errors = document.errors()
    warnings = [*_odd_lines(document), *_dangling_names(document), *(() if errors else _odd_states(document))]
    try:
        with document.reading():
            read_base_case(document.fields)
    except InputError as error:
        errors.append(str(error))
    found: Validation = {"valid": not errors, "errors": errors, "warnings": warnings}
    if unread := list(dict.fromkeys(each.key for each in document.unread_keys() if not each.is_error)):
        found["unread_keys"] = unread
    return found


def _odd_lines(document: Document) -> Iterator[str]:
    for line in document.mended_lines:
        yield f"{document.name}, line {line}: This is read as the AoT Loop plugin means it, and not as YAML."
    for each in document.unread_keys():
        if not each.is_error and (each.meant or each.names_atoms):
            meant = each.meant or "depends_on"
            yield document.located(f"The key {each.key!r} has no effect. Did you mean {meant}?", each.position)
    for entry in document.fields.each("atoms"):
        id, parent = entry.name("id"), entry.nodes.get("decomposed_from")
        if parent and not parent.is_null and id not in document.written.shape.parent:
            message = f"{id!r} has decomposed_from, but is no child in decompositions, so nothing waits for it."
            yield document.located(message, parent.start)


def _dangling_names(document: Document) -> Iterator[str]:
    plan = document.written
    for name, node in document.fields.within("or_groups").nodes.items():
        group, selected = plan.groups[name], PlanFields(node, name).text("selected").strip()
        for choice in dict.fromkeys((*group.choices, *group.failed)):
            if choice not in plan.atoms:
                yield document.located(f"The choice {choice!r} of the group {name!r} names no atom.", node.start)
        if selected and selected not in group.choices:
            yield document.located(f"The group {name!r} selects {selected!r}, which is not a choice.", node.start)
    for id, node in document.fields.within("bindings").nodes.items():
        if id not in plan.atoms:
            yield document.located(f"The binding {id!r} names no atom.", node.start)


def _odd_states(document: Document) -> Iterator[str]:
    plan = document.plan
    for name in dead_ends(plan):
        yield document.located(f"The group {name!r} has no choice to work on. Add one, or switch to one.", None)
    for id, atom in plan.atoms.items():
        if atom.status != "pending" and (awaited := blockers(plan, id)):
            yield document.located(f"{id!r} is {atom.status}, but still waits for {', '.join(awaited)}.", None)
        if atom.status != "resolved" and id in plan.bindings:
            yield document.located(f"{id!r} has a binding, but is {atom.status}. Only its status counts.", None)
