"""The picture of a tuning: each setting's quality against its cost, with the baselines on the same axes."""

import io

from matplotlib.figure import Figure

from thoughtdag.common.strings import printable
from thoughtdag.strategies.evals.tune import Trial, Tuning
from thoughtdag.views.terminal.tunings import METRICS, short_name


def tuning_picture(tuning: Tuning, kind: str) -> bytes:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    parts = {"On the tuning rows": tuning.trials, "On the held-out rows": tuning.held_out}
    for panel, (title, trials) in zip(panels, parts.items(), strict=True):
        for trial in trials:
            if quality := trial.quality:
                reach = [[quality.value - quality.low], [quality.high - quality.value]]
                marker = "s" if trial.is_baseline else "x" if trial.dropped else "o"
                panel.errorbar(
                    trial.tokens, quality.value, reach, marker=marker, color=_colour(trial, tuning), capsize=2
                )
                label = printable(short_name(trial.strategy))
                place = trial.tokens, quality.value
                panel.annotate(label, place, (6, 4), textcoords="offset points", fontsize=8, parse_math=False)
        panel.set(title=title, xlabel="tokens a row")
        panel.margins(x=0.25)
    panels[0].set_ylabel(METRICS[tuning.metric])
    picture = io.BytesIO()
    figure.savefig(picture, format=kind)
    return picture.getvalue()


def _colour(trial: Trial, tuning: Tuning) -> str:
    return "tab:green" if trial.strategy == tuning.best else "tab:gray" if trial.is_baseline else "tab:blue"
