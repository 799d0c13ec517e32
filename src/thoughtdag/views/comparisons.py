"""What many traces, or the attempts of an eval, come to: a row for each, and figures for each group."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from thoughtdag.auditing.facts import Facts
from thoughtdag.auditing.metrics import Metrics, Scores
from thoughtdag.auditing.summary import Group, Tally
from thoughtdag.inputs.rows import identifier
from thoughtdag.text import printable, shorten
from thoughtdag.views.subjects import Item

_EVERYTHING = "all traces"


@dataclass(frozen=True)
class Figures:
    """Of one strategy or model. Tokens and errors are the means for one trace."""

    name: str
    scores: Scores
    tokens: float | None = None
    errors: float | None = None


@dataclass(frozen=True)
class Comparison:
    title: str
    grouped_by: str
    groups: list[Figures]
    classes: dict[str, Group] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    id: str
    group: str
    problem: str | None
    problem_id: str | None
    grade: str | None
    correct: bool | None
    malformed: bool
    answer: str | None
    gold: str | None
    nodes: int
    closeness: float | None
    refuted: int | None
    unused: int | None
    errors: int | None
    tokens: int | None


def row_of(item: Item) -> Row:
    audit, attempt = item.audit, item.attempt
    graph = audit.trace.graph if audit else item.record and item.record.graph
    malformed = bool(attempt and attempt.malformed) or bool(audit and not audit.well_formed)
    correct = attempt.correct if attempt else audit.grade != "incorrect" if audit and audit.grade else None
    grade = audit.grade if audit else None if correct is None else "correct" if correct else "incorrect"
    return Row(
        id=_cell(item.name) or "",
        group=_cell(_label(item, "strategy") or _label(item, "model")) or "none",
        problem=_cell(audit.trace.problem, 160) if audit else None,
        problem_id=_cell(attempt.problem if attempt else audit.trace.problem_id if audit else None, 200),
        grade="malformed" if malformed else grade,
        correct=correct,
        malformed=malformed,
        answer=_cell(audit.trace.answer) if audit else None,
        gold=_cell(audit.trace.gold) if audit else None,
        nodes=len(graph or ()),
        closeness=audit.closeness if audit else None,
        refuted=len(audit.refuted) if audit else None,
        unused=len(audit.unused) if audit and audit.closeness is not None else None,
        errors=attempt.errors if attempt else None,
        tokens=_tokens(item),
    )


class Comparer:
    """Takes one item at a time, and counts as `audit` does or, for attempts, as `eval` does."""

    def __init__(self) -> None:
        self._tally = Tally()
        self._attempts: dict[str, Metrics] = defaultdict(Metrics)
        self._amounts: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        self.items = 0

    def add(self, item: Item) -> None:
        self.items += 1
        attempt = item.attempt
        if item.audit:
            self._tally.add(Facts.of(item.audit))
        if attempt:
            failed = attempt.malformed or bool(attempt.failure)
            self._attempts[attempt.strategy].add(attempt.problem, attempt.correct, attempt.closeness, failed)
        for name, amount in (("tokens", _tokens(item)), ("errors", attempt.errors if attempt else None)):
            if amount is not None:
                for group in {_label(item, "strategy"), _label(item, "model"), _EVERYTHING}:
                    self._amounts[name, group].append(amount)

    def comparison(self, title: str, facts: dict[str, str]) -> Comparison:
        summary = self._tally.summary()
        by = "strategy" if self._attempts or summary.groups["strategy"] else "model"
        groups: dict[str, Scores] = {name: metrics.scores() for name, metrics in self._attempts.items()}
        if not groups and summary.traces:
            groups.update(summary.groups[by])
            if sum(group.traces for group in groups.values()) < summary.traces or (by == "model" and len(groups) > 1):
                groups = {_EVERYTHING: summary} | groups
        counts = {"Traces": self.items, "With a refuted step": summary.traces and summary.with_refuted}
        return Comparison(
            title,
            by.capitalize(),
            [
                Figures(name, each, self._mean("tokens", name), self._mean("errors", name))
                for name, each in groups.items()
            ],
            summary.groups["class"],
            facts | {label: f"{count:,}" for label, count in counts.items() if count},
        )

    def _mean(self, name: str, group: str) -> float | None:
        return fmean(amounts) if (amounts := self._amounts.get((name, group))) else None


def _label(item: Item, name: str) -> str | None:
    return identifier(getattr(item.attempt, name, None) or (item.audit and item.audit.trace.labels.get(name)))


def _tokens(item: Item) -> int | None:
    cost = item.record.cost if item.record and item.record.samples else None
    return cost.input_tokens + cost.output_tokens if cost else None


def _cell(text: str | None, width: int = 80) -> str | None:
    return printable(shorten(text, width)) if text else None
