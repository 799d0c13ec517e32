"""Read typed values from a hand-written YAML mapping. Each error has its position in the text."""

import math
from collections.abc import Collection
from typing import TypeVar

from thoughtdag.common.strings import BOOLEANS, plain_name
from thoughtdag.plans.storage.yaml_tree import Unreadable, YamlNode

W = TypeVar("W", bound=str)


class PlanFields:
    """Typed accessors for one mapping. An absent or null mapping reads as an empty one."""

    def __init__(self, node: YamlNode | None, what: str) -> None:
        self.position, self._what = node.start if node else 0, what
        if node is not None and not node.is_null and not isinstance(node.value, dict) and node.value != []:
            raise Unreadable(f"{what} must be a mapping of `key: value` lines.", node.start)
        self.nodes = node.entries() if node is not None and isinstance(node.value, dict) else {}
        self._spellings = {plain_name(key): key for key in self.nodes}

    def node(self, key: str) -> YamlNode | None:
        if key not in self.nodes and (near := self._spellings.get(plain_name(key))):
            # As an unknown key it would be kept and never heeded.
            found = self.nodes[near]
            raise Unreadable(f"write the key {near!r} as {key!r}.", (found.key or found).start)
        node = self.nodes.get(key)
        return None if node is None or node.is_null else node

    def within(self, key: str) -> "PlanFields":
        return PlanFields(self.node(key), key)

    def each(self, key: str) -> "list[PlanFields]":
        node = self.node(key)
        if node is not None and not isinstance(node.value, list) and node.value != {}:
            raise Unreadable(f"{key} must be a list, with a dash before each entry.", node.start)
        return [PlanFields(item, f"each entry of {key}") for item in node.items()] if node and node.value else []

    def text(self, key: str) -> str:
        node = self.node(key)
        return "" if node is None else _text(node, key)

    def name(self, key: str) -> str:
        """A required name. It is text even where it reads `null`."""
        self.node(key)
        if key not in self.nodes or not (name := _text(self.nodes[key], key).strip()):
            raise Unreadable(f"{self._what} needs its {key!r}.", self.position)
        return name

    def names(self, key: str) -> tuple[str, ...]:
        """A list of names, written as a YAML list or separated by commas."""
        if (node := self.node(key)) is None:
            return ()
        if isinstance(node.value, list):
            return tuple(_text(item, f"each entry of {key}") for item in node.items())
        return tuple(name.strip() for name in _text(node, key).split(",") if name.strip())

    def ids(self, key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.strip() for name in self.names(key)))

    def word(self, key: str, words: Collection[W], default: W | None = None) -> W:
        """One of the words, in any letter case."""
        written = self.text(key)
        if not written and default:
            return default
        for word in words:
            if plain_name(word) == plain_name(written):
                return word
        raise self.complaint(key, f"must be one of {', '.join(words)}")

    def flag(self, key: str) -> bool:
        return BOOLEANS[self.word(key, BOOLEANS, "false")]

    def number(self, key: str, default: float, least: float = 0, most: float = math.inf) -> float:
        try:
            number = float(self.text(key) or default)
        except ValueError:
            number = math.nan
        if not least <= number <= most or math.isinf(number):
            upper = f" to {most:g}" if math.isfinite(most) else ""
            raise self.complaint(key, f"must be a number from {least:g}{upper}")
        return number

    def count(self, key: str, default: int = 0, least: int = 0) -> int:
        if (number := self.number(key, default, least)) % 1:
            raise self.complaint(key, "must be a whole number")
        return int(number)

    def complaint(self, key: str, demand: str) -> Unreadable:
        node = self.node(key)
        return Unreadable(f"{key} {demand}, not {self.text(key)[:60]!r}.", node.start if node else self.position)


def _text(node: YamlNode, what: str) -> str:
    if not isinstance(node.value, str):
        raise Unreadable(f"{what} must be text. Put it in quotes if it holds brackets or a colon.", node.start)
    return node.value
