"""Terminal tables that explain a score: how the files were read, the outcomes, and the harness's own grades."""

import re
from collections.abc import Iterator, Mapping, Sequence

from rich.table import Table
from rich.text import Text

from thoughtdag.analysis.audits.analyses import ANALYSES
from thoughtdag.analysis.audits.outcomes import OUTCOMES
from thoughtdag.analysis.readers.base import FileReport
from thoughtdag.analysis.stats.summary import Disagreement, Summary
from thoughtdag.common.strings import counted, shorten, without_shared_folders
from thoughtdag.views.figures import OUTCOME_NAMES, Figure, figures_for
from thoughtdag.views.terminal.widgets import Grid, inert

_MOST_FILES = 6
_SIDE_BY_SIDE = 4


def table(first: str, *others: str) -> Table:
    columns = Table(box=None, pad_edge=False, header_style="bold")
    columns.add_column(inert(first), overflow="fold")
    for heading in others:
        columns.add_column(inert(heading), justify="right", overflow="fold")
    return columns


def files_read(files: Sequence[FileReport]) -> Grid:
    """Files that were read alike share a line."""
    alike: dict[tuple[str, ...], dict[str, int]] = {}
    for file, name in zip(files, without_shared_folders([file.name for file in files]), strict=True):
        taken = ", ".join(f"{meaning} from {' or '.join(names)}" for meaning, names in file.fields.items())
        alike.setdefault((file.format or "", taken, *file.notes), {})[name] = file.traces
    rows = []
    read, left = ([each for each in alike.items() if bool(each[0][0]) is was_read] for was_read in (True, False))
    for (format, taken, *notes), group in read[:_MOST_FILES] + left[:_MOST_FILES]:
        names = list(group)
        shown = ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1:,} more"
        if format:
            traces = counted(sum(group.values()), "trace")
            how = f"{shown} as {format}, {traces}"
            rows.append((inert("Read", "bold"), inert(f"{how}: {taken}" if taken else how)))
            rows += [(Text(), inert(note, "yellow")) for note in notes]
        else:
            rows.append((inert("Skipped", "bold"), inert(f"{shown}: {' '.join(notes) or 'unreadable.'}", "dim")))
    if max(len(read), len(left)) > _MOST_FILES:
        rows.append((Text(), inert("--json says how each of the other files was read.", "dim")))
    return Grid(rows)


def outcomes_table(groups: Mapping[str, Summary]) -> Table:
    """For each system: how many traces had each outcome, and the share of its output that they took."""
    headings = [each for name, g in groups.items() for each in (shorten(name, 40), f"of all {g.output_unit}")]
    columns = table("outcome", *headings)
    for outcome in OUTCOMES:
        if any(group.outcomes[outcome] for group in groups.values()):
            cells = [
                cell
                for g in groups.values()
                for cell in (
                    f"{g.outcomes[outcome]:,} {g.outcomes[outcome] / g.traces:6.1%}",
                    f"{g.output_shares[outcome]:.1%}",
                )
            ]
            columns.add_row(OUTCOME_NAMES.get(outcome, outcome), *cells)
    return columns


def scores_table(by: str, summaries: Mapping[str, Summary], more: Sequence[Figure] = ()) -> Table:
    """A few systems stand side by side, with every figure. Many get a row each, with the main ones."""
    figures = [*figures_for(list(summaries.values())), *more]
    if len(summaries) <= _SIDE_BY_SIDE and by in ("system", "strategy"):
        rows = table("", *(shorten(name, 40) for name in summaries))
        for figure in figures:
            rows.add_row(inert(figure.label), *(inert(figure.cell(each) or "–") for each in summaries.values()))
        return rows
    minor = {"problems", "AUC", "graded differently", "mean output", "mean tokens", "mean cost", *ANALYSES}
    minor |= {"results shared", "dead ends"}
    figures = [
        each for each in figures if each.label not in minor and not re.match(r"(pass.|majority@)(?!1$)", each.label)
    ]
    rows = table(by, *(figure.label for figure in figures))
    for name, summary in summaries.items():
        rows.add_row(inert(shorten(name, 40)), *(inert(figure.cell(summary) or "–") for figure in figures))
    return rows


def disagreements_table(rows: Mapping[str, Sequence[Disagreement]], most: int) -> Table:
    """The first rows of each system, of both directions where there are both."""
    columns = table("graded differently")
    for heading in ("answer", "gold", "our verdict", "the log's"):
        columns.add_column(heading, overflow="fold")
    for name, listed in rows.items():
        for row in _of_both_kinds(listed, most):
            cells = (f"{name} {row.id}".strip(), row.answer or "none", row.gold or "")
            ours = OUTCOME_NAMES.get(row.outcome or "", row.outcome)
            if (row.outcome == "correct") == row.recorded:  # The log's grade counts, so the outcome is not ours.
                ours = "no match" if row.recorded else "correct"
            columns.add_row(*(inert(shorten(cell, 26)) for cell in cells), ours, "correct" if row.recorded else "wrong")
    return columns


def vote_facts(group: Summary) -> Iterator[tuple[str, str]]:
    for name, stop in group.early_stop.items():
        when = "once it is decided" if name == "decided" else "at a lead of two"
        saved = f"saves {stop.samples_saved:.0%} of the samples and {stop.output_saved:.0%} of the output"
        yield "Early stop" if name == "decided" else "", f"a vote stopped {when} {saved}: {stop.accuracy:.1%} right"


def _of_both_kinds(rows: Sequence[Disagreement], most: int) -> list[Disagreement]:
    place = {row: sum(each.recorded == row.recorded for each in rows[:at]) for at, row in enumerate(rows)}
    return sorted(sorted(rows, key=place.__getitem__)[:most], key=lambda row: row.recorded)
