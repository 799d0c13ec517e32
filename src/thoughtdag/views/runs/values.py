"""Formatting of a node's JSON value as readable, indented lines."""

from thoughtdag.graph import Json
from thoughtdag.graph.node_text import as_text

_DEEPEST = 6


def steps_in(value: Json) -> dict[str, str] | None:
    """The steps by id, if the value is a trace as a run's graph holds one."""
    if not isinstance(value, dict) or value.keys() != {"steps", "answer"} or not isinstance(value["steps"], dict):
        return None
    return {id: as_text(text) for id, text in value["steps"].items()}


def readable(value: Json) -> str:
    if (steps := steps_in(value)) is not None:
        return "\n".join(steps.values())
    return "\n".join(_lines(value, 0))


def _lines(value: Json, depth: int) -> list[str]:
    if not isinstance(value, dict | list) or not value or depth > _DEEPEST:
        return ["none" if value is None else as_text(value)]
    if isinstance(value, list) and all(isinstance(each, int | float) for each in value):
        return [as_text(value)]
    labelled = ((f"{key}:", each) for key, each in value.items()) if isinstance(value, dict) else None
    lines = []
    for label, each in labelled or (("•", each) for each in value):
        inner = _lines(each, depth + 1)
        if len(inner) == 1 or not labelled:
            label = f"{label} {inner.pop(0)}"
        lines += [label, *(f"  {line}" for line in inner)]
    return lines
