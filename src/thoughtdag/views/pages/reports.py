"""The HTML report on many traces or an eval: statistics, and a table from which each trace opens."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from thoughtdag.auditing.stats.metrics import Estimate
from thoughtdag.auditing.stats.summary import OTHERS
from thoughtdag.events import Listener
from thoughtdag.graph import Json
from thoughtdag.readers.base import FileReport
from thoughtdag.strings import money, printable
from thoughtdag.views.figures import Figures, FigureTally, Overview
from thoughtdag.views.pages.archive import Archive
from thoughtdag.views.pages.html_file import document
from thoughtdag.views.pages.report_rows import ReportRows
from thoughtdag.views.percentages import percent
from thoughtdag.views.sources import ItemList
from thoughtdag.views.terminal.thinking import thinking_facts

_MOST_NOTES = 4
_SHAPE = {
    "nodes": "Nodes",
    "edges": "Edges",
    "depth": "Depth",
    "width": "Width",
    "in_degree": "In-degree",
    "out_degree": "Out-degree",
    "density": "Density",
}


def report_page(found: ItemList, listener: Listener) -> str:
    tally, rows, archive = (
        FigureTally(across_files=found.across_files),
        ReportRows(across_files=found.across_files),
        Archive(),
    )
    count = 0
    for count, item in enumerate(found.items, 1):
        tally.add(item)
        if not rows.is_full:
            rows.add(item, archive.add(item), item.facts.groups)
        if count % 100 == 0:
            listener.progress(f"Drawing: {count:,} traces", count, 0)
    overview = with_reading(tally.overview(found.title, found.facts, found.summary), found.files)
    for row in rows.rows:
        row["groups"] = {
            by: printable((groups.get(value) or groups[OTHERS]).name)
            for by, groups in overview.groupings.items()
            if (value := row["groups"].get(by)) in groups or (value and OTHERS in groups)
        }
    return overview_page(overview, rows.to_json(), rows.notices(count), archive.batches())


def with_reading(overview: Overview, files: list[FileReport]) -> Overview:
    """The overview with notes on how the files were read, since a wrong guess there changes every figure."""
    read = [file for file in files if file.format not in (None, "run")]
    taken = sorted({", ".join([file.format or "", *_fields_taken(file)]) for file in read})
    notes: dict[str, list[str]] = defaultdict(list)
    for file in read:
        for note in file.notes:
            notes[note].append(PurePath(file.name).name)
    lines = [f"{files[0]}{f' and {len(files) - 1:,} more' * (len(files) > 1)}: {note}" for note, files in notes.items()]
    if len(lines) > _MOST_NOTES:
        lines[_MOST_NOTES:] = ["thoughtdag audit --json has the other notes on the files."]
    facts = {"Read as": "; ".join(taken[:_MOST_NOTES]) + "; …" * (len(taken) > _MOST_NOTES)} if taken else {}
    return replace(overview, facts=overview.facts | facts, notes=lines)


def _fields_taken(file: FileReport) -> list[str]:
    return [f"{what} from {' or '.join(file.fields[what])}" for what in ("reply", "gold") if what in file.fields]


def overview_page(
    overview: Overview, listed: dict[str, Json] | None = None, notices: Sequence[str] = (), batches: Sequence[str] = ()
) -> str:
    if not any(group.scores.pass_at_1 or group.errors is not None for group in overview.groups):
        notices = [*notices, "There are no gold answers, so nothing is graded. Give them with `--answers FILE`."]
    report = {
        "title": printable(overview.title),
        "facts": [[label, printable(fact)] for label, fact in overview.facts.items()],
        "notices": [printable(notice) for notice in (*overview.warnings, *notices)],
        "notes": list(map(printable, overview.notes)),
        "whole": overview.whole and _figures(overview.whole),
        "groupings": [[by, list(map(_figures, groups.values()))] for by, groups in overview.groupings.items()],
        "shapes": [
            {"Class": name, "Traces": f"{group.traces:,}"}
            | {_SHAPE[k]: f"{v.value:,.2f}" for k, v in group.shape.items()}
            for name, group in overview.classes.items()
            if group.shape
        ],
        "rows": [],
    }
    return document(overview.title, {"report": report | (listed or {})}, batches)


def _figures(figures: Figures) -> Json:
    scores, group = figures.scores, figures.group
    thinking = group.thinking if group else None
    return {
        "name": printable(figures.name),
        "traces": scores.traces,
        "problems": scores.problems,
        "cells": {label: cell for label, cell in _cells(figures).items() if cell},
        "accuracy": _estimate(scores.pass_at_1),
        "outcomes": figures.outcomes,
        "output": {"unit": group.output_unit, "total": group.output, "shares": group.output_shares} if group else None,
        "pass": _by_k(scores.pass_at_k),
        "majority": _by_k(group.majority_at_k if group else {}),
        "best": _by_k(group.best_of_k if group else {}),
        "curve": scores.curve,
        "caps": [[each.characters, each.finished] for each in thinking.caps] if thinking else [],
        "thinkers": thinking.traces if thinking else 0,
        "thinking": list(thinking_facts(thinking).items()) if thinking else [],
        "tokens": figures.tokens,
        "errors": figures.errors,
    }


def _cells(figures: Figures) -> dict[str, str | None]:
    scores, group = figures.scores, figures.group
    recorded = group.recorded_pass_at_1 if group and figures.tokens is None else None  # an eval is its own harness
    cost = "unknown" if figures.dollars is None else money(figures.dollars)
    return {
        "Traces": f"{scores.traces:,}",
        "Problems": f"{scores.problems:,}",
        "pass@1": percent(scores.pass_at_1),
        "PRR": percent(scores.prr),
        "AUC": percent(scores.auc),
        "Harness": None if recorded is None else f"{recorded:.1%}",
        "Graded otherwise": f"{group.disagreements:,}" if group and recorded is not None else None,
        "Replies with a refuted step": None if figures.with_refuted is None else f"{figures.with_refuted:,}",
        "Mean errors": None if figures.errors is None else f"{figures.errors:,.2f}",
        "Mean tokens": None if figures.tokens is None else f"{figures.tokens:,.0f}",
        "Mean cost": None if figures.tokens is None else cost,
    }


def _estimate(estimate: Estimate | None) -> Json:
    return estimate and [estimate.value, estimate.low, estimate.high]


def _by_k(estimates: dict[int, Estimate]) -> Json:
    return [[k, *_estimate(each)] for k, each in estimates.items()]
