"""Findings and the summary of an audit, for the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from thoughtdag.auditing.summary import Group, Summary
from thoughtdag.graph import Finding, Trace
from thoughtdag.graph.findings import SEVERITIES
from thoughtdag.text import counted, shorten
from thoughtdag.views.shares import percent
from thoughtdag.views.terminal import inert, labelled

_STYLES = {"error": "bold red", "warning": "yellow", "note": "cyan"}
_SHAPE_HEADINGS = {"in_degree": "most in", "out_degree": "most out"}
_CURVE_AT = (0, 0.25, 0.5, 0.75, 1)


def finding_text(trace: Trace, found: Finding) -> Text:
    """In the form that editors can jump to: `file:line: severity code: reason`."""
    line = found.line or trace.line
    where = [f"trace {shorten(trace.id, 60)}"] if trace.line else []
    where += [f"{'node' if trace.format == 'diagram' else 'step'} {found.node}"] if found.node else []
    return Text.assemble(
        inert(f"{trace.source or trace.id}{f':{line}' if line else ''}: ", "bold"),
        inert(f"{found.severity} {found.code}", _STYLES[found.severity]),
        inert(f": {shorten(found.message, 600)}"),
        inert(f" ({', '.join(where)})" if where else "", "dim"),
        inert(f"\n    {found.text}" if found.text else "", "dim"),
    )


def summary_parts(summary: Summary, *, all_listed: bool) -> Iterator[RenderableType]:
    yield labelled(_facts(summary, all_listed))
    for by, groups in summary.groups.items():
        if by != "class" and len(groups) > 1:
            yield from ("", _scores_table(by, groups))
        if (by == "class" or len(groups) > 1) and any(group.shape for group in groups.values()):
            yield from ("", _shape_table(by, groups))


def _facts(summary: Summary, all_listed: bool) -> dict[str, str]:
    counts = summary.counts
    facts = {
        "Traces": f"{summary.traces:,} on {counted(summary.problems, 'problem')}: {summary.malformed:,} malformed, "
        f"{summary.with_refuted:,} with a false step",
        "Steps": ", ".join(f"{counts[status]:,} {status}" for status in ("verified", "refuted", "unchecked")),
    }
    if counts["doubted"]:
        facts["Critic"] = f"doubts {counted(counts['doubted'], 'unchecked step')}. That is an opinion, not a proof."
    if summary.mean_closeness is not None:
        facts["Closeness"] = f"{summary.mean_closeness:.3f} on average; {counts['closed']:,} closed"
    if summary.pass_at_1 is None:
        facts["pass@1"] = "unknown without gold answers: see --answers and --field gold=NAME"
    else:
        facts["Classes"] = ", ".join(f"{group.traces:,} {name}" for name, group in summary.groups["class"].items())
        if lucky := summary.findings.get("right-despite-error"):
            facts["Classes"] += f"; {lucky:,} right despite a false step"
        if counts["graded"] < summary.traces:
            facts["Graded"] = f"only {counted(counts['graded'], 'trace')}; the others have no gold answer"
        facts["pass@1"] = f"{percent(summary.pass_at_1)}  correct"
        facts |= {f"pass@{k}": percent(estimate) for k, estimate in summary.pass_at_k.items()}
        if summary.prr and summary.auc:
            gap = 100 * (summary.pass_at_1.value - summary.prr.value)
            facts["PRR"] = f"{percent(summary.prr)}  correct and closed" + (
                f": {gap:.1f} points less" if gap > 0 else ""
            )
            facts["AUC"] = f"{percent(summary.auc)}  correct × closeness"
            shares = (next(share for upto, share in summary.curve if upto >= t) for t in _CURVE_AT)
            facts["Curve"] = ", ".join(f"{share:.0%} at {t:g}" for t, share in zip(_CURVE_AT, shares, strict=True))
        else:
            facts["PRR"] = "unknown: the steps declare no parents"
        facts["Intervals"] = "95%, from resampling the problems"
    for severity in _STYLES:
        if found := [f"{n:,} {code}" for code, n in summary.findings.items() if SEVERITIES.get(code) == severity]:
            hint = "" if all_listed or severity == "error" else " (--all lists them)"
            facts[f"{severity.title()}s"] = ", ".join(found) + hint
    return facts


def _table(first: str, *others: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column(first, overflow="fold")
    for heading in others:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def _scores_table(by: str, groups: dict[str, Group]) -> Table:
    names = {"pass_at_1": "pass@1", "prr": "PRR", "auc": "AUC"}
    known = [name for name in names if any(getattr(group, name) for group in groups.values())]
    table = _table(by, "traces", "malformed", "refuted", *(names[name] for name in known))
    for label, group in groups.items():
        shares = (percent(getattr(group, name)) or "–" for name in known)
        counts = (f"{count:,}" for count in (group.traces, group.malformed, group.with_refuted))
        table.add_row(inert(shorten(label, 40)), *counts, *shares)
    return table


def _shape_table(by: str, groups: dict[str, Group]) -> Table:
    names = next(list(group.shape) for group in groups.values() if group.shape)
    table = _table(f"shape by {by}", *(_SHAPE_HEADINGS.get(name, name) for name in names))
    for label, group in groups.items():
        if group.shape:
            means = (f"{group.shape[name].value:.{2 if name == 'density' else 1}f}" for name in names)
            table.add_row(inert(shorten(label, 40)), *means)
    return table
