"""Work out who may answer a node, filling in any templates among its approvers and owners."""

import contextlib
from collections.abc import Iterable, Mapping

from thoughtdag.common.strings import shorten
from thoughtdag.errors import InputError, Refused
from thoughtdag.graph import Json
from thoughtdag.processes.expressions import ExpressionError
from thoughtdag.processes.numbers import as_written
from thoughtdag.processes.state import AT_GATE, RunState
from thoughtdag.processes.templates import fill, has_template


def checked_name(name: str, what: str = "--by") -> str:
    if not name.strip():
        raise InputError(f"{what} is empty. Give the name of whoever is answering.")
    if has_template(name):
        raise Refused(f"{name} is a template, and not a person. Give the name that it stands for.")
    return name.strip()


def is_among(name: str, names: Iterable[str]) -> bool:
    """Whether the name is listed, ignoring case. An empty list admits anybody."""
    return not (known := {each.casefold() for each in names}) or name.strip().casefold() in known


def named_by(templates: Iterable[str], names: Mapping[str, Json]) -> tuple[str, ...]:
    """Fill in templates that each give one name or a list. An empty one is an error, or anybody could answer."""
    people: list[str] = []
    for template in templates:
        value = fill(template, names)
        found = value if isinstance(value, list) else [value]
        if not found or not all(map(_is_name, found)):
            raise ExpressionError(f"{template} must name somebody, and it is {shorten(as_written([value])[1:-1], 60)}")
        people += (as_written(name).strip() for name in found)
    return tuple(dict.fromkeys(people))


def may_answer(state: RunState, id: str) -> tuple[str, ...]:
    """The approvers of an open gate, or else the node's owners. Empty for anybody."""
    element, node = state.process.nodes[id], state.nodes[id]
    if node.stage not in AT_GATE:
        return node.owners
    recorded = tuple(node.last.details["approvers"])
    if element.approval and recorded == element.approval.who_may_answer(escalated=node.escalated):
        with contextlib.suppress(ExpressionError):  # version 1 of the log recorded templates unfilled
            return named_by(recorded, state.names())
    return recorded


def meant_for(state: RunState, id: str) -> tuple[str, ...]:
    """Whose inbox shows the node: those of `may_answer`, or where anybody may answer, its owner."""
    element = state.process.nodes[id]
    with contextlib.suppress(ExpressionError):
        owners = element.owners or filter(None, [element.notes.get("owner")])
        return may_answer(state, id) or named_by(owners, state.names())
    return (element.notes["owner"],)


def _is_name(value: Json) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool) and bool(as_written(value).strip())
