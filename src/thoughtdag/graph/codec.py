"""Encoding and decoding of graphs as versioned JSON."""

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from thoughtdag.errors import GraphError
from thoughtdag.graph.marks import Mark
from thoughtdag.graph.messages import Message
from thoughtdag.graph.nodes import Content, Edge, Given, Json, Node

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")

FORMAT = "thoughtdag.graph"
VERSION = 2
"""Version 2 adds the parts of messages."""
CONTENTS: dict[str, type[Content]] = {kind.kind: kind for kind in get_args(Content)}
MARKS: dict[str, type[Mark]] = {kind.kind: kind for kind in get_args(Mark)}


def encode_graph(nodes: Iterable[Node], marks: Iterable[Mark]) -> Json:
    encoded = [
        {"id": node.id, "kind": node.content.kind, **encode(node.content), "edges": _encode_all(node.edges)}
        for node in nodes
    ]
    return {
        "format": FORMAT,
        "version": VERSION,
        "nodes": encoded,
        "marks": [{"kind": mark.kind, **encode(mark)} for mark in marks],
    }


def decode_graph(data: Json) -> tuple[list[Node], list[Mark]]:
    check_format(data, FORMAT, VERSION)
    try:
        nodes = [
            Node(
                decode(str, entry["id"]),
                decode(_kind_of(entry, CONTENTS), entry),
                decode(tuple[Edge, ...], entry["edges"]),
            )
            for entry in data["nodes"]
        ]
        return nodes, [decode(_kind_of(entry, MARKS), entry) for entry in data["marks"]]
    except KeyError as error:
        raise GraphError(f"The graph is damaged: the key {error} is missing.") from error
    except TypeError as error:
        raise GraphError("The graph is damaged: its nodes and marks must be lists of objects.") from error


def check_format(data: Json, name: str, newest: int) -> None:
    if not isinstance(data, dict) or data.get("format") != name or not isinstance(data.get("version"), int):
        raise GraphError(f'This is not a {name} document, which has "format": "{name}" and a "version".')
    if data["version"] > newest:
        raise GraphError(
            f"This {name} document has version {data['version']}, and this thoughtdag reads up to {newest}. "
            "Upgrade thoughtdag."
        )


def encode(record: Any) -> dict[str, Json]:
    """The fields of a slotted dataclass, without the deep copy that `dataclasses.asdict` makes."""
    if type(record) is Message and not record.parts:
        return {"role": record.role, "content": record.content}
    if type(record) is Given and not record.name:
        return {"value": record.value}
    return {
        name: _encode_all(value) if isinstance(value := getattr(record, name), tuple) else value
        for name in record.__slots__
    }


def decode(kind: type[T], data: Json) -> T:
    try:
        decoded: T = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    except ValueError as error:
        raise GraphError(f"The document is damaged. {kind.__name__}: {first_problem(error)}.") from error
    return decoded


def first_problem(error: ValueError) -> str:
    """An error in one line. Of a pydantic error, which has many, the first problem."""
    if not hasattr(error, "errors"):
        return str(error)
    first = error.errors()[0]
    place = ".".join(str(part) for part in first["loc"])
    return f"{place}: {first['msg']}" if place else str(first["msg"])


def _encode_all(items: tuple[Any, ...]) -> list[Json]:
    return [encode(item) if hasattr(item, "__slots__") else item for item in items]


def _kind_of(entry: Json, kinds: dict[str, type[T]]) -> type[T]:
    if entry["kind"] not in kinds:
        raise GraphError(f"The graph has the unknown kind {entry['kind']!r}. A newer thoughtdag may read it.")
    return kinds[entry["kind"]]


@functools.cache
def _adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
