"""Apply a change of data to YAML text by splicing, which preserves comments and formatting."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from thoughtdag.plans.storage.yaml_tree import YamlNode, parse
from thoughtdag.plans.storage.yaml_writer import after_key, block, inline, quoted

_Splice = tuple[int, int, str]
_COMMENT = re.compile(r"#[^\r\n]*")


def rewritings(text: str, root: YamlNode, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """Ways to make the change, best first. The caller takes the first that reads back as `new`."""
    yield _patched(text, root, old, new, literals=True)
    # Text over several lines would swallow a deeply indented comment after it.
    yield _patched(text, root, old, new, literals=False)
    if plain := parse(text := _without_aliases(text, root)):
        yield _patched(text, plain, old, new, literals=False)


def _patched(text: str, root: YamlNode, old: dict[str, Any], new: dict[str, Any], *, literals: bool) -> str:
    """The text, edited where `old` and `new` differ. A key that neither has is left alone.

    A list of mappings keeps its order, and their first values tell them apart. The text must end with a line end.
    """
    patch = _Patch(text, literals)
    patch.change(root, old, new, root)
    return _spliced(text, patch.splices)


def _without_aliases(text: str, root: YamlNode) -> str:
    """The text with its aliases expanded, so that changing an anchored value changes nothing else."""
    aliases = (node for node in root.walk() if node.style == "alias")
    return _spliced(text, [(node.start, node.end, inline(node.data())) for node in aliases])


def _spliced(text: str, splices: Iterable[_Splice]) -> str:
    pieces, position = [], 0
    for start, end, written in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[position:start], written]
        position = end
    return "".join([*pieces, text[position:]])


class _Patch:
    def __init__(self, text: str, literals: bool) -> None:
        self._text, self._literals = text, literals
        self.splices: list[_Splice] = []

    def change(self, node: YamlNode, old: Any, new: Any, holder: YamlNode) -> None:
        if old == new:
            return
        if (
            node.style not in ("block", "flow")
            or not node.value
            or isinstance(node.value, dict) != isinstance(new, dict)
        ):
            self._replace(node, new, holder)
        elif isinstance(node.value, dict):
            self._change_mapping(node, node.value, old or {}, new)
        elif new and isinstance(new[0], dict):
            self._change_table(node, old or [], new)
        else:
            self._change_names(node, new)

    def _change_mapping(
        self, node: YamlNode, written: dict[str, YamlNode], old: dict[str, Any], new: dict[str, Any]
    ) -> None:
        for key, value in new.items():
            if key in written:
                self.change(written[key], old.get(key), value, node)
        gone = [inner for key, inner in written.items() if key in old and key not in new]
        added = {key: value for key, value in new.items() if key not in written and value != old.get(key)}
        self._revise(node, list(written.values()), gone, added)

    def _change_table(self, node: YamlNode, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> None:
        gone, kept = [], 0
        for item, was in zip(node.items(), old, strict=False):
            if kept < len(new) and next(iter(was.values())) == next(iter(new[kept].values())):
                self.change(item, was, new[kept], node)
                kept += 1
            else:
                gone.append(item)
        self._revise(node, node.items(), gone, new[kept:])

    def _change_names(self, node: YamlNode, new: list[str]) -> None:
        gone, wanted = [], list(new)
        for item in node.items():
            if wanted and str(item.value).strip() == wanted[0]:
                del wanted[0]
            else:
                gone.append(item)
        self._revise(node, node.items(), gone, wanted)

    def _replace(self, node: YamlNode, new: Any, holder: YamlNode) -> None:
        start = node.start
        if node.style == '"' and isinstance(new, str) and quoted(new) == f'"{new}"':
            head, body = quoted(new), ""
        elif holder.style == "flow" or node.key is None:
            head, body = inline(new), ""
        else:
            head, body = after_key(str(node.key.value), new, holder.indent, literals=self._literals)
        gap = self._text[node.key.end : start] if node.key else ""
        if node.key and gap.strip() == ":" and "\n" in gap:  # the value stood below its key
            start, head = node.key.end, f": {head}".rstrip()
        elif not head:
            start = len(self._text[:start].rstrip(" "))
        elif start == node.end:  # nothing followed the colon
            head = f" {head}"
        comments = "".join(f" {comment}" for comment in self._comments(node.start, node.end, node))
        self.splices.append((start, node.end, head + comments))
        self._insert_below(node, body)

    def _revise(self, node: YamlNode, inner: Sequence[YamlNode], gone: Sequence[YamlNode], added: Any) -> None:
        leaving = {id(each) for each in gone}
        if node.style == "flow":
            self._revise_flow(node, inner, leaving, added)
            return
        if len(gone) == len(inner) and not added and node.key is not None:
            colon = self._text.index(":", node.key.end) + 1
            empty, _ = after_key(str(node.key.value), added, node.indent)
            self.splices.append((colon, colon, f" {empty}".rstrip()))
        for each in gone:
            self._remove_lines(each, node.indent)
        # The AoT Loop plugin's scripts find the end of a section by the next one, and never write to `corrections`.
        is_closed = len(inner) > 1 and (key := inner[-1].key) is not None and key.value == "corrections"
        self._insert_below(inner[-2] if is_closed else node, block(added, node.indent, literals=self._literals))

    def _insert_below(self, node: YamlNode, lines: str) -> None:
        if lines:  # inside brackets, the next line may be part of another splice
            below = self._next_line(node.end)
            self.splices.append((below, below, lines))

    def _revise_flow(self, node: YamlNode, inner: Sequence[YamlNode], leaving: set[int], added: Any) -> None:
        starts = [*((each.key or each).start for each in inner), node.end - 1]
        any_kept, last = False, node.end - 1
        for position, each in enumerate(inner):
            if id(each) not in leaving:
                any_kept = True
            else:  # it takes one comma with it
                start, end = (last, each.end) if any_kept else (starts[position], starts[position + 1])
                kept = "".join(f" {comment}\n{self._margin(start)} " for comment in self._comments(start, end, each))
                self.splices.append((start, end, kept))
            last = each.end if any_kept else starts[position + 1]
        if added:
            self.splices.append((last, last, (", " if any_kept else "") + inline(added)[1:-1]))

    def _remove_lines(self, node: YamlNode, indent: int) -> None:
        first = (node.key or node).start
        start, end = self._text.rfind("\n", 0, first) + 1, self._next_line(node.end)
        kept = "".join(f"{' ' * indent}{comment}\n" for comment in self._comments(first, end, node))
        if node.key is not None and self._text[start:first].strip():  # the line's dash belongs to the whole mapping
            start, kept = first, f"\n{kept}"
        self.splices.append((start, end, kept))

    def _comments(self, start: int, end: int, node: YamlNode) -> list[str]:
        """The comments in a span of text that holds just this node."""
        gaps = []
        for scalar in node.walk():
            if isinstance(scalar.value, str) and scalar.start >= start:
                header_end = self._next_line(scalar.start) if scalar.style in ("|", ">") else scalar.start
                gaps.append(self._text[start:header_end])
                start = scalar.end
        return [comment for gap in (*gaps, self._text[start:end]) for comment in _COMMENT.findall(gap)]

    def _next_line(self, position: int) -> int:
        return self._text.index("\n", position) + 1

    def _margin(self, position: int) -> str:
        return " " * (position - self._text.rfind("\n", 0, position))
