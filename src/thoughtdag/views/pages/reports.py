"""The page of many traces, or of an eval."""

import base64
from collections.abc import Iterable

from thoughtdag.events import Listener
from thoughtdag.graph import Json
from thoughtdag.text import printable
from thoughtdag.views.comparisons import Comparer, Comparison, Figures, Row, row_of
from thoughtdag.views.gathering import Many
from thoughtdag.views.pages.data import subject_data
from thoughtdag.views.pages.document import document, packed
from thoughtdag.views.pictures.charts import chart_images
from thoughtdag.views.shares import percent

MOST_TRACES = 10_000
MOST_BYTES = 40_000_000
"""Of packed traces. Past either limit a trace counts in the figures, and is not listed."""
_BATCH = 50
_SHAPE = {
    "nodes": "Nodes",
    "edges": "Edges",
    "depth": "Depth",
    "width": "Width",
    "in_degree": "In-degree",
    "out_degree": "Out-degree",
    "density": "Density",
}


def report_page(found: Many | Comparison, listener: Listener) -> str:
    if isinstance(found, Comparison):
        return _page(found, [], [], [])
    comparer, size = Comparer(), 0
    rows: list[Row] = []
    batches: list[str] = []
    subjects: list[Json] = []
    for item in found.items:
        comparer.add(item)
        if len(rows) < MOST_TRACES and size < MOST_BYTES:
            rows.append(row_of(item))
            subjects.append(subject_data(item.subject()))
        if len(subjects) == _BATCH:
            batches.append(packed(subjects))
            subjects, size = [], size + len(batches[-1])
        if comparer.items % 100 == 0:
            listener.progress(f"Drawing: {comparer.items:,} traces", comparer.items, 0)
    unlisted = f"The figures cover all {comparer.items:,} traces, and the table the first {len(rows):,}."
    notices = [f"{unlisted} View any other with --id."] if comparer.items > len(rows) else []
    return _page(comparer.comparison(found.title, found.facts), rows, [*batches, packed(subjects)], notices)


def _page(comparison: Comparison, rows: list[Row], batches: list[str], notices: list[str]) -> str:
    charts = [
        {"title": title, "image": "data:image/svg+xml;base64," + base64.b64encode(image).decode()}
        for title, image in chart_images(comparison).items()
    ]
    if comparison.groups and not any(group.scores.pass_at_1 or group.errors for group in comparison.groups):
        notices = [*notices, "There are no gold answers, so nothing is graded. Give them with --answers FILE."]
    report = {
        "title": printable(comparison.title),
        "facts": [[label, printable(fact)] for label, fact in comparison.facts.items()],
        "notices": notices,
        "charts": charts,
        "tables": [table for table in (_scores(comparison), _shapes(comparison)) if table["rows"]],
        "groupedBy": comparison.grouped_by,
        "rows": [vars(row) for row in rows],
        "batchSize": _BATCH,
    }
    return document(comparison.title, {"report": report}, batches)


def _scores(comparison: Comparison) -> Json:
    def cells(group: Figures) -> dict[str, str | None]:
        scores = group.scores
        return {
            comparison.grouped_by: printable(group.name),
            "Traces": f"{scores.traces:,}",
            "Problems": f"{scores.problems:,}",
            "pass@1": percent(scores.pass_at_1),
            "PRR": percent(scores.prr),
            "AUC": percent(scores.auc),
            "Mean errors": None if group.errors is None else f"{group.errors:,.2f}",
            "Malformed": f"{scores.malformed:,}",
            "Mean tokens": None if group.tokens is None else f"{group.tokens:,.0f}",
        }

    caption = (
        "pass@1 is the share of right answers. PRR is the share that are right and leave no step unused. "
        "AUC is the area under the closeness curve. In brackets: 95% intervals, from a bootstrap over problems."
    )
    return _table("Scores", caption, map(cells, comparison.groups))


def _shapes(comparison: Comparison) -> Json:
    rows = (
        {"Class": name, "Traces": f"{group.traces:,}"} | {_SHAPE[k]: f"{v.value:,.2f}" for k, v in group.shape.items()}
        for name, group in comparison.classes.items()
        if group.shape
    )
    caption = "Means, with each trace's largest degrees. An imperfect trace is right, but leaves a step unused."
    return _table("Shape by class", caption, rows)


def _table(title: str, caption: str, cells: Iterable[dict[str, str] | dict[str, str | None]]) -> Json:
    """Without the columns that are empty."""
    rows = list(cells)
    columns = [column for column in (rows[0] if rows else ()) if any(row[column] for row in rows)]
    return {
        "title": title,
        "caption": caption,
        "columns": columns,
        "rows": [[r[c] or "–" for c in columns] for r in rows],
    }
