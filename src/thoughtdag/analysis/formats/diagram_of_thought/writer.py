"""Writing a trace as a Diagram of Thought. No critic or summary is made up for a trace that has none."""

import re
from collections import defaultdict
from collections.abc import Iterator

from thoughtdag.analysis.formats.node_ids import numbered, repairs
from thoughtdag.analysis.graders import find_answer
from thoughtdag.graph import Graph, Node, Proposition, Relation, Review, Step, Trace, Turn
from thoughtdag.graph.node_text import text_of
from thoughtdag.inputs import latex_json

_MISTAKABLE = re.compile(r"[@\r`]|<[/a-z]|problem|proposer|critic|summari", re.IGNORECASE)


def to_diagram(trace: Trace) -> str:
    """With records where the trace declares its parents, else with role tags alone."""
    graph, replaced = trace.graph, repairs(trace)
    numbers = numbered(trace, list(graph))
    marks = _marks(graph, numbers)
    parts = []
    for id, number in numbers.items():
        node = graph[id]
        role = _role(node)
        lines = [f"<{role}>"]
        if trace.declares_parents:
            repair = f" replaces={numbers[replaced[id]]}" if id in replaced else ""
            lines += [f"@node id={number} role={role}{repair}", *_edges(node, numbers), *marks[id]]
        if isinstance(node.content, Step) and node.content.justification:
            lines.append(f"Justification: {_raw(node.content.justification)}")
        parts.append([*lines, as_free_text(text_of(node.content))])
    if parts:
        parts[0][1:1] = _problem_and_answer(trace)
    return "\n".join("\n".join(lines) + "\n" for lines in parts)


def as_free_text(text: str) -> str:
    """The text, as a raw block if any of it could be taken for a record or a tag, or be trimmed."""
    return _raw(text) if _MISTAKABLE.search(text) or text != text.strip() else text


def _raw(text: str) -> str:
    return f"@@len={len(text.encode('utf-8', 'surrogatepass'))}@@{text}"


def _role(node: Node) -> str:
    return node.content.role if isinstance(node.content, Turn) else "proposer"


def _problem_and_answer(trace: Trace) -> Iterator[str]:
    """The problem and the answer as labelled blocks, where no node states them."""
    if trace.problem and not any(_role(n) == "problem" and text_of(n.content) == trace.problem for n in trace.graph):
        yield f"Problem: {_raw(trace.problem)}"
    if trace.answer and (trace.final is None or find_answer(text_of(trace.graph[trace.final].content)) != trace.answer):
        yield f"Answer: {_raw(trace.answer)}"


def _edges(node: Node, numbers: dict[str, int]) -> Iterator[str]:
    kinds = dict.fromkeys(
        (edge.parent, edge.role if edge.role in ("critique", "refine") else "use") for edge in node.edges
    )
    return (f"@edge src={numbers[parent]} dst={numbers[node.id]} kind={kind}" for parent, kind in kinds)


def _marks(graph: Graph, numbers: dict[str, int]) -> dict[str, list[str]]:
    """Each mark's record, under the last node that it names."""
    records = defaultdict(list)
    for mark in graph.all_marks():
        if isinstance(mark, Review):
            ends = {"target": mark.node, "just": mark.just}
            record = "@status target={target} mark=" + mark.status + (" just={just}" if mark.just else "")
        elif isinstance(mark, Relation):
            ends = {"src": mark.node, "dst": mark.other, "witness": mark.witness}
            record = f"@{mark.relation} src={{src}} dst={{dst}}" + (" witness={witness}" if mark.witness else "")
        else:
            if isinstance(mark, Proposition):
                value = latex_json.dumps(mark.value).replace("@", "\\u0040")
                records[mark.node].append(f"@prop id={numbers[mark.node]} {value}")
            continue
        named = {name: id for name, id in ends.items() if id is not None}
        ids = [*named.values(), *([mark.by] if isinstance(mark, Review) else [])]
        if all(id in numbers for id in ids):
            records[max(ids, key=numbers.__getitem__)].append(
                record.format_map({k: numbers[v] for k, v in named.items()})
            )
    return records
