"""Reading one file: choosing the log reader that recognises it, or else the generic one."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from thoughtdag.analysis.formats import graph_of_thoughts, plain
from thoughtdag.analysis.formats.replies import format_of
from thoughtdag.analysis.readers import generic
from thoughtdag.analysis.readers.base import FileReport, Generation, Log, NoTraces, Reader
from thoughtdag.analysis.readers.chat_templates import with_open_thinking
from thoughtdag.analysis.readers.fields import TRACE_FORMATS, ReadOptions
from thoughtdag.analysis.readers.folders import is_report, is_text_report
from thoughtdag.analysis.readers.logs import READERS
from thoughtdag.errors import InputError, ThoughtdagError, describe_exception
from thoughtdag.inputs.files import InputFile
from thoughtdag.inputs.json_rows import unwrapped
from thoughtdag.inputs.plugins import find_plugin, installed_names
from thoughtdag.inputs.records import layout_of, rows_of
from thoughtdag.inputs.rows import BARE, Fields, Row


def readers_for(reading: ReadOptions) -> dict[str, Reader]:
    """The readers to try, in order, before the generic one. Plugins come before the built-in ones."""
    name, installed = reading.format, installed_names("reader")
    if name is None or name in TRACE_FORMATS:
        if reading.fields.keys() & {"solution", "steps"}:
            return {}
        # A broken plugin stops the work: without it, its logs would be read by guesswork.
        return {each: find_plugin("reader", each, ()) for each in installed} | READERS
    if name == generic.NAME and not reading.reader:
        return {}
    if reading.reader or name in READERS or name in installed or ":" in name:
        return {name: reading.reader or READERS.get(name) or find_plugin("reader", name, ())}
    formats = [*TRACE_FORMATS, *READERS, generic.NAME, *installed]
    raise InputError(f"Unknown format {name!r}. The formats are {', '.join(formats)}, or FILE.py:NAME.")


class FileReader:
    """Reads one file. `others` are read with it. `in_folder` says that it was found in a folder, not named."""

    def __init__(
        self, reading: ReadOptions, readers: dict[str, Reader], others: Sequence[Path], in_folder: bool
    ) -> None:
        self._reading, self._readers, self._others, self._in_folder = reading, readers, others, in_folder

    def contents(self, file: InputFile, report: FileReport) -> Iterator[Generation | Row]:
        columns = self._reading.columns()
        layout = "zip" if file.is_zip else layout_of(file, columns)
        if layout == "text":
            yield from self._of_text(file, report)
            return
        if layout == "zip":
            from thoughtdag.analysis.readers.logs.inspect_archives import archive_rows

            rows = archive_rows(file)
        else:
            rows = rows_of(file, layout, columns)
        path = Path(file.name) if Path(file.name).is_file() else None
        log = Log(report, path, rows, self._others)
        found = self._by_a_reader(log, report)
        if found is None and layout == "json":
            log = Log(
                report, path, (each for row in log.as_written() for each in unwrapped(row, columns)), self._others
            )
            found = self._by_a_reader(log, report)
        yield from with_open_thinking(self._by_fields(log, report) if found is None else found, log.note)

    def _of_text(self, file: InputFile, report: FileReport) -> Iterator[Generation]:
        if not (text := file.read()).strip():
            return
        if is_text_report(text):
            raise NoTraces(f"{file.name} is a report of ours.")
        if (name := self._reading.format) not in (None, generic.NAME, *TRACE_FORMATS):
            raise (NoTraces if self._in_folder else InputError)(f"{file.name} has no records for the reader {name}.")
        if file.suffix == ".json" and not self._reading.format and format_of(text) == plain.FORMAT:
            raise InputError(f"{file.name} is not JSON. If it is a solution in words, give --format plain.")
        report.format = "text"
        yield Generation(text)

    def _by_a_reader(self, log: Log, report: FileReport) -> Iterator[Generation | Row] | None:
        if is_report(log.first):
            raise NoTraces(f"{log.name} is a report of ours.")
        for name, reader in self._readers.items():
            found = _guarded(name, reader, log)
            if (first := next(found, None)) is not None:
                report.format = name
                return self._with_named_fields(itertools.chain([first], found), log, report)
        return None

    def _with_named_fields(
        self, found: Iterable[Generation], log: Log, report: FileReport
    ) -> Iterator[Generation | Row]:
        named, by_fields = self._reading.fields, generic.GenericReader(log, self._reading)
        for each in found:
            while log.broken:
                yield log.broken.popleft()
            yield by_fields.described(each, Fields(each.row), only=named) if named else each
        yield from log.broken
        report.fields |= {meaning: [name] for meaning, name in named.items() if name in report.fields.get(meaning, ())}

    def _by_fields(self, log: Log, report: FileReport) -> Iterator[Generation | Row]:
        name = self._reading.format
        if name not in (None, generic.NAME, *TRACE_FORMATS):
            raise (NoTraces if self._in_folder else InputError)(f"{log.name} is not in the format {name}.")
        log = Log(report, log.path, grouped(log.as_written()))
        reader = generic.GenericReader(log, self._reading)
        if why := reader.refusal():
            raise (NoTraces if self._in_folder and not reader.is_in_doubt else InputError)(f"{log.name} {why}")
        report.format = generic.NAME
        for row in log.as_written():
            yield from reader.generations(row)


def _guarded(name: str, reader: Reader, log: Log) -> Iterator[Generation]:
    """Run a reader, with its failures as InputError: a log that only looks like its tool's is refused, not misread."""
    try:
        for each in reader(log) or ():
            if (
                not isinstance(each, Generation)
                or not isinstance(each.text, str | list)
                or not isinstance(each.problem, str)
            ):
                raise TypeError("a reply or a problem is not text")
            yield each
    except ThoughtdagError:
        raise
    except Exception as error:
        raise InputError(
            f"{log.name} cannot be read as {name}: {describe_exception(error)}. "
            "To read it by its fields, give --field solution=NAME."
        ) from error


def grouped(rows: Iterable[Row]) -> Iterator[Row]:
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
    return Row(fields, rows[0].line, text, error)
