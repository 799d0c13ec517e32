"""The curves of a series of checkpoints: score, length and outcomes against the training step."""

from collections import defaultdict
from typing import NamedTuple

from thoughtdag.analysis.audits.outcomes import OUTCOMES
from thoughtdag.analysis.stats.systems import series_of
from thoughtdag.auditing.comparison import Comparison, System
from thoughtdag.views.figures import OUTCOME_NAMES

_FEWEST_POINTS = 3


class Curves(NamedTuple):
    """Of one training run. Each list has an item for each step."""

    name: str
    steps: list[int]
    scores: list[tuple[float, float, float]]
    """pass@1, with its interval."""
    unit: str
    lengths: list[float]
    outcomes: dict[str, list[float]]
    """The share of each outcome that occurs, but for "correct"."""


def curves_of(compared: Comparison) -> list[Curves]:
    runs: defaultdict[str, list[System]] = defaultdict(list)
    for system in compared.systems:
        if system.step is not None and system.summary.pass_at_1:
            runs[series_of(system.name)].append(system)
    if all(len(systems) == 1 for systems in runs.values()):  # The names differ in more than the step, as by a date.
        runs = defaultdict(list, {"": [systems[0] for systems in runs.values()]})
    return [_curves(name, systems) for name, systems in runs.items() if len(systems) >= _FEWEST_POINTS]


def _curves(name: str, systems: list[System]) -> Curves:
    systems = sorted(systems, key=lambda system: system.step or 0)
    summaries = [system.summary for system in systems]
    units = {each.output_unit for each in summaries}
    return Curves(
        name=name,
        steps=[system.step or 0 for system in systems],
        scores=[(score.value, score.low, score.high) for each in summaries if (score := each.pass_at_1)],
        unit=min(units),
        lengths=[each.output / each.traces for each in summaries] if len(units) == 1 else [],
        outcomes={
            OUTCOME_NAMES.get(outcome, outcome): [each.outcomes[outcome] / each.traces for each in summaries]
            for outcome in OUTCOMES[1:]
            if any(each.outcomes[outcome] for each in summaries)
        },
    )
