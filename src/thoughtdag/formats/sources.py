"""Traces from anywhere: a file, a folder, standard input or a run."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.formats import documents, graph_of_thoughts, plain
from thoughtdag.formats.fields import Reading, unreadable
from thoughtdag.formats.files import FilePath, open_text
from thoughtdag.formats.records import BARE, Fields, Row, layout_of, rows_of
from thoughtdag.formats.replies import format_of
from thoughtdag.graph import Json, Trace
from thoughtdag.runtime import records
from thoughtdag.runtime.store import StoreChoice, open_store

Source: TypeAlias = FilePath | Trace

_SUFFIXES = re.compile(r"\.(?:jsonl?|ndjson|[ct]sv|txt|md)(?:\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Entry:
    """One record or text, not yet read as traces: another process can do that."""

    content: Row | str | Trace
    source: str = ""
    name: str = ""
    """The id of a trace that has none of its own."""

    @property
    def document(self) -> Json:
        """Our own JSON, if that is what this is."""
        return self.content.fields if isinstance(self.content, Row) and documents.is_ours(self.content.fields) else None

    def traces(self, reading: Reading) -> Iterator[Trace]:
        content = self.content
        if isinstance(content, Trace):
            yield content
        elif isinstance(content, str):
            trace = reading.of_text(content)
            yield replace(trace, id=trace.id if trace.problem_id else self.name, source=self.source)
        else:
            for trace in reading.of_row(content):
                if self.document and trace.source:  # its lines are those of the file that it first came from
                    yield trace
                    continue
                labels = dict(trace.labels)
                variant = labels.pop("variant", None)
                id = (trace.id or self.name) + (f"/{variant}" if variant else "")
                yield replace(trace, id=id, source=self.source, line=content.line or None, labels=labels)


def read_traces(
    *sources: Source, format: str | None = None, fields: Mapping[str, str] | None = None, store: StoreChoice = None
) -> Iterator[Trace]:
    """The traces in files, folders, `-` for standard input, and runs by id, one at a time and in order.

    `format` overrides what the content looks like. `fields` gives a file's own names: `{"gold": "label"}`.
    """
    reading = Reading(format, fields or {})
    return (trace for entry in Entries(sources, reading, store) for trace in entry.traces(reading))


class Entries:
    """All entries of some sources. Each source is found at once, so a wrong name stops the work before it starts."""

    def __init__(
        self, sources: Sequence[Source], reading: Reading, store: StoreChoice = None, skip: FilePath | None = None
    ) -> None:
        if not sources:
            raise InputError("There is nothing to read. Give a file, a folder, a run's id, or - for standard input.")
        self._reading, self._store = reading, store
        self._parts: list[Iterable[Entry]] = []
        self.size = 0
        """Of all the files, in bytes."""
        self.done = 0
        for source in sources:
            if isinstance(source, Trace):
                self._parts.append([Entry(source)])
            elif not isinstance(source, str | os.PathLike):
                raise InputError(f"A source is a path, a run's id or a trace, not a {type(source).__name__}.")
            elif source != "-" and os.path.isdir(source):  # noqa: PTH112
                self._parts += [self._of_member(self._counted(path)) for path in _members(Path(source), skip)]
            elif source == "-" or os.path.exists(source):  # noqa: PTH110
                self._parts.append(self._of_file(self._counted(source)))
            else:
                self._parts.append(self._of_run(self._find_run(os.fspath(source))))

    def __iter__(self) -> Iterator[Entry]:
        return itertools.chain.from_iterable(self._parts)

    def _counted(self, path: FilePath) -> FilePath:
        with contextlib.suppress(OSError):
            self.size += Path(path).stat().st_size
        return path

    def _of_member(self, path: FilePath) -> Iterator[Entry]:
        """One bad file does not stop a folder."""
        try:
            yield from self._of_file(path)
        except InputError as error:
            yield Entry(replace(unreadable("unreadable", str(error), None, ""), id=Path(path).name, source=str(path)))

    def _of_file(self, path: FilePath) -> Iterator[Entry]:
        before, columns = self.done, self._reading.columns()
        with open_text(path) as file:
            name, count = Path(file.name).name, 0
            if (layout := layout_of(file, columns)) != "text":
                for count, row in enumerate(_grouped(rows_of(file, layout, columns)), 1):
                    self.done = before + file.position
                    yield Entry(row, file.name, f"{name}#{count}")
            elif (text := file.read()).strip():
                if file.suffix == ".json" and not self._reading.format and format_of(text) == plain.FORMAT:
                    raise InputError(f"{file.name} is not JSON. If it is a solution in words, give --format plain.")
                self.done, count = before + file.position, 1
                yield Entry(text, file.name, name)
            if not count:
                raise InputError(
                    f"{file.name} holds no traces: it {'has no records' if file.head.strip() else 'is empty'}."
                )

    def _find_run(self, name: str) -> str:
        if not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"There is no file or folder {name}.")
        from thoughtdag.runtime.runs import find_run

        with contextlib.closing(open_store(self._store, create=False)) as store:
            if not store.runs(name):
                raise InputError(f"There is no file, folder or run {name!r}. `thoughtdag runs` lists the runs.")
            return find_run(store, name).run

    def _of_run(self, run: str) -> Iterator[Entry]:
        found = False
        with contextlib.closing(open_store(self._store, create=False)) as store:
            for name, result in store.results(run):
                if isinstance(result, dict) and result.get("format") == records.FORMAT:
                    found = True
                    yield Entry(Row(Fields(result), 0), run, run if name == records.MAIN else name)
        if not found:
            raise InputError(f"The run {run} holds nothing that a model wrote. `thoughtdag runs` shows its status.")


def _members(folder: Path, skip: FilePath | None) -> list[Path]:
    skipped = None if skip is None else Path(skip).resolve()
    paths = [
        path
        for path in folder.rglob("*")
        if _SUFFIXES.search(path.name)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.name.lower().startswith(("readme", "license"))
        and path.is_file()
        and path.resolve() != skipped
    ]
    if not paths:
        raise InputError(f"The folder {folder} has no .json, .jsonl, .csv, .tsv, .txt or .md file.")
    return sorted(paths)


def _grouped(rows: Iterable[Row]) -> Iterator[Row]:
    """A list of steps, or of Graph of Thoughts operations, is one trace and not one for each item."""
    group: list[Row] = []
    for row in rows:
        fields = row.fields
        is_step = bool(row.text and fields.name_of("step_id")) and not fields.name_of("steps", "problem_id")
        ends_group = bool(group) and (graph_of_thoughts.is_totals(fields) or row.error is not None)
        if is_step or ends_group or graph_of_thoughts.is_operation(fields):
            group.append(row)
            if not ends_group:
                continue
        if group:
            yield _as_one(group)
            group = []
        if not (is_step or ends_group):
            yield row
    if group:
        yield _as_one(group)


def _as_one(rows: list[Row]) -> Row:
    pieces = [rows[0].text]
    for above, row in itertools.pairwise(rows):  # on the lines where they stood
        pieces += [",", "\n" * (row.line - above.line - above.text.count("\n")), row.text]
    error = next((row.error for row in rows if row.error), None)
    text = "[" + "".join(pieces) + ("" if error else "]")
    fields = Fields({} if error else {BARE: [row.fields for row in rows]})
    return Row(fields, rows[0].line, text, error, any(row.latex_recovered for row in rows))
