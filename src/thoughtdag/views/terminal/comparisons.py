"""Terminal output of a comparison of systems: who is ahead, what the gap is made of, and the scores."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult

from thoughtdag.analysis.stats.pairs import Pair
from thoughtdag.auditing.comparison import MOST_IN_ALL_PAIRS, Comparison
from thoughtdag.common.strings import first_of, shorten
from thoughtdag.views import figures
from thoughtdag.views.curves import Curves, curves_of
from thoughtdag.views.terminal.scores import disagreements_table, files_read, outcomes_table, scores_table, table
from thoughtdag.views.terminal.widgets import inert, labelled

_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 8
_MARGIN = 15
_MOST_NAMED = 6
_SIDE_BY_SIDE = 3
_MOST_COLUMNS = 5


def comparison_parts(comparison: Comparison) -> Iterator[RenderableType]:
    systems = {system.name: system.summary for system in comparison.systems}
    yield from (files_read(comparison.files), "")
    for curves in curves_of(comparison):
        yield from (CurvesView(curves), "")
    yield from _task_tables(comparison)
    yield from pair_parts(comparison)
    yield from ("", scores_table("system", systems))
    names = list(systems) if len(systems) <= 2 * _SIDE_BY_SIDE else []
    for first in range(0, len(names), _SIDE_BY_SIDE):
        yield from ("", outcomes_table({name: systems[name] for name in names[first : first + _SIDE_BY_SIDE]}))
    opinions = {f"Harness, {shorten(name, 40)}": figures.second_opinion(systems[name]) for name in names}
    if any(opinions.values()):
        yield from ("", labelled({label: opinion for label, opinion in opinions.items() if opinion}))
    if differing := {shorten(name, 18): systems[name].disagreeing for name in names if systems[name].disagreeing}:
        yield from ("", disagreements_table(differing, max(1, _MOST_NAMED // len(differing))))
        yield inert("`audit --all` lists the first 50 such rows, and `audit --table` has them all.", "dim")
    yield from (inert(warning, "yellow") for warning in figures.warnings_of(systems))


def pair_parts(comparison: Comparison) -> Iterator[RenderableType]:
    pairs = comparison.pairs
    if len(pairs) == 1:
        yield from (inert(figures.verdict(pairs[0]), "bold"), labelled(_about(pairs[0])))
    elif len(comparison.systems) <= MOST_IN_ALL_PAIRS:
        for pair in pairs:
            yield inert(figures.verdict(pair), "bold")
            facts = {label: fact for label, fact in figures.pairing_facts(pair).items() if label != "Paired"}
            yield from [labelled(facts)] if facts else []
    else:
        yield _pairs_table(pairs)
    graders = figures.graded_by([system.summary for system in comparison.systems])
    notes = [f"Graded by {graders}." if graders else "", figures.correction(pairs)]
    yield inert(" ".join(filter(None, notes)), "dim")


def _about(pair: Pair) -> dict[str, str]:
    facts = figures.pairing_facts(pair)
    if pair.difference is not None:
        for name, ids in ((pair.a, pair.only_a), (pair.b, pair.only_b)):
            named = first_of([shorten(id, 24) for id in ids], _MOST_NAMED)
            facts[f"{shorten(name, 40)} wins"] = f"{len(ids):,}: {named}" if ids else "0"
    return facts


def _pairs_table(pairs: Sequence[Pair]) -> RenderableType:
    rows = table(f"against {shorten(pairs[0].a, 30)}", "points", "95% interval", "p", "problems", "mostly")
    for pair in pairs:
        cells = ["–"] * 3
        if pair.difference is not None and pair.low is not None and pair.high is not None and pair.p is not None:
            interval = f"{100 * pair.low:+.1f} to {100 * pair.high:+.1f}"
            cells = [f"{100 * pair.difference:+.1f}", interval, figures.p_value(pair.p).lstrip("p =")]
        rows.add_row(inert(shorten(pair.b, 40)), *cells, f"{pair.problems:,}", figures.main_cause(pair))
    return rows


def _task_tables(comparison: Comparison) -> Iterator[RenderableType]:
    """Tasks are the rows. With many systems, those are, and the tasks come a few at a time."""
    rows, names = figures.task_table(comparison), [system.name for system in comparison.systems]
    if rows and len(names) <= _MOST_COLUMNS:
        columns = [name for name in (*names, "graded by", "clearly best") if any(row.get(name) for row in rows)]
        tasks = table("pass@1", *(shorten(name, 30) for name in columns))
        for row in rows:
            cells = (row.get(name) or ("–" if name in names else "") for name in columns)
            tasks.add_row(inert(shorten(row["task"], 40)), *map(inert, cells))
        yield from (tasks, "")
        return
    for first in range(0, len(rows), _MOST_COLUMNS):
        shown = rows[first : first + _MOST_COLUMNS]
        systems = table("pass@1", *(shorten(row["task"], 24) for row in shown))
        for name in names:
            systems.add_row(inert(shorten(name, 40)), *(row.get(name, "–") for row in shown))
        yield from (systems, "")


class CurvesView:
    def __init__(self, curves: Curves) -> None:
        self._curves = curves

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        curves, room = self._curves, max(10, options.max_width - _MARGIN - 18)
        scores = _fitted([score for score, _, _ in curves.scores], room)
        best = max(range(len(curves.steps)), key=lambda at: curves.scores[at][0])
        title = f"pass@1 by step{f', {curves.name}' if curves.name else ''}"
        yield inert(f"{title}: highest at step {curves.steps[best]:,}, with {curves.scores[best][0]:.1%}", "bold")
        least, most = min(scores), max(scores)
        for line in reversed(range(_HEIGHT)):
            eighths = [
                1 + round((8 * _HEIGHT - 1) * (each - least) / (most - least or 1)) - 8 * line for each in scores
            ]
            label = {0: f"{least:.1%}", _HEIGHT - 1: f"{most:.1%}"}.get(line, "")
            yield inert(f"{label:>{_MARGIN - 1}} " + "".join(_BLOCKS[max(0, min(8, each))] for each in eighths))
        first, last = f"{curves.steps[0]:,}", f"{curves.steps[-1]:,}"
        yield inert(f"{'step':>{_MARGIN - 1}} {first} {last:>{max(0, len(scores) - len(first) - 1)}}", "dim")
        lines = [(curves.unit, curves.lengths, ",.0f")] if curves.lengths else []
        for name, values, form in lines + [(name, shares, ".0%") for name, shares in curves.outcomes.items()]:
            spark = "".join(_BLOCKS[1 + round(7 * each / (max(values) or 1))] for each in _fitted(values, room))
            yield inert(f"{name:>{_MARGIN - 1}} {spark} {values[0]:{form}} to {values[-1]:{form}}")


def _fitted(values: Sequence[float], room: int) -> list[float]:
    """A value for each column. Few points get several columns each, and many share one."""
    if len(values) <= room:
        return [value for value in values for _ in range(min(4, room // len(values)))]
    return [fmean(values[at * len(values) // room : (at + 1) * len(values) // room]) for at in range(room)]
