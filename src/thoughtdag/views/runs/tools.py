"""Reading a tool call's name, arguments and result from its node in a run's graph."""

from dataclasses import dataclass

from thoughtdag.graph import Effect, Node
from thoughtdag.graph.node_text import as_text
from thoughtdag.views.runs.values import readable


@dataclass(frozen=True, slots=True)
class ShownCall:
    name: str
    arguments: str
    result: str
    """What it returned, or its error."""
    failed: bool


def tool_call(node: Node) -> ShownCall | None:
    content = node.content
    if not isinstance(content, Effect) or not isinstance(content.value, dict):
        return None
    if all(edge.role != "tool" for edge in node.edges):
        return None
    value, failed = content.value, "error" in content.value
    arguments = readable(value["arguments"]) if value.get("arguments") else ""
    result = as_text(value["error"]) if failed else readable(value.get("result"))
    return ShownCall(content.function, arguments, result, failed)
