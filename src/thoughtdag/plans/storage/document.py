"""`Document`: one version of a state file, parsed into a plan, and rewritten to hold a changed plan."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from thoughtdag.errors import InputError, Refused
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.propagation import settled
from thoughtdag.plans.storage.fields import PlanFields
from thoughtdag.plans.storage.front_matter import FileText, text_of
from thoughtdag.plans.storage.plugin_lines import mended
from thoughtdag.plans.storage.sections import new_sections, read_plan, sections_of
from thoughtdag.plans.storage.unread_keys import UnreadKey, unread_keys
from thoughtdag.plans.storage.yaml_tree import Unreadable, YamlNode, parse
from thoughtdag.plans.storage.yaml_writer import block

if TYPE_CHECKING:
    from thoughtdag.plans.storage.yaml_entries import Layout

LARGEST = 64 << 20
"""Bytes."""


class Malformed(InputError):
    """The file is a plan, but one of its values is invalid."""


class Document:
    """A parsed state file. Raises InputError, with the line, if it holds no plan; `errors` lists lesser faults."""

    def __init__(self, data: bytes, name: str, known: "tuple[FileText, Layout, Plan] | None" = None) -> None:
        """`known` describes data that we have just written, which is then parsed only on demand."""
        self.data, self.name = data, name
        self.mended_lines: list[int] = []
        """The lines that the AoT Loop plugin wrote and YAML would misread. The next write repairs them."""
        if known:
            self._text, self._layout, self.written = known
            self.plan = settled(self.written)
            return
        if len(data) > LARGEST:
            raise InputError(f"{name} is too large for a plan: the limit is {LARGEST >> 20} MB.")
        try:
            text = text_of(data)
        except UnicodeDecodeError as error:
            raise InputError(f"{name} is not text. Save it as UTF-8.") from error
        yaml, lines = mended(text.yaml)
        self._text, self.mended_lines = text._replace(yaml=yaml), [n + 1 + text.before.count("\n") for n in lines]
        self.written = self._contents[0]

    @cached_property
    def fields(self) -> PlanFields:
        with self.reading():
            fields = PlanFields(self._root, "the plan")
            if fields.node("atoms") is None and "atoms" not in fields.nodes:
                raise Unreadable("this is not a plan: its YAML has no `atoms`.", self._root.start)
        return fields

    @cached_property
    def plan(self) -> Plan:
        """The validated plan, with any parents resolved that a hand edit left waiting. The next write saves that."""
        if errors := self.errors():
            more = f" `thoughtdag plan validate` lists all {len(errors)} errors." if len(errors) > 1 else ""
            raise InputError(errors[0] + more)
        return settled(self.written)

    def unread_keys(self) -> list[UnreadKey]:
        return list(unread_keys(self.fields, self.written.atoms))

    def errors(self) -> list[str]:
        first: dict[str | None, int] = {}
        found = [
            self.located(f"The id {id!r} is there twice. Give each atom its own.", position)
            for id, position in self._contents[1]
            if first.setdefault(id, position) != position
        ]
        found += [
            self.located(f"Write the key {each.key!r} as {each.meant!r}, or else rename it.", each.position)
            for each in self.unread_keys()
            if each.is_error
        ]
        return found + [self.located(each.message, first.get(each.atom)) for each in self.written.shape.problems]

    def sections(self) -> dict[str, Any]:
        """The whole front matter as JSON, with defaults filled in."""
        known = {"objective": {"goal": self.plan.goal}, **sections_of(self.plan)}
        sections: dict[str, Any] = _overlaid(self._root.data(), known)
        return sections | {"corrections": sections.get("corrections") or []}

    def holding(self, plan: Plan) -> "Document":
        """A copy with the fewest edits that make it hold `plan`. The edits are verified by parsing them again."""
        from thoughtdag.plans.storage.yaml_entries import changed, yaml_of

        if self._layout and (layout := changed(self._layout, self.written, plan)):
            text = self._text._replace(yaml=yaml_of(layout))
            return Document(self._encoded(text), self.name, (text, layout, plan.draft()))
        return self.rewritten(plan)

    def rewritten(self, plan: Plan) -> "Document":
        """The slow path of `holding`: patch the whole file, and parse all of it again."""
        from thoughtdag.plans.storage.yaml_patches import rewritings

        new = sections_of(plan)
        for yaml in rewritings(self._text.yaml, self._root, sections_of(self.written), new):
            data = self._encoded(self._text._replace(yaml=yaml))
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

    @cached_property
    def _root(self) -> YamlNode:
        with self.reading():
            root = parse(self._text.yaml)
            if root is None or not isinstance(root.value, dict):
                raise Unreadable("this is not a plan: it must start with YAML that has `atoms`.", 0)
        return root

    @cached_property
    def _contents(self) -> tuple[Plan, list[tuple[str, int]]]:
        fields = self.fields
        with self.reading(Malformed):
            return read_plan(fields)

    @cached_property
    def _layout(self) -> "Layout | None":
        from thoughtdag.plans.storage.yaml_entries import layout_of

        # Any other encoding is guessed from the text, so only the whole file shows how it will be read.
        return layout_of(self._text.yaml, self._root, self.written) if self._text.encoding.startswith("utf") else None

    def _encoded(self, text: FileText) -> bytes:
        if len(data := text.encoded()) > LARGEST:
            raise Refused(f"This change would take {self.name} past {LARGEST >> 20} MB, so it was not made.")
        return data


def new_file(goal: str, check: str | None, intent: str = "", deliverables: str = "", done: str = "") -> bytes:
    sections = new_sections(goal, check, intent, deliverables, done)
    return f"---\n{block(sections, 0)}---\n\n# Original Prompt\n\n{goal}\n".encode(errors="replace")


def _overlaid(written: Any, known: Any) -> Any:
    if isinstance(written, dict) and isinstance(known, dict):
        return written | {key: _overlaid(written.get(key), value) for key, value in known.items()}
    if isinstance(written, list) and isinstance(known, list) and len(written) == len(known):
        return list(map(_overlaid, written, known))
    return known
