"""`export`: conversion of traces, runs and graphs to JSON, DAG-MATH, Diagram of Thought and graph languages."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from thoughtdag.analysis.audits.inferred_graphs import as_dag_math, as_document, drawn_graph, thinking_as_trace
from thoughtdag.analysis.audits.problem_graph import ProblemGraph
from thoughtdag.analysis.formats import graph_languages, own_json
from thoughtdag.analysis.formats.dag_math_writer import facts_of
from thoughtdag.analysis.formats.diagram_of_thought.writer import to_diagram
from thoughtdag.analysis.formats.trace_answers import answered
from thoughtdag.analysis.readers.base import Generation
from thoughtdag.analysis.readers.entries import UNKNOWN
from thoughtdag.analysis.readers.fields import FormatChoice, ReadOptions
from thoughtdag.auditing.sources import Entries, Source
from thoughtdag.common.events import Listener
from thoughtdag.common.strings import counted
from thoughtdag.engine.runtime.storage.store import StoreChoice
from thoughtdag.errors import InputError
from thoughtdag.graph import Graph, Json, Trace
from thoughtdag.inputs import latex_json
from thoughtdag.views.scenes.problems import drawn_problem
from thoughtdag.views.sources import graph_of_problem
from thoughtdag.views.task_graphs import task_graph

_DRAWERS = {
    "mermaid": graph_languages.to_mermaid,
    "graphviz": graph_languages.to_graphviz,
    "graphml": graph_languages.to_graphml,
}
TARGETS = ("json", "dag-math", "diagram", *_DRAWERS)


@dataclass(frozen=True)
class _Item:
    trace: Trace
    document: Json = None
    """Our own JSON, where that is what was read. A run's record holds more than its trace."""


def export(
    source: Source | Graph,
    to: str = "json",
    *,
    id: str | None = None,
    problem: str | None = None,
    calls: bool = False,
    thinking: bool = False,
    format: FormatChoice = None,
    fields: Mapping[str, str] | None = None,
    store: StoreChoice = None,
    listener: Listener | None = None,
) -> str:
    """Convert traces, a run, a graph, a plan or a process to another format.

    Args:
        source: A file, a folder, `-` for standard input, a run's id, a `Trace`, a `Graph`, a plan or a process.
        to: "json", "dag-math", "diagram" (Diagram of Thought), "mermaid", "graphviz" or "graphml".
        id: Export only the trace with this id.
        problem: Export the graph of all the samples of the problem with this id. A drawing is folded, as a page is.
        calls: Export a run's graph of calls in place of its reasoning steps.
        thinking: Export the steps of the model's thinking in place of the reply's. Traces with none are left out.
        format: The format of the source's replies, or a reader or its name. Default: detected from the content.
        fields: The source's own names for fields, such as `{"gold": "label"}`.
        store: The path or URL of the store in which to look up a run's id.
        listener: Gets a notice if some traces could be read only in part.

    Returns:
        The exported text. Several traces give an array in "json" and "dag-math", and JSON Lines in "diagram".

    Raises:
        InputError: The source cannot be read, no trace matches `id` or `thinking`, `calls` is given for something
            that is not a run, or `to` is unknown or does not suit the source.

    Example:
        >>> print(export("examples/refund.lagom.md", "mermaid"))
        flowchart TD
          n1["...
    """
    if problem is not None:
        return problem_as(to, graph_of_problem([source], problem, id=id, format=format, fields=fields, store=store))
    return "".join(
        pieces_of(source, to, id, calls, ReadOptions.of(format, fields), store, listener or Listener(), thinking)
    )


def problem_as(to: str, graph: ProblemGraph) -> str:
    if (to := to.lower()) == "json":
        document = {"format": "thoughtdag.problem", "version": 1, "problem": graph.problem, "graph": graph.to_json()}
        return json.dumps(document, indent=2) + "\n"
    if to not in _DRAWERS:
        raise InputError(f"A problem's graph is not one trace, so export it to json, {', '.join(_DRAWERS)}.")
    return "".join(_DRAWERS[to]([graph_languages.Drawn(drawn_problem(graph), graph.id)]))


def pieces_of(
    source: Source | Graph,
    to: str,
    id: str | None,
    calls: bool,
    reading: ReadOptions,
    store: StoreChoice,
    listener: Listener,
    thinking: bool = False,
) -> Iterator[str]:
    """`export`, a piece at a time, so that a large file is never held whole."""
    if (to := to.lower()) not in TARGETS:
        table = f" For one row per trace, use `thoughtdag audit --table FILE.{to}`." if to in ("csv", "parquet") else ""
        raise InputError(f"Cannot export to {to!r}. The formats are {', '.join(TARGETS)}.{table}")
    if not (calls or id or reading.format) and (tasks := task_graph(source, store)):
        if to in ("dag-math", "diagram"):
            raise InputError(f"A plan or a process is not reasoning, so export it to json, {', '.join(_DRAWERS)}.")
        source = tasks.graph
    if isinstance(source, Graph):
        items = iter([_Item(Trace(source, own_json.CALLS, True, id="graph"), source.to_json())])
    else:
        items = _items(Entries([source], reading, store), reading, id, calls, listener)
    if thinking:
        traces = (item.trace for item in items)
        items = (_Item(thinking_as_trace(each)) for each in traces if each.output and each.output.thinking.strip())
    first = list(itertools.islice(items, 2))
    if not first and thinking:
        raise InputError("No trace there has any thinking.")
    if not first:
        raise InputError(f"There is no trace with the id {id!r}. `thoughtdag audit --json` lists the ids.")
    if len(first) == 1 and first[0].trace.format == UNKNOWN and to != "json":
        raise InputError(f"{_place(first[0].trace)}: {first[0].trace.findings[0].message}")
    return _written(itertools.chain(first, items), to, several=len(first) > 1)


def _items(entries: Entries, reading: ReadOptions, id: str | None, calls: bool, listener: Listener) -> Iterator[_Item]:
    malformed, first = 0, ""
    for entry in entries:
        trace = entry.trace(reading)
        trace = answered(trace) if isinstance(entry.content, Generation) else trace
        if id not in (None, trace.id):
            continue
        document = entry.document if trace.format != UNKNOWN else None
        if calls:
            if not document or "graph" not in document:
                raise InputError(f"{_place(trace)} is not a run, so it has no graph of calls.")
            document = document["graph"]
            trace = Trace(Graph.from_json(document), own_json.CALLS, True, id=trace.id)
        if errors := [found for found in trace.findings if found.severity == "error"]:
            malformed, first = malformed + 1, first or f"{_place(trace)}: {errors[0].message}"
        yield _Item(trace, document)
    if malformed:
        listener.notice(f"{counted(malformed, 'trace')} could be read only in part. {first}")


def _place(trace: Trace) -> str:
    return f"{trace.source or trace.id}{f', line {trace.line}' if trace.line else ''}"


def _written(items: Iterable[_Item], to: str, several: bool) -> Iterator[str]:
    if to == "json":
        return _json((item.document or as_document(item.trace) for item in items), several, json.dumps)
    traces = (item.trace for item in items)
    if to == "dag-math":
        return _json(map(as_dag_math, traces), several, latex_json.dumps)
    if to == "diagram" and several:  # the format holds one trace, so each is a record's reply
        return (latex_json.dumps(facts_of(trace) | {"response": to_diagram(trace)}) + "\n" for trace in traces)
    if to == "diagram":
        return map(to_diagram, traces)
    return _DRAWERS[to](
        graph_languages.Drawn(drawn_graph(trace), trace.id, f"t{number}_" if several else "")
        for number, trace in enumerate(traces, 1)
    )


def _json(values: Iterable[Json], several: bool, dumps: Callable[..., str]) -> Iterator[str]:
    for position, value in enumerate(values):
        yield (",\n" if position else "[\n") + dumps(value) if several else dumps(value, indent=2)
    yield "\n]\n" if several else "\n"
