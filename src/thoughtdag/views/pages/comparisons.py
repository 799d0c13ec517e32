"""The HTML page of a comparison: the difference between each pair of systems, and the problems won and lost."""

import itertools
from collections.abc import Sequence

from thoughtdag.analysis.audits.workings import working_of_trace
from thoughtdag.analysis.stats.pairs import Match, Pair, name_of
from thoughtdag.auditing.comparison import Comparison
from thoughtdag.common.events import Listener
from thoughtdag.common.strings import printable
from thoughtdag.graph import Json
from thoughtdag.views.overviews import overview_of_comparison
from thoughtdag.views.pages.archive import Archive
from thoughtdag.views.pages.report_rows import ReportRows
from thoughtdag.views.pages.reports import overview_page, pair_data, with_reading
from thoughtdag.views.subjects import Item


def comparison_page(compared: Comparison, listener: Listener) -> str:
    items = {at: Item(audit, row, system=system) for at, (system, row, audit) in compared.kept.items()}
    # Where there is no room for all, the problems that were won or lost come first, with both sides.
    shared = sorted(itertools.chain.from_iterable(compared.matches), key=lambda match: match.a.right == match.b.right)
    first = (at for match in shared for side in match for at in side.positions)
    wanted = list(dict.fromkeys(itertools.chain(first, items)))[: ReportRows.MOST]
    archive, stored = Archive(), dict[int, tuple[int, int] | None]()
    for count, at in enumerate(wanted, 1):
        stored[at] = archive.add(items[at])
        if count % 100 == 0:
            listener.progress(f"Drawing: {count:,} traces", count, len(wanted))
    rows, numbers = ReportRows(), dict[int, int]()
    for at in filter(stored.__contains__, items):
        numbers[at] = len(numbers)
        rows.add(items[at], stored[at], {"system": printable(items[at].system)})
    for match in shared:
        for ours, theirs in (match, reversed(match)):
            _mark_counterparts(ours.positions, theirs.positions, items, rows, numbers)
    listed, notices = rows.to_json(), rows.notices(len(items))
    if items:
        listed["pairs"] = [_pair(*both, numbers) for both in zip(compared.pairs, compared.matches, strict=True)]
    else:
        notices.append("This comparison kept no traces. To see them, give `compare` the argument `keep_traces=True`.")
    overview = with_reading(overview_of_comparison(compared), compared.files)
    return overview_page(overview, listed, notices, archive.batches())


def _mark_counterparts(
    ours: Sequence[int], theirs: Sequence[int], items: dict[int, Item], rows: ReportRows, numbers: dict[int, int]
) -> None:
    """Give each of our lost traces the step of each of their right ones that computes what it should have."""
    partings = {at: items[at].audit.parting for at in ours if at in numbers}
    wanted = {at: each.counterpart for at, each in partings.items() if each and each.counterpart is not None}
    for other in (at for at in theirs if wanted and at in numbers and items[at].audit.correct):
        steps = working_of_trace(items[other].audit.trace)
        for at, size in wanted.items():
            if step := steps.step_computing(size):
                rows.rows[numbers[at]].setdefault("counterparts", {})[rows.rows[numbers[other]]["text"]] = step


def _pair(pair: Pair, matches: list[Match], numbers: dict[int, int]) -> Json:
    problems, is_suite = [], len({match.a.task for match in matches}) > 1
    for match in matches:
        a, b = ([numbers.get(at) for at in side.positions] for side in match)
        if None not in a + b:
            problems.append([printable(name_of(match.a, is_suite)), a, b])
    return pair_data(pair) | {"problems": problems, "onlyA": None, "onlyB": None}
