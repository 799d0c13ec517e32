"""The HTML page of a comparison: the difference between each pair of systems, and the problems won and lost."""

import itertools
from statistics import fmean

from thoughtdag.auditing.comparison import Comparison, System
from thoughtdag.auditing.stats.paired_tests import Match, Pair
from thoughtdag.events import Listener
from thoughtdag.graph import Json
from thoughtdag.strings import printable
from thoughtdag.views.figures import overview_of_comparison
from thoughtdag.views.pages.archive import Archive
from thoughtdag.views.pages.report_rows import ReportRows
from thoughtdag.views.pages.reports import overview_page, with_reading
from thoughtdag.views.sources import audited
from thoughtdag.views.terminal.comparisons import pairing_facts, verdict

Place = tuple[str, int]
"""A system's name, and a trace's place among that system's."""


def comparison_page(compared: Comparison, listener: Listener) -> str:
    systems = {system.name: system for system in compared.systems}
    matches = compared.matches or [[] for _ in compared.pairs]
    everything = [(name, at) for name, system in systems.items() for at in range(len(system.traces))]
    wanted = _by_interest(compared.pairs, matches, systems, everything)[: ReportRows.MOST]
    archive, stored = Archive(), dict[Place, tuple[int, int] | None]()
    for count, (name, at) in enumerate(wanted, 1):
        stored[name, at] = archive.add(audited(systems[name].traces[at], name))
        if count % 100 == 0:
            listener.progress(f"Drawing: {count:,} traces", count, len(wanted))
    rows, numbers = ReportRows(across_files=True), dict[Place, int]()
    for name, at in filter(stored.__contains__, everything):
        numbers[name, at] = len(numbers)
        rows.add(audited(systems[name].traces[at], name), stored[name, at], {"system": printable(name)})
    pairs = [_pair(pair, shared, systems, numbers) for pair, shared in zip(compared.pairs, matches, strict=True)]
    notices = rows.notices(len(everything))
    if not everything:
        notices.append("This comparison kept no traces. To see them, give `compare` the argument `keep_traces=True`.")
    overview = with_reading(overview_of_comparison(compared), compared.files)
    return overview_page(overview, rows.to_json() | {"pairs": pairs}, notices, archive.batches())


def _by_interest(
    pairs: list[Pair], matches: list[list[Match]], systems: dict[str, System], everything: list[Place]
) -> list[Place]:
    """Where there is no room for all, the problems that were won or lost come first, with both sides."""
    shared = [(pair, match) for pair, own in zip(pairs, matches, strict=True) for match in own]
    shared.sort(key=lambda each: len(set(_shares(each[0], each[1], systems))) == 1)
    places = (place for pair, match in shared for side in _places(pair, match) for place in side)
    return list(dict.fromkeys(itertools.chain(places, everything)))


def _places(pair: Pair, match: Match) -> list[list[Place]]:
    return [[(pair.a, at) for at in match.a], [(pair.b, at) for at in match.b]]


def _shares(pair: Pair, match: Match, systems: dict[str, System]) -> list[float]:
    return [fmean(bool(systems[name].traces[at].correct) for name, at in side) for side in _places(pair, match)]


def _pair(pair: Pair, matches: list[Match], systems: dict[str, System], numbers: dict[Place, int]) -> Json:
    problems = []
    for match in matches:
        a, b = ([numbers.get(place) for place in side] for side in _places(pair, match))
        problems += [] if None in a + b else [[printable(match.problem), a, b]]
    return {
        "a": printable(pair.a),
        "b": printable(pair.b),
        "verdict": printable(verdict(pair)),
        "facts": [[label, printable(fact)] for label, fact in pairing_facts(pair).items()],
        "difference": None if pair.difference is None else [pair.difference, pair.low, pair.high],
        "p": pair.p,
        "shared": pair.problems,
        "onlyA": [printable(id) for id in pair.only_a] if not matches else None,
        "onlyB": [printable(id) for id in pair.only_b] if not matches else None,
        "wins": [len(pair.only_a), len(pair.only_b)],
        "problems": problems,
    }
