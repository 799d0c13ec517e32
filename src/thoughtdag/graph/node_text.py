"""The text and the title of a node of any kind, for exports and drawings."""

import json

from thoughtdag.graph.nodes import Content, Effect, Json, Step, Task, Turn, Unparsable


def text_of(content: Content) -> str:
    if isinstance(content, Step | Turn):
        return content.text
    if isinstance(content, Task):
        return content.label
    return content.reply if isinstance(content, Unparsable) else as_text(content.value)


def title_of(content: Content) -> str:
    """What sort of thing the node is: its role, its type, or the function or prompt that made it."""
    for name in ("role", "type", "function", "prompt", "name"):
        if title := getattr(content, name, ""):
            return title
    return content.kind


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def call_text(call: Effect) -> str:
    """A tool call as `name(arguments) → result`."""
    value = call.value if isinstance(call.value, dict) else {"result": call.value}
    ending = f" ✗ {as_text(value['error'])}" if "error" in value else ""
    ending = f" → {as_text(value['result'])}" if "result" in value else ending
    return f"{call.function}({as_text(value.get('arguments') or '')}){ending}"
