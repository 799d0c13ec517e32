"""The aggregate statistics that reports and charts show. They are counted as in `audit`, `compare` and `eval`."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from statistics import fmean

from thoughtdag.auditing.comparison import Comparison
from thoughtdag.auditing.stats.metrics import Metrics, Scores
from thoughtdag.auditing.stats.summary import Group, Summary, Tally
from thoughtdag.evals.reports import EvalReport
from thoughtdag.strategies.tasks import MATH
from thoughtdag.strings import without_shared_folders
from thoughtdag.views.runs.costs import dollars_of
from thoughtdag.views.subjects import Item

_SYSTEMS = ("strategy", "model", "file")
_EVERYTHING = "all traces"


@dataclass(frozen=True)
class Figures:
    """The statistics of one system. Tokens, errors and dollars are the means for one trace."""

    name: str
    scores: Scores
    outcomes: dict[str, int]
    group: Group | None = None
    """None for an eval's report, which keeps only its scores."""
    tokens: float | None = None
    errors: float | None = None
    dollars: float | None = None
    with_refuted: int | None = None
    """None where no step was checked."""


@dataclass(frozen=True)
class Overview:
    title: str
    groupings: dict[str, dict[str, Figures]]
    """By "strategy", "model", "file" or "system", and then by the value that a trace has."""
    whole: Figures | None = None
    classes: dict[str, Group] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Notes on how the files were read."""

    @property
    def groups(self) -> list[Figures]:
        """The systems to chart: those of the first grouping, or else the whole."""
        return list(next(iter(self.groupings.values()), {}).values()) or [each for each in [self.whole] if each]


class FigureTally:
    """Accumulates the statistics of a stream of items, without keeping the items."""

    def __init__(self, *, across_files: bool) -> None:
        self._tally = Tally(across_files=across_files)
        self._attempts: dict[str, Metrics] = defaultdict(Metrics)
        self._amounts: dict[tuple[str, str, str], list[float | None]] = defaultdict(list)
        self._has_reasoning = True
        self._systems: set[tuple[str | None, ...]] = set()

    def add(self, item: Item) -> None:
        self._has_reasoning &= item.has_reasoning
        self._tally.add(item.facts)
        self._systems.add(tuple(map(item.facts.groups.get, _SYSTEMS)))
        if attempt := item.attempt:
            failed = attempt.malformed or bool(attempt.failure)
            self._attempts[attempt.strategy].add(attempt.problem, attempt.correct, attempt.closeness, failed)
        if item.record:
            for name, amount in amounts_of(item).items():
                for by, value in [("", ""), *item.facts.groups.items()]:
                    self._amounts[name, by, value].append(amount)

    def overview(self, title: str, facts: dict[str, str], summary: Summary | None = None) -> Overview:
        """`summary` stands in for the count, where an audit has made one already."""
        summary = summary or self._tally.summary()
        groupings: dict[str, dict[str, Figures]] = {}
        for by in _SYSTEMS:
            if any(self._split_alike(by, other) for other in groupings):
                continue
            if len(groups := summary.groups[by]) > 1 or any(g.traces < summary.traces for g in groups.values()):
                names = _file_names(list(groups)) if by == "file" else list(groups)
                groupings[by] = {
                    value: self._figures(name, group, by, value)
                    for name, (value, group) in zip(names, groups.items(), strict=True)
                }
        if self._attempts and "strategy" in groupings:  # in the order in which the eval names them
            order = list(self._attempts)
            ranked = sorted(groupings["strategy"], key=lambda name: order.index(name) if name in order else len(order))
            groupings["strategy"] = {name: groupings["strategy"][name] for name in ranked}
        named = {
            by: next(iter(summary.groups[by]))
            for by in _SYSTEMS[:2]
            if len(summary.groups[by]) == 1 and by not in groupings
        }
        whole = self._figures(_EVERYTHING if groupings else " ".join(named.values()) or _EVERYTHING, summary, "", "")
        if len(self._attempts) == 1:
            whole = replace(whole, scores=next(iter(self._attempts.values())).scores())
        facts = {by.capitalize(): name for by, name in named.items()} | facts
        facts |= {"Graded by": ", ".join(summary.graders)} if summary.graders else {}
        return Overview(title, groupings, whole, summary.groups["class"], facts, summary.warnings)

    def _split_alike(self, one: str, other: str) -> bool:
        """Whether two groupings divide the traces in the same way, as when each file holds one model."""
        pairs = {(system[_SYSTEMS.index(one)], system[_SYSTEMS.index(other)]) for system in self._systems}
        return len(pairs) == len({first for first, _ in pairs}) == len({second for _, second in pairs})

    def _figures(self, name: str, group: Group, by: str, value: str) -> Figures:
        def mean(amount: str) -> float | None:
            amounts = self._amounts.get((amount, by, value), [])
            known = [each for each in amounts if each is not None]
            return fmean(known) if known and len(known) == len(amounts) == group.traces else None

        # An eval does not keep a task's answers, so they cannot vote.
        group = group if self._has_reasoning else replace(group, majority_at_k={})
        scores = self._attempts[value].scores() if by == "strategy" and value in self._attempts else group
        means = mean("tokens"), mean("errors"), mean("dollars")
        refuted = group.with_refuted if self._has_reasoning else None
        return Figures(name, scores, group.outcomes, group, *means, refuted)


def amounts_of(item: Item) -> dict[str, float | None]:
    samples = item.record.samples.values() if item.record else None
    return {
        "tokens": None if samples is None else sum(each.input_tokens + each.output_tokens for each in samples),
        "errors": item.attempt.errors if item.attempt else None,
        "dollars": None if samples is None else dollars_of(samples),
    }


def overview_of_eval(report: EvalReport) -> Overview:
    found = {}
    for each in report.results:
        attempts = max(1, each.scores.traces)
        tokens = (each.cost.input_tokens + each.cost.output_tokens) / attempts
        errors, dollars = each.errors.value if each.errors else None, each.dollars and each.dollars / attempts
        refuted = each.with_refuted if report.task == MATH else None
        found[each.strategy] = Figures(
            each.strategy, each.scores, each.outcomes, None, tokens, errors, dollars, refuted
        )
    return Overview(f"Eval of {report.task}", {"strategy": found}, facts={"Run": report.run, "Model": report.model})


def overview_of_comparison(compared: Comparison) -> Overview:
    systems = {}
    for each in compared.systems:
        summary, refuted = each.summary, each.summary.with_refuted if compared.steps_checked else None
        systems[each.name] = Figures(each.name, summary, summary.outcomes, summary, with_refuted=refuted)
    warnings = [f"{each.name}: {warning}" for each in compared.systems for warning in each.summary.warnings]
    graders = dict.fromkeys(name for each in compared.systems for name in each.summary.graders)
    title = " and ".join(systems) if len(systems) == 2 else f"{len(systems)} systems"
    return Overview(title, {"system": systems}, facts={"Graded by": ", ".join(graders)}, warnings=warnings)


def _file_names(paths: list[str]) -> list[str]:
    """A page is made to be shared, so it names no more folders than tell its files apart."""
    for length in (1, 2, 3):
        if len(set(names := ["/".join(PurePath(path).parts[-length:]) for path in paths])) == len(paths):
            return names
    return without_shared_folders(paths)
