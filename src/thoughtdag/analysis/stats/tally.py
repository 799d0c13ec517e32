"""`summarise`, which counts the rows of a table into a `Summary`. Every figure of one system is computed here."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from thoughtdag.analysis.audits.closeness import Shape
from thoughtdag.analysis.audits.outcomes import OUTCOMES
from thoughtdag.analysis.stats import votes
from thoughtdag.analysis.stats.intervals import SHARE, Mean
from thoughtdag.analysis.stats.rows import GROUPINGS, Cluster, RowResult
from thoughtdag.analysis.stats.summary import AnalysisSummary, Disagreement, Summary
from thoughtdag.analysis.stats.thinking_summary import ThinkingTally
from thoughtdag.common.strings import shorten

OTHERS = "(others)"
MOST_LISTED = 50
"""How many disagreements with the log's own grades a summary lists."""
_MOST_GROUPS = 300
_MOST_LABELS = 30
_CLASSES = ("perfect", "imperfect", "correct", "incorrect")
_COUNTS = ("nodes", "edges", "verified", "refuted", "unchecked", "closed", "doubted")
_SHAPE = tuple(field.name for field in dataclasses.fields(Shape))


def score_of(row: RowResult) -> float | None:
    """Its grade as a number, with any partial credit."""
    if row.score is not None or row.correct is None or row.errors is not None:
        return row.score
    return float(row.correct)


def _credit(row: RowResult) -> float | None:
    if row.correct is None or (row.closeness is None and not row.malformed):
        return None
    return row.correct * (row.closeness or 0.0)


# What is averaged within each problem. A row for which it is None is left out.
_MEASURES: dict[str, Callable[[RowResult], float | None]] = {
    "pass_at_1": lambda row: row.correct,
    "mean_score": score_of,
    "mean_errors": lambda row: row.errors,
    "auc": _credit,
    "prr": lambda row: None if (credit := _credit(row)) is None else credit == 1,
    "least": lambda row: 0 if row.is_lost else row.correct,
    "most": lambda row: 1 if row.is_lost else row.correct,
    "recorded": lambda row: None if row.is_lost else row.recorded if row.reduced is None else row.reduced,
}


def summarise(clusters: Iterable[Cluster], repeated: tuple[int, str] = (0, ""), *, by_file: bool = True) -> Summary:
    """`repeated` is the number of repeated ids, with one of them."""
    whole = _Tally()
    tallies: dict[str, dict[str, _Tally]] = {by: {} for by in GROUPINGS}
    for cluster in clusters:
        known: dict[tuple[int, ...], votes.Samples] = {}
        whole.add(cluster, known)
        for by, groups in tallies.items():
            if by == "file" and not by_file:
                continue
            for name, part in _split(cluster, by).items():
                name = name if name in groups or len(groups) < _MOST_GROUPS else OTHERS
                if name not in groups:
                    groups[name] = _Tally()
                groups[name].add(part, None if by == "class" else known)
    summary = whole.summary()
    parts = {
        by: {
            name: summary if groups[name].traces == summary.traces else groups[name].summary()
            for name in sorted(groups, key=_in_order)
        }
        for by, groups in tallies.items()
    }
    count, example = repeated
    repeats = f"Repeated ids: {count:,}, such as {shorten(example, 60)!r}. If they are not more samples, remove them."
    warnings = [*summary.warnings, repeats] if count else summary.warnings
    return dataclasses.replace(summary, groups=parts, repeated_ids=count, warnings=warnings)


def problem_means(cluster: Cluster, measure: Callable[[RowResult], float | None]) -> list[float]:
    measured = ([value for value in map(measure, rows) if value is not None] for rows in cluster)
    return [sum(values) / len(values) for values in measured if values]


def _split(cluster: Cluster, by: str) -> dict[str, Cluster]:
    parts: defaultdict[str, defaultdict[int, list[RowResult]]] = defaultdict(lambda: defaultdict(list))
    for problem, rows in enumerate(cluster):
        for row in rows:
            if by in row.labels:
                parts[row.labels[by]][problem].append(row)
    return {name: list(problems.values()) for name, problems in parts.items()}


class _Tally:
    def __init__(self) -> None:
        self.traces = 0
        self._means: defaultdict[str, Mean] = defaultdict(Mean)
        self._shapes: defaultdict[str, Mean] = defaultdict(Mean)
        self._numbers: defaultdict[str, Mean] = defaultdict(Mean)
        self._labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._analysed: Counter[str] = Counter()
        self._votes, self._thinking = votes.VoteTally(), ThinkingTally()
        self._curve: defaultdict[float, float] = defaultdict(float)
        self._totals: Counter[str] = Counter()
        self._counts = Counter(dict.fromkeys(_COUNTS, 0))
        self._outcomes: Counter[str | None] = Counter()
        self._output: dict[str, Counter[str | None]] = {"tokens": Counter(), "characters": Counter()}
        self._findings: Counter[str] = Counter()
        self._graders: Counter[str] = Counter()
        self._systems: set[str] = set()
        self._disagreeing: list[RowResult] = []
        self._closeness = self._dollars = 0.0

    def add(self, cluster: Cluster, known: dict[tuple[int, ...], votes.Samples] | None) -> None:
        """`known` keeps the votes that were counted, since groups share them. Without it, none are counted."""
        self._totals["problems"] += len(cluster)
        rows = [row for problem in cluster for row in problem]
        for row in rows:
            self._add_row(row)
        for name, measure in _MEASURES.items():
            self._means[name].add(problem_means(cluster, measure))
        if any(row.shape for row in rows):
            for at, name in enumerate(_SHAPE):
                self._shapes[name].add(problem_means(cluster, lambda row: row.shape[at] if row.shape else None))  # noqa: B023
        for name in dict.fromkeys(name for row in rows for name in row.analyses):
            self._numbers[name].add(problem_means(cluster, lambda row: _number(row.analyses.get(name))))  # noqa: B023
        for problem in cluster:
            credited = [row for row in problem if _credit(row) is not None]
            for row in (row for row in credited if row.correct):
                self._curve[row.closeness or 0.0] += 1 / len(credited)
        if known is not None:
            self._votes.add([each for problem in cluster for each in _samples(problem, known)])

    def _add_row(self, row: RowResult) -> None:
        self.traces += 1
        totals, is_scored = self._totals, row.correct is not None
        totals["scored"] += is_scored
        totals["lost"] += row.is_lost
        totals["malformed"] += row.malformed
        totals["refuted"] += row.refuted
        totals["verified"] += row.verified and is_scored
        totals["verified_but_wrong"] += row.verified and row.correct is False
        totals["partial"] += row.score is not None
        totals["marks"] += row.score is not None and row.score > 1
        totals["uncounted"] += row.tokens is None and row.characters > 0 and row.outcome != "failed"
        self._outcomes[row.outcome] += 1
        self._output["tokens"][row.outcome] += row.tokens or 0
        self._output["characters"][row.outcome] += row.characters
        self._counts.update(row.counts)
        for code, severity in row.findings:
            self._findings[code] += 1
            totals["errors"] += severity == "error"
        if is_scored and row.grader:
            self._graders[row.grader] += 1
        if not (row.malformed and row.is_lost):  # A broken record names no model.
            self._systems.add(row.system)
        if row.closeness is not None:
            totals["linked"] += is_scored
            if row.shape:
                totals["with_closeness"] += 1
                self._closeness += row.closeness
        if row.paid_tokens is not None:
            totals.update(paid=1, paid_tokens=row.paid_tokens, priced=row.dollars is not None)
            self._dollars += row.dollars or 0.0
        if row.thinking:
            self._thinking.add(row)
        if row.recorded is not None and row.matches is not None:
            self._add_second_opinion(row, recorded=row.recorded >= 1)
        for name, value in row.analyses.items():
            self._analysed[name] += value is not None
            if isinstance(value, str | bool):
                labels, label = self._labels[name], str(value).lower() if isinstance(value, bool) else value
                labels[label if label in labels or len(labels) < _MOST_LABELS else OTHERS] += 1

    def _add_second_opinion(self, row: RowResult, *, recorded: bool) -> None:
        self._totals["compared"] += 1
        if row.matches != recorded:
            self._totals.update(disagreements=1, only_recorded=recorded)
            self._disagreeing = sorted([*self._disagreeing, row], key=lambda each: each.position)[:MOST_LISTED]

    def summary(self) -> Summary:
        totals, means = self._totals, self._means
        unit = "characters" if totals["uncounted"] else "tokens"
        output, recorded = self._output[unit], means["recorded"].value
        bounds = means["least"].value or 0.0, means["most"].value or 0.0
        outcomes: dict[str, int] = {outcome: self._outcomes[outcome] for outcome in OUTCOMES}
        majority = self._votes.by_k(votes.majority_at_k)
        return Summary(
            traces=self.traces,
            problems=totals["problems"],
            malformed=totals["malformed"],
            scored=totals["scored"],
            lost=totals["lost"],
            bounds=bounds if totals["lost"] and totals["scored"] else None,
            pass_at_1=means["pass_at_1"].estimate(SHARE),
            mean_score=means["mean_score"].estimate(None if totals["marks"] else SHARE) if totals["partial"] else None,
            mean_errors=means["mean_errors"].estimate(),
            prr=means["prr"].estimate(SHARE) if totals["linked"] else None,
            auc=means["auc"].estimate(SHARE) if totals["linked"] else None,
            curve=self._closeness_curve() if totals["linked"] else [],
            pass_at_k=self._votes.by_k(votes.pass_at_k),
            pass_hat_k=self._votes.by_k(votes.pass_hat_k),
            majority_at_k=majority,
            best_of_k=self._votes.by_k(votes.best_of_k),
            early_stop=self._votes.early_stops() if majority else {},
            with_refuted=totals["refuted"],
            verified=totals["verified"],
            verified_but_wrong=totals["verified_but_wrong"],
            shape={name: estimate for name, mean in self._shapes.items() if (estimate := mean.estimate())},
            outcomes=outcomes,
            output=output.total(),
            output_unit=unit,
            output_shares={outcome: output[outcome] / max(1, output.total()) for outcome in OUTCOMES},
            mean_tokens=totals["paid_tokens"] / self.traces if totals["paid"] == self.traces > 0 else None,
            mean_dollars=self._dollars / self.traces if totals["priced"] == self.traces > 0 else None,
            graders=dict(sorted(self._graders.items(), key=lambda each: (-each[1], each[0]))),
            recorded_pass_at_1=recorded,
            compared=totals["compared"],
            disagreements=None if recorded is None else totals["disagreements"],
            only_recorded=totals["only_recorded"],
            disagreeing=[
                Disagreement(row.trace, row.source, row.line, row.answer, row.gold, row.outcome, not row.matches)
                for row in self._disagreeing
            ],
            thinking=self._thinking.summary(),
            analyses={name: self._analysis(name) for name in sorted(self._analysed)},
            mean_closeness=self._closeness / totals["with_closeness"] if totals["with_closeness"] else None,
            counts={**self._counts, "graded": totals["scored"]},
            findings=dict(sorted(self._findings.items(), key=lambda each: (-each[1], each[0]))),
            errors=totals["errors"],
            systems=len(self._systems),
            warnings=_warnings(outcomes["undecided"], totals["scored"]),
        )

    def _analysis(self, name: str) -> AnalysisSummary:
        labels = dict(sorted(self._labels[name].items(), key=lambda each: (-each[1], each[0])))
        is_a_share = bool(labels) and labels.keys() <= {"true", "false"}
        return AnalysisSummary(
            self._analysed[name], self._numbers[name].estimate(SHARE if is_a_share else None), labels
        )

    def _closeness_curve(self) -> list[tuple[float, float]]:
        points, above = [], 0.0
        for closeness in sorted({0.0, 1.0, *self._curve}, reverse=True):
            above += self._curve.get(closeness, 0.0)
            points.append((closeness, round(above / self._means["auc"].problems, 12)))
        return points[::-1]


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) else None


def _samples(
    problem: Sequence[RowResult], known: dict[tuple[int, ...], votes.Samples]
) -> list[tuple[votes.Samples, int]]:
    """For each system: its scored samples of the problem, and how many it drew."""
    drawn = Counter(row.system for row in problem if row.correct is not None or row.is_lost)
    scored = defaultdict(list)
    for row in problem:
        if row.correct is not None:
            scored[row.system].append(row)
    found = []
    for system, rows in scored.items():
        if (positions := tuple(row.position for row in rows)) not in known:
            known[positions] = votes.samples_of(rows)
        found.append((known[positions], drawn[system]))
    return found


def _warnings(undecided: int, scored: int) -> list[str]:
    if not scored or undecided / scored < 0.05:
        return []
    return [
        f"The score cannot be trusted: {undecided:,} of {scored:,} answers are undecided, and count as incorrect, so "
        f"the truth may be up to {100 * undecided / scored:.0f} points higher. Choose a grader for them with --grader."
    ]


def mean_over_tasks(summary: Summary) -> float | None:
    """The plain mean of pass@1 over its tasks, where it has several."""
    shares = [task.pass_at_1.value for task in summary.groups["task"].values() if task.pass_at_1]
    return fmean(shares) if len(shares) > 1 else None


def _in_order(name: str) -> tuple[bool, float, str]:
    """Classes from best to worst, numbers by size, and other names by the alphabet."""
    if name in _CLASSES:
        return False, _CLASSES.index(name), name
    number = name.rpartition("step ")[2]
    is_number = number.replace(".", "", 1).isdecimal()
    return not is_number, float(number) if is_number else float(name == OTHERS), name
