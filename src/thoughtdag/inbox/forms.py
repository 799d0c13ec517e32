"""Build a form's controls from a declared type, and parse a submitted form into an answer."""

import contextlib
import re
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from starlette.datastructures import UploadFile

from thoughtdag.errors import StoreError
from thoughtdag.graph import Json
from thoughtdag.inbox.tasks import InboxTask
from thoughtdag.processes.answers.attachments import uploads_of
from thoughtdag.processes.numbers import as_written, json_or_text
from thoughtdag.processes.schemas import Schema

Form = Mapping[str, str | UploadFile]

_LONGEST_NAME = 200
"""Bytes."""
_HELD = re.compile(r"[0-9a-f]{32}/[\w,()+-][\w .,()+-]*")
_HELD_SECONDS = 24 * 3600


@dataclass(frozen=True, slots=True)
class FormField:
    field: str
    """Empty where the answer is a single value."""
    schema: Schema
    earlier: Json
    """The value that is being corrected, or was sent back."""
    within: tuple[str, ...] = ()
    """The fields of the objects that hold it."""

    @property
    def path(self) -> str:
        return ".".join((*self.within, self.field))

    @property
    def name(self) -> str:
        return "/".join(quote(each, safe="") for each in (*self.within, self.field)) or "output"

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
            return f"As JSON, in the form {_shape(self.schema)}"
        ending = {"number": ". Write decimals with a point.", "integer": "."}.get(self.schema.type)
        return self.schema.expected.capitalize() + ending if ending else ""

    def problems_among(self, problems: Mapping[str, str]) -> list[str]:
        """The validation messages about this control, worded to follow its label."""
        own = re.compile(rf"{re.escape(self.path)}($|[.\[].*)")
        return [f"{found[1]} {problem}" for name, problem in problems.items() if (found := own.match(name))]

    def text(self, form: Form | None) -> str:
        """The control's content: what was just submitted, or else the earlier value."""
        if form is not None:
            return given.replace("\r\n", "\n") if isinstance(given := form.get(self.name), str) else ""
        if self.is_lines and isinstance(self.earlier, list):
            return "\n".join(map(as_written, self.earlier))
        return "" if self.earlier is None else as_written(self.earlier)

    def held(self, form: Form | None) -> str:
        """The file that was chosen before the form came back, as `FOLDER/NAME` among the held uploads."""
        token = form.get(f"%held:{self.name}") if form else None
        return token if isinstance(token, str) and _HELD.fullmatch(token) else ""

    def value(self, form: Form, held: Path) -> Json:
        if self.schema.type == "file":
            if token := self.held(form):
                return str(held / token) if (held / token).is_file() else None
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
    return list(_controls(schema, earlier, ()))


def _controls(schema: Schema, earlier: Json, within: tuple[str, ...]) -> Iterator[FormField]:
    """An object with declared fields gets a control for each. All of an optional object may be left empty."""
    for name, each in schema.fields.items():
        own = (earlier or {}).get(name)
        if within and schema.optional:
            each = replace(each, optional=True)
        yield from _controls(each, own, (*within, name)) if each.fields else [FormField(name, each, own, within)]


def with_uploads_held(form: Form, task: InboxTask, store: str) -> Form:
    """The form with each chosen file saved, so that it is still there if the form comes back."""
    held, fields = uploads_of(store) / "held", dict(form)
    for old in (folder for folder in held.glob("*") if time.time() - folder.stat().st_mtime > _HELD_SECONDS):
        shutil.rmtree(old, ignore_errors=True)
    for control in (each for each in controls_of(task) if each.schema.type == "file"):
        if isinstance(upload := form.get(control.name), UploadFile) and upload.filename:
            fields[f"%held:{control.name}"] = _saved(upload, held / uuid.uuid4().hex).relative_to(held).as_posix()
    return fields


@contextlib.contextmanager
def answer_in(form: Form, task: InboxTask, store: str) -> Iterator[Json]:
    """The answer. Once it is recorded, the run has copies of its files, and the held ones are removed."""
    held, controls, answer = uploads_of(store) / "held", controls_of(task), dict[str, Json]()
    for control in controls:
        value, holder = control.value(form, held), answer
        if value in (None, []) and control.within and control.schema.optional:
            continue
        for name in control.within:
            holder = holder.setdefault(name, {})
        holder[control.field] = value
    yield answer.get("", answer)
    for token in filter(None, (control.held(form) for control in controls)):
        shutil.rmtree((held / token).parent, ignore_errors=True)


def _shape(schema: Schema) -> str:
    """Such as `[{"item": text, "price": a number}]`."""
    if schema.type == "list":
        return f"[{_shape(schema.items or Schema())}, …]"
    if schema.type == "object":
        fields = (
            f'"{name}": {_shape(each)}{" (optional)" if each.optional else ""}' for name, each in schema.fields.items()
        )
        return "{" + (", ".join(fields) or '"name": a value, …') + "}"
    return schema.expected


def _read(schema: Schema, text: str) -> Json:
    return json_or_text(text) if schema.type == "any" else schema.from_text(text)


def _saved(upload: UploadFile, folder: Path) -> Path:
    name = re.sub(r"[^\w .,()+-]", "_", re.split(r"[/\\]", upload.filename or "")[-1])
    path = folder / (name.encode()[-_LONGEST_NAME:].decode(errors="ignore").strip(". ") or "file")
    try:
        folder.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True)
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    except OSError as error:
        raise StoreError(f"The upload cannot be saved: {error.strerror}. Nothing was recorded.") from error
    return path
