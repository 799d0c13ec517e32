"""The reader of `Controller.output_graph` in spcl/graph-of-thoughts. That has no ids or edges; no edge is invented."""

from collections.abc import Sequence

from thoughtdag.graph import Computed, Graph, Json, Node, Score, Trace, Validity
from thoughtdag.graph.findings import finding
from thoughtdag.graph.node_text import as_text

FORMAT = "graph-of-thoughts"
TOTALS = ("prompt_tokens", "completion_tokens", "cost")


def is_operation(value: Json) -> bool:
    return isinstance(value, dict) and "operation" in value and "thoughts" in value


def is_totals(value: Json) -> bool:
    return isinstance(value, dict) and bool(value) and set(value) <= set(TOTALS)


def read_operations(entries: Sequence[Json], lines: Sequence[int]) -> Trace:
    """A thought's id is its place: "3.2" is the second thought of the third operation."""
    graph, findings = Graph(), []
    labels: dict[str, Json] = {}
    final = answer = solved = None
    problem = ""
    for number, (entry, line) in enumerate(zip(entries, lines, strict=True), 1):
        if is_totals(entry):
            labels |= entry
            continue
        if not is_operation(entry) or not isinstance(entry["thoughts"], list):
            message = "An operation needs its name and a list of thoughts."
            findings.append(finding("bad-step", message, None, line, as_text(entry)))
            continue
        name = as_text(entry["operation"])
        labels.setdefault("operations", []).append(name)
        for position, state in enumerate(entry["thoughts"]):
            id = graph.add(Node(f"{number}.{position + 1}", Computed(name, state))).id
            if type(score := _item(entry, "scores", "scored", position)) in (int, float) and abs(score) < 1e300:
                graph.mark(Score(id, score, name))
            if isinstance(valid := _item(entry, "validity", "validated", position), bool):
                graph.mark(Validity(id, valid, name))
            if isinstance(right := _item(entry, "problem_solved", "compared_to_ground_truth", position), bool):
                graph.mark(Validity(id, right, "ground truth"))
            if position == 0:  # of the thoughts that the last operation leaves, the first is the answer
                fields = state if isinstance(state, dict) else {}
                final, answer, solved = id, fields.get("current"), right if isinstance(right, bool) else solved
                problem = problem or as_text(fields.get("original", ""))
    if not graph:
        findings.append(finding("no-steps", "No operation has a thought.", line=lines[0] if lines else None))
    stated = None if answer is None else as_text(answer)
    return Trace(graph, FORMAT, False, final, stated, problem, findings=tuple(findings), labels=labels, solved=solved)


def _item(entry: dict[str, Json], values: str, flags: str, position: int) -> Json:
    """A thought's value in one of an operation's lists, unless the flags say that it is only a default."""

    def at(name: str) -> Json:
        listed = entry.get(name)
        return listed[position] if isinstance(listed, list) and position < len(listed) else None

    return None if at(flags) is False else at(values)
