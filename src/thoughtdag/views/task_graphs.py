"""Loading a plan or a process, from a file, a run's id or an object, as a graph of tasks."""

import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from thoughtdag import plans, processes
from thoughtdag.engine.runtime.storage.store import StoreChoice, open_store
from thoughtdag.graph import Graph, Task
from thoughtdag.plans.graphs import plan_graph
from thoughtdag.plans.readiness import why_stopped
from thoughtdag.plans.storage.file_access import is_plan
from thoughtdag.processes.document.compiler import is_process
from thoughtdag.processes.graphs import process_graph

NOT_STARTED = "not started"


@dataclass(frozen=True)
class TaskGraph:
    title: str
    graph: Graph
    goal: str
    facts: dict[str, str]

    def shown(self) -> Graph:
        """The graph to draw. A process that has not been run shows "not started", where an export has "pending"."""
        if self.facts.get("Status") != NOT_STARTED:
            return self.graph
        tasks = ((node, node.content) for node in self.graph if isinstance(node.content, Task))
        return Graph(replace(node, content=replace(task, state=NOT_STARTED)) for node, task in tasks)


def task_graph(source: object, store: StoreChoice = None) -> TaskGraph | None:
    """The tasks of a plan's file, a process document, a process run's id, or an object for one of these. Else None."""
    if isinstance(source, str | os.PathLike):
        source = _read(os.fspath(source), store)
    if isinstance(source, plans.PlanFile):
        source = source.read()
    if isinstance(source, plans.Plan):
        facts = {"Status": source.control.status, "Stopped because": why_stopped(source) or ""}
        return TaskGraph("Plan", plan_graph(source), source.goal, facts)
    if isinstance(source, processes.Process):
        return TaskGraph(source.title or "Process", process_graph(source), "", {"Status": NOT_STARTED})
    if isinstance(source, processes.Status):
        facts = {"Run": source.run, "Status": source.status, "Error": source.error or ""}
        return TaskGraph(source.process.title or "Process", process_graph(source), "", facts)
    return None


def _read(name: str, store: StoreChoice) -> object:
    if name == "-":
        return None
    if os.path.exists(name):  # noqa: PTH110
        if not Path(name).is_file():  # a pipe can be read only once
            return None
        return plans.PlanFile(name) if is_plan(name) else is_process(name) and processes.compile(name)
    with contextlib.closing(open_store(store, create=False)) as opened:
        runs = opened.runs(name) if name else []
    runs = [info for info in runs if info.run == name] or runs
    return len(runs) == 1 and runs[0].kind == "process" and processes.status(runs[0].run, store=store)
