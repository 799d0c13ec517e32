"""The charts that compare strategies or models."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from thoughtdag.analysis.stats.intervals import Estimate
from thoughtdag.common.events import Listener
from thoughtdag.common.strings import printable, shorten
from thoughtdag.errors import InputError
from thoughtdag.views.overviews import Group, Overview
from thoughtdag.views.pictures.canvas import INK, LINE, RULE, SOFT, TONES, paper, saved

Chart: TypeAlias = Callable[[Axes, list[Group]], None]

MOST_GROUPS = 8
_SIZE = (4.4, 3.3)
# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#999999")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^vPX*"


def overview_picture(overview: Overview, kind: str, listener: Listener) -> bytes:
    if not (charts := _charts(overview)):
        raise InputError("Without gold answers there is nothing to chart. Give --answers, or draw one trace with --id.")
    with paper("".join(map(_name, overview.groups)), listener):
        figure = Figure(figsize=(_SIZE[0] * len(charts), _SIZE[1] + 0.3), layout=ConstrainedLayoutEngine(wspace=0.08))
        for axes, (title, chart) in zip(figure.subplots(1, len(charts), squeeze=False)[0], charts.items(), strict=True):
            _draw(axes, chart, overview)
            axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
        return saved(figure, kind)


def _charts(overview: Overview) -> dict[str, Chart]:
    groups = overview.groups[:MOST_GROUPS]
    charts: dict[str, Chart] = {}
    if any(group.scores.pass_at_1 for group in groups):
        charts["pass@1 beside PRR" if any(group.scores.prr for group in groups) else "pass@1"] = _bars
    if any(group.scores.curve for group in groups):
        charts["Closeness curve"] = _curves
    if any(group.scores.mean_tokens and group.scores.pass_at_1 for group in groups):
        charts["Accuracy against tokens"] = _accuracy
    if any(group.scores.mean_tokens and group.scores.mean_errors for group in groups):
        charts["Errors against tokens"] = _errors
    first = f" (first {MOST_GROUPS})" if len(overview.groups) > MOST_GROUPS else ""
    return {title + first: chart for title, chart in charts.items()}


def _draw(axes: Axes, chart: Chart, overview: Overview) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(LINE)
    axes.tick_params(color=LINE, labelcolor=SOFT, labelsize=9)
    axes.set_axisbelow(True)
    chart(axes, overview.groups[:MOST_GROUPS])
    for label in (axes.xaxis.label, axes.yaxis.label):
        label.set(color=SOFT, fontsize=9)
    handles, labels = axes.get_legend_handles_labels()
    if len(labels) > 1:
        columns = 2 if max(map(len, labels)) > 10 else 3
        axes.legend(
            handles, labels, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=columns, frameon=False, fontsize=8.5
        )


def _bars(axes: Axes, groups: list[Group]) -> None:
    series = {"pass@1": [g.scores.pass_at_1 for g in groups], "PRR": [g.scores.prr for g in groups]}
    series = {label: estimates for label, estimates in series.items() if any(estimates)}
    fills: list[dict[str, Any]] = [
        {"color": TONES["accent"]},
        {"color": "#b9d0f5", "hatch": "////", "edgecolor": "#6f9be4"},
    ]
    for number, ((label, estimates), fill) in enumerate(zip(series.items(), fills, strict=False)):
        bars = [(row + 0.38 * (number - (len(series) - 1) / 2), each) for row, each in enumerate(estimates) if each]
        axes.barh([y for y, _ in bars], [each.value for _, each in bars], 0.34, label=label, linewidth=0, **fill)
        for y, each in bars:
            axes.plot([each.low, each.high], [y, y], color=INK, linewidth=1)
            axes.text(1.15, y, f"{each.value:.0%}", ha="right", va="center", fontsize=9)
    axes.set_yticks(range(len(groups)), [_name(group) for group in groups])
    spare = max(0, 2 - len(groups)) / 2
    axes.set(xlim=(0, 1.15), xticks=[0, 0.25, 0.5, 0.75, 1], ylim=(len(groups) - 0.4 + spare, -0.6 - spare))
    axes.set_xlabel("share of traces, with 95% intervals")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(axis="x", color=RULE)


def _curves(axes: Axes, groups: list[Group]) -> None:
    for group, colour, dashes, _ in _styled(groups):
        if group.scores.curve:
            closeness, share = zip(*group.scores.curve, strict=True)
            axes.step(closeness, share, where="pre", color=colour, linestyle=dashes, label=_name(group), clip_on=False)
    axes.set(xlim=(0, 1), xlabel="t", ylabel="right, with closeness ≥ t")
    _shares_upwards(axes)


def _accuracy(axes: Axes, groups: list[Group]) -> None:
    _against_tokens(axes, groups, lambda group: group.scores.pass_at_1)
    axes.set_ylabel("pass@1")
    _shares_upwards(axes)


def _errors(axes: Axes, groups: list[Group]) -> None:
    _against_tokens(axes, groups, lambda group: group.scores.mean_errors)
    axes.set(
        ylabel="mean errors",
        ylim=(0, 1.15 * max((each.high for group in groups if (each := group.scores.mean_errors)), default=0) or 1),
    )
    axes.grid(axis="y", color=RULE)


def _against_tokens(axes: Axes, groups: list[Group], measure: Callable[[Group], Estimate | None]) -> None:
    for group, colour, _, marker in _styled(groups):
        if group.scores.mean_tokens and (each := measure(group)):
            axes.plot([group.scores.mean_tokens] * 2, [each.low, each.high], color=colour, linewidth=1)
            axes.plot(
                group.scores.mean_tokens,
                each.value,
                marker,
                color=colour,
                markersize=7,
                label=_name(group),
                clip_on=False,
            )
    axes.set(
        xlim=(0, 1.1 * max(group.scores.mean_tokens or 0 for group in groups)),
        xlabel="mean tokens per problem, input and output",
    )
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.locator_params(axis="x", nbins=5)


def _shares_upwards(axes: Axes) -> None:
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(axis="y", color=RULE)


def _styled(groups: list[Group]) -> Iterator[tuple[Group, str, str, str]]:
    return zip(groups, _COLOURS, itertools.cycle(_DASHES), _MARKERS, strict=False)


def _name(group: Group) -> str:
    """A legend leaves out a name that starts with an underscore."""
    return printable(shorten(group.name, 26)).lstrip("_")
