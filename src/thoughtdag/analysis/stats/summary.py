"""`Summary`, the figures of many rows: overall, and by class, model, file, task, split, difficulty and strategy."""

import dataclasses
from dataclasses import dataclass

from thoughtdag.analysis.stats.intervals import Estimate
from thoughtdag.analysis.stats.sharing import Sharing
from thoughtdag.analysis.stats.thinking_summary import ThinkingSummary
from thoughtdag.analysis.stats.votes import EarlyStop
from thoughtdag.graph import Json

_ESTIMATES = ("pass_at_1", "prr", "auc", "mean_score", "mean_errors")


@dataclass(frozen=True, slots=True)
class Disagreement:
    """A trace that only we, or only its log, call right. `outcome` is the one that counts."""

    id: str
    source: str
    line: int | None
    answer: str | None
    gold: str | None
    outcome: str | None
    recorded: bool


@dataclass(frozen=True, slots=True)
class AnalysisSummary:
    """What one analysis gave, over many traces.

    Attributes:
        traces: For how many it gave a value.
        mean: Of its numbers, with True as 1 and False as 0. None if it gave none.
        labels: How often it gave each label. A finding counts as "found", and True and False as "true" and "false".

    Example:
        >>> def steps(trace):
        ...     return len(trace.steps())
        >>> round(audit("examples/traces.jsonl", analyses=[steps]).summary.analyses["steps"].mean.value, 1)
        3.5
    """

    traces: int
    mean: Estimate | None
    labels: dict[str, int]


@dataclass(frozen=True)
class Summary:
    """The figures of an audit, of one system or of a group. docs/audit.md defines each.

    A share is the mean within each problem, and then over problems. It is None without the grades or the declared
    parents that it needs.

    Attributes:
        traces, problems, malformed: How many there are.
        scored: How many traces the shares are taken over.
        lost: How many are left out because their request, their record or their grader failed.
        bounds: pass@1 if all those were wrong, and if all were right. None if there are none.
        pass_at_1: The share of traces that have full marks.
        mean_score: The mean of the grades, where some are partial. For `merge`, of the model's marks.
        mean_errors: For the benchmark tasks, the mean number of errors in an answer.
        prr: The perfect reasoning rate: the share that are correct and have no unused step.
        auc: The area under `curve`, which is the mean of correct × closeness.
        curve: (t, the share that is correct with closeness ≥ t), at 0, 1 and each t after which the share falls.
        pass_at_k: By k, the chance that one of k samples is right. k goes up to the fewest samples that a problem has.
        pass_hat_k: By k, the chance that all of k samples are right.
        majority_at_k: By k, the chance that the commonest answer among k samples is right. Ties are broken at random.
        best_of_k: By k, the chance that the best-scored of k samples is right. Empty unless every sample has a score.
        early_stop: By rule, the `accuracy`, `samples_saved` and `output_saved` of a vote that stops early.
            "decided" stops when the rest cannot change the winner, and "two-ahead" at a lead of two.
        with_refuted: How many traces have a refuted step, in their thinking or their reply.
        verified, verified_but_wrong: The scored answers with a verified step behind them and no refuted one, and
            those of them that are not correct.
        shape: The mean of each attribute of `Shape`, by its name.
        outcomes: How many traces have each outcome.
        output: The length of all the output, in `output_unit`.
        output_unit: "tokens" if the log counts them for every trace that wrote anything, and else "characters".
        output_shares: Each outcome's share of the output.
        mean_tokens, mean_dollars: For a run, what one answer took, in and out.
        graders: How many traces each grader decided. The log's own grade is "log", with the name of its metric.
        recorded_pass_at_1: The log's own figure, with any partial credit. None if it has no grades.
        compared, disagreements: How many traces both we and the log graded, and on how many we differ. The second is
            None if the log has no grades.
        only_recorded: How many of those only the log calls right.
        disagreeing: The first 50 of those, with `id`, `source`, `line`, `answer`, `gold`, `outcome` and `recorded`.
        thinking: The figures of the traces' thinking. None if there is none.
        analyses: What each analysis gave, by its name.
        mean_closeness: The plain mean, over the traces that have a closeness.
        counts: Of nodes and edges; of verified, refuted, unchecked and doubted steps; of graded and closed traces.
        findings: How often each finding's code occurs.
        errors: How many findings are errors.
        groups: The summaries of its parts: by "class", "model", "file", "task", "split", "difficulty" or "strategy",
            and then by value.
        systems: How many models, strategies and files of no named model there are. The figures pool them.
        repeated_ids: How many traces have the id of an earlier one in their file.
        sharing: What the right samples of a problem have in common. None unless it is one system with several.
        warnings: Reasons to distrust the score, such as many undecided answers.

    Example:
        >>> summary = audit("examples/traces.jsonl").summary
        >>> summary.with_refuted, summary.findings["false-statement"], summary.groups["class"]["perfect"].traces
        (2, 3, 3)
    """

    traces: int
    problems: int
    malformed: int
    scored: int
    lost: int
    bounds: tuple[float, float] | None
    pass_at_1: Estimate | None
    mean_score: Estimate | None
    mean_errors: Estimate | None
    prr: Estimate | None
    auc: Estimate | None
    curve: list[tuple[float, float]]
    pass_at_k: dict[int, Estimate]
    pass_hat_k: dict[int, Estimate]
    majority_at_k: dict[int, Estimate]
    best_of_k: dict[int, Estimate]
    early_stop: dict[str, EarlyStop]
    with_refuted: int
    verified: int
    verified_but_wrong: int
    shape: dict[str, Estimate]
    outcomes: dict[str, int]
    output: int
    output_unit: str
    output_shares: dict[str, float]
    mean_tokens: float | None
    mean_dollars: float | None
    graders: dict[str, int]
    recorded_pass_at_1: float | None
    compared: int
    disagreements: int | None
    only_recorded: int
    disagreeing: list[Disagreement]
    thinking: ThinkingSummary | None
    analyses: dict[str, AnalysisSummary]
    mean_closeness: float | None
    counts: dict[str, int]
    findings: dict[str, int]
    errors: int
    systems: int
    warnings: list[str]
    repeated_ids: int = 0
    sharing: Sharing | None = None
    groups: "dict[str, dict[str, Summary]]" = dataclasses.field(default_factory=dict)

    def to_json(self) -> Json:
        """The summary as `thoughtdag audit --json` prints it."""
        estimates = {name: getattr(self, name) for name in _ESTIMATES}
        return {name: _plain(value) for name, value in vars(self).items()} | {
            **{name: each and each.value for name, each in estimates.items()},
            "intervals": {name: each and [each.low, each.high] for name, each in estimates.items()},
        }


def _plain(value: Json) -> Json:
    if isinstance(value, dict):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Summary):  # a group, whose rows the whole lists already
        return {name: each for name, each in value.to_json().items() if name not in ("disagreeing", "groups")}
    return dataclasses.asdict(value) if dataclasses.is_dataclass(value) and not isinstance(value, type) else value
