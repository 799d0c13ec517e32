"""Read a bare ProcessDAG: JSON that lists nodes and edges directly, with no document around them."""

import json
import re
from dataclasses import replace

from thoughtdag.graph import Json
from thoughtdag.processes.definition import Link
from thoughtdag.processes.document import fields as read
from thoughtdag.processes.document.blocks import BlockFields
from thoughtdag.processes.document.element_reader import Declaration, expression
from thoughtdag.processes.document.fields import Form
from thoughtdag.processes.document.graph_builder import check_known, topological_order
from thoughtdag.processes.elements import Decision, Element

_OPTION = re.compile(r'steps\[".*"\] == ("(?:[^"\\]|\\["\\])*")')


def bare_graph(
    declared: dict[str, Declaration], written: list[BlockFields]
) -> tuple[dict[str, Element], tuple[Link, ...]]:
    edges = tuple(dict.fromkeys(_edge(fields, declared) for fields in written))
    parents: dict[str, list[str]] = {id: [] for id in declared}
    options: dict[str, dict[str, str]] = {id: {} for id in declared}
    for edge in edges:
        parents[edge.target].append(edge.source)
        if edge.condition:
            named = _OPTION.fullmatch(edge.condition)
            options[edge.source][json.loads(named[1], strict=False) if named else edge.condition] = edge.condition
    topological_order(parents, declared)
    return {id: _with_options(each.element, options[id]) for id, each in declared.items()}, edges


def _edge(fields: BlockFields, declared: dict[str, Declaration]) -> Link:
    form = Form(fields, "this edge", ("from", "to", "type", "condition"), ())
    source, target = form.need("from", read.text), form.need("to", read.text)
    check_known((source, target), declared, form.place)
    type: Json = form.need("type", read.one_of("sequential", "conditional", "parallel", "join"))
    if type != "conditional":
        if "condition" in form:
            raise form.place.error(f"a {type} edge has no condition. Make it conditional.")
        return Link(source, target, type)
    if (origin := declared[source].element.type) not in ("condition", "decision"):
        raise form.place.error(f"a conditional edge starts at a condition or a decision, and {source} is a {origin}.")
    return Link(source, target, type, form.need("condition", expression if origin == "condition" else read.text))


def _with_options(element: Element, options: dict[str, str]) -> Element:
    if isinstance(element.work, Decision):
        return replace(element, work=replace(element.work, options=options))
    return element
