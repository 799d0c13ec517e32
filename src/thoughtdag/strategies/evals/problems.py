"""Reading an eval's problems from a file or from rows: the question, the gold answer, the choices and the id."""

import hashlib
import itertools
import json
import math
import os
import random
import re
import string
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from thoughtdag.analysis.graders import shown_gold
from thoughtdag.analysis.graders.multiple_choice.choices import options_of
from thoughtdag.analysis.readers.cells import options_in
from thoughtdag.analysis.readers.fields import USUAL_NAMES
from thoughtdag.common.strings import plain_name
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.values import as_json
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import BARE, Fields, Row, identifier
from thoughtdag.strategies.tasks.base import BenchmarkTask

_MOST_NAMED = 20
Data: TypeAlias = str | os.PathLike[str] | Iterable[Any]

QUESTION = ("question", "problem", "problem_text", "input", "prompt", "query")
GOLD = (
    *("answer", "gold", "ground_truth", "ground_truth_answer", "final_answer", "target", "label", "solution"),
    *USUAL_NAMES["gold"],
)
ID = ("problem_id", "id", "unique_id", "idx")
LABELS = {"difficulty": ("difficulty", "level"), "domain": ("domain", "subject", "type")}
RANDOM_PROBLEMS = 100
LARGEST_RANDOM = 100_000


@dataclass(frozen=True)
class Columns:
    """The names of a file's fields, where they are not the usual ones."""

    problem: Sequence[str] = ()
    gold: str | None = None
    id: str | None = None
    choices: str | None = None
    needs_problem: bool = True
    """False where every strategy takes the row."""

    @classmethod
    def named(cls, fields: Mapping[str, str | Sequence[str]]) -> "Columns":
        """`problem_id` is taken for `id`, since that is its name in an audit."""
        names = {what: [given] if isinstance(given, str) else list(given) for what, given in fields.items() if given}
        for what in names.keys() - {"problem", "gold", "id", "problem_id", "choices"}:
            raise InputError(f"Unknown field {what!r}. The fields are problem, gold, choices and id.")
        last = {what: given[-1] for what, given in names.items()}
        return cls(
            names.get("problem", ()), last.get("gold"), last.get("problem_id") or last.get("id"), last.get("choices")
        )


@dataclass(frozen=True)
class Problem:
    id: str
    input: Any
    gold: Json = None
    labels: dict[str, Json] = field(default_factory=dict)
    row: dict[str, Json] = field(default_factory=dict)
    """Its own columns, with `problem`, `gold` and `choices`."""


@dataclass(frozen=True)
class Skipped:
    line: int
    reason: str


def read_problems(
    data: Data, task: BenchmarkTask[Any, Any] | None, columns: Columns, seed: int, warn: Callable[[str], object]
) -> Iterator[Problem | Skipped]:
    """`data` is a file, `-`, `random:SIZE`, or the rows themselves. Without a task the problems are in words."""
    if isinstance(data, str) and (generated := re.fullmatch(r"random:(\d{1,9})", data)):
        yield from _random_problems(task, int(generated[1]), seed)
        return
    if isinstance(data, list) and data and all(isinstance(each, Problem) for each in data):
        yield from data
        return
    parts: Sequence[Sequence[str]] = [(name,) for name in columns.problem] or (task.columns if task else [QUESTION])
    golds = (columns.gold,) if columns.gold else task.gold_columns if task else GOLD
    ids = (columns.id,) if columns.id else ID
    expected = [name for names in (*parts, golds, ids) for name in names]
    if any(name.endswith("*") for name in expected):
        expected += [f"{name[:-1]}{number}" for name in expected if name.endswith("*") for number in (1, 2)]
    rows = read_records(data, expected, warn) if isinstance(data, str | os.PathLike) else _rows_of(data)
    for position, row in enumerate(rows, 1):
        fields = row.fields
        try:
            if row.error:
                raise InputError(row.error)
            is_wanted = columns.needs_problem or columns.problem or fields.find(*parts[0]) is not None
            cells = [_cell(fields, names, alone=len(parts) == 1) for names in parts] if is_wanted else []
            gold, id = fields.find_answer(*golds), identifier(fields.find(*ids)) or str(position)
            if columns.gold and gold is None:
                raise InputError(f"It has no value for {columns.gold}; its fields are {', '.join(fields)}.")
            labels = {label: v for label, names in LABELS.items() if (v := fields.find(*names)) is not None}
            if task is not None:
                yield Problem(id, task.read_input(cells), None if gold is None else task.read_gold(gold), labels)
            else:
                choices = _choices(fields, columns)
                whole = fields | {"problem": _in_words(cells, choices), "gold": gold, "choices": choices}
                yield Problem(id, whole["problem"], shown_gold(whole), labels, whole)
        except ValueError as error:
            yield Skipped(row.line, str(error))


def _rows_of(data: Iterable[Any]) -> Iterator[Row]:
    if hasattr(data, "to_dict") and hasattr(data, "columns"):  # a data frame would give its column names
        data = data.to_dict("records") if hasattr(data, "iloc") else data.to_dicts()  # type: ignore[attr-defined]
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise InputError(f"The data is a file's path or rows, such as a list of dicts, not a {type(data).__name__}.")
    for number, item in enumerate(data, 1):
        if isinstance(item, Mapping):
            item = {name: None if isinstance(cell, float) and math.isnan(cell) else cell for name, cell in item.items()}
        record = as_json(item)
        yield Row(Fields(record if isinstance(record, dict) else {BARE: record}), number)


def _cell(fields: Fields, names: Sequence[str], *, alone: bool) -> Json:
    found = fields.find(*names, BARE) if alone else fields.find(*names)
    for stem in (plain_name(name) for name in names if name.endswith("*") and found is None):
        found = [value for key, value in fields.items() if re.fullmatch(rf"{stem}\d+", plain_name(key))] or None
    if found is None and (blank := fields.name_of(*names)):
        raise InputError(f"Its {blank} is empty.")
    if found is None:
        raise InputError(f"It has no {names[0]}; its fields are {', '.join(fields)}. Use --field problem=NAME.")
    return found


def _choices(fields: Fields, columns: Columns) -> list[str]:
    """A row's multiple-choice options, from one column, or from columns named A, B and so on."""
    name, given = fields.named(*([columns.choices] if columns.choices else USUAL_NAMES["choices"]))
    if given is None and not columns.choices:
        cells = (fields.find(letter, f"option_{letter}", f"choice_{letter}") for letter in string.ascii_uppercase)
        found = list(itertools.takewhile(lambda cell: cell is not None, cells))
        return options_in(found) if len(found) > 2 else []
    if not (choices := options_in(given)) or len(choices) > len(string.ascii_uppercase):
        raise InputError(f'Its {name or columns.choices} is not a list of 2 to 26 options, such as ["red", "blue"].')
    return choices


def _in_words(cells: list[Json], choices: list[str]) -> str:
    """The problem's text, with its options beneath it unless it lists them itself."""
    if any(isinstance(cell, list | dict) for cell in cells):
        raise InputError("Its problem is not text. Name the right field with --field problem=NAME.")
    problem = "\n\n".join(str(cell).strip() for cell in cells)
    if not choices or options_of({"problem": problem, "choices": []}):
        return problem
    lettered = zip(string.ascii_uppercase, choices, strict=False)
    lines = (text if re.match(rf"\(?{letter}[.):]", text) else f"{letter}. {text}" for letter, text in lettered)
    return "\n".join([problem, *lines])


def _random_problems(task: BenchmarkTask[Any, Any] | None, size: int, seed: int) -> Iterator[Problem]:
    if task is None:
        raise InputError("random:SIZE needs --task sort or --task intersect.")
    if not 1 <= size <= LARGEST_RANDOM:
        raise InputError(f"The size in random:SIZE must be from 1 to {LARGEST_RANDOM:,}.")
    number = 0
    while True:
        number += 1
        yield Problem(str(number), task.random_input(size, random.Random(f"{seed} {number}")))


class DataSet:
    def __init__(self, name: str, rows: Iterable[Problem | Skipped], limit: int | None, whole_rows: bool) -> None:
        """`whole_rows` says that the other columns matter too, to a strategy or to the grader."""
        self.size = self.skipped = self.without_gold = 0
        self.warnings: list[str] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        contents = hashlib.sha256()
        try:
            for row in rows:
                if isinstance(row, Skipped):
                    self.skipped += 1
                    if self.skipped <= _MOST_NAMED:
                        self.warnings.append(f"{name}, line {row.line}: {row.reason}")
                    continue
                named = {name: value for name, value in vars(row).items() if whole_rows or name != "row"}
                contents.update(json.dumps(named).encode() + b"\n")
                self._file.write(json.dumps(vars(row)).encode() + b"\n")
                self.size += 1
                self.without_gold += row.gold is None
                if self.size == limit:
                    break
            if not self.size:
                raise InputError(self.warnings[0] if self.warnings else f"{name} holds no problems.")
        except BaseException:
            self.close()
            raise
        self.digest = contents.hexdigest()
        """Identifies the problems, whatever the file's path and format."""

    def __iter__(self) -> Iterator[Problem]:
        self._file.seek(0)
        return (Problem(**json.loads(line)) for line in self._file)

    def close(self) -> None:
        self._file.close()
