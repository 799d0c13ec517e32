"""What a reader is given, and what it yields."""

import itertools
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.graph import Finding, Json
from thoughtdag.inputs.rows import Fields, Row

_HEAD = 20


@dataclass(frozen=True, slots=True)
class Generation:
    """One output of a model, with what its log knows of it. A reader yields these.

    Example:
        >>> Generation("6 * 7 = 42", problem="What is 6 * 7?", gold="42").gold
        '42'
    """

    text: str | list[Json]
    """All that the model wrote, with any thinking tags. Or its steps, as a list."""
    problem: str = ""
    problem_id: Json = None
    gold: Json = None
    choices: Sequence[str] = ()
    """The texts of the options A, B and so on."""
    id: Json = None
    """By default the problem's id, or else the record's place in its file."""
    sample: Json = None
    """Tells it from the other outputs for its problem."""
    thinking: str = ""
    """Where the log keeps it apart from the text."""
    opened: bool = False
    """The prompt opened the thinking."""
    earlier: str = ""
    """In a transcript, what the model wrote before its last turn."""
    answer: Json = None
    """The model's answer, where the log has it from the model, and not from a grader's guess."""
    stop: str | None = None
    """The stop reason, in the log's own word."""
    error: str | None = None
    """Why the request failed."""
    tokens: int | None = None
    """Of the whole output."""
    recorded: float | None = None
    """The log's own grade, from 0 to 1."""
    score: float | None = None
    """What ranks it among the samples of its problem, such as a reward model's score."""
    labels: Mapping[str, Json] = field(default_factory=dict)
    """Such as `model`, `task` and `difficulty`."""
    row: Mapping[str, Json] = field(default_factory=dict)
    """The record's own columns."""
    line: int | None = None
    step_lines: Sequence[int] = ()
    findings: tuple[Finding, ...] = ()


@dataclass
class FileReport:
    """How one file was read."""

    name: str
    format: str | None = None
    """The reader's name. None if the file was passed over."""
    traces: int = 0
    fields: dict[str, list[str]] = field(default_factory=dict)
    """The fields that were taken for the reply, the gold answer, the id and so on."""
    notes: list[str] = field(default_factory=list)


class NoTraces(InputError):
    """The file belongs beside a log, or is a report, and holds no reasoning. Among others, it is passed over."""


class Log:
    """One file, as a reader sees it.

    Attributes:
        path: None for standard input.
        first: The first record that could be read. Empty if the file has none, or is an archive.
        others: The other files that are being read.
    """

    def __init__(self, report: FileReport, path: Path | None, rows: Iterable[Row], others: Sequence[Path] = ()) -> None:
        self.name, self.path, self.others = report.name, path, others
        self._report, self._rest = report, iter(rows)
        self.head = list(itertools.islice(self._rest, _HEAD))
        self.first = next((_exact(row).fields for row in self.head if not row.error), Fields())
        self.broken: deque[Row] = deque()
        """The records that `rows` has passed over. Each becomes a malformed trace."""

    def has(self, *names: str) -> bool:
        """Whether the first record has all these fields, spelled just so."""
        return all(name in self.first for name in names)

    def rows(self) -> Iterator[Row]:
        """Each readable record, with its `fields` and its `line`. They can be gone through once."""
        for row in self.as_written():
            if row.error:
                self.broken.append(row)
            else:
                yield _exact(row)

    def as_written(self) -> Iterator[Row]:
        return itertools.chain(self.head, self._rest)

    def took(self, **fields: str | None) -> None:
        """Say which field was taken for what, as in `took(reply="output", gold="target")`."""
        for meaning, name in fields.items():
            if name and name not in (names := self._report.fields.setdefault(meaning, [])) and len(names) < 6:
                names.append(name)

    def note(self, message: str) -> None:
        """Tell the user something about this file, once."""
        if message not in self._report.notes:
            self._report.notes.append(message)


Reader: TypeAlias = Callable[[Log], Iterable[Generation]]
"""Yields nothing for a file that is not its own, which it tells by `log.first`."""


def _exact(row: Row) -> Row:
    """A tool writes valid JSON, so what looks like LaTeX with single backslashes is meant as it stands."""
    if row.latex_recovered:
        try:
            return replace(row, fields=Fields(json.loads(row.text)), latex_recovered=False)
        except (ValueError, TypeError):
            pass
    return row
