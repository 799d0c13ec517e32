"""Deduplication of the messages in a stored record, so that a prompt that many samples share is stored once."""

import json

from thoughtdag.graph import Json, codec

FORMAT = "thoughtdag.packed"
VERSION = 1


def packed(result: Json) -> Json:
    """The result with its messages in a table, or as it is if no message is repeated."""
    graph = result.get("graph") if isinstance(result, dict) else None
    if not isinstance(graph, dict) or graph.get("format") != codec.FORMAT:
        return result
    numbers: dict[tuple[str, ...], int] = {}
    nodes, uses = [], 0
    for node in graph["nodes"]:
        if messages := node.get("messages"):
            uses += len(messages)
            node = node | {"messages": [numbers.setdefault(_row(m), len(numbers)) for m in messages]}
        nodes.append(node)
    if uses == len(numbers):
        return result
    record = result | {"graph": graph | {"nodes": nodes}}
    return {"format": FORMAT, "version": VERSION, "messages": list(numbers), "record": record}


def unpacked(stored: Json) -> Json:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        return stored
    codec.check_format(stored, FORMAT, VERSION)
    messages = [_message(*row) for row in stored["messages"]]
    for node in stored["record"]["graph"]["nodes"]:
        if "messages" in node:
            node["messages"] = [messages[number] for number in node["messages"]]
    return stored["record"]


def _row(message: Json) -> tuple[str, ...]:
    return message["role"], message["content"], *([json.dumps(message["parts"])] if "parts" in message else ())


def _message(role: str, content: str, parts: str | None = None) -> Json:
    return {"role": role, "content": content} | ({"parts": json.loads(parts)} if parts else {})
