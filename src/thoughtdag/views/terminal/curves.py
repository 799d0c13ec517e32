"""Terminal drawing of a series of checkpoints: a chart of the score, and a line each for length and outcomes."""

from collections.abc import Sequence
from statistics import fmean

from rich.console import Console, ConsoleOptions, RenderResult

from thoughtdag.views.curves import Curves
from thoughtdag.views.terminal.widgets import inert

_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEIGHT = 8
_MARGIN = 15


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
