"""Build a form's controls from a declared type, and parse a submitted form into an answer."""

import contextlib
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from starlette.datastructures import UploadFile

from thoughtdag.errors import StoreError
from thoughtdag.graph import Json
from thoughtdag.inbox.tasks import InboxTask
from thoughtdag.processes.numbers import as_written, json_or_text
from thoughtdag.processes.schemas import Schema
from thoughtdag.runtime.storage.store import is_shared

Form = Mapping[str, str | UploadFile]

_LONGEST_NAME = 200
"""Bytes."""


@dataclass(frozen=True, slots=True)
class FormField:
    field: str
    """Empty where the answer is a single value."""
    schema: Schema
    earlier: Json
    """The value that is being corrected, or was sent back."""

    @property
    def name(self) -> str:
        return quote(self.field) or "output"

    @property
    def is_lines(self) -> bool:
        """A list that is written one item to a line."""
        return self.schema.type == "list" and (self.schema.items or Schema()).type not in ("list", "object")

    @property
    def choices(self) -> dict[str, str]:
        """Each value to choose from, with its label."""
        options = {"true": "Yes", "false": "No"} if self.schema.type == "boolean" else {}
        options |= {option: option for option in self.schema.options}
        return options | ({"": "No answer"} if options and self.schema.optional else {})

    @property
    def hint(self) -> str:
        if self.is_lines:
            return "One to a line."
        if self.schema.type in ("list", "object"):
            return "As JSON."
        ending = {"number": ". Write decimals with a point.", "integer": "."}.get(self.schema.type)
        return self.schema.expected.capitalize() + ending if ending else ""

    def problems_among(self, problems: Mapping[str, str]) -> list[str]:
        """The validation messages about this control, worded to follow its label."""
        own = re.compile(rf"{re.escape(self.field)}($|[.\[].*)")
        return [f"{found[1]} {problem}" for name, problem in problems.items() if (found := own.match(name))]

    def text(self, form: Form | None) -> str:
        """The control's content: what was just submitted, or else the earlier value."""
        if form is not None:
            return given.replace("\r\n", "\n") if isinstance(given := form.get(self.name), str) else ""
        if self.is_lines and isinstance(self.earlier, list):
            return "\n".join(map(as_written, self.earlier))
        return "" if self.earlier is None else as_written(self.earlier)

    def value(self, form: Form, folder: Path) -> Json:
        if self.schema.type == "file":
            upload = form.get(self.name)
            if isinstance(upload, UploadFile) and upload.filename:
                return str(_saved(upload, folder / uuid.uuid4().hex[:8]))
            return self.earlier and self.earlier["path"]  # text is never taken for a path on this machine
        if not (text := self.text(form).strip()):
            return [] if self.is_lines and not self.schema.optional else None
        if self.is_lines:
            return [_read(self.schema.items or Schema(), line.strip()) for line in text.split("\n") if line.strip()]
        return _read(self.schema, text)


def controls_of(task: InboxTask) -> list[FormField]:
    request, earlier = task.request, task.request.previous
    if request.kind == "approval":
        return []
    schema = Schema("choice", options=request.options) if request.options else task.element.schema
    if schema is None or not schema.fields:
        return [FormField("", schema or Schema(optional=True), earlier)]
    return [FormField(name, each, (earlier or {}).get(name)) for name, each in schema.fields.items()]


@contextlib.contextmanager
def answer_in(form: Form, task: InboxTask, store: str) -> Iterator[Json]:
    """The answer, with its uploads saved beside the store. They are removed again unless it is recorded."""
    uploads = Path(".thoughtdag/uploads" if is_shared(store) else f"{store}-uploads")
    folder = uploads / uuid.uuid4().hex
    try:
        values = {control.field: control.value(form, folder) for control in controls_of(task)}
        yield values.get("", values)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _read(schema: Schema, text: str) -> Json:
    return json_or_text(text) if schema.type == "any" else schema.from_text(text)


def _saved(upload: UploadFile, folder: Path) -> Path:
    name = re.sub(r"[^\w .,()+-]", "_", re.split(r"[/\\]", upload.filename or "")[-1])
    path = folder / (name.encode()[-_LONGEST_NAME:].decode(errors="ignore").strip(". ") or "file")
    try:
        folder.mkdir(parents=True)
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    except OSError as error:
        raise StoreError(f"The upload cannot be saved: {error.strerror}. Nothing was recorded.") from error
    return path
