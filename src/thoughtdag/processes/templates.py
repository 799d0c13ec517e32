"""Fill in `{{client.name}}` templates. It takes one pass, so a value is never read as a template itself."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping

from thoughtdag.graph import Json
from thoughtdag.processes.expressions import ExpressionError, Reads, evaluate, reads_of, undefined_name
from thoughtdag.processes.numbers import as_written

_HOLE = re.compile(r"""\{\{((?:"\{\{"|[^{}])*+)\}\}""")
_KEY = re.compile(r"""\.([\w-]+)|\[(?:"([^"\\]*)"|'([^'\\]*)'|(\d+))\]""")
_PATH = re.compile(rf"([^\W\d][\w-]*)(?:{_KEY.pattern})*")


def fill(template: Json, names: Mapping[str, Json]) -> Json:
    """Fill in each string in a value. A string that is just one placeholder takes the type of its value."""
    if isinstance(template, dict):
        return {key: fill(item, names) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, names) for item in template]
    if not isinstance(template, str):
        return template
    hole = _HOLE.match(template)
    return _value(hole[1], names) if hole and hole.end() == len(template) else fill_text(template, names)


def fill_text(template: str, names: Mapping[str, Json]) -> str:
    return _HOLE.sub(lambda hole: as_written(_value(hole[1], names)), template)


def fill_known(template: str, names: Mapping[str, Json]) -> str:
    """Fill in a text for display. A placeholder that has no value yet stays as it was written."""

    def shown(hole: re.Match[str]) -> str:
        try:
            return as_written(_value(hole[1], names))
        except ExpressionError:
            return hole[0]

    return _HOLE.sub(shown, template)


def without_holes(text: str) -> str:
    return _HOLE.sub("…", text)


def has_template(text: str) -> bool:
    return bool(_HOLE.search(text))


def is_well_closed(text: str) -> bool:
    return not re.search("[{}]", without_holes(text))


def reads_in(template: Json) -> Reads:
    reads = Reads()
    for hole in _holes(template):
        if path := _path(hole):
            steps = frozenset(path[1:2] if path[0] == "steps" else ())
            reads |= Reads(frozenset(path[:1]), steps, steps if path[2:] else frozenset())
            continue
        try:
            reads |= reads_of(hole.strip())
        except ExpressionError as error:
            raise ExpressionError(f'{error}. For the braces themselves, write {{{{"{{{{"}}}}') from None
    return reads


def steps_shown(text: str) -> set[str]:
    """The steps that `fill_known` would read. Prose may have braces that are no template."""
    steps: set[str] = set()
    for hole in _HOLE.finditer(text):
        with contextlib.suppress(ExpressionError):
            steps |= reads_in(hole[0]).steps
    return steps


def with_holes_as(text: str, substitute: Callable[[str], str]) -> str:
    return _HOLE.sub(lambda hole: substitute(hole[0]), text)


def _holes(template: Json) -> Iterator[str]:
    if isinstance(template, str):
        yield from _HOLE.findall(template)
    elif isinstance(template, dict | list | tuple):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _holes(item)


def _path(hole: str) -> list[str] | None:
    """A plain path needs no CEL, and may have hyphens in it, as ids do."""
    if not (path := _PATH.fullmatch(hole.strip())) or path[1] in ("true", "false", "null"):
        return None
    return [path[1], *("".join(key) for key in _KEY.findall(path[0]))]


def _value(hole: str, names: Mapping[str, Json]) -> Json:
    if not (path := _path(hole)):
        return evaluate(hole.strip(), names)
    if path[0] not in names:
        raise undefined_name(path[0])
    value = names[path[0]]
    for depth, key in enumerate(path[1:], 1):
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            raise ExpressionError(f"{{{{{hole.strip()}}}}} has no value: {'.'.join(path[:depth])} has no {key}")
    return value
