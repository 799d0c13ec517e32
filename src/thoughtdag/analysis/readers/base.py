"""The interface of a log reader: the `Log` that it takes, and the `Generation`s that it yields."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from thoughtdag.errors import InputError
from thoughtdag.graph import Effect, Finding, Json
from thoughtdag.inputs.rows import Fields, Row

_HEAD = 20


@dataclass(frozen=True, slots=True)
class Generation:
    """One output of a model, with what its log records about it. A log reader yields these.

    Args:
        text: All that the model wrote, with any thinking tags. Or its steps, as a list.
        problem: The question's text.
        problem_id: The id that the samples of one problem share.
        gold: The gold answer, or a list of accepted ones.
        choices: The texts of the options A, B and so on.
        id: By default the problem's id, or else the record's position in its file.
        sample: Tells it from the other outputs for its problem. It is appended to the id.
        thinking: The thinking, where the log keeps it apart from the text.
        opened: The prompt opened the thinking, so a text that never closes it is unfinished.
        earlier: In a transcript, what came before the last turn: the model's text, or a list of its texts and its
            tool calls. A call is an `Effect`, whose value has `arguments`, and `result` or `error`.
        calls: The tool calls of the last turn.
        answer: The model's answer, where the log has it from the model, and not from a grader's extraction.
        stop: The stop reason, as the log spells it.
        error: Why the request failed, if it did.
        tokens: The tokens of the whole output.
        recorded: The log's own grade, from 0 to 1.
        score: What ranks it among the samples of its problem, such as a reward model's score.
        labels: What to group results by, such as `model`, `task` and `difficulty`.
        row: The record's own columns, which graders and checks see.
        line: Where the record starts in its file.
        step_lines, findings: For the built-in readers: each step's line, and faults found in reading.
        metric: The log's name for its grade, such as `prompt_level_strict_acc`.
        plain_match: That metric is a plain match of an extracted answer with the gold one, so we may grade instead.
        reduced: The log's grade of the whole problem, where that is not the mean of its samples' grades.
        cap: The most tokens that the model was allowed. An output that has so many was cut off.

    Example:
        >>> def read(log):
        ...     for row in log.rows():
        ...         yield Generation(row.fields["said"], gold=row.fields["wanted"], line=row.line)
        >>> Generation("6 * 7 = 42", problem="What is 6 * 7?", gold="42").gold
        '42'
    """

    text: str | list[Json]
    problem: str = ""
    problem_id: Json = None
    gold: Json = None
    choices: Sequence[str] = ()
    id: Json = None
    sample: Json = None
    thinking: str = ""
    opened: bool = False
    earlier: str | Sequence[str | Effect] = ""
    answer: Json = None
    stop: str | None = None
    error: str | None = None
    tokens: int | None = None
    recorded: float | None = None
    score: float | None = None
    labels: Mapping[str, Json] = field(default_factory=dict)
    row: Mapping[str, Json] = field(default_factory=dict)
    line: int | None = None
    step_lines: Sequence[int] = ()
    findings: tuple[Finding, ...] = ()
    metric: str = ""
    plain_match: bool = False
    reduced: float | None = None
    cap: int | None = None
    calls: Sequence[Effect] = ()


@dataclass
class FileReport:
    """How one file was read.

    Attributes:
        name: Its path, "stdin", or a run's id.
        format: The name of the reader that recognised it. None if the file was skipped.
        traces: How many it held.
        fields: The fields that were taken for the reply, the gold answer, the id and so on.
        notes: What had to be guessed, or why the file was skipped.

    Example:
        >>> (file,) = audit("examples/traces.jsonl").files
        >>> file.format, file.traces, file.fields["reply"]
        ('records', 6, ['steps'])
    """

    name: str
    format: str | None = None
    traces: int = 0
    fields: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class NoTraces(InputError):
    """The file holds no model outputs: it is a log's companion or a report. It is skipped if others are read too."""


class Log:
    """One file, as it is given to a log reader: a function that yields a `Generation` for each output in it.

    A reader looks at `first`, and yields nothing if the file is not in its format.

    Attributes:
        name: The file's name, for messages.
        path: Its path. None for standard input.
        first: The fields of the first readable record. Empty if there is none.

    Example:
        >>> def read(log):
        ...     return [Generation(row.fields["steps"]) for row in log.rows()] if log.has("steps") else []
        >>> next(read_traces("examples/traces.jsonl", format=read)).answer
        '19'
    """

    def __init__(self, report: FileReport, path: Path | None, rows: Iterable[Row], others: Sequence[Path] = ()) -> None:
        self.name, self.path, self.others = report.name, path, others
        self._report, self._rest = report, iter(rows)
        self.head = list(itertools.islice(self._rest, _HEAD))
        self.first = next((row.fields for row in self.head if not row.error), Fields())
        self.broken: deque[Row] = deque()
        """The records that `rows` has skipped. Each becomes a malformed trace, which is not scored."""

    def has(self, *names: str) -> bool:
        """Tell whether the first record has some fields, which is how a reader recognises its format.

        Args:
            names: The fields, spelled exactly as in the file.

        Returns:
            True if it has them all.
        """
        return all(name in self.first for name in names)

    def rows(self) -> Iterator[Row]:
        """Each readable record, with its `fields` and its `line`. They can be iterated over only once."""
        for row in self.as_written():
            if row.error:
                self.broken.append(row)
            else:
                yield row

    def as_written(self) -> Iterator[Row]:
        return itertools.chain(self.head, self._rest)

    def took(self, **fields: str | None) -> None:
        """Record, for the file's report, which field was taken for what.

        Args:
            fields: Each meaning with its field's name, as in `took(reply="output", gold="target")`.
        """
        for meaning, name in fields.items():
            if name and name not in (names := self._report.fields.setdefault(meaning, [])) and len(names) < 6:
                names.append(name)

    def note(self, message: str) -> None:
        """Add a note to the file's report.

        Args:
            message: What to tell the user. If it is repeated, it is shown once.
        """
        if message not in self._report.notes:
            self._report.notes.append(message)


Reader: TypeAlias = Callable[[Log], Iterable[Generation]]
"""A log reader. It yields nothing for a file that is not in its format, which it tells by `log.first`."""
