"""`read_traces`, and the iteration over its sources: files, folders, standard input and runs."""

import contextlib
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from thoughtdag.analysis.formats.trace_answers import answered
from thoughtdag.analysis.readers.base import FileReport, Generation, NoTraces
from thoughtdag.analysis.readers.entries import TraceEntry, unreadable
from thoughtdag.analysis.readers.fields import FormatChoice, ReadOptions
from thoughtdag.analysis.readers.files import FileReader, readers_for
from thoughtdag.analysis.readers.folders import files_in, may_hold_traces
from thoughtdag.analysis.readers.gold import problem_key
from thoughtdag.engine.runtime import run_records
from thoughtdag.engine.runtime.storage.store import StoreChoice, open_store
from thoughtdag.errors import InputError
from thoughtdag.graph import Trace
from thoughtdag.graph.records import MAIN
from thoughtdag.inputs.files import FilePath, open_input
from thoughtdag.inputs.rows import Fields, Row, identifier

_MOST_NAMED = 5
Source: TypeAlias = FilePath | Trace


def read_traces(
    *sources: Source, format: FormatChoice = None, fields: Mapping[str, str] | None = None, store: StoreChoice = None
) -> Iterator[Trace]:
    """Read model outputs as traces, one at a time and in order. The format of each file is detected.

    Args:
        sources: Files, folders, `-` for standard input, run ids, and `Trace` objects.
        format: A reply format, or a log reader or its name, to override detection.
        fields: The sources' own field names, such as `{"gold": "label"}`.
        store: Where the runs are stored.

    Returns:
        A lazy iterator. A broken record is a malformed trace in it, not an exception.

    Raises:
        InputError: At once, if a source, a format or a key of `fields` is unknown; later, if a file is unreadable.

    Example:
        >>> [trace.answer for trace in read_traces("examples/traces.jsonl")]
        ['19', '19', '21', '370', '370', '370']
    """
    reading = ReadOptions.of(format, fields)
    return (answered(entry.trace(reading)) for entry in Entries(sources, reading, store))


class Entries:
    """Iterates over the entries of some sources. `files` says how each file so far was read."""

    def __init__(
        self, sources: Sequence[Source], reading: ReadOptions, store: StoreChoice = None, skip: FilePath | None = None
    ) -> None:
        if not sources:
            raise InputError("There is nothing to read. Give a file, a folder, a run's id, or - for standard input.")
        self._reading, self._store, self._readers = reading, store, readers_for(reading)
        self._parts: list[Iterable[TraceEntry]] = []
        self._only: list[TraceEntry] = []
        self._paths: list[Path] = []
        self._passed_over: list[NoTraces] = []
        self.files: list[FileReport] = []
        self.size = 0
        """Of all the files, in bytes."""
        self.done = 0
        for source in sources:
            if isinstance(source, Trace):
                self._parts.append([TraceEntry(source)])
            elif not isinstance(source, str | os.PathLike):
                raise InputError(f"A source is a path, a run's id or a trace, not a {type(source).__name__}.")
            elif source != "-" and os.path.isdir(source):  # noqa: PTH112
                self._parts += [self._of_member(self._counted(path)) for path in self._members(Path(source), skip)]
            elif source == "-" or os.path.exists(source):  # noqa: PTH110
                self._parts.append(self._of_file(self._counted(source)))
            else:
                self._parts.append(self._of_run(self._find_run(os.fspath(source))))

    @property
    def several(self) -> bool:
        return len(self._parts) > 1

    def keep_only(self, problem: str) -> None:
        """Keep only the samples of the problem with this id. That reads the sources now."""
        self._only = samples_of_problem(self, self._reading, problem)

    def __iter__(self) -> Iterator[TraceEntry]:
        found = False
        for entry in self._only or itertools.chain.from_iterable(self._parts):
            found = True
            yield entry
        if not found:
            raise InputError(" ".join(map(str, self._passed_over[:3])))

    def _members(self, folder: Path, skip: FilePath | None) -> list[Path]:
        skipped = None if skip is None else Path(skip).resolve()
        paths = [path for path in files_in(folder) if path.resolve() != skipped]
        if not any(map(may_hold_traces, paths)):
            raise InputError(
                f"The folder {folder} has no .json, .jsonl, .eval, .parquet, .csv, .tsv, .txt or .md file."
            )
        why = "has an unknown file extension. To read it anyway, give its path."
        self.files += [FileReport(str(path), notes=[why]) for path in paths if not may_hold_traces(path)]
        return list(filter(may_hold_traces, paths))

    def _counted(self, path: FilePath) -> FilePath:
        if os.path.isfile(path):  # noqa: PTH113
            self.size += Path(path).stat().st_size
            self._paths.append(Path(path))
        return path

    def _of_member(self, path: FilePath) -> Iterator[TraceEntry]:
        """The entries of a file in a folder. A bad file is one malformed trace, and does not stop the rest."""
        try:
            yield from self._of_file(path, in_folder=True)
        except InputError as error:
            trace = replace(unreadable("unreadable", str(error), None, ""), id=Path(path).name, source=str(path))
            yield TraceEntry(trace, system=str(Path(path).parent))

    def _of_file(self, path: FilePath, in_folder: bool = False) -> Iterator[TraceEntry]:
        before = self.done
        with open_input(path) as file:
            self.files.append(report := FileReport(file.name, notes=file.warnings))
            contents = FileReader(self._reading, self._readers, self._paths, in_folder).contents(file, report)
            try:
                first = list(itertools.islice(contents, 2))
            except NoTraces as reason:
                self._passed_over.append(reason)
                report.fields, report.notes = {}, [str(reason).removeprefix(file.name).strip()]
                return
            if not first:
                raise InputError(f"{file.name} holds no traces: it {'has no records' if file.size else 'is empty'}.")
            is_one_reply = len(first) == 1 and report.format not in self._readers  # a tool's log is a whole run
            name, system = Path(file.name).name, str(Path(file.name).parent) if is_one_reply else file.name
            share = min(1.0, self.size / max(1, file.size))  # less than 1 where the file was compressed
            record, line, samples = 0, None, set[object]()
            for content in itertools.chain(first, contents):
                sample = identifier(content.sample) if isinstance(content, Generation) else None
                if sample is None or sample in samples or content.line != line or not record:
                    record, line, samples = record + 1, content.line, set()  # a record's samples share its number
                samples.add(sample)
                report.traces += 1
                self.done = before + int(file.binary.tell() * share)
                yield TraceEntry(content, file.name, name if report.format == "text" else f"{name}#{record}", system)

    def _find_run(self, name: str) -> str:
        if not re.fullmatch(r"[\w-]+", name):
            raise InputError(f"There is no file or folder {name}.")
        from thoughtdag.engine.runtime.runs import find_run

        with contextlib.closing(open_store(self._store, create=False)) as store:
            if not store.runs(name):
                raise InputError(f"There is no file, folder or run {name!r}. `thoughtdag runs` lists the runs.")
            return find_run(store, name).run

    def _of_run(self, run: str) -> Iterator[TraceEntry]:
        self.files.append(report := FileReport(run, "run"))
        with contextlib.closing(open_store(self._store, create=False)) as store:
            for name, result in run_records.records_of(store, run, report.notes.append):
                report.traces += 1
                yield TraceEntry(Row(Fields(result), 0), run, run if name == MAIN else name, run)
            if not report.traces and (replies := run_records.record_of_replies(store, run)).samples:
                report.traces += 1
                report.notes.append("The run has not saved its graph, so only the replies that it recorded are shown.")
                yield TraceEntry(Row(Fields(replies.to_json()), 0), run, run, run)
        if not report.traces:
            raise InputError(f"The run {run} holds nothing that a model wrote. `thoughtdag runs` shows its status.")


def samples_of_problem(entries: Iterable[TraceEntry], reading: ReadOptions, id: str) -> list[TraceEntry]:
    """`id` is a problem's id, or `TASK/ID`. Where the log has no such ids, it is the id of one of the samples."""
    by_task: dict[str, list[TraceEntry]] = defaultdict(list)
    by_text: dict[str, list[TraceEntry]] = defaultdict(list)
    named_text, known = None, dict[str, str]()
    for entry in entries:
        trace = entry.trace(reading)
        task = str(trace.labels.get("task") or "")
        text = problem_key(trace.problem) if trace.problem and not trace.problem_id else trace.id
        if len(known) < _MOST_NAMED:
            known.setdefault(trace.problem_id or text, trace.problem_id or trace.id)
        if trace.problem_id is None:
            by_text[text].append(entry)
            named_text = named_text or (text if id in (trace.id, trace.problem) else None)
        elif id in (trace.problem_id, f"{task}/{trace.problem_id}"):
            by_task[task].append(entry)
    if len(by_task.keys() - {""}) > 1:
        choices = ", ".join(f"{task}/{id}" for task in list(by_task)[:_MOST_NAMED] if task)
        raise InputError(f"Several tasks have a problem {id!r}. Name one with its task: {choices}.")
    if found := [entry for own in by_task.values() for entry in own] or by_text.get(named_text or ""):
        return found
    raise InputError(f"There is no problem {id!r}. The first problems have the ids {', '.join(known.values())}.")
