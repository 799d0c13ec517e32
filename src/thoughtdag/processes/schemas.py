"""`Schema`: the types that evidence and step outputs may declare, and validation against them."""

import datetime
import re
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from thoughtdag.common.strings import BOOLEANS, shorten, suggestion
from thoughtdag.graph import Json
from thoughtdag.processes.numbers import JSON_NUMBER, as_written, json_or_text

Type: TypeAlias = Literal["any", "text", "number", "integer", "boolean", "date", "choice", "file", "list", "object"]

_EXPECTED = {
    "any": "a value",
    "text": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "date": "a date, as in 2030-01-31",
    "file": "a file",
    "list": "a list",
    "object": "an object",
}


class Mismatch(ValueError):
    """A value is not of its type."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("; ".join(f"{name or 'it'} {problem}" for name, problem in problems.items()))
        self.problems = problems
        """By the name of the field; the empty name is the value itself."""


@dataclass(frozen=True, slots=True)
class Schema:
    type: Type = "any"
    description: str = ""
    optional: bool = False
    options: tuple[str, ...] = ()
    min: int | float | None = None
    max: int | float | None = None
    pattern: str | None = None
    items: "Schema | None" = None
    fields: "dict[str, Schema]" = field(default_factory=dict)

    @property
    def files(self) -> list[str]:
        return [name for name, each in self.fields.items() if each.type == "file"]

    @property
    def expected(self) -> str:
        """The valid values in words, for messages."""
        if self.type == "choice":
            return f"one of {', '.join(self.options)}"
        limits = {"at least": self.min, "at most": self.max, "matching": self.pattern}
        said = [f"{words} {limit}" for words, limit in limits.items() if limit is not None]
        return ", ".join([_EXPECTED[self.type], *said, *([f"each {self.items.expected}"] if self.items else [])])

    def checked(self, value: Json, *, loosely: bool = False) -> Json:
        """The value, with null for each optional field that it lacks. Raises Mismatch.

        Args:
            value: What was given.
            loosely: Text may stand for a number or a boolean, as it does in a form or a model's reply.
        """
        if loosely and isinstance(value, str):
            value = self.from_text(value)
        if value is None or (isinstance(value, str) and not value.strip()):
            if self.optional:
                return None
            raise Mismatch({"": "is missing"})
        if self.type == "choice" and not isinstance(value, str):
            value = as_written(value)
        if not self._admits(value):
            raise Mismatch({"": f"must be {self.expected}, not {_described(value)}"})
        if self.fields:
            return self._checked_parts(self.fields, value, loosely)
        if self.items:
            items = {f"[{index}]": item for index, item in enumerate(value)}
            return list(self._checked_parts(dict.fromkeys(items, self.items), items, loosely).values())
        return value

    def from_text(self, text: str) -> Json:
        """Parse text as this type. Text that does not parse is returned for `checked` to refuse."""
        match self.type:
            case "boolean":
                return BOOLEANS.get(text.strip().lower(), text)
            case "number" | "integer":
                return json_or_text(text) if JSON_NUMBER.fullmatch(text.strip()) else text
            case "date" | "choice":
                return text.strip()
            case "list" | "object":
                return json_or_text(text)
        return text

    def to_json(self) -> Json:
        """As JSON Schema. A file is given as its path."""
        types = {"text": "string", "date": "string", "choice": "string", "file": "string", "any": None}
        facts = {
            "type": types.get(self.type, self.type),
            "format": {"date": "date", "file": "path"}.get(self.type),
            "description": self.description or None,
            "enum": list(self.options) or None,
            "minimum": self.min,
            "maximum": self.max,
            "pattern": self.pattern and f"^(?:{self.pattern})$",
            "items": self.items and self.items.to_json(),
            "properties": {name: each.to_json() for name, each in self.fields.items()} or None,
            "required": [name for name, each in self.fields.items() if not each.optional] or None,
        }
        return {name: fact for name, fact in facts.items() if fact is not None}

    def with_field(self, name: str, schema: "Schema") -> "Schema":
        return replace(self, fields=self.fields | {name: schema})

    def _admits(self, value: Json) -> bool:
        match self.type:
            case "number" | "integer":
                if isinstance(value, bool) or not isinstance(value, int if self.type == "integer" else int | float):
                    return False
                return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)
            case "text" | "file":
                return isinstance(value, str) and (not self.pattern or bool(re.fullmatch(self.pattern, value)))
            case "date":
                return isinstance(value, str) and _is_date(value)
            case "choice":
                return value in self.options
        return isinstance(value, {"boolean": bool, "list": list, "object": dict}.get(self.type, object))

    @staticmethod
    def _checked_parts(schemas: "dict[str, Schema]", given: dict[str, Json], loosely: bool) -> dict[str, Json]:
        parts, problems = {}, {}
        for name, schema in schemas.items():
            try:
                parts[name] = schema.checked(given.get(name), loosely=loosely)
            except Mismatch as error:
                for inner, problem in error.problems.items():
                    problems[name + (f".{inner}" if inner and inner[0] != "[" else inner)] = problem
        for name in [name for name in given if name not in schemas]:
            hint = suggestion(name, schemas)
            problems[shorten(name, 40) or '""'] = "is not asked for" + (f" ({hint.strip()})" if hint else "")
        if problems:
            raise Mismatch(problems)
        return parts


def _is_date(text: str) -> bool:
    try:
        return datetime.date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _described(value: Json) -> str:
    shown = shorten(as_written(value), 60)
    return f'the text "{shown}"' if isinstance(value, str) else shown
