"""A plan as a graph, for the views and the exporters."""

from thoughtdag.graph import Edge, Graph, Node, Task
from thoughtdag.plans import progress
from thoughtdag.plans.model import Plan
from thoughtdag.plans.shape import AnyOf


def plan_graph(plan: Plan) -> Graph:
    """One Task of type "atom" for each atom, and one of type "group" for each OR group.

    An edge leads from what is awaited to what waits: "needs" from a dependency, "and" from a child to its parent,
    and "or" from a choice to its group.
    """
    shape, states, graph = plan.shape, progress.states(plan), Graph()
    prefix = "or:"
    while any(prefix + name in plan.atoms for name in plan.groups):
        prefix += ":"

    def name(unit: str | AnyOf) -> str:
        return unit if isinstance(unit, str) else prefix + unit.group

    for unit in shape.order:
        if isinstance(unit, AnyOf):
            chosen = plan.groups[unit.group].chosen
            facts = {"selected": chosen} if chosen else {}
            task = Task(unit.group, "group", states[chosen] if chosen else "failed", facts)
            edges = [Edge(choice, "or") for choice in shape.choices[unit.group]]
        else:
            task = Task(plan.atoms[unit].description.strip() or unit, "atom", states[unit], _facts(plan, unit))
            parts = set(map(shape.unit, shape.children.get(unit, ())))
            edges = [Edge(name(each), "and" if each in parts else "needs") for each in shape.waits_for[unit]]
        graph.add(Node(name(unit), task, tuple(edges)))
    return graph


def _facts(plan: Plan, id: str) -> dict[str, str]:
    atom = plan.atoms[id]
    facts = {"claimed by": atom.claimed_by, "last failure": atom.last_failure}
    if binding := plan.bindings.get(id):
        facts |= {"summary": binding.summary, "artifacts": ", ".join(binding.artifacts)}
    return {label: fact for label, fact in facts.items() if fact}
