"""The HTML report on many traces or an eval: statistics, and a table from which each trace opens."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from thoughtdag.analysis.readers.base import FileReport
from thoughtdag.analysis.stats.intervals import Estimate
from thoughtdag.analysis.stats.pairs import Pair
from thoughtdag.analysis.stats.probes import ProbedTrace, curve_of, probes_of
from thoughtdag.analysis.stats.tally import OTHERS
from thoughtdag.common.events import Listener
from thoughtdag.common.strings import first_of, printable
from thoughtdag.graph import Json
from thoughtdag.views import figures
from thoughtdag.views.curves import curves_of
from thoughtdag.views.overviews import Group, ItemTally, Overview
from thoughtdag.views.pages.archive import Archive
from thoughtdag.views.pages.html_file import document
from thoughtdag.views.pages.report_rows import ReportRows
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
    tally, rows, archive = ItemTally(across_files=found.across_files), ReportRows(), Archive()
    count, probed = 0, list[ProbedTrace]()
    for count, item in enumerate(found.items, 1):
        tally.add(item)
        probed += filter(None, [probes_of(item.audit.trace)])
        if not rows.is_full:
            rows.add(item, archive.add(item), item.row.labels)
        if count % 100 == 0:
            listener.progress(f"Drawing: {count:,} traces", count, 0)
    overview = with_reading(tally.overview(found.title, found.facts, found.summary), found.files)
    for row in rows.rows:
        row["groups"] = {
            by: printable((groups.get(value) or groups[OTHERS]).name)
            for by, groups in overview.groupings.items()
            if (value := row["groups"].get(by)) in groups or (value and OTHERS in groups)
        }
    curve = [[at, each.value, each.low, each.high] for at, each in curve_of(probed).items()]
    return overview_page(overview, rows.to_json() | {"probes": curve}, rows.notices(count), archive.batches())


def with_reading(overview: Overview, files: list[FileReport]) -> Overview:
    """The overview with notes on how the files were read, since a wrong guess there changes every figure."""
    read = [file for file in files if file.format not in (None, "run")]
    taken = sorted({", ".join([file.format or "", *_fields_taken(file)]) for file in read})
    notes: dict[str, list[str]] = defaultdict(list)
    for file in read:
        for note in file.notes:
            notes[note].append(PurePath(file.name).name)
    lines = []
    for note, (first, *others) in notes.items():
        lines.append(f"{first} and {len(others):,} more: {note}" if others else f"{first}: {note}")
    if len(lines) > _MOST_NOTES:
        lines[_MOST_NOTES:] = ["thoughtdag audit --json has the other notes on the files."]
    facts = {"Read as": first_of(taken, _MOST_NOTES, "; ")} if taken else {}
    return replace(overview, facts=overview.facts | facts, notes=lines)


def _fields_taken(file: FileReport) -> list[str]:
    return [f"{what} from {' or '.join(file.fields[what])}" for what in ("reply", "gold") if what in file.fields]


def overview_page(
    overview: Overview, listed: dict[str, Json] | None = None, notices: Sequence[str] = (), batches: Sequence[str] = ()
) -> str:
    if not any(group.scores.pass_at_1 or group.scores.mean_score or group.scores.lost for group in overview.groups):
        notices = [*notices, "There are no gold answers, so nothing is graded. Give them with `--answers FILE`."]
    compared, classes = overview.comparison, overview.whole.scores.groups["class"] if overview.whole else {}
    every = [*filter(None, [overview.whole]), *(g for groups in overview.groupings.values() for g in groups.values())]
    shown = figures.figures_for([group.scores for group in every])
    report = {
        "title": printable(overview.title),
        "facts": [[label, printable(fact)] for label, fact in overview.facts.items()],
        "notices": [printable(notice) for notice in (*overview.warnings, *notices)],
        "notes": list(map(printable, overview.notes)),
        "whole": overview.whole and _group(overview.whole, shown),
        "groupings": [[by, [_group(g, shown) for g in groups.values()]] for by, groups in overview.groupings.items()],
        "meanings": {printable(each.label): each.meaning for each in shown if each.meaning},
        "pairs": list(map(pair_data, compared.pairs)) if compared and compared.pairs else None,
        "correction": figures.correction(compared.pairs) if compared else "",
        "tasks": [_printable(row) for row in figures.task_table(compared)] if compared else [],
        "series": [each._replace(name=printable(each.name))._asdict() for each in curves_of(compared)]
        if compared
        else [],
        "shapes": [
            {"Class": name, "Traces": f"{group.traces:,}"}
            | {_SHAPE[k]: f"{v.value:,.2f}" for k, v in group.shape.items()}
            for name, group in classes.items()
            if group.shape
        ],
        "rows": [],
    }
    return document(overview.title, {"report": report | (listed or {})}, batches)


def pair_data(pair: Pair) -> dict[str, Json]:
    facts = figures.pairing_facts(pair)
    return {
        "a": printable(pair.a),
        "b": printable(pair.b),
        "verdict": printable(figures.verdict(pair)),
        "gap": printable(facts.pop("Gap", "")),
        "facts": list(_printable(facts).items()),
        "difference": None if pair.difference is None else [pair.difference, pair.low, pair.high],
        "p": None if pair.p is None else figures.p_value(pair.p).lstrip("p ="),
        "cause": figures.main_cause(pair),
        "shared": pair.problems,
        "onlyA": [printable(id) for id in pair.only_a],
        "onlyB": [printable(id) for id in pair.only_b],
        "wins": [len(pair.only_a), len(pair.only_b)],
        "problems": [],
    }


def _group(group: Group, shown: Sequence[figures.Figure]) -> Json:
    summary, thinking = group.scores, group.scores.thinking
    return {
        "name": printable(group.name),
        "traces": summary.traces,
        "problems": summary.problems,
        "cells": _printable({figure.label: cell for figure in shown if (cell := figure.cell(summary))}),
        "accuracy": _estimate(summary.pass_at_1),
        "outcomes": summary.outcomes,
        "output": {"unit": summary.output_unit, "total": summary.output, "shares": summary.output_shares},
        "pass": _by_k(summary.pass_at_k),
        "majority": _by_k(summary.majority_at_k),
        "best": _by_k(summary.best_of_k),
        "curve": summary.curve,
        "caps": [[each.characters, each.finished] for each in thinking.caps] if thinking else [],
        "thinkers": thinking.traces if thinking else 0,
        "thinking": list(thinking_facts(thinking).items()) if thinking else [],
        "tokens": summary.mean_tokens,
        "errors": summary.mean_errors and summary.mean_errors.value,
    }


def _printable(cells: dict[str, str]) -> dict[str, str]:
    return {printable(label): printable(cell) for label, cell in cells.items()}


def _estimate(estimate: Estimate | None) -> Json:
    return estimate and [estimate.value, estimate.low, estimate.high]


def _by_k(estimates: dict[int, Estimate]) -> Json:
    return [[k, *_estimate(each)] for k, each in estimates.items()]
