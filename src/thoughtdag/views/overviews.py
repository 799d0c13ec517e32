"""`Overview`, the summaries that a report's page or picture shows, from traces, a comparison or an eval."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import NamedTuple

from thoughtdag.analysis.stats.rows import RowTable
from thoughtdag.analysis.stats.summary import Summary
from thoughtdag.analysis.stats.systems import Sorter
from thoughtdag.analysis.stats.tally import summarise
from thoughtdag.auditing.comparison import Comparison, comparison_of
from thoughtdag.common.strings import without_shared_folders
from thoughtdag.strategies.evals.reports import EvalReport
from thoughtdag.views.figures import graded_by, left_out, warnings_of
from thoughtdag.views.subjects import Item

_SYSTEMS = ("strategy", "model", "file", "task")
_EVERYTHING = "all traces"


class Group(NamedTuple):
    name: str
    scores: Summary


@dataclass(frozen=True)
class Overview:
    title: str
    groupings: dict[str, dict[str, Group]]
    """By "strategy", "model", "file", "task" or "system", and then by the value that a trace has."""
    whole: Group | None = None
    comparison: Comparison | None = None
    facts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Notes on how the files were read."""

    @property
    def groups(self) -> list[Group]:
        """The systems to chart: those of the first grouping, or else the whole."""
        return list(next(iter(self.groupings.values()), {}).values()) or [each for each in [self.whole] if each]


class ItemTally:
    """Takes a stream of items, and keeps only their rows."""

    def __init__(self, *, across_files: bool) -> None:
        self._across_files = across_files
        self._table, self._attempts = RowTable(), Sorter([""])
        self._systems: set[tuple[str | None, ...]] = set()

    def add(self, item: Item) -> None:
        if item.is_an_attempt:
            self._attempts.add(item.row)
        self._table.add(item.row)
        self._systems.add(tuple(map(item.row.labels.get, _SYSTEMS)))

    def overview(self, title: str, facts: dict[str, str], summary: Summary | None = None) -> Overview:
        """`summary` stands in for the count, where an audit has made one already."""
        table = self._table
        summary = summary or summarise(table.clusters(), table.repeated_ids(), by_file=self._across_files)
        groupings: dict[str, dict[str, Group]] = {}
        for by in _SYSTEMS:
            if any(self._split_alike(by, other) for other in groupings):
                continue
            if len(groups := summary.groups[by]) > 1 or any(g.traces < summary.traces for g in groups.values()):
                names = _file_names(list(groups)) if by == "file" else list(groups)
                groupings[by] = {value: Group(name, groups[value]) for name, value in zip(names, groups, strict=True)}
        compared = None
        if self._attempts.table.size == table.size and "strategy" in groupings and not self._across_files:
            compared = comparison_of(self._attempts, self._attempts.sides())
            groupings["strategy"] = {each.name: Group(each.name, each.summary) for each in compared.systems}
        named = {
            by: next(iter(summary.groups[by]))
            for by in _SYSTEMS[:2]
            if len(summary.groups[by]) == 1 and by not in groupings
        }
        whole = Group(_EVERYTHING if groupings else " ".join(named.values()) or _EVERYTHING, summary)
        facts = {by.capitalize(): name for by, name in named.items()} | facts
        facts |= {"Graded by": graded_by([summary])} if summary.graders else {}
        lost = [f"Not scored: {left_out(summary)}."] if summary.lost else []
        return Overview(title, groupings, whole, compared, facts, lost + summary.warnings)

    def _split_alike(self, one: str, other: str) -> bool:
        """Whether two groupings divide the traces in the same way, as when each file holds one model."""
        pairs = {(system[_SYSTEMS.index(one)], system[_SYSTEMS.index(other)]) for system in self._systems}
        return len(pairs) == len({first for first, _ in pairs}) == len({second for _, second in pairs})


def overview_of_eval(report: EvalReport) -> Overview:
    overview = overview_of_comparison(report.comparison)
    facts = {"Run": report.run, "Model": report.model}
    return replace(
        overview, title=f"Eval of {report.task}", groupings={"strategy": overview.groupings["system"]}, facts=facts
    )


def overview_of_comparison(compared: Comparison) -> Overview:
    summaries = {each.name: each.summary for each in compared.systems}
    return Overview(
        title=" and ".join(summaries) if len(summaries) == 2 else f"{len(summaries)} systems",
        groupings={"system": {name: Group(name, summary) for name, summary in summaries.items()}},
        comparison=compared,
        facts={"Graded by": graded_by(list(summaries.values()))},
        warnings=warnings_of(summaries),
    )


def _file_names(paths: list[str]) -> list[str]:
    """A page is made to be shared, so it names no more folders than tell its files apart."""
    for length in (1, 2, 3):
        if len(set(names := ["/".join(PurePath(path).parts[-length:]) for path in paths])) == len(paths):
            return names
    return without_shared_folders(paths)
