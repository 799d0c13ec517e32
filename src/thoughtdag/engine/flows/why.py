"""`why`: the nodes that a run's output, or any of its nodes, rests on."""

import contextlib
from dataclasses import dataclass
from typing import Any

from thoughtdag.common.strings import shorten
from thoughtdag.engine.flows.running import Result
from thoughtdag.engine.runtime.runs import find_run
from thoughtdag.engine.runtime.storage.store import Store, StoreChoice, open_store
from thoughtdag.errors import InputError
from thoughtdag.graph import Graph, Json
from thoughtdag.graph.node_text import text_of, title_of
from thoughtdag.graph.records import MAIN, Record

_MOST_NAMED = 5
_SHORTEST_ID = 4


@dataclass(frozen=True, slots=True)
class Basis:
    """One node that a value rests on.

    Attributes:
        id: The node's id, which `why` and `revise` take.
        name: Its prompt's name, its function's, the one that `given` gave it, or such as `part 3`.
        value: Its value, as JSON.
        parents: The ids of the nodes that it was made from.

    Example:
        >>> result = given("owl", name="bird").map(len).run(model=str)
        >>> [(each.name, each.value) for each in why(result)]
        [('bird', 'owl'), ('len', 3)]
    """

    id: str
    name: str
    value: Json
    parents: tuple[str, ...]


def why(run: str | Result[Any], node: str | None = None, *, store: StoreChoice = None) -> list[Basis]:
    """List what a run's output rests on: the replies that were kept, down to the parts of the input.

    Args:
        run: A run's id, or a flow's result.
        node: Ask about this node instead: its id, the start of its id, or a name that only it has.
        store: Where the run is stored.

    Returns:
        The nodes, each after its parents. For a run that did not end, those behind the place where it stopped.

    Raises:
        InputError: There is no such run or node, or the run is not that of one flow.

    Example:
        >>> count = prompt(int)(lambda part: part)
        >>> parts = split(given("Peru is high. Chad is dry."), tokens=4)
        >>> result = parts.for_each(lambda part: generate(count, part).first()).reduce(sum).run(model=len)
        >>> [each.name for each in why(result, "part 2")]
        ['given', 'part 2']
    """
    if isinstance(run, Result):
        record = Record(run.graph, run.outputs, run.samples)
    else:
        with contextlib.closing(open_store(store, create=False)) as opened:
            record = record_of_flow(opened, find_run(opened, run).run)
    graph = record.graph
    ends = [find_node(graph, node)] if node else record.outputs or ([record.stop.node] if record.stop else [])
    wanted = {*ends, *graph.ancestors(*ends)}
    return [basis_of(graph, each.id) for each in graph if each.id in wanted]


def basis_of(graph: Graph, id: str) -> Basis:
    content = graph[id].content
    value = content.value if hasattr(content, "value") else text_of(content)
    return Basis(id, title_of(content), value, graph[id].parents)


def record_of_flow(store: Store, run: str) -> Record:
    if (stored := store.result(run, MAIN)) is None:
        raise InputError(
            f"Run {run} has no flow's graph. It may be an eval or a process, or have been killed before it ended."
        )
    return Record.from_json(stored)


def find_node(graph: Graph, name: str) -> str:
    """The id of the node that has this id, this name, or an id that starts so."""
    if name in graph:
        return name
    found = [node for node in graph if title_of(node.content) == name]
    found = found or [node for node in graph if len(name) >= _SHORTEST_ID and node.id.startswith(name)]
    if not found:
        raise InputError(f"The run has no node {name!r}. `thoughtdag why RUN` lists them.")
    if len(found) > 1:
        some = ", ".join(f"{node.id[:8]} ({shorten(text_of(node.content), 30)})" for node in found[:_MOST_NAMED])
        raise InputError(f"{len(found):,} nodes are named {name!r}. Name one by its id, such as {some}.")
    return found[0].id
