"""A PyYAML loader that builds a tree of nodes by the rules of YAML 1.2, with a limit on depth."""

import re
from typing import Any

import yaml

_SPACE = "\0 \t\r\n\x85\u2028\u2029"
_PLAIN = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    # With a leading zero it is text, such as a postal code: the versions of YAML disagree on its value.
    "int": r"[-+]?(?:0|[1-9][0-9_]*|0x[0-9a-fA-F_]+|0o[0-7_]+|0b[01_]+)",
    "float": r"[-+]?(?:(?:0|[1-9][0-9_]*)(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?",
    "merge": r"<<",
}


class _Loader(yaml.BaseLoader):  # type: ignore[misc]
    """Based on the Python loader, since the one in C has no limit on depth."""

    room: int

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.room < 0:
            raise RecursionError
        if not self.check_event(yaml.AliasEvent):
            self.anchors.pop(self.peek_event().anchor, None)  # an anchor may be defined again
        self.room -= 1
        node = super().compose_node(parent, index)
        self.room += 1
        return node

    # Between brackets PyYAML is stricter than commands are. The rest lets these be written without quotes:
    # [curl, https://example.com/?page=2], [scp, file, host:], [git, push, origin, :old], and tabs between items.

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.flow_level and self.peek() == "\t":
            self.forward()
            super().scan_to_next_token()

    def check_value(self) -> bool:
        starts_an_item = self.flow_level and self.allow_simple_key and self.peek(1) not in _SPACE
        return not starts_an_item and super().check_value()

    def check_plain(self) -> bool:
        return bool(super().check_plain() or self.peek() == ":")

    def scan_plain(self) -> Any:
        peek = super().peek

        def masked(index: int = 0) -> Any:
            letter = peek(index)
            return "_" if letter == "?" or (letter == ":" and peek(index + 1) not in _SPACE) else letter

        self.peek = masked
        try:
            return super().scan_plain()
        finally:
            del self.peek


for _tag, _pattern in _PLAIN.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)


def compose(text: str, deepest: int) -> Any:
    """The root node, or None. Raises YAMLError, or RecursionError past the limit."""
    loader = _Loader(text)
    loader.room = deepest
    return loader.get_single_node()
