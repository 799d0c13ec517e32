"""Terminal output of `tune`: quality against cost as a table and a chart, and the winner on the held-out rows."""

import math
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from thoughtdag.common.strings import counted, money, shorten
from thoughtdag.strategies.evals.tune import Trial, Tuning
from thoughtdag.views.figures import amount, p_value, percent
from thoughtdag.views.terminal.scores import table
from thoughtdag.views.terminal.widgets import inert

METRICS = {"mean_errors": "errors", "mean_score": "score", "pass_at_1": "right"}
_WIDTH, _HEIGHT = 50, 9
_MARKS = "abcdefghijklmnopqrstuvwxyz"


def tuning_parts(tuning: Tuning) -> Iterator[RenderableType]:
    trials = sorted(tuning.trials, key=lambda trial: trial.tokens)
    marks = {trial.strategy: _MARKS[at] if at < len(_MARKS) else "·" for at, trial in enumerate(trials)}
    for trial in tuning.held_out:
        marks.setdefault(trial.strategy, "n")
    yield inert("On the tuning rows", "bold")
    yield _table(tuning, trials, marks)
    yield from ("", _chart(tuning, marks), "")
    for trial in tuning.frontier:
        yield inert(f"With {trial.tokens:,.0f} tokens per row to spend, the best is {short_name(trial.strategy)}.")
    yield from ("", inert(f"On {counted(tuning.held_out[0].rows, 'held-out row')}", "bold"))
    yield _table(tuning, tuning.held_out, marks)
    scale, unit = (100, "points") if tuning.metric == "pass_at_1" else (1, METRICS[tuning.metric])
    style = ".1f" if tuning.metric == "pass_at_1" else ".2f"
    for name, lead in tuning.leads.items():
        gap, low, high = (scale * each for each in lead[:3])
        chance = ", which may be chance" if lead.low <= 0 <= lead.high else ""
        figure = f"{gap:+{style}} {unit} ({low:+{style}} to {high:+{style}})"
        yield inert(f"{short_name(tuning.best)} minus {short_name(name)}: {figure}, {p_value(lead.p)}{chance}.")


def short_name(strategy: str) -> str:
    """Its name and settings, without its file."""
    name, at, settings = strategy.partition("@")
    return f"{name.rpartition(':')[2]}{at}{settings}"


def _table(tuning: Tuning, trials: list[Trial], marks: dict[str, str]) -> RenderableType:
    is_priced = any(trial.dollars for trial in trials)
    rows = table("", "rows", METRICS[tuning.metric], "tokens per row", *(["cost"] if is_priced else []), "")
    for trial in trials:
        shown = percent if tuning.metric == "pass_at_1" else amount
        note = "dropped" if trial.dropped else "best" if trial.strategy == tuning.best else ""
        price = [money(trial.dollars or 0)] if is_priced else []
        name = inert(f"{marks[trial.strategy]} {shorten(short_name(trial.strategy), 50)}")
        rows.add_row(name, f"{trial.rows:,}", shown(trial.quality) or "failed", f"{trial.tokens:,.0f}", *price, note)
    return rows


def _chart(tuning: Tuning, marks: dict[str, str]) -> Text:
    """Each trial's letter at its cost and quality. Capitals are those on the held-out rows."""
    points = [(trial.tokens, trial.quality.value, marks[trial.strategy]) for trial in tuning.trials if trial.quality]
    points += [(t.tokens, t.quality.value, marks[t.strategy].upper()) for t in tuning.held_out if t.quality]
    most = max(tokens for tokens, _, _ in points) or 1
    low, high = min(value for _, value, _ in points), max(value for _, value, _ in points)
    grid = [[" "] * (_WIDTH + len(points)) for _ in range(_HEIGHT)]
    for tokens, value, mark in points:
        row = grid[round((_HEIGHT - 1) * (high - value) / (high - low or 1))]
        row[row.index(" ", math.floor((_WIDTH - 1) * tokens / most))] = mark
    labels = {0: high, _HEIGHT - 1: low}
    style = ".0%" if tuning.metric == "pass_at_1" else ".2f"
    lines = [
        f"{format(labels[at], style) if at in labels else '':>6} │{''.join(row)}".rstrip()
        for at, row in enumerate(grid)
    ]
    axis = [f"{'':6} └{'─' * _WIDTH}", f"{'':7}0{f'{most:,.0f} tokens per row':>{_WIDTH}}"]
    return inert("\n".join([f"{METRICS[tuning.metric]:>6}  (capitals are on the held-out rows)", *lines, *axis]))
