"""The problems of a data set, one at a time."""

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.inputs.records import read_records
from thoughtdag.inputs.rows import BARE, Fields, identifier
from thoughtdag.maths import find_answer
from thoughtdag.strategies.tasks.base import Task
from thoughtdag.text import plain_name

QUESTION = ("question", "problem", "problem_text", "input", "prompt", "query")
GOLD = ("answer", "gold", "ground_truth", "ground_truth_answer", "final_answer", "target", "label", "solution")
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

    @classmethod
    def named(cls, fields: Mapping[str, str | Sequence[str]]) -> "Columns":
        """`problem_id` is taken for `id`, since that is its name in an audit."""
        names = {what: [given] if isinstance(given, str) else list(given) for what, given in fields.items() if given}
        for what in names.keys() - {"problem", "gold", "id", "problem_id"}:
            raise InputError(f"Unknown field {what!r}. The fields are problem, gold and id.")
        last = {what: given[-1] for what, given in names.items()}
        return cls(names.get("problem", ()), last.get("gold"), last.get("problem_id") or last.get("id"))


@dataclass(frozen=True)
class Problem:
    id: str
    input: Any
    gold: Json = None
    labels: dict[str, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class Skipped:
    line: int
    reason: str


def read_problems(
    data: str, task: Task[Any, Any] | None, columns: Columns, seed: int, warn: Callable[[str], object]
) -> Iterator[Problem | Skipped]:
    """`data` is a file, `-`, or `random:SIZE`. Without a task the problems are in words."""
    if generated := re.fullmatch(r"random:(\d{1,9})", data):
        yield from _random_problems(task, int(generated[1]), seed)
        return
    parts: Sequence[Sequence[str]] = [(name,) for name in columns.problem] or (task.columns if task else [QUESTION])
    golds = (columns.gold,) if columns.gold else task.gold_columns if task else GOLD
    ids = (columns.id,) if columns.id else ID
    expected = [name for names in (*parts, golds, ids) for name in names]
    if any(name.endswith("*") for name in expected):
        expected += [f"{name[:-1]}{number}" for name in expected if name.endswith("*") for number in (1, 2)]
    for position, row in enumerate(read_records(data, expected, warn), 1):
        try:
            if row.error:
                raise InputError(row.error)
            cells = [_cell(row.fields, names, alone=len(parts) == 1) for names in parts]
            gold, id = row.fields.find_answer(*golds), row.fields.find(*ids)
            if columns.gold and gold is None:
                raise InputError(f"It has no value for {columns.gold}; its fields are {', '.join(row.fields)}.")
            labels = {label: v for label, names in LABELS.items() if (v := row.fields.find(*names)) is not None}
            yield Problem(identifier(id) or str(position), *_input_and_gold(task, cells, gold), labels)
        except ValueError as error:
            yield Skipped(row.line, str(error))


def _cell(fields: Fields, names: Sequence[str], *, alone: bool) -> Json:
    found = fields.find(*names, *[BARE] * alone)
    for stem in (plain_name(name) for name in names if name.endswith("*") and found is None):
        found = [value for key, value in fields.items() if re.fullmatch(rf"{stem}\d+", plain_name(key))] or None
    if found is None and (blank := fields.name_of(*names)):
        raise InputError(f"Its {blank} is empty.")
    if found is None:
        raise InputError(f"It has no {names[0]}; its fields are {', '.join(fields)}. Use --field problem=NAME.")
    return found


def _input_and_gold(task: Task[Any, Any] | None, cells: list[Json], gold: Json) -> tuple[Any, Json]:
    if task is not None:
        return task.read_input(cells), None if gold is None else task.read_gold(gold)
    if any(isinstance(cell, list | dict) for cell in cells):
        raise InputError("Its problem is not text. Name the right field with --field problem=NAME.")
    if gold is not None:
        gold = str(gold).strip()
        if "####" in gold or "\\boxed" in gold:  # a worked solution
            gold = find_answer(gold) or gold
    return "\n\n".join(str(cell).strip() for cell in cells), gold


def _random_problems(task: Task[Any, Any] | None, size: int, seed: int) -> Iterator[Problem]:
    if task is None:
        raise InputError("random:SIZE needs --task sort or --task intersect.")
    if not 1 <= size <= LARGEST_RANDOM:
        raise InputError(f"The size in random:SIZE must be from 1 to {LARGEST_RANDOM:,}.")
    number = 0
    while True:
        number += 1
        yield Problem(str(number), task.random_input(size, random.Random(f"{seed} {number}")))
