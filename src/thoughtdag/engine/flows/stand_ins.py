"""Values that stand in for replies that an estimate has not asked for."""

import contextlib
import json
from typing import Any

from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.graph import Json

LIST_ITEMS = 3
_DEEPEST = 6


def stand_in(prompt: Prompt[Any, *tuple[Any, ...]], schema: Json, tokens: int) -> Any:
    """A value of the prompt's type. A text has about so many tokens."""
    text = ("word " * tokens)[: 4 * tokens]
    examples = [json.dumps(_example(schema, schema, 0))] if schema else []
    for reply in (*examples, text):
        with contextlib.suppress(Exception):  # It is the user's parser, and these are not real replies.
            return prompt.reply.read(reply)
    return None


def _example(schema: Json, root: Json, depth: int) -> Json:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return None
    if "$ref" in schema:
        return _example(root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2]), root, depth + 1)
    if "const" in schema or "enum" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _example(choices[0], root, depth + 1)
    match schema.get("type"):
        case "object":
            return {name: _example(each, root, depth + 1) for name, each in schema.get("properties", {}).items()}
        case "array" if "prefixItems" in schema:
            return [_example(each, root, depth + 1) for each in schema["prefixItems"]]
        case "array":
            items = min(max(LIST_ITEMS, schema.get("minItems", 0)), schema.get("maxItems", LIST_ITEMS))
            return [_example(schema.get("items"), root, depth + 1)] * max(items, schema.get("minItems", 0))
        case "string":
            return "word"
        case "integer" | "number":
            return min(max(1, schema.get("minimum", 1)), schema.get("maximum", float("inf")))
        case "boolean":
            return True
    return None
