"""Loading a plan or a process, from a file, a run's id or an object, as a graph of tasks."""

import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from thoughtdag import plans, processes
from thoughtdag.engine.runtime.storage.store import StoreChoice, open_store
from thoughtdag.graph import Edge, Graph, Node, Task
from thoughtdag.plans import briefings, readiness
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.readiness import why_stopped
from thoughtdag.plans.storage.file_access import is_plan
from thoughtdag.plans.structure import AnyOf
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


def plan_graph(plan: Plan) -> Graph:
    """One Task of type "atom" for each atom, and one of type "group" for each OR group.

    An edge leads from what is awaited to what waits: "needs" from a dependency, "and" from a child to its parent,
    and "or" from a choice to its group. Only an atom is ever "ready", and in a stopped plan it is "stopped" instead.
    """
    shape, states, graph = plan.shape, _states(plan), Graph()
    prefix = "or:"
    while any(prefix + name in plan.atoms for name in plan.groups):
        prefix += ":"

    def name(unit: str | AnyOf) -> str:
        return unit if isinstance(unit, str) else prefix + unit.group

    for unit in shape.order:
        if isinstance(unit, AnyOf):
            task = _group(plan, unit.group, states)
            edges = [Edge(choice, "or") for choice in shape.choices[unit.group]]
        else:
            task = Task(plan.atoms[unit].description.strip() or unit, "atom", states[unit], _facts(plan, unit))
            parts = set(map(shape.unit, shape.children.get(unit, ())))
            edges = [Edge(name(each), "and" if each in parts else "needs") for each in shape.waits_for[unit]]
        graph.add(Node(name(unit), task, tuple(edges)))
    return graph


def _states(plan: Plan) -> dict[str, str]:
    halted = plan.control.status == "stopped" or plan.control.stop_requested
    return {id: "stopped" if halted and state == "ready" else state for id, state in readiness.states(plan).items()}


def _group(plan: Plan, name: str, states: dict[str, str]) -> Task:
    """The node of an OR group. Nobody works on it: it waits for its selected choice."""
    if (chosen := plan.groups[name].chosen) is None:
        return Task(name, "group", "failed", {"last failure": "no choice is left"})
    state = states[chosen] if states[chosen] in ("resolved", "not selected") else "blocked"
    return Task(name, "group", state, {"selected": chosen})


def _facts(plan: Plan, id: str) -> dict[str, str]:
    atom, group = plan.atoms[id], plan.shape.group_of.get(id)
    failure = readiness.why_failed(plan, id) if group and id in plan.groups[group].failed else atom.last_failure
    facts = {"claimed by": atom.claimed_by, "last failure": failure}
    if binding := plan.bindings.get(id):
        facts |= {"summary": binding.summary, "artifacts": ", ".join(binding.artifacts)}
    else:
        facts["notes"] = "\n".join(briefings.notes(plan, id))
        for result in briefings.earlier(plan, id)[-1:]:
            facts["earlier summary"], facts["earlier artifacts"] = result["summary"], ", ".join(result["artifacts"])
            facts["reopened because"] = result["reason"]
    return {label: fact for label, fact in facts.items() if fact}
