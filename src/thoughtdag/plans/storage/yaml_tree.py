"""Parse YAML into a tree with each value's position in the text. Scalars stay text, so `007` is not 7."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

DEEPEST = 100
MOST_VALUES = 5_000_000
"""The limit on a document's values, with its aliases expanded."""

_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,15})?")


class Unreadable(Exception):
    """A parse error, with its character offset."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position


@dataclass(slots=True)
class YamlNode:
    start: int
    end: int
    value: "str | list[YamlNode] | dict[str, YamlNode]"
    style: str
    """Empty for a plain scalar; else its quote, `|`, `>`, "block", "flow" or "alias"."""
    plain: bool = False
    """Whether a scalar may be something other than text."""
    indent: int = 0
    """The column of a block's keys or dashes."""
    key: "YamlNode | None" = None
    size: int = 1
    inherited: "dict[str, YamlNode] | None" = field(default=None, repr=False)
    """The entries that a `<<` key brings."""

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in _NULLS

    def entries(self) -> "dict[str, YamlNode]":
        assert isinstance(self.value, dict)
        if self.inherited is None:
            return self.value
        return self.inherited | {key: node for key, node in self.value.items() if key != "<<"}

    def items(self) -> "list[YamlNode]":
        """A list's items, apart from dashes with nothing after them."""
        assert isinstance(self.value, list)
        return [item for item in self.value if item.start < item.end]

    def walk(self) -> "Iterator[YamlNode]":
        """This node and all that is written inside it, keys too, in the order of the text."""
        if self.key is not None:
            yield self.key
        yield self
        if self.style in ("block", "flow") and not isinstance(self.value, str):
            for inner in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from inner.walk()

    def data(self) -> Any:
        """As JSON. A plain scalar becomes a number only where that loses nothing."""
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.entries().items()}
        if isinstance(self.value, list):
            return [item.data() for item in self.items()]
        if self.is_null:
            return None
        if self.plain and self.value.lower() in ("true", "false"):
            return self.value.lower() == "true"
        if self.plain and _NUMBER.fullmatch(self.value):
            number = float(self.value) if "." in self.value else int(self.value)
            return number if str(number) == self.value else self.value
        return self.value


def parse(text: str) -> YamlNode | None:
    """The text's one document, or None if it has none."""
    try:
        return _Builder(text).build()
    except yaml.MarkedYAMLError as error:
        position = error.problem_mark.index
        raise Unreadable(f"this is not YAML: {error.problem}. {_advice(text, position)}", position) from error
    except yaml.reader.ReaderError as error:
        character = chr(error.character)
        raise Unreadable(f"YAML cannot hold the character {character!r}.", text.find(character)) from error


def _advice(text: str, position: int) -> str:
    nearby = "\n".join(text[: position + 1].split("\n")[-2:])
    if "\t" in nearby or "\xa0" in nearby:
        return "Use plain spaces there, not tabs or no-break spaces."
    return "Check its indentation, and put text that holds a colon, quotes or backslashes in single quotes."


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._events = yaml.parse(text, _Parser)
        self._anchors: dict[str, YamlNode] = {}

    def build(self) -> YamlNode | None:
        roots = [self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        return roots[0] if roots else None

    def _node(self, event: Any, depth: int) -> YamlNode:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.ScalarEvent):
            if event.style in ("|", ">"):
                end = self._end_of_block_scalar(start, end)
            plain = event.tag.endswith((":null", ":bool", ":int", ":float")) if event.tag else not event.style
            node = YamlNode(start, end, event.value, event.style or "", plain)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(f"*{event.anchor} names no anchor. Put text that starts with * in quotes.", start)
            return replace(self._anchors[event.anchor], start=start, end=end, style="alias", key=None)
        elif depth > DEEPEST:
            raise Unreadable(f"the YAML is nested more than {DEEPEST} deep.", start)
        else:
            node = self._collection(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _collection(self, opening: Any, depth: int) -> YamlNode:
        inner = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            inner.append(self._node(event, depth + 1))
        node = YamlNode(
            opening.start_mark.index, event.end_mark.index, inner, "flow" if opening.flow_style else "block"
        )
        node.size += sum(each.size for each in inner)
        if node.size > MOST_VALUES:
            raise Unreadable(f"the YAML holds more than {MOST_VALUES:,} values.", node.start)
        if not opening.flow_style:
            node.end, node.indent = inner[-1].end, opening.end_mark.column
        if isinstance(opening, yaml.MappingStartEvent):
            _pair_up(node, inner)
        elif not opening.flow_style and self._text[opening.end_mark.index] != "-":
            node.indent -= 1  # a list level with its key opens after its first dash
        return node

    def _end_of_block_scalar(self, start: int, end: int) -> int:
        """The parser's end lies past the empty lines that follow."""
        written = self._text[start:end]
        if re.match(r"[^|>]*[|>][0-9]?\+", written):
            return start + written.rindex("\n")
        last = written.find("\n", len(written.rstrip()))
        return end if last < 0 else start + last


def _pair_up(node: YamlNode, inner: list[YamlNode]) -> None:
    node.value = {}
    for key, value in zip(inner[::2], inner[1::2], strict=True):
        if not isinstance(key.value, str):
            raise Unreadable("a key must be text. Put text that starts with [ or { in quotes.", key.start)
        if key.value in node.value:
            raise Unreadable(f"the key {key.value!r} is there twice. Keep one.", key.start)
        value.key, node.value[key.value] = key, value
        if key.value == "<<" and key.plain:
            sources = value.value if isinstance(value.value, list) else [value]
            maps = [source.entries() for source in reversed(sources) if isinstance(source.value, dict)]
            node.inherited = {name: each for entries in maps for name, each in entries.items()}
