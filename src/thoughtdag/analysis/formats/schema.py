"""The JSON Schema of thoughtdag's JSON exports, generated from the types that are written."""

import dataclasses
import inspect
import typing
from typing import Any

from pydantic import TypeAdapter

from thoughtdag.graph import Edge, Json, Trace, codec, records, traces
from thoughtdag.graph.samples import Sample


def json_schema() -> dict[str, Json]:
    """The schema of what `export --to json` writes: one document, or a list of them."""
    definitions: dict[str, Json] = {}

    def of(kind: Any) -> Json:
        schema = TypeAdapter(kind).json_schema()
        definitions.update(schema.pop("$defs", {}))
        return schema

    def tagged(kind: Any, **more: Json) -> Json:
        schema = of(kind)
        definitions[kind.__name__] = schema | {
            "properties": {"kind": {"const": kind.kind}, **more, **schema["properties"]},
            "required": ["kind", *more, *schema["required"]],
        }
        return _reference(kind.__name__)

    nodes = [tagged(kind, id=of(str), edges=of(list[Edge])) for kind in codec.CONTENTS.values()]
    marks = [tagged(kind) for kind in codec.MARKS.values()]
    hints = typing.get_type_hints(Trace)
    trace = {
        "description": _opening(inspect.getdoc(Trace) or ""),
        "type": "object",
        "properties": {
            field.name: _reference("Graph") if field.name == "graph" else of(hints[field.name])
            for field in dataclasses.fields(Trace)
        },
        "required": ["graph", "format", "declares_parents"],
    }
    definitions["Graph"] = _document(codec, nodes=_list_of(nodes), marks=_list_of(marks))
    definitions["Trace"] = _document(traces, trace=trace)
    definitions["Record"] = _document(
        records,
        graph=_reference("Graph"),
        outputs=of(list[str]),
        samples=of(dict[str, Sample]),
        trace={"oneOf": [_reference("Trace"), {"type": "null"}]},
    )
    for definition in definitions.values():
        if "description" in definition:
            definition["description"] = _opening(definition["description"])
    documents = [_reference(name) for name in ("Trace", "Record", "Graph")]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "thoughtdag's JSON",
        "oneOf": [*documents, _list_of(documents)],
        "$defs": dict(sorted(definitions.items())),
    }


def _opening(docstring: str) -> str:
    """A docstring without its example, which is in Python and not in JSON."""
    return docstring.partition("\n\nExample:")[0]


def _reference(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _list_of(choices: list[Json]) -> Json:
    return {"type": "array", "items": {"oneOf": choices}}


def _document(module: Any, **properties: Json) -> Json:
    properties = {
        "format": {"const": module.FORMAT},
        "version": {"enum": list(range(1, module.VERSION + 1))},
        **properties,
    }
    return {"type": "object", "properties": properties, "required": list(properties)}
