"""Writing a trace as DAG-MATH, with the published data set's field names."""

from thoughtdag.analysis.formats.node_ids import numbered, repairs
from thoughtdag.graph import Json, Step, Trace, Turn
from thoughtdag.graph.node_text import text_of


def to_dag_math(trace: Trace) -> dict[str, Json]:
    """The format has no place for a problem node or a critic. Parents that were never declared are not written."""
    graph, replaced = trace.graph, repairs(trace)
    numbers = numbered(trace, [n for n in graph if not isinstance(n.content, Turn) or n.content.role == "summarizer"])
    steps = []
    for id, number in numbers.items():
        content = graph[id].content
        step: dict[str, Json] = {"step_id": number, "edge": content.justification if isinstance(content, Step) else ""}
        if trace.declares_parents:
            step["direct_dependent_steps"] = [numbers[each] for each in graph.parents(id) if each in numbers] or None
        step["node"] = text_of(content)
        if replaced.get(id) in numbers:
            step["replaces"] = numbers[replaced[id]]
        steps.append(step)
    return facts_of(trace) | {"steps": steps}


def facts_of(trace: Trace) -> dict[str, Json]:
    """What is known of a trace beside its steps, under the names that the readers know."""
    facts = {
        "id": trace.id,
        "problem_id": trace.problem_id,
        "problem_text": trace.problem or None,
        "final_answer": trace.answer,
        "gold": trace.gold,
    }
    return {name: value for name, value in (facts | trace.labels | facts).items() if value is not None}
