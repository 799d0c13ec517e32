"""The summary of many audits: overall, and grouped by class, model, file, task, split, difficulty and strategy."""

from collections import Counter
from dataclasses import dataclass

from thoughtdag.auditing.outcomes import OUTCOMES
from thoughtdag.auditing.stats.facts import GROUPINGS, SHAPE, Facts
from thoughtdag.auditing.stats.metrics import ByProblem, Estimate, Metrics, Scores
from thoughtdag.auditing.stats.thinking_summary import ThinkingSummary, ThinkingTally
from thoughtdag.auditing.stats.votes import Ballot, BallotBox, Votes
from thoughtdag.graph import Json, codec

OTHERS = "(others)"
MOST_LISTED = 50
"""How many disagreements with the log's own grades a summary lists."""
_CLASSES = ("perfect", "imperfect", "correct", "incorrect")
_COUNTS = ("nodes", "edges", "verified", "refuted", "unchecked", "graded", "closed", "doubted")
_MOST_GROUPS = 30
_SYSTEMS = ("model", "file", "strategy")


@dataclass(frozen=True)
class Group(Scores, Votes):
    """The metrics of some of an audit's traces, such as one model's. `Summary` explains the attributes."""

    with_refuted: int
    shape: dict[str, Estimate]
    outcomes: dict[str, int]
    output_unit: str
    output: int
    output_shares: dict[str, float]
    recorded_pass_at_1: float | None
    disagreements: int | None
    thinking: ThinkingSummary | None

    def to_json(self) -> Json:
        estimates = {"pass_at_1": self.pass_at_1, "prr": self.prr, "auc": self.auc}
        plain = ("outcomes", "output_unit", "output", "output_shares", "recorded_pass_at_1", "disagreements")
        tables = ("pass_at_k", "majority_at_k", "best_of_k", "early_stop", "shape")
        return {
            "traces": self.traces,
            "problems": self.problems,
            "malformed": self.malformed,
            **{name: estimate and estimate.value for name, estimate in estimates.items()},
            "with_refuted": self.with_refuted,
            "intervals": {name: estimate and [estimate.low, estimate.high] for name, estimate in estimates.items()},
            "curve": [list(point) for point in self.curve],
            **{name: getattr(self, name) for name in plain},
            "thinking": self.thinking and self.thinking.to_json(),
            **{name: {str(k): codec.encode(each) for k, each in getattr(self, name).items()} for name in tables},
        }


@dataclass(frozen=True, slots=True)
class Disagreement:
    """A trace whose grade differs from the one in its log."""

    id: str
    source: str
    line: int | None
    answer: str | None
    gold: str | None
    outcome: str | None
    recorded: bool


@dataclass(frozen=True)
class Summary(Group):
    """The metrics and counts of a whole audit. docs/audit.md defines each.

    Attributes:
        traces, problems, malformed, pass_at_1, prr, auc, pass_at_k, curve: As in `Scores`.
        majority_at_k: By k, the chance that the commonest answer among k samples is right. Ties are broken at random.
        best_of_k: By k, the chance that the best-scored of k samples is right. Empty unless every sample has a score.
        early_stop: By rule, the `accuracy`, `samples_saved` and `output_saved` of a vote that stops early.
            "decided" stops when the rest cannot change the winner, and "two-ahead" at a lead of two.
        with_refuted: How many traces have a refuted step.
        shape: The mean of each attribute of `Shape`, by its name.
        outcomes: How many traces have each outcome.
        output: The length of all the output, in `output_unit`.
        output_unit: "tokens" if the log counts them for every trace that wrote anything, and else "characters".
        output_shares: Each outcome's share of the output.
        recorded_pass_at_1: pass@1 by the log's own grades. None if it has none.
        disagreements: How many traces the audit and the log grade differently. None if the log has no grades.
        only_recorded: How many of those only the log calls right.
        disagreeing: The first 50 of those, with `id`, `source`, `line`, `answer`, `gold`, `outcome` and `recorded`.
        thinking: The figures of the traces' thinking. None if there is none.
        mean_closeness: The plain mean, over the traces that have a closeness.
        counts: Of nodes and edges; of verified, refuted, unchecked and doubted steps; of graded and closed traces.
        findings: How often each finding's code occurs.
        errors: How many findings are errors.
        groups: The attributes from `traces` to `disagreements`, and `thinking`, for parts of the audit: by "class",
            "model", "file", "task", "split", "difficulty" or "strategy", and then by value.
        systems: How many models, strategies and files of no named model there are. The overall figures pool them.
        graders: How many traces each grader decided.
        repeated_ids: How many traces have the id of an earlier one in their file.
        warnings: Reasons to distrust the score, such as many failed requests.

    Example:
        >>> summary = audit("examples/traces.jsonl").summary
        >>> summary.with_refuted, summary.findings["false-statement"], summary.groups["class"]["perfect"].traces
        (2, 3, 3)
    """

    mean_closeness: float | None
    counts: dict[str, int]
    findings: dict[str, int]
    errors: int
    groups: dict[str, dict[str, Group]]
    systems: int
    graders: dict[str, int]
    only_recorded: int
    disagreeing: list[Disagreement]
    repeated_ids: int
    warnings: list[str]

    def to_json(self) -> Json:
        """The summary as `thoughtdag audit --json` prints it."""
        plain = ("mean_closeness", "counts", "findings", "errors", "systems", "graders", "only_recorded")
        return super().to_json() | {
            **{name: getattr(self, name) for name in (*plain, "repeated_ids", "warnings")},
            "disagreeing": [codec.encode(each) for each in self.disagreeing],
            "groups": {by: {name: g.to_json() for name, g in groups.items()} for by, groups in self.groups.items()},
        }


class _GroupTally:
    def __init__(self, *, votes: bool) -> None:
        self._metrics, self._shapes, self._recorded = Metrics(), ByProblem(*SHAPE), ByProblem("grade")
        self._ballots = BallotBox() if votes else None
        self._outcomes: Counter[str | None] = Counter()
        self._output: dict[str, Counter[str | None]] = {"tokens": Counter(), "characters": Counter()}
        self._unit = "tokens"
        self._thinking = ThinkingTally()
        self._with_refuted = self._disagreements = 0

    def add(self, facts: Facts, problem: str | None) -> None:
        # Replies that are all broken beyond reading have a PRR of 0, not an unknown one.
        closeness = 0.0 if facts.malformed and facts.declares_parents else facts.closeness
        self._metrics.add(problem, facts.correct, closeness, facts.malformed, facts.system)
        self._with_refuted += "refuted" in facts.counts
        if facts.shape:
            self._shapes.add(problem, *facts.shape)
        if facts.thinking:
            self._thinking.add(facts.thinking, facts.correct)
        output = facts.output
        self._outcomes[facts.outcome] += 1
        self._output["tokens"][facts.outcome] += output.tokens or 0
        self._output["characters"][facts.outcome] += output.characters
        if output.tokens is None and output.characters and facts.outcome != "failed":
            self._unit = "characters"
        if output.recorded is not None:
            self._recorded.add(problem, output.recorded)
            self._disagreements += _disagrees(facts)
        if self._ballots and problem and facts.correct is not None:
            answer = None if facts.malformed else facts.answer
            size = output.tokens or output.characters
            self._ballots.add(problem, facts.system, Ballot(answer, facts.correct, output.score, size))

    @property
    def traces(self) -> int:
        return self._outcomes.total()

    def group(self, seed: int) -> Group:
        scores, sizes, recorded = self._metrics.scores(seed), self._output[self._unit], self._recorded.mean("grade", 0)
        return Group(
            **vars(scores),
            **vars(self._ballots.votes(scores.pass_at_k, seed) if self._ballots else Votes({}, {}, {})),
            with_refuted=self._with_refuted,
            shape={name: mean for name in SHAPE if (mean := self._shapes.mean(name, seed))},
            outcomes={outcome: self._outcomes[outcome] for outcome in OUTCOMES},
            output_unit=self._unit,
            output=sizes.total(),
            output_shares={outcome: sizes[outcome] / max(1, sizes.total()) for outcome in OUTCOMES},
            recorded_pass_at_1=recorded.value if recorded else None,
            disagreements=self._disagreements if recorded else None,
            thinking=self._thinking.summary(),
        )


class Tally:
    """Accumulates a `Summary`, one audit at a time, and keeps none. `across_files`: there are several files."""

    def __init__(self, *, across_files: bool = False) -> None:
        self._across_files = across_files
        self._all = _GroupTally(votes=True)
        self._groups: dict[str, dict[str, _GroupTally]] = {by: {} for by in GROUPINGS}
        self._counts = Counter(dict.fromkeys(_COUNTS, 0))
        self._findings: Counter[str] = Counter()
        self._graders: Counter[str] = Counter()
        self._ids = ByProblem("id")
        self._systems: set[str] = set()
        self._disagreeing: list[Disagreement] = []
        self._errors = self._with_closeness = self._only_recorded = 0
        self._closeness = 0.0

    def add(self, facts: Facts) -> None:
        problem = facts.problem(across_files=self._across_files)
        self._all.add(facts, problem)
        for by, value in facts.groups.items():
            if by == "file" and not self._across_files:
                continue
            groups = self._groups[by]
            name = value if value in groups or len(groups) < _MOST_GROUPS else OTHERS
            if name not in groups:
                groups[name] = _GroupTally(votes=by in _SYSTEMS)
            groups[name].add(facts, problem)
        self._counts.update(facts.counts)
        self._findings.update(facts.codes)
        self._errors += facts.errors
        if facts.correct is not None and facts.grader:
            self._graders[facts.grader] += 1
        if facts.source:
            self._ids.add(f"{facts.source} {facts.system} {facts.id}", ascii(facts.id[:60]))
        if facts.outcome != "malformed" or facts.correct is not None:  # a broken record names no model
            self._systems.add(facts.system)
        if facts.closeness is not None:
            self._closeness += facts.closeness
            self._with_closeness += 1
        if _disagrees(facts):
            self._only_recorded += not facts.correct
            row = Disagreement(*facts[:3], facts.answer, facts.gold, facts.outcome, not facts.correct)
            self._disagreeing += [row][: MOST_LISTED - len(self._disagreeing)]

    def summary(self, seed: int = 0) -> Summary:
        whole = self._all.group(seed)
        groups = {
            by: {
                name: whole if tallies[name].traces == whole.traces else tallies[name].group(seed)
                for name in sorted(tallies, key=_in_order)
            }
            for by, tallies in self._groups.items()
        }
        by_id = "SELECT id, count(*) - 1 AS more FROM trace GROUP BY problem HAVING more"
        ((example, repeated),) = self._ids.rows(f"SELECT id, total(more) FROM ({by_id})")
        repeats = f"Repeated ids: {repeated:,.0f}, such as {example}. If they are not more samples, remove them."
        return Summary(
            **vars(whole),
            mean_closeness=self._closeness / self._with_closeness if self._with_closeness else None,
            counts=dict(self._counts),
            findings=dict(self._findings.most_common()),
            errors=self._errors,
            groups=groups,
            systems=len(self._systems),
            graders=dict(self._graders.most_common()),
            only_recorded=self._only_recorded,
            disagreeing=self._disagreeing,
            repeated_ids=int(repeated),
            warnings=score_warnings(whole.outcomes, self._counts["graded"]) + [repeats] * bool(repeated),
        )


def _disagrees(facts: Facts) -> bool:
    recorded = facts.output.recorded
    return recorded is not None and facts.correct is not None and facts.correct != (recorded >= 1)


def score_warnings(outcomes: dict[str, int], graded: int) -> list[str]:
    """Warnings for when one trace in twenty or more counts as incorrect without being known to be."""
    warnings = []
    for outcome, what, advice in (
        ("undecided", "answers are undecided", "Choose a grader that suits them with --grader."),
        ("failed", "requests failed", "They say nothing of the model."),
    ):
        if graded and (count := outcomes[outcome]) / graded >= 0.05:
            warnings.append(
                f"The score cannot be trusted: {count:,} of {graded:,} {what}, and count as incorrect, so the truth "
                f"may be up to {100 * min(1, count / graded):.0f} points higher. {advice}"
            )
    return warnings


def _in_order(name: str) -> tuple[bool, float, str]:
    """Classes from best to worst, numbers by size, and other names by the alphabet."""
    if name in _CLASSES:
        return False, _CLASSES.index(name), name
    number = name.removeprefix("step ")
    is_number = number.replace(".", "", 1).isdecimal()
    return not is_number, float(number) if is_number else float(name == OTHERS), name
