"""One state file's bytes: its encoding and line ends, its front matter, and the plan in that."""

import codecs
import contextlib
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from thoughtdag.errors import InputError, Refused
from thoughtdag.inputs.encodings import encoding_of
from thoughtdag.plans.model import Plan
from thoughtdag.plans.rules import settled
from thoughtdag.plans.storage.fields import Fields
from thoughtdag.plans.storage.patching import patched, without_aliases
from thoughtdag.plans.storage.sections import new_sections, read_plan, sections_of
from thoughtdag.plans.storage.spelling import block
from thoughtdag.plans.storage.tree import Node, Unreadable, parse

LARGEST = 64 << 20
"""Bytes."""

_OPENING = re.compile(r"(?:[ \t\r]*+(?:[#%].*+)?\n)*+(?:---|```(?:ya?ml)?(?:\s*\n---)?)[ \t\r]*(?:#.*)?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.|```)(?:\s|\Z)", re.MULTILINE)
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


class Malformed(InputError):
    """The file is a plan, and one of its values cannot be used."""


class Text:
    """A file's text in three parts, which go back into the bytes that they came from."""

    def __init__(self, data: bytes, *, whole: bool = True) -> None:
        marked = next((name for name in _MARKED if data.startswith("\ufeff".encode(name))), None)
        self._mark = "\ufeff" if marked else ""
        self._encoding = marked or encoding_of(data).removesuffix("-sig")
        text = codecs.getincrementaldecoder(self._encoding)().decode(data, whole).removeprefix("\ufeff")
        self._newline = "\r" if "\n" not in text and "\r" in text else "\n"
        if text.count("\r\n") == text.count("\n") > 0:
            self._newline = "\r\n"
        text = text.replace(self._newline, "\n")
        start = opening.end() if (opening := _OPENING.match(text)) else 0
        end = closing.start() if (closing := _CLOSING.search(text, start)) else len(text)
        self.before, self.yaml, self.after = text[:start], text[start:end].removesuffix("\n") + "\n", text[end:]

    def with_yaml(self, yaml: str) -> bytes:
        text = self._mark + (self.before + yaml + self.after).replace("\n", self._newline)
        try:
            return text.encode(self._encoding)
        except UnicodeEncodeError:  # an old Windows file that now holds another script
            return text.encode()


class Document:
    """Raises InputError, with the line, if no plan can be read at all. `errors` says what else is wrong."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name = data, name
        if len(data) > LARGEST:
            raise InputError(f"{name} is too large for a plan: the limit is {LARGEST >> 20} MB.")
        try:
            self._text = Text(data)
        except UnicodeDecodeError as error:
            raise InputError(f"{name} is not text (at byte {error.start}). Save it as UTF-8.") from error
        with self.reading():
            root = parse(self._text.yaml)
            if root is None or not isinstance(root.value, dict):
                raise Unreadable("this is not a plan: it must start with YAML that has `atoms`.", 0)
            self._root: Node = root
            self.fields = Fields(root, "the plan")
            if self.fields.node("atoms") is None and "atoms" not in self.fields.nodes:
                raise Unreadable("this is not a plan: its YAML has no `atoms`.", root.start)
        with self.reading(Malformed):
            self.written, self._places = read_plan(self.fields)

    @cached_property
    def plan(self) -> Plan:
        """With the parents resolved that a hand edit left waiting. The next write records that."""
        if errors := self.errors():
            more = f" `thoughtdag plan validate` lists all {len(errors)} errors." if len(errors) > 1 else ""
            raise InputError(errors[0] + more)
        return settled(self.written)

    def errors(self) -> list[str]:
        first: dict[str | None, int] = {}
        found = [
            self.located(f"The id {id!r} is there twice. Give each atom its own.", position)
            for id, position in self._places
            if first.setdefault(id, position) != position
        ]
        return found + [self.located(each.message, first.get(each.atom)) for each in self.written.shape.problems]

    def sections(self) -> dict[str, Any]:
        """The whole front matter as JSON, with what the file leaves unsaid filled in."""
        known = {"objective": {"goal": self.plan.goal}, **sections_of(self.plan)}
        sections: dict[str, Any] = _overlaid(self._root.data(), known)
        return sections | {"corrections": sections.get("corrections") or []}

    def holding(self, plan: Plan) -> "Document":
        """This file with the fewest changes that make it that plan. It is read back before anyone can write it."""
        old, new = sections_of(self.written), sections_of(plan)
        for yaml in self._rewritings(old, new):
            if len(data := self._text.with_yaml(yaml)) > LARGEST:
                raise Refused(f"This change would take {self.name} past {LARGEST >> 20} MB, so it was not made.")
            with contextlib.suppress(InputError):
                if sections_of((document := Document(data, self.name)).written) == new:
                    return document
        raise Refused(
            f"This change cannot be written into {self.name} exactly, so it was not made. "
            "Check that its text is valid Unicode, and write the file's YAML in plain block style."
        )

    @contextlib.contextmanager
    def reading(self, kind: type[InputError] = InputError) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            raise kind(self.located(str(error), error.position)) from error

    def located(self, message: str, position: int | None) -> str:
        if position is None:
            return f"{self.name}: {message}"
        line = 1 + self._text.before.count("\n") + self._text.yaml.count("\n", 0, position)
        return f"{self.name}, line {line}: {message}"

    def _rewritings(self, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
        yaml = self._text.yaml
        yield patched(yaml, self._root, old, new, literals=True)
        # Text over several lines would swallow a deeply indented comment after it.
        yield patched(yaml, self._root, old, new, literals=False)
        if root := parse(yaml := without_aliases(yaml, self._root)):
            yield patched(yaml, root, old, new, literals=False)


def new_file(goal: str, check: str | None) -> bytes:
    return f"---\n{block(new_sections(goal, check), 0)}---\n\n# Original Prompt\n\n{goal}\n".encode(errors="replace")


def _overlaid(written: Any, known: Any) -> Any:
    if isinstance(written, dict) and isinstance(known, dict):
        return written | {key: _overlaid(written.get(key), value) for key, value in known.items()}
    if isinstance(written, list) and isinstance(known, list) and len(written) == len(known):
        return list(map(_overlaid, written, known))
    return known
