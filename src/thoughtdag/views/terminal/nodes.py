"""Terminal output of `why` and `revise`: a run's nodes, by their names and values."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from thoughtdag.common.strings import counted, shorten
from thoughtdag.engine.flows.revise import Revision
from thoughtdag.engine.flows.why import Basis
from thoughtdag.graph.node_text import as_text
from thoughtdag.graph.values import as_json
from thoughtdag.views.terminal.widgets import Grid, inert, labelled

_MOST_LINES = 300
_MOST_CHANGES = 20
_DEEPEST = 10
_ID = 8


def basis_tree(nodes: list[Basis]) -> Iterator[RenderableType]:
    """Each node above those that it was made from. One that several use is shown under the first."""
    by_id, used = {node.id: node for node in nodes}, {parent for node in nodes for parent in node.parents}
    pending, seen, rows = [(node.id, 0) for node in reversed(nodes) if node.id not in used], set(), []
    while pending:
        id, depth = pending.pop()
        if id not in seen:
            seen.add(id)
            rows.append(_row(by_id[id], depth))
            pending += [(parent, depth + 1) for parent in reversed(by_id[id].parents)]
    yield Grid(rows[:_MOST_LINES])
    if len(rows) > _MOST_LINES:
        yield inert(f"There are {len(rows) - _MOST_LINES:,} more. Name a node to see its part, or give --json.", "dim")


def revision_parts(revision: Revision) -> Iterator[RenderableType]:
    changed = revision.changed
    yield inert(f"{counted(len(changed), 'node')} of {len(revision.result.graph):,} changed:", "bold")
    yield Grid(_row(node, 0) for node in changed[:_MOST_CHANGES])
    if len(changed) > _MOST_CHANGES:
        yield inert(f"and {len(changed) - _MOST_CHANGES:,} more", "dim")
    before, now = as_text(revision.before), as_text(as_json(revision.value))
    yield labelled({"Output": f"{now}, as before"} if now == before else {"Before": shorten(before, 600), "Now": now})


def _row(node: Basis, depth: int) -> list[Text]:
    name = inert("  " * min(depth, _DEEPEST) + shorten(node.name, 40), "bold")
    return [inert(node.id[:_ID], "dim"), name, inert(shorten(as_text(node.value), 160))]
