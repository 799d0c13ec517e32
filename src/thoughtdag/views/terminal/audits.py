"""Terminal output of an audit: its findings and its summary."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from thoughtdag.analysis.stats.sharing import Sharing
from thoughtdag.analysis.stats.summary import Summary
from thoughtdag.analysis.stats.tally import MOST_LISTED, mean_over_tasks
from thoughtdag.common.strings import counted, shorten, without_shared_folders
from thoughtdag.graph import Finding, Trace
from thoughtdag.graph.findings import SEVERITIES
from thoughtdag.views.figures import amount, describe_analysis, graded_by, left_out, percent, second_opinion
from thoughtdag.views.terminal.scores import disagreements_table, outcomes_table, scores_table, table, vote_facts
from thoughtdag.views.terminal.widgets import Grid, inert, labelled

MOST_ERRORS_SHOWN = 5
_MOST_SHOWN = 6
_STYLES = {"error": "bold red", "warning": "yellow", "note": "cyan"}
_SHAPE_HEADINGS = {"in_degree": "in-degree", "out_degree": "out-degree"}
_CURVE_AT = (0, 0.25, 0.5, 0.75, 1)


def finding_text(trace: Trace, found: Finding) -> Text:
    """In the form that editors can jump to: `file:line: severity code: reason`."""
    line = found.line or trace.line
    where = [f"trace {shorten(trace.id, 60)}"] if trace.line else []
    if found.node:
        where.append(f"{'node' if trace.format == 'diagram' else 'step'} {found.node}")
    return Text.assemble(
        inert(f"{trace.source or trace.id}{f':{line}' if line else ''}: ", "bold"),
        inert(f"{found.severity} {found.code}", _STYLES[found.severity]),
        inert(f": {shorten(found.message, 600)}"),
        inert(f" ({', '.join(where)})" if where else "", "dim"),
        inert(f"\n    {found.text}" if found.text else "", "dim"),
    )


def summary_parts(summary: Summary, *, all_listed: bool) -> Iterator[RenderableType]:
    yield labelled(_facts(summary, all_listed))
    yield from (inert(warning, "yellow") for warning in summary.warnings)
    if summary.pass_at_k:
        yield from ("", _samples_table(summary), Grid((inert(a, "bold"), inert(b)) for a, b in vote_facts(summary)))
    if sharing := _sharing_facts(summary.sharing):
        yield from ("", labelled(sharing))
    if any(summary.outcomes.values()):
        yield from ("", outcomes_table({"traces": summary}))
    if summary.thinking:
        from thoughtdag.views.terminal.thinking import caps_parts, thinking_facts

        yield from ("", labelled(thinking_facts(summary.thinking)), *caps_parts(summary.thinking))
    if analyses := {name: describe_analysis(each, summary.traces) for name, each in summary.analyses.items()}:
        yield from ("", labelled(analyses))
    if summary.disagreeing:
        yield from ("", disagreements_table({"": summary.disagreeing}, MOST_LISTED if all_listed else _MOST_SHOWN))
    for by, groups in summary.groups.items():
        if by != "class" and len(groups) > 1:
            names = without_shared_folders(list(groups)) if by == "file" else list(groups)
            yield from ("", scores_table(f"by {by}", dict(zip(names, groups.values(), strict=True))))
        if (by == "class" or len(groups) > 1) and any(group.shape for group in groups.values()):
            yield from ("", _shape_table(by, groups))


def _facts(summary: Summary, all_listed: bool) -> dict[str, str]:
    counts = summary.counts
    checked = counts["verified"] + counts["refuted"]
    facts = {
        "Traces": f"{summary.traces:,} on {counted(summary.problems, 'problem')}: {summary.malformed:,} malformed"
        + (f", {summary.with_refuted:,} with a false step" if checked else ""),
        "Steps": f"{checked:,} of {checked + counts['unchecked']:,} could be checked"
        + (f": {counts['verified']:,} verified, {counts['refuted']:,} refuted" if checked else ""),
    }
    if summary.systems > 1:
        facts["Pooled"] = f"{summary.systems:,} models, strategies or files. `thoughtdag compare` says which is better."
    if counts["doubted"]:
        facts["Critic"] = f"doubts {counted(counts['doubted'], 'unchecked step')}. That is an opinion, not a proof."
    if summary.mean_closeness is not None:
        facts["Closeness"] = f"{summary.mean_closeness:.3f} on average; {counts['closed']:,} with no unused step"
    if by_model := counts.get("model_labelled"):
        facts["Parents"] = f"are model-labelled in {counted(by_model, 'trace')}, so closeness, PRR and AUC are too"
    if summary.pass_at_1 is None:
        is_all_lost = summary.lost == summary.traces
        facts["pass@1"] = (
            "unknown" if is_all_lost else "unknown without gold answers: see --answers and --field gold=NAME"
        )
    else:
        if summary.prr:
            classes = summary.groups["class"].items()
            facts["Classes"] = ", ".join(f"{group.traces:,} {name}" for name, group in classes)
        if summary.graders:
            facts["Graded by"] = graded_by([summary])
        if ungraded := summary.traces - summary.scored - summary.lost:
            facts["Graded"] = f"only {counted(summary.scored, 'trace')}; {ungraded:,} have no grade and no gold answer"
        facts["pass@1"] = f"{percent(summary.pass_at_1)}  correct"
        if lucky := summary.findings.get("right-despite-error"):
            facts["pass@1"] += f"; {lucky:,} right despite a false step"
        if summary.mean_score:
            facts["Mean score"] = f"{amount(summary.mean_score)}  with partial credit"
        if summary.mean_errors:
            facts["Mean errors"] = amount(summary.mean_errors)
        if (mean := mean_over_tasks(summary)) is not None:
            facts["Tasks"] = f"{mean:.1%} is the mean of the {len(summary.groups['task']):,} tasks' pass@1"
        if summary.prr and summary.auc:
            gap = 100 * (summary.pass_at_1.value - summary.prr.value)
            facts["PRR"] = f"{percent(summary.prr)}  correct, with no unused step" + (
                f": {gap:.1f} points below pass@1" if gap > 0 else ""
            )
            facts["AUC"] = f"{percent(summary.auc)}  correct × closeness"
            shares = (next(share for upto, share in summary.curve if upto >= t) for t in _CURVE_AT)
            facts["Curve"] = "correct with at least this closeness: " + ", ".join(
                f"{share:.0%} at {t:g}" for t, share in zip(_CURVE_AT, shares, strict=True)
            )
        facts["Intervals"] = "95%, over problems"
    more = {"Not scored": left_out(summary), "Harness": second_opinion(summary)}
    facts |= {label: fact for label, fact in more.items() if fact}
    for severity in _STYLES:
        if found := [
            f"{n:,} {code}" for code, n in summary.findings.items() if SEVERITIES.get(code, "note") == severity
        ]:
            is_whole = severity == "error" and summary.errors <= MOST_ERRORS_SHOWN
            hint = "" if all_listed or is_whole else " (--all lists them)"
            facts[f"{severity.title()}s"] = ", ".join(found) + hint
    return facts


def _sharing_facts(sharing: Sharing | None) -> dict[str, str]:
    facts = {}
    if sharing and sharing.shared:
        facts["Shared"] = (
            f"{percent(sharing.shared)} of a right trace's results are computed by another right sample too, on "
            f"{counted(sharing.problems, 'problem')}. "
            f"Control, with a sample of another problem: {sharing.shared_control:.1%}"
        )
    if sharing and sharing.dead_ends:
        facts["Dead ends"] = (
            f"{percent(sharing.dead_ends)} of a right trace's results do not lead to its answer. "
            f"Control, with its steps shuffled: {sharing.dead_ends_control:.1%}"
        )
    return facts


def _samples_table(group: Summary) -> Table:
    columns = {
        "pass@k": group.pass_at_k,
        "pass^k": group.pass_hat_k,
        "majority@k": group.majority_at_k,
        "best of k": group.best_of_k,
    }
    rows = table("k", *(name for name, by_k in columns.items() if by_k))
    for k in group.pass_at_k:
        rows.add_row(str(k), *(percent(by_k.get(k)) for by_k in columns.values() if by_k))
    return rows


def _shape_table(by: str, groups: dict[str, Summary]) -> Table:
    names = next(list(group.shape) for group in groups.values() if group.shape)
    rows = table(f"shape by {by}", *(_SHAPE_HEADINGS.get(name, name) for name in names))
    for label, group in groups.items():
        if group.shape:
            means = (f"{group.shape[name].value:.{2 if name == 'density' else 1}f}" for name in names)
            rows.add_row(inert(shorten(label, 40)), *means)
    return rows
