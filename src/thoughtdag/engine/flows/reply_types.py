"""Structured output: the JSON schema for a prompt's reply type, and the parsing of a reply into that type."""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, Generic, TypeVar, cast

from thoughtdag.engine.flows.stable_values import with_ordered_sets
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.codec import first_problem
from thoughtdag.inputs import latex_json

R = TypeVar("R")

_FENCE = re.compile(r"^```\w*\s*|\s*```$")

# JSON's readers refuse so many digits. The upper bound keeps the conversion, which is quadratic, quick.
_HUGE_INTEGER = re.compile(r'(?:\{\s*"value"\s*:\s*)?"?(-?\d{4000,100000})"?\s*\}?')


class ReplyType(Generic[R]):
    schema: Json = None
    instruction = ""

    def __init__(self, kind: Any, parse: Callable[[str], R] | None) -> None:
        if inspect.isfunction(kind):
            raise InputError("@prompt needs the type of the reply, as in @prompt(str).")
        self.kind = kind
        self._parse: Callable[[str], Any] = parse or (str if kind is str else self._from_json)
        if parse is None and kind is not str:
            self._describe(kind)

    def read(self, text: str, *, may_be_empty: bool = False) -> R:
        """The value in a reply. Raises ValueError, with the reason, if there is none."""
        if not (text.strip() or may_be_empty):
            raise ValueError("the reply was empty")
        value: R = with_ordered_sets(self._parse(text))
        return value

    def _describe(self, kind: Any) -> None:
        from pydantic import PydanticUserError, TypeAdapter

        try:
            self._adapter: TypeAdapter[R] = TypeAdapter(kind)
            schema = schema_of(kind)
        except PydanticUserError as error:
            raise InputError(f"A reply of type {kind} cannot be read from JSON. Pass parse= to @prompt.") from error
        self._is_integer = kind is int
        self._wrapped = schema.get("type") != "object"
        if self._wrapped:  # OpenAI takes only an object at the root
            shared = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
            schema = _closed({"type": "object", "properties": {"value": schema}, "required": ["value"]}) | shared
        self.schema = schema
        # Servers that enforce a schema do not show it to the model, and others ignore it.
        self.instruction = f"Reply with JSON only, matching this schema: {json.dumps(schema, ensure_ascii=False)}"

    def _from_json(self, text: str) -> R:
        if self._is_integer and (digits := _HUGE_INTEGER.fullmatch(text.strip())):
            return cast(R, int(Decimal(digits[1])))
        problems = []
        for data in _readings(text):
            wrapped = self._wrapped and isinstance(data, dict) and "value" in data
            try:
                return self._adapter.validate_json(json.dumps(data["value"] if wrapped else data))
            except ValueError as error:
                problems.append(first_problem(error))
        raise ValueError(problems[0] if len(problems) > 1 else "the reply holds no JSON of the right type")


def schema_of(kind: Any) -> Json:
    """The JSON schema of a type. A dict is taken to be a schema already."""
    from pydantic import TypeAdapter

    return kind if isinstance(kind, dict) else _closed(TypeAdapter(kind).json_schema())


def _readings(text: str) -> Iterator[Json]:
    """The values that a reply may hold, likeliest first: in prose the answer comes last, after the question."""
    bare = _FENCE.sub("", text.strip())
    try:
        yield latex_json.loads(bare)[0]
    except ValueError:
        yield from reversed(list(latex_json.values_in(bare)))
    yield bare


def _closed(schema: Json) -> Json:
    if isinstance(schema, list):
        return [_closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    closed = {key: _closed(part) for key, part in schema.items()}
    if closed.get("type") == "object" and "properties" in closed:
        closed.setdefault("additionalProperties", False)
    return closed
