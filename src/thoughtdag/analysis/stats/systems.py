"""Sorting a comparison's rows into systems, naming those, and putting checkpoints in the order of their steps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from thoughtdag.analysis.stats.rows import Cluster, RowResult, RowTable

_STEP = re.compile(
    r"(?i)(?:(?<![a-z])(?:steps?|checkpoint|ckpt|iter(?:ation)?|epoch)[-_ =]?|\A)(\d{1,12})(k?)(?![a-z\d])"
)
_ENDING = re.compile(r"(?:\.[a-z]\w*)+$", re.IGNORECASE)


class _Origin(NamedTuple):
    source: int
    path: str
    """The source or, in a folder that is given alone, its file or subfolder."""
    label: str
    step: int | None


@dataclass
class Side:
    """The rows of one system."""

    origin: _Origin
    parts: list[int]
    files: set[str]
    """Those with more than one reply."""
    name: str = ""
    tasks: dict[str, str] = field(default_factory=dict)
    """By file, for the rows that name no task."""


class Sorter:
    """Puts each row into a table, in a part for its source and its model."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.table = RowTable()
        self._sources = sources
        self._sides: dict[_Origin, Side] = {}
        self._places: dict[str, tuple[str, int | None]] = {}
        self._last: Side | None = None
        self._unclaimed: list[RowResult] = []

    def add(self, row: RowResult, source: int = 0) -> None:
        label = " ".join(filter(None, map(row.labels.get, ("model", "strategy"))))
        # A broken record names no model, so it goes with a neighbour.
        if not label and row.malformed and row.is_lost:
            if self._last and self._last.origin.source == source:
                self.table.add(row, self._last.parts[0])
            else:
                self._unclaimed.append(row)
            return
        path, step = self._place(row.source, source)
        origin = _Origin(source, path, label, step if (named := step_in(label, bare=False)) is None else named)
        self._last = side = self._sides.setdefault(origin, Side(origin, [len(self._sides)], set()))
        if row.labels.get("file") == row.source:
            side.files.add(row.source)
        for each in [*self._unclaimed, row]:
            self.table.add(each, side.parts[0])
        self._unclaimed.clear()

    def sides(self) -> list[Side]:
        """The systems, named. If each is a training step they are in that order, and else as they were read."""
        sides: list[Side] = []
        models = {(origin.label, origin.step) for origin in self._sides}
        for side in self._sides.values():
            if same := next((each for each in sides if self._are_one(each, side, len(models))), None):
                same.parts += side.parts
                same.files |= side.files
            else:
                sides.append(side)
        for side, name in zip(sides, _names([side.origin for side in sides]), strict=True):
            stems = {file: _ENDING.sub("", Path(file).name) for file in side.files}
            # Files whose names differ only in a number are seeds or shards, and others are tasks.
            are_tasks = len({re.sub(r"\d+", "", stem) for stem in stems.values()}) > 1
            side.name, side.tasks = name, stems if are_tasks else {}
        if all(side.origin.step is not None for side in sides):
            sides.sort(key=lambda side: side.origin.step or 0)
        return sides

    def clusters(self, side: Side) -> Iterator[Cluster]:
        for cluster in self.table.clusters(side.parts):
            for row in (row for problem in cluster for row in problem):
                row.system = side.name
                if row.source in side.tasks:
                    row.labels.setdefault("task", side.tasks[row.source])
            yield cluster

    def _are_one(self, one: Side, other: Side, models: int) -> bool:
        """Files of one model are one system, unless they are what is compared, as two runs on the same problems are."""
        if not one.origin.label or one.origin[2:] != other.origin[2:]:
            return False
        if one.origin.source == other.origin.source and models > 1:
            return True
        return not self.table.share_a_problem(one.parts, other.parts) and models > 1

    def _place(self, file: str, number: int) -> tuple[str, int | None]:
        if (key := f"{number} {file}") not in self._places:
            source, inside = self._sources[number], list[str]()
            if source and Path(source).is_dir() and Path(file).is_relative_to(source):
                inside = list(Path(file).relative_to(source).parts)
            path = str(Path(source, inside[0])) if inside and len(self._sources) == 1 else source
            # A file that is only a number is a checkpoint if it is a system, and a problem if it lies within one.
            steps = [step_in(name, bare=name == Path(path).name) for name in (*Path(source).parts[-3:], *inside)]
            is_a_run = not (source and Path(source).exists())
            self._places[key] = path, next((s for s in reversed(steps) if s is not None and not is_a_run), None)
        return self._places[key]


def step_in(name: str, *, bare: bool) -> int | None:
    """The training step in a name such as `checkpoint-500`. With `bare`, also in one that is only a number."""
    for found in _STEP.finditer(name := _ENDING.sub("", name)):
        if not found[0][0].isdigit() or (bare and found[0] == name):
            return int(found[1]) * (1000 if found[2] else 1)
    return None


def series_of(name: str) -> str:
    """What the names of one training run's checkpoints have in common."""
    return _STEP.sub("", _ENDING.sub("", name)).strip(" :/-_")


def _names(origins: list[_Origin]) -> list[str]:
    """The models' names where they tell the systems apart, and else the parts of their paths that differ."""
    paths = [Path(origin.path).parts for origin in origins]
    shared = set.intersection(*map(set, paths))
    labels, places = Counter(origin.label for origin in origins), Counter(origin.path for origin in origins)
    names: list[str] = []
    for origin, path in zip(origins, paths, strict=True):
        name = "/".join(part for part in path if part not in shared) or "".join(path[-1:])
        if origin.label and labels[origin.label] == 1:
            name = origin.label
        elif places[origin.path] > 1:
            is_unsaid = origin.step is not None and step_in(origin.label, bare=False) is None
            name = " ".join(filter(None, [f"{name}:", origin.label, f"step {origin.step}" if is_unsaid else ""]))
        names.append(name.rstrip(":"))
    return [f"{name} ({names[:at].count(name) + 1})" if name in names[:at] else name for at, name in enumerate(names)]
