"""`compare`, which tests several systems against each other on the problems that they share."""

import contextlib
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias, Unpack

from thoughtdag.auditing.checks import NONE
from thoughtdag.auditing.method import Method
from thoughtdag.auditing.parallel import Auditor, audits_of, with_facts
from thoughtdag.auditing.progress import with_progress
from thoughtdag.auditing.stats.facts import Facts
from thoughtdag.auditing.stats.paired_tests import Grades, Match, Pair, matches_of, pair_of
from thoughtdag.auditing.stats.summary import Summary, Tally
from thoughtdag.auditing.suspects import with_suspects
from thoughtdag.auditing.trace_audit import TraceAudit
from thoughtdag.errors import InputError
from thoughtdag.graders import GraderChoice
from thoughtdag.graph import Json
from thoughtdag.inputs.files import FilePath
from thoughtdag.readers.base import FileReport
from thoughtdag.readers.fields import FormatChoice, ReadOptions
from thoughtdag.readers.gold import GoldAnswers
from thoughtdag.readers.sources import Entries
from thoughtdag.runtime.settings import RunOptions, Settings

MOST_SYSTEMS = 30


@dataclass(frozen=True)
class System:
    r"""One model, strategy, file or folder in a comparison.

    Attributes:
        name: Its model and strategy where those tell it from the others, and else part of its path.
        source: The file, folder or run that it was read from.
        summary: The metrics over all its traces, also those whose problems the other systems lack.
        traces: Its audits. Empty without `keep_traces`.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("log.csv").write_text("model,id,response,gold\nbase,q1,41,42\ntuned,q1,42,42")
        >>> [(system.name, system.summary.pass_at_1.value) for system in compare("log.csv").systems]
        [('base', 0.0), ('tuned', 1.0)]
    """

    name: str
    source: str
    summary: Summary
    traces: list[TraceAudit] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class Comparison:
    r"""The result of `compare`: each system's metrics, and a paired test of every two.

    Attributes:
        systems: In the order in which they were read.
        pairs: One for every two systems.
        files: How each file was read.
        steps_checked: Whether false steps were looked for.
        matches: For each pair, its shared problems, with the positions of their traces. Empty without `keep_traces`.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("log.csv").write_text("model,id,response,gold\nbase,q1,41,42\ntuned,q1,42,42")
        >>> [(pair.a, pair.b, pair.difference) for pair in compare("log.csv").pairs]
        [('base', 'tuned', 1.0)]
    """

    systems: list[System]
    pairs: list[Pair]
    files: list[FileReport]
    steps_checked: bool
    matches: list[list[Match]] = field(default_factory=list, repr=False)

    def to_json(self) -> Json:
        """The comparison as `thoughtdag compare --json` prints it."""
        unknown = {} if self.steps_checked else {"with_refuted": None}
        return {
            "systems": [
                {"name": each.name, "source": each.source, "summary": each.summary.to_json() | unknown}
                for each in self.systems
            ],
            "pairs": [asdict(pair) for pair in self.pairs],
            "files": [asdict(file) for file in self.files],
            "steps_checked": self.steps_checked,
        }


def compare(
    *sources: FilePath,
    grader: GraderChoice = "auto",
    answers: FilePath | None = None,
    format: FormatChoice = None,
    fields: Mapping[str, str] | None = None,
    check_steps: bool = False,
    jobs: int | None = 1,
    keep_traces: bool = False,
    **options: Unpack[RunOptions],
) -> Comparison:
    r"""Compare systems problem by problem, with a confidence interval and a p-value for each pair.

    Args:
        sources: Files, folders or runs. Each is a system, or several where it names several models or strategies.
            In a folder that is given alone and names none, each file or subfolder is one.
        grader: A grader's name, or a function of the output and the row.
        answers: A file of gold answers.
        format: A reply format, or a log reader or its name, to override detection.
        fields: The files' own field names, such as `{"gold": "label"}`.
        check_steps: Also look for false steps, and inside the thinking, which takes several times as long.
        jobs: The most processes to use, or None for one a core.
        keep_traces: Check the steps, and keep every audit, so that `view` can show the traces side by side.
        options: Run options. `seed` seeds the intervals and the permutation test.

    Returns:
        Each system's summary, and the paired test of every two.

    Raises:
        InputError: A source is unreadable, there are not 2 to 30 systems, or one has no gold answers.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("base.csv").write_text("id,response,gold\nq1,41,42\nq2,7,7")
        >>> _ = Path("tuned.csv").write_text("id,response,gold\nq1,42,42\nq2,7,7")
        >>> [(pair.difference, pair.p) for pair in compare("base.csv", "tuned.csv").pairs]
        [(0.5, 1.0)]
    """
    settings, reading = Settings(**options), ReadOptions.of(format, fields)
    if [*sources, answers].count("-") > 1:
        raise InputError("Standard input can be read only once.")
    if not sources:
        raise InputError("There is nothing to compare. Give files, folders or runs.")
    names = [os.fspath(source) for source in sources]
    golds = GoldAnswers.read(answers, reading, settings.listener.notice)
    check_steps = check_steps or keep_traces
    method = Method(grader, () if check_steps else [NONE], thinking=check_steps)
    if settings.model is not None and not method.asks_a_model:
        raise InputError("A comparison needs no model. To have one grade the answers, give --grader model.")
    all_entries = [Entries([source], reading, settings.store, skip=answers) for source in sources]
    sides: dict[_Key, tuple[Tally, Grades]] = {}
    kept: dict[_Key, list[TraceAudit]] = defaultdict(list)
    keep: Callable[[TraceAudit, str], _Found] = with_facts if keep_traces else _facts_alone
    for number, entries in enumerate(all_entries):
        with (
            method.opened(settings, names[number], [[names[number]], format, dict(reading.fields)]) as opened,
            contextlib.closing(audits_of(entries, Auditor(reading, golds, opened, keep), jobs)) as audits,
        ):
            for key, (audit, facts) in _by_system(with_progress(audits, entries, settings.listener), names, number):
                if key not in sides:
                    if len(sides) == MOST_SYSTEMS:
                        raise InputError(f"There are more than {MOST_SYSTEMS} systems. Name those to compare.")
                    sides[key] = Tally(across_files=entries.several), Grades(entries.several)
                for each in sides[key]:
                    each.add(facts)
                kept[key] += [audit] if audit else []
    if len(sides) < 2:
        raise InputError(f"{names[0]} holds one system. Name another, or the field of the model: --field model=NAME.")
    systems, grades = [], {}
    for name, key in zip(_names(list(sides)), sides, strict=True):
        tally, grades[name] = sides[key]
        if not grades[name].problems:
            raise InputError(
                f"{name} has no gold answers, so it cannot be graded. See --answers and --field gold=NAME."
            )
        systems.append(System(name, key.path, tally.summary(settings.seed), _with_suspects(kept[key])))
    pairs = [pair_of(a, grades[a], b, grades[b], settings.seed) for a, b in itertools.combinations(grades, 2)]
    matches = [matches_of(pair, grades[pair.a], grades[pair.b]) for pair in pairs if keep_traces]
    for (a, b), shared in zip(itertools.combinations(systems, 2), matches, strict=False):
        _add_suspects_across(a.traces, b.traces, shared)
    return Comparison(systems, pairs, [file for entries in all_entries for file in entries.files], check_steps, matches)


_Found: TypeAlias = tuple[TraceAudit | None, Facts]


def _facts_alone(audit: TraceAudit, system: str) -> _Found:
    return None, Facts.of(audit, system)


def _with_suspects(audits: list[TraceAudit]) -> list[TraceAudit]:
    return [audit for audit, _ in with_suspects((audit, None) for audit in audits)]


def _add_suspects_across(a: list[TraceAudit], b: list[TraceAudit], matches: list[Match]) -> None:
    """Where one system solves a problem, use its traces to find the suspect step in the other's wrong ones."""
    for match in matches:
        places = [*((a, at) for at in match.a), *((b, at) for at in match.b)]
        if len({traces[at].correct for traces, at in places}) > 1:
            for (traces, at), audit in zip(places, _with_suspects([traces[at] for traces, at in places]), strict=True):
                traces[at] = audit


class _Key(NamedTuple):
    source: int
    path: str
    label: str


def _by_system(audits: Iterable[_Found], sources: list[str], number: int) -> Iterator[tuple[_Key, _Found]]:
    """Each audit with the key of its system. A broken record names no model, so it takes a neighbour's."""
    key, unclaimed = _Key(number, sources[number], ""), []
    for position, (audit, facts) in enumerate(audits):
        label = " ".join(filter(None, map(facts.groups.get, ("model", "strategy"))))
        is_broken = not label and facts.malformed and facts.correct is None
        if not is_broken:
            alone = len(sources) == 1 and not label
            key = _Key(number, _part(sources[number], facts.source) if alone else sources[number], label)
        unclaimed.append((audit, facts))
        if not is_broken or position >= len(unclaimed):
            yield from ((key, each) for each in unclaimed)
            unclaimed = []
    yield from ((key, each) for each in unclaimed)


def _part(source: str, file: str) -> str:
    """The file or subfolder of a folder that a file lies in."""
    return str(Path(source, Path(file).relative_to(source).parts[0])) if Path(source).is_dir() else source


def _names(keys: list[_Key]) -> list[str]:
    """The models' names where they tell the systems apart, and else the parts of their paths that differ."""
    paths = [Path(path).parts for _, path, _ in keys]
    shared = set.intersection(*map(set, paths))
    places = ["/".join(part for part in path if part not in shared) or "".join(path[-1:]) for path in paths]
    labels = Counter(label for _, _, label in keys)
    several = Counter(number for number, _, _ in keys)
    names = [
        label if label and labels[label] == 1 else f"{place}: {label}" if label and several[number] > 1 else place
        for (number, _, label), place in zip(keys, places, strict=True)
    ]
    return [f"{name} ({names[:at].count(name) + 1})" if name in names[:at] else name for at, name in enumerate(names)]
