"""Parse the type declarations under `requires` and `output` into schemas."""

import re
from typing import get_args

from thoughtdag.graph import Json
from thoughtdag.processes.document import fields as read
from thoughtdag.processes.document.blocks import BlockFields
from thoughtdag.processes.document.fields import Form
from thoughtdag.processes.numbers import JSON_NUMBER, loads
from thoughtdag.processes.schemas import Schema, Type

_ALIASES = {"string": "text", "str": "text", "float": "number", "int": "integer", "bool": "boolean"}
_SETTINGS = {
    "number": ("min", "max"),
    "integer": ("min", "max"),
    "text": ("pattern",),
    "choice": ("options",),
    "list": ("items",),
    "object": ("fields",),
}


def output_schema(value: Json) -> Schema:
    """One type, or fields by name. A mapping is the long form of one type only if its other keys go with that."""
    if isinstance(value, BlockFields) and not _is_long_form(value):
        return _fields(value)
    if (schema := _schema(value)).type == "file":
        raise ValueError("a file needs a name, as in {report: file}")
    return schema


def required_schema(value: Json) -> Schema:
    """Names, each alone or with its type. `{file: NAME}` is a file."""
    schema = Schema("object")
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, BlockFields):
            named = {read.literal(item): Schema()}
        elif len(item) == 1 and "file" in map(str.lower, item):
            named = {read.literal(*item.values()): Schema("file")}
        elif isinstance(value, list) and "name" in item and len(item) > 1:
            named = {read.literal(item["name"]): _long_form(item, "name")}
        else:
            named = _fields(item).fields
        for name, each in named.items():
            if schema.fields.get(name, each) != each:
                raise ValueError(f"{name} is required twice")
            schema = schema.with_field(name, each)
    return schema


def _is_long_form(given: BlockFields) -> bool:
    type = given.get("type")
    return isinstance(type, str) and bool(given.keys() & set(_SETTINGS.get(_ALIASES.get(type, type), ())))


def _fields(given: Json) -> Schema:
    if not read.mapping(given):
        raise ValueError("there are no fields")
    form = Form(given, "this", list(given), ())
    return Schema("object", fields={read.literal(name): form.get(name, _schema) or Schema() for name in given})


def _schema(value: Json) -> Schema:
    if isinstance(value, BlockFields):
        return _long_form(value)
    if isinstance(value, list):
        return Schema("choice", options=_options(value))
    if (type := _type(value)) == "choice":
        raise ValueError("give the choices as a list, as in [low, high]")
    return Schema(type)


def _long_form(given: BlockFields, *more: str) -> Schema:
    type = Form(given, "this field", ["type"], ()).get("type", _type) or ("choice" if "options" in given else "any")
    known = ("type", "description", "optional", *_SETTINGS.get(type, ()), *more)
    form = Form(given, f"a field of type {type}", known, None)
    schema = Schema(
        type=type,
        description=form.get("description", read.literal) or "",
        optional=form.get("optional", read.boolean) or False,
        options=form.need("options", _options) if type == "choice" else (),
        min=form.get("min", _number),
        max=form.get("max", _number),
        pattern=form.get("pattern", _pattern),
        items=form.get("items", _schema),
        fields=(form.get("fields", _fields) or Schema()).fields,
    )
    if schema.min is not None and schema.max is not None and schema.min > schema.max:
        raise form.at("min").error("min is above max, so no value would do.")
    if schema.files or (schema.items and schema.items.type == "file"):
        raise form.place.error("a file cannot be inside a list or an object. Give it a field of its own.")
    return schema


def _type(value: Json) -> Type:
    word = read.literal(value).lower()
    type: Type = read.one_of(*get_args(Type))(_ALIASES.get(word, word))
    return type


def _options(value: Json) -> tuple[str, ...]:
    if not (options := tuple(map(read.literal, read.texts(value)))):
        raise ValueError("there are no options")
    return options


def _number(value: Json) -> float:
    if not JSON_NUMBER.fullmatch(text := read.literal(value)):
        raise ValueError(f"expected a number, not {text!r}")
    number: float = loads(text)
    return number


def _pattern(value: Json) -> str:
    try:
        return re.compile(read.literal(value)).pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
