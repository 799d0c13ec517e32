"""Parse YAML and JSON into plain data with line numbers, within limits on size and depth."""

import bisect
import contextlib
import json
import json.scanner
import re
from dataclasses import dataclass
from typing import Any

from thoughtdag.common.strings import plain_name
from thoughtdag.errors import GraphError
from thoughtdag.graph import Json
from thoughtdag.processes.numbers import json_or_text, read_float, spelled

LARGEST_BLOCK = 200_000
"""Characters of YAML."""
DEEPEST = 40
_MOST_GROWTH = 10
"""How many times its own size a block may become through aliases."""
_TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True, slots=True)
class Place:
    file: str
    line: int

    def error(self, message: str) -> GraphError:
        error = GraphError(f"{self.file}, line {self.line}: {message}")
        error.details |= {"file": self.file, "line": self.line}
        return error


class BlockFields(dict[str, Json]):
    """A mapping that was read from a file."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.places: dict[str, Place] = {}

    def put(self, key: str, value: Json, place: Place) -> None:
        if key in self:
            raise place.error(f"{key} is given twice. Keep one.")
        self[key], self.places[key] = value, place

    def at(self, key: str) -> Place:
        return self.places.get(key, self.place)


class YamlReader:
    """Scalars stay the text that was written, so that `1.10` and `007` reach a command unchanged.

    Numbers and booleans are read as such only in front matter and under `inputMap`.
    """

    def __init__(self) -> None:
        self._start, self._room = Place("", 0), 0

    def read(self, text: str, start: Place, *, typed: bool = False) -> Json:
        """`start` is the line before the text."""
        from yaml import YAMLError

        from thoughtdag.processes.document.yaml_nodes import compose

        if len(text) > LARGEST_BLOCK:
            raise start.error(f"this block is too large: the limit is {LARGEST_BLOCK:,} characters.")
        self._start, self._room = start, _MOST_GROWTH * len(text) + 1000
        try:
            node = compose(text, DEEPEST)
        except RecursionError:
            raise self._too_deep() from None
        except (YAMLError, ValueError, OverflowError) as error:  # the last two are from an escape past Unicode
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
            line = min(mark.line, text.rstrip().count("\n")) if mark else 0
            reason = problem or str(error).partition("\n")[0]
            raise self._place(line).error(
                f"this is not YAML: {reason}. Text with : or {{ in it needs quotes."
            ) from None
        return None if node is None else self._value(node, typed, 0)

    def _value(self, node: Any, typed: bool, depth: int) -> Json:
        self._room -= 1 + (len(node.value) if node.id == "scalar" else 0)
        if self._room < 0:
            raise self._start.error("its YAML aliases make this block too large. Write the values out.")
        if depth > DEEPEST:
            raise self._too_deep()
        place, tag = self._place(node.start_mark.line), str(node.tag).removeprefix(_TAG)
        if tag not in ("str", "int", "float", "bool", "null", "timestamp", "seq", "map", "value", "merge"):
            raise place.error(f"the YAML tag {tag} is not allowed. Text that starts with ! needs quotes.")
        if node.id == "sequence":
            return [self._value(item, typed, depth + 1) for item in node.value]
        if node.id == "mapping":
            return self._mapping(node, typed, depth, self._start if depth == 0 else place)
        return None if tag == "null" else _typed(tag, node.value) if typed else node.value

    def _mapping(self, node: Any, typed: bool, depth: int, place: Place) -> BlockFields:
        fields, merged = BlockFields(place), []
        for key, item in node.value:
            at = self._place(key.start_mark.line)
            if key.id != "scalar":
                raise at.error('a key must be text. A value that starts with {{ needs quotes, as in "{{name}}".')
            value = self._value(item, typed or plain_name(key.value) == "inputmap", depth + 1)
            self._room -= len(key.value)
            if key.tag == f"{_TAG}merge":
                merged += [(each, at) for each in (value if isinstance(value, list) else [value])]
            else:
                fields.put(key.value, value, at)
        for other, at in merged:
            if not isinstance(other, dict):
                raise at.error("<< takes a mapping.")
            for name in [name for name in other if name not in fields]:
                fields.put(name, other[name], at)
        return fields

    def _place(self, line: int) -> Place:
        return Place(self._start.file, self._start.line + 1 + line)

    def _too_deep(self) -> GraphError:
        return self._start.error(f"this block is nested too deeply: the limit is {DEEPEST} levels.")


def _typed(tag: str, text: str) -> Json:
    """A boolean or a number. Anything else stays text."""
    with contextlib.suppress(ValueError, KeyError):
        match tag:
            case "bool":
                return {"true": True, "false": False}[text.lower()]
            case "int":
                return spelled(int(text, 0), text)
            case "float":
                return read_float(text)
    return text


def read_json(text: str, file: str) -> Json:
    """Each object knows the line on which it opens."""
    line_ends = [match.start() for match in re.finditer("\n", text)]
    decoder: Any = json.JSONDecoder(object_pairs_hook=list, parse_constant=str, parse_float=json_or_text)
    plain_object, plain_array, depth = decoder.parse_object, decoder.parse_array, 0

    def nested(parse: Any, start: tuple[str, int], *rest: Any) -> tuple[Any, int, Place]:
        nonlocal depth
        place = Place(file, bisect.bisect_left(line_ends, start[1]) + 1)
        if (depth := depth + 1) > DEEPEST:
            raise place.error(f"this is nested too deeply: the limit is {DEEPEST} levels.")
        value, end = parse(start, *rest)
        depth -= 1
        return value, end, place

    def located_object(*arguments: Any) -> tuple[BlockFields, int]:
        pairs, end, place = nested(plain_object, *arguments)
        fields = BlockFields(place)
        for key, value in pairs:
            fields.put(key, value, place)
        return fields, end

    decoder.parse_object, decoder.parse_array = located_object, lambda *arguments: nested(plain_array, *arguments)[:2]
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]  # C's takes no hooks
    try:
        return decoder.decode(text)
    except GraphError:
        raise
    except ValueError as error:
        raise Place(file, getattr(error, "lineno", 1)).error(
            f"this is not JSON: {getattr(error, 'msg', error)}."
        ) from None
