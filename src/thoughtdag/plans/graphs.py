"""Convert a plan to a `Graph`, for the views and the exporters."""

from thoughtdag.graph import Edge, Graph, Node, Task
from thoughtdag.plans import briefings, readiness
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.structure import AnyOf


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
