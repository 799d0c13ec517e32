"""Each figure of a report, in words, defined once for the terminal and the pages. Nothing is counted here."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.analysis.stats.intervals import LEVEL, Estimate, Tested
from thoughtdag.analysis.stats.pairs import Pair
from thoughtdag.analysis.stats.probes import Fall
from thoughtdag.analysis.stats.summary import AnalysisSummary, Summary
from thoughtdag.auditing.comparison import Comparison, System
from thoughtdag.common.strings import counted, first_of, money, shorten

OUTCOME_NAMES = {"no-answer": "no answer", "failed": "failed request"}
_CAUSES = {
    "wrong": "wrong answers",
    "undecided": "undecided answers",
    "no-answer": "replies with no answer",
    "unfinished": "unfinished replies",
    "looping": "loops",
    "malformed": "malformed replies",
}
_PAIRED_BY = {"id": "their ids", "text": "their text", "order": "their order, since they have no ids or texts"}
_LEVEL_IN = {
    "points": "",
    "points of pass@1": " in pass@1",
    "in mean score": " in mean score",
    "errors per answer": " in errors",
}
_MOST_LABELS = 4
_LAST_WORDS = 60


def percent(estimate: Estimate | None) -> str:
    """An unknown share is empty."""
    if estimate is None:
        return ""
    return f"{estimate.value:.1%} ({100 * estimate.low:.1f}–{100 * estimate.high:.1f})"


def amount(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    digits = 0 if abs(estimate.value) >= 100 else 1 if abs(estimate.value) >= 10 else 2
    return f"{estimate.value:,.{digits}f} ({estimate.low:,.{digits}f}–{estimate.high:,.{digits}f})"


class Figure(NamedTuple):
    label: str
    cell: Callable[[Summary], str]
    """Empty where the summary lacks it."""
    meaning: str = ""


def _count(number: int | None) -> str:
    return f"{number:,}" if number else ""


def _own_figure(summary: Summary) -> str:
    """The log's figure, where that is not simply the score."""
    theirs, ours = summary.recorded_pass_at_1, summary.mean_score or summary.pass_at_1
    is_the_score = all(grader.startswith("log") for grader in summary.graders)
    if theirs is None or (is_the_score and ours and abs(theirs - ours.value) < 1e-9):
        return ""
    return f"{theirs:.1%}"


FIGURES = (
    Figure("traces", lambda s: f"{s.traces:,}"),
    Figure("problems", lambda s: f"{s.problems:,}"),
    Figure("not scored", lambda s: _count(s.lost), "Failed requests and broken records are not scored."),
    Figure(
        "pass@1",
        lambda s: percent(s.pass_at_1),
        "pass@1 is the share of traces with full marks; in brackets is its 95% interval.",
    ),
    Figure("mean score", lambda s: amount(s.mean_score), "The mean score includes partial credit."),
    Figure("mean errors", lambda s: amount(s.mean_errors)),
    Figure("PRR", lambda s: percent(s.prr), "PRR is the share that are right and leave no step unused."),
    Figure("AUC", lambda s: percent(s.auc), "AUC is the area under the closeness curve."),
    Figure(
        "model-labelled",
        lambda s: _count(s.counts.get("model_labelled")),
        "Model-labelled: in this many traces a model named the parents, on which PRR and AUC depend.",
    ),
    Figure("harness", _own_figure, "Harness is the log's own figure."),
    Figure(
        "graded differently",
        lambda s: _count(s.disagreements),
        "Graded differently: our verdict differs from the log's.",
    ),
    Figure("with a refuted step", lambda s: _count(s.with_refuted)),
    Figure(
        "results shared",
        lambda s: percent(s.sharing.shared if s.sharing else None),
        "Results shared: the share of a right trace's results that another right sample computes too.",
    ),
    Figure(
        "dead ends",
        lambda s: percent(s.sharing.dead_ends if s.sharing else None),
        "Dead ends: the share of a right trace's results that its answer does not rest on.",
    ),
    Figure("mean output", lambda s: f"{s.output / s.traces:,.0f} {s.output_unit}" if s.output else ""),
    Figure("mean tokens", lambda s: f"{s.mean_tokens:,.0f}" if s.mean_tokens else "", "Tokens are in and out."),
    Figure("mean cost", lambda s: "" if s.mean_dollars is None else money(s.mean_dollars)),
)


def figures_for(summaries: Sequence[Summary]) -> list[Figure]:
    """The figures that some of them have, with the largest k that all have, and with their analyses."""
    k = max(set.intersection(*(set(each.pass_at_k) for each in summaries)), default=0) if summaries else 0
    by_k = [
        Figure(f"pass@{k}", lambda s: percent(s.pass_at_k.get(k)), "pass@k is how often one of k samples is right."),
        Figure(f"pass^{k}", lambda s: percent(s.pass_hat_k.get(k)), "pass^k is how often all of k samples are right."),
        Figure(f"majority@{k}", lambda s: percent(s.majority_at_k.get(k))),
    ]
    analyses = map(_of_analysis, dict.fromkeys(name for each in summaries for name in each.analyses))
    every = [*FIGURES[:4], *by_k, *FIGURES[4:], *analyses]
    return [figure for figure in every if any(map(figure.cell, summaries))]


def _of_analysis(name: str) -> Figure:
    return Figure(name, lambda s: describe_analysis(s.analyses[name], s.traces) if name in s.analyses else "")


def describe_analysis(found: AnalysisSummary, traces: int) -> str:
    if found.mean:
        shown = percent(found.mean) if found.labels.keys() & {"true", "false"} else amount(found.mean)
        return shown + (f" in {found.traces:,}" if found.traces < traces else "")
    labels = [f"{shorten(label, 30)} {count:,}" for label, count in found.labels.items()]
    return first_of(labels, _MOST_LABELS)


def graded_by(summaries: Sequence[Summary]) -> str:
    names = dict.fromkeys(name for each in summaries for name in each.graders)
    metrics = [name.removeprefix("log").lstrip(": ") for name in names if name.partition(":")[0] == "log"]
    ours = [name for name in names if name.partition(":")[0] != "log"]
    named = f" ({', '.join(metrics)})" if any(metrics) else ""
    return ", ".join([f"the log's own grade{named}", *ours] if metrics else ours)


def left_out(summary: Summary) -> str:
    """What could not be scored, and how much that leaves open."""
    if not summary.lost:
        return ""
    failed = summary.outcomes["failed"]
    kinds = {"failed": failed, "unreadable": summary.lost - failed}
    said = " and ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count > 0)
    bounds = f"; with them, pass@1 is from {summary.bounds[0]:.1%} to {summary.bounds[1]:.1%}" if summary.bounds else ""
    return f"{said}, of {counted(summary.traces, 'trace')}{bounds}"


def second_opinion(summary: Summary) -> str:
    """How the log's grades and our own matching of answers compare."""
    if summary.recorded_pass_at_1 is None:
        return ""
    said = [f"{figure} by its own grades"] if (figure := _own_figure(summary)) else []
    if summary.disagreements:
        ours = summary.disagreements - summary.only_recorded
        said.append(
            f"our own grading differs on {summary.disagreements:,} of {counted(summary.compared, 'row')}: "
            f"{ours:,} right only for us, {summary.only_recorded:,} only for the log"
        )
    elif summary.compared:
        said.append(f"we agree on all {summary.compared:,} that we could grade too")
    return "; ".join(said)


def p_value(p: float) -> str:
    # A p-value just under the level must not be rounded up to it.
    return "p < 0.001" if p < 0.001 else f"p = {min(p, 0.049):.3f}" if p < LEVEL else f"p = {p:.{3 if p < 0.1 else 2}f}"


def verdict(pair: Pair) -> str:
    if not pair.problems:
        return f"{pair.a} and {pair.b} share no problem, by id or by text, so neither can be called better."
    sentences = []
    if "mean_errors" in pair.others:
        sentences.append(_lead(pair, pair.others["mean_errors"], "errors per answer", scale=-1))
    if pair.difference is not None and pair.low is not None and pair.high is not None and pair.p is not None:
        unit = "points of pass@1" if pair.others.keys() & {"mean_score", "mean_errors"} else "points"
        sentences.append(_lead(pair, Tested(pair.difference, pair.low, pair.high, pair.p), unit, scale=100))
    if "mean_score" in pair.others:
        sentences.append(_lead(pair, pair.others["mean_score"], "in mean score", scale=1))
    # A tie in full marks says little beside a difference in the scores.
    first, *others = sorted(sentences, key=lambda sentence: " are level " in sentence) or [""]
    same = first.partition(" by ")[0] + " by "
    return " ".join([first, *(each.replace(same, "It leads by ", 1) for each in others)])


def _lead(pair: Pair, test: Tested, unit: str, scale: int) -> str:
    """`scale` turns the difference into the unit, and is negative where less is better."""
    b_leads, digits = scale * test.difference >= 0, 1 if abs(scale) == 100 else 2
    size, low, high = ((scale if b_leads else -scale) * each + 0 for each in test[:3])
    figures = f"(95% interval {min(low, high):+.{digits}f} to {max(low, high):+.{digits}f}, {p_value(test.p)})"
    if not round(size, 9):
        return f"{pair.a} and {pair.b} are level{_LEVEL_IN[unit]} {figures}."
    ahead, behind = (pair.b, pair.a) if b_leads else (pair.a, pair.b)
    doubt = "" if test.p < LEVEL else ", which may be chance"
    return f"{ahead} is ahead of {behind} by {size:.{digits}f} {unit} {figures}{doubt}."


def gap_of(pair: Pair) -> str:
    """What the lead is made of, from the leader's side."""
    if not pair.gap or pair.difference is None:
        return ""
    sign, ahead, behind = (1, "b", "a") if pair.difference >= 0 else (-1, "a", "b")
    if pair.gap.keys() == {"wrong"}:
        return "The whole gap comes from wrong answers."
    parts = ", ".join(
        f"{100 * sign * share:+.1f} from {_CAUSES.get(cause, cause)}" for cause, share in pair.gap.items()
    )
    problems, first, second = (
        f"{pair.both_answer[name]:,.1f}".removesuffix(".0") for name in ("problems", ahead, behind)
    )
    where = f" On the {problems} problems that both answered, {first} and {second} are right."
    return f"For {getattr(pair, ahead)}: {parts}.{where if pair.both_answer['problems'] else ''}"


def main_cause(pair: Pair) -> str:
    shares = {cause: share for cause, share in pair.gap.items() if share * (pair.difference or 0) > 0}
    return next((f"{_CAUSES.get(cause, cause)} {100 * share:+.1f}" for cause, share in shares.items()), "")


def pairing_facts(pair: Pair) -> dict[str, str]:
    test = "McNemar's exact test" if pair.test == "mcnemar" else "a paired Bayesian bootstrap"
    facts = {
        "Gap": gap_of(pair),
        "Paired": f"{counted(pair.problems, 'problem')} by {_PAIRED_BY[pair.paired_by]}; {test}",
    }
    if pair.unpaired_a or pair.unpaired_b:
        facts["Set aside"] = f"{pair.unpaired_a:,} scored only for {pair.a}, and {pair.unpaired_b:,} only for {pair.b}"
    for name, test_of in pair.others.items():
        if name not in ("mean_score", "mean_errors"):
            interval = f"{test_of.low:+.3g} to {test_of.high:+.3g}, {p_value(test_of.p)}"
            facts[name] = f"{test_of.difference:+.3g} for {pair.b} ({interval})"
    return {label: fact for label, fact in facts.items() if fact}


def correction(pairs: Sequence[Pair]) -> str:
    if not pairs or pairs[0].comparisons < 2:
        return ""
    return f"Intervals and p-values of differences are corrected for {pairs[0].comparisons:,} comparisons (Bonferroni)."


def task_table(compared: Comparison) -> list[dict[str, str]]:
    """A row for each task with each system's pass@1, and a last one with the mean over tasks. Empty for one task."""
    if len(compared.tasks) < 2:
        return []
    rows = []
    for task in compared.tasks:
        scores = {each.name: each.summary.pass_at_1 for each in task.systems}
        cells = {name: f"{score.value:.1%}" for name, score in scores.items() if score}
        graders = graded_by([each.summary for each in task.systems]).replace("the log's own grade", "log")
        rows.append(
            {"task": task.task, **cells, "graded by": graders, "clearly best": _surely_best(task.systems, task.pairs)}
        )
    means = {each.name: mean for each in compared.systems if (mean := each.mean_over_tasks) is not None}
    sizes = {each.name: len(each.summary.groups["task"]) for each in compared.systems}
    cells = {
        name: f"{mean:.1%}" + (f" of {sizes[name]}" if sizes[name] < len(rows) else "") for name, mean in means.items()
    }
    return [*rows, {"task": "mean over tasks", **cells}]


def _surely_best(systems: Sequence[System], pairs: Sequence[Pair]) -> str:
    """The system that is ahead of every other by more than chance, if there is one."""
    wins = [pair.b if (pair.difference or 0) > 0 else pair.a for pair in pairs if pair.p is not None and pair.p < LEVEL]
    return next((name for name in wins if wins.count(name) == len(systems) - 1), "")


def warnings_of(summaries: Mapping[str, Summary]) -> list[str]:
    lost = [f"{name}: not scored: {left_out(each)}." for name, each in summaries.items() if each.lost]
    return lost + [f"{name}: {warning}" for name, each in summaries.items() for warning in each.warnings]


def what_was_found(audit: TraceAudit) -> dict[str, str]:
    """For a trace that was lost: where it stops, or that nothing in it is known to be false."""
    output = audit.trace.output
    if output and audit.outcome in ("unfinished", "looping"):
        part, text = ("reply", output.reply) if output.reply.strip() else ("thinking", output.thinking)
        ending = " ".join(text[-_LAST_WORDS:].split())
        return {"Stops": f"in its {part}, after {counted(len(text), 'character')}, at “…{ending}”"}
    is_refuted = audit.refuted or (audit.thinking and audit.thinking.false_steps)
    if audit.outcome == "wrong" and not is_refuted and audit.suspect is None:
        return {"Found": "nothing. No step was refuted, and none is suspected."}
    return {}


def describe_fall(fall: Fall) -> str:
    drop = fall.drop
    said = (
        f"{fall.before.value:.0%} of the rollouts end right before it, and {fall.after.value:.0%} after it: "
        f"a fall of {100 * drop.value:.0f} points ({100 * drop.low:.0f} to {100 * drop.high:.0f})"
    )
    return said if drop.low > 0 else f"{said}, which may be chance"
