"""Writing graphs as Mermaid, Graphviz and GraphML, with each node's text escaped so that it is never markup."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr

from thoughtdag.analysis.formats.plain import FOLLOWS, INFERRED
from thoughtdag.common.strings import shorten
from thoughtdag.graph import Graph, Node, Replaced, Review, Score, Selection, Step, Task, Validity, Verdict
from thoughtdag.graph.node_text import text_of, title_of

_FILLS = {"good": "#d7f0dc", "bad": "#f9d3d0", "aside": "#e8e8e8", "active": "#fdf0c4"}
_TONES = {
    **dict.fromkeys(("verified", "validated", "valid", "kept", "done", "resolved"), "good"),
    **dict.fromkeys(("refuted", "failed"), "bad"),
    **dict.fromkeys(("invalidated", "invalid", "replaced", "dropped", "skipped"), "aside"),
    **dict.fromkeys(("running", "waiting", "in_progress"), "active"),
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_NOT_PLAIN_IN_MERMAID = re.compile(r"""["#$%&<>`*_\\|\[\]{};]|(?<=fa):|(?<=fa[a-z]):""")
_LONGEST_LABEL = 240
_COLUMNS = 44


@dataclass(frozen=True)
class Drawn:
    """A named graph to write. Where a file has several, `prefix` keeps their ids apart."""

    graph: Graph
    name: str
    prefix: str = ""


def to_mermaid(drawings: Iterable[Drawn]) -> Iterator[str]:
    yield "flowchart TD\n"
    for drawn in drawings:
        graph = drawn.graph
        names = {node.id: f"{drawn.prefix}n{number}" for number, node in enumerate(graph, 1)}
        if drawn.prefix:
            yield f'  subgraph {drawn.prefix} ["{_for_mermaid(shorten(drawn.name))}"]\n'
        for node in graph:
            label, tone = "<br/>".join(map(_for_mermaid, _label(graph, node))), _tone(graph, node)
            yield f'  {names[node.id]}["{label}"]{f":::{tone}" if tone else ""}\n'
        for parent, child, role in graph.edges():
            label = f'|"{_for_mermaid(shorten(role))}"|' if _is_shown(role) else ""
            yield f"  {names[parent]} {'-.->' if role in (FOLLOWS, INFERRED) else '-->'}{label} {names[child]}\n"
        if drawn.prefix:
            yield "  end\n"
    yield from (f"  classDef {tone} fill:{fill},color:#000\n" for tone, fill in _FILLS.items())


def to_graphviz(drawings: Iterable[Drawn]) -> Iterator[str]:
    yield 'digraph thoughtdag {\n  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];\n'
    for drawn in drawings:
        graph = drawn.graph
        names = {node.id: _for_graphviz(drawn.prefix + node.id) for node in graph}
        if drawn.prefix:
            yield f"  subgraph cluster_{drawn.prefix} {{\n  label={_for_graphviz(shorten(drawn.name))};\n"
        for node in graph:
            fill = f', fillcolor="{_FILLS[tone]}"' if (tone := _tone(graph, node)) else ""
            yield f"  {names[node.id]} [label={_for_graphviz(*_label(graph, node))}{fill}];\n"
        for parent, child, role in graph.edges():
            label = f" [label={_for_graphviz(shorten(role))}]" if _is_shown(role) else ""
            style = " [style=dashed]" if role in (FOLLOWS, INFERRED) else ""
            yield f"  {names[parent]} -> {names[child]}{style}{label};\n"
        if drawn.prefix:
            yield "  }\n"
    yield "}\n"


def to_graphml(drawings: Iterable[Drawn]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for key in ("name", "kind", "label", "text", "justification", "status", "witness", "facts", "role"):
        owner = {"name": "graph", "role": "edge"}.get(key, "node")
        yield f'  <key id="{key}" for="{owner}" attr.name="{key}" attr.type="string"/>\n'
    for drawn in drawings:
        graph = drawn.graph
        names = {node.id: quoteattr(_cleaned(drawn.prefix + node.id)) for node in graph}
        yield f'  <graph id="{drawn.prefix or "graph"}" edgedefault="directed">{_data(name=drawn.name)}\n'
        for node in graph:
            content = node.content
            data = _data(
                kind=title_of(content),
                label=shorten(text_of(content)),
                text=text_of(content),
                justification=content.justification if isinstance(content, Step) else "",
                status=", ".join(_states(graph, node)),
                witness="".join(verdict.witness for verdict in graph.marks(node.id, Verdict)),
                facts="\n".join(f"{k}: {v}" for k, v in content.facts.items()) if isinstance(content, Task) else "",
            )
            yield f"    <node id={names[node.id]}>{data}</node>\n"
        for parent, child, role in graph.edges():
            yield f"    <edge source={names[parent]} target={names[child]}>{_data(role=role)}</edge>\n"
        yield "  </graph>\n"
    yield "</graphml>\n"


def _states(graph: Graph, node: Node) -> list[str]:
    states = [node.content.state] if isinstance(node.content, Task) and node.content.state else []
    for mark in graph.marks(node.id):
        if isinstance(mark, Verdict | Review):
            states.append(mark.status)
        elif isinstance(mark, Validity):
            states.append("valid" if mark.valid else "invalid")
        elif isinstance(mark, Selection):
            states.append("kept" if mark.kept else "dropped")
        elif isinstance(mark, Score):
            states.append(f"score {mark.value:g}")
        elif isinstance(mark, Replaced):
            states.append("replaced")
    return list(dict.fromkeys(states))


def _tone(graph: Graph, node: Node) -> str | None:
    tones = {_TONES.get(state) for state in _states(graph, node)}
    return next((tone for tone in ("bad", "aside", "active", "good") if tone in tones), None)


def _label(graph: Graph, node: Node) -> list[str]:
    heading = " · ".join([f"{title_of(node.content)} {shorten(node.id, 24)}".strip(), *_states(graph, node)])
    return [shorten(heading), *textwrap.wrap(shorten(text_of(node.content), _LONGEST_LABEL), _COLUMNS)]


def _is_shown(role: str) -> bool:
    return role not in ("use", FOLLOWS, "")


def _cleaned(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def _for_mermaid(text: str) -> str:
    return _NOT_PLAIN_IN_MERMAID.sub(lambda match: f"#{ord(match[0])};", _cleaned(text))


def _for_graphviz(*lines: str) -> str:
    escaped = (_cleaned(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def _data(**values: str) -> str:
    return "".join(f'<data key="{key}">{escape(_cleaned(value))}</data>' for key, value in values.items() if value)
