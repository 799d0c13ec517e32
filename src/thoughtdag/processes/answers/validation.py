"""Validate a person's answer when it is submitted."""

import json

from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.processes.answers.attachments import kept_copy
from thoughtdag.processes.elements import Decision, Element
from thoughtdag.processes.execution.preflight import check_depth
from thoughtdag.processes.numbers import as_written, plain
from thoughtdag.processes.schemas import Mismatch, Schema


def checked_output(element: Element, given: object, store: str) -> Json:
    """The output as it is recorded: an option's name, or a value of its type with a copy of each file."""
    check_depth(given, "The answer")
    output, schema = plain(given), element.schema
    if isinstance(element.work, Decision):
        return _option(element.id, element.work, output)
    if schema is None:
        return output
    if not schema.fields:
        return _checked(element.id, schema, output)
    extra = {}
    if isinstance(output, dict) and not element.output:  # evidence without types takes more than it requires
        extra = {name: output.pop(name) for name in list(output) if name not in schema.fields}
    output = _checked(element.id, schema, {} if output is None else output)
    return output | extra | {name: kept_copy(output[name], store) for name in schema.files if output[name]}


def _option(id: str, decision: Decision, output: Json) -> str:
    if isinstance(output, dict) and len(output) == 1:
        (output,) = output.values()
    chosen = as_written(output)
    if chosen not in decision.options:
        given = "none was given" if output is None else f"{chosen!r} is not one of them"
        raise InputError(f"The options of {id} are {', '.join(decision.options)}, and {given}. Give one as --output.")
    return chosen


def _checked(id: str, schema: Schema, output: Json) -> Json:
    try:
        return schema.checked(output)
    except Mismatch as mismatch:
        problems, message = mismatch.problems, f"{id} was not recorded: {mismatch}."
    if schema.fields:
        example = json.dumps({name: "PATH" if name in schema.files else "..." for name in schema.fields})
        if set(problems.values()) == {"is missing"}:
            message = f"{id} still lacks {', '.join(problems)}. Give --output '{example}'."
        elif "" in problems:
            message += f" Give --output '{example}'."
    error = InputError(message)
    error.details["problems"] = problems
    raise error
