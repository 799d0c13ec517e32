"""Terminal output of a comparison of systems: differences, significance tests and scores."""

from collections.abc import Iterator

from rich.console import RenderableType

from thoughtdag.auditing.comparison import Comparison
from thoughtdag.auditing.stats.paired_tests import Pair
from thoughtdag.strings import counted, shorten
from thoughtdag.views.percentages import percent
from thoughtdag.views.terminal.scores import disagreements_table, files_read, harness_sentence, outcomes_table, table
from thoughtdag.views.terminal.widgets import inert, labelled

_MOST_NAMED = 6
_SIDE_BY_SIDE = 3
_TESTS = {"mcnemar": "McNemar's exact test", "permutation": "a paired permutation test"}
_PAIRED_BY = {"id": "their ids", "text": "their text", "order": "their order, for want of ids and texts"}


def comparison_parts(comparison: Comparison) -> Iterator[RenderableType]:
    systems = {system.name: system.summary for system in comparison.systems}
    graded = {"Graded by": ", ".join(dict.fromkeys(name for each in systems.values() for name in each.graders))}
    yield from (files_read(comparison.files), "")
    if len(comparison.pairs) == 1:
        yield from (inert(verdict(comparison.pairs[0]), "bold"), labelled(_about(comparison.pairs[0]) | graded))
    else:
        yield from (*_pairs_table(comparison.pairs), labelled(graded))
    yield from ("", _scores_table(comparison))
    names = list(systems)
    for first in range(0, len(names), _SIDE_BY_SIDE):
        yield from ("", outcomes_table({name: systems[name] for name in names[first : first + _SIDE_BY_SIDE]}))
    if recorded := {name: each for name, each in systems.items() if each.recorded_pass_at_1 is not None}:
        yield from ("", labelled({f"Harness, {shorten(n, 40)}": harness_sentence(s) for n, s in recorded.items()}))
    if differing := {shorten(name, 18): each.disagreeing for name, each in recorded.items() if each.disagreeing}:
        yield from ("", disagreements_table(differing, max(1, _MOST_NAMED // len(differing))))
        yield inert("`audit --all` lists the first 50 such rows, and `audit --table` has them all.", "dim")
    for name, summary in systems.items():
        yield from (inert(f"{name}: {warning}", "yellow") for warning in summary.warnings)


def verdict(pair: Pair) -> str:
    if pair.difference is None or pair.low is None or pair.high is None or pair.p is None:
        return f"{pair.a} and {pair.b} share no problem, by id or by text, so neither can be called better."
    sign = -1 if pair.difference < 0 else 1
    low, high = sorted([100 * sign * pair.low, 100 * sign * pair.high])
    figures = f"(95% interval {low + 0:+.1f} to {high + 0:+.1f}, {_p(pair.p)})"
    if not round(pair.difference, 9):
        return f"{pair.a} and {pair.b} are level {figures}."
    ahead, behind = (pair.a, pair.b)[::-sign]
    doubt = "" if pair.p < 0.05 else ", which may be chance"
    return f"{ahead} is ahead of {behind} by {100 * abs(pair.difference):.1f} points {figures}{doubt}."


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def pairing_facts(pair: Pair) -> dict[str, str]:
    facts = {"Paired": f"{counted(pair.problems, 'problem')} by {_PAIRED_BY[pair.paired_by]}; {_TESTS[pair.test]}"}
    if pair.unpaired_a or pair.unpaired_b:
        facts["Set aside"] = (
            f"{pair.unpaired_a:,} that only {pair.a} has, and {pair.unpaired_b:,} that only {pair.b} has"
        )
    return facts


def _about(pair: Pair) -> dict[str, str]:
    facts = pairing_facts(pair)
    for name, ids in ((pair.a, pair.only_a), (pair.b, pair.only_b)) if pair.problems else ():
        named = ", ".join(shorten(id, 24) for id in ids[:_MOST_NAMED]) + ", …" * (len(ids) > _MOST_NAMED)
        facts[f"{shorten(name, 40)} wins"] = f"{len(ids):,}" + f": {named}" * bool(ids)
    return facts


def _pairs_table(pairs: list[Pair]) -> Iterator[RenderableType]:
    rows = table("b against a", "points", "95% interval", "p", "wins", "losses", "problems", "set aside")
    for pair in pairs:
        figures = ["–"] * 3
        if pair.difference is not None and pair.low is not None and pair.high is not None and pair.p is not None:
            interval = f"{100 * pair.low:+.1f} to {100 * pair.high:+.1f}"
            figures = [f"{100 * pair.difference:+.1f}", interval, _p(pair.p).lstrip("p =")]
        counts = (len(pair.only_b), len(pair.only_a), pair.problems, pair.unpaired_a + pair.unpaired_b)
        rows.add_row(
            inert(f"{shorten(pair.b, 40)} against {shorten(pair.a, 40)}"), *figures, *map("{:,}".format, counts)
        )
    yield rows
    yield inert(f"No p-value is corrected for there being {len(pairs)} pairs.", "dim")


def _scores_table(comparison: Comparison) -> RenderableType:
    summaries = [system.summary for system in comparison.systems]
    k = max(set.intersection(*(set(each.pass_at_k) for each in summaries)), default=0)
    columns = {
        "traces": [f"{each.traces:,}" for each in summaries],
        "pass@1": [percent(each.pass_at_1) for each in summaries],
        f"pass@{k}": [percent(each.pass_at_k.get(k)) for each in summaries],
        f"majority@{k}": [percent(each.majority_at_k.get(k)) for each in summaries],
        "PRR": [percent(each.prr) for each in summaries],
        "false step": [f"{each.with_refuted:,}" * comparison.steps_checked for each in summaries],
        "mean output": [f"{each.output / each.traces:,.0f} {each.output_unit}" for each in summaries],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    rows = table("system", *columns)
    for system, *cells in zip(comparison.systems, *columns.values(), strict=True):
        rows.add_row(inert(shorten(system.name, 40)), *(cell or "–" for cell in cells))
    return rows
