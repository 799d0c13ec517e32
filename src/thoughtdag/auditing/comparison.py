"""`compare`, which tests several systems against each other on the problems that they share."""

import contextlib
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Unpack

from thoughtdag.analysis.audits.analyses import AnalysisChoice
from thoughtdag.analysis.audits.checks import NONE
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.suspects import with_suspects
from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.analysis.graders import GraderChoice
from thoughtdag.analysis.readers.base import FileReport
from thoughtdag.analysis.readers.fields import FormatChoice, ReadOptions
from thoughtdag.analysis.readers.gold import GoldAnswers
from thoughtdag.analysis.stats.pairs import Match, Pair, Problem, matched, pair_of, problems_of
from thoughtdag.analysis.stats.rows import RowResult
from thoughtdag.analysis.stats.summary import Summary
from thoughtdag.analysis.stats.systems import Side, Sorter
from thoughtdag.analysis.stats.tally import mean_over_tasks, summarise
from thoughtdag.auditing.asking import models_started
from thoughtdag.auditing.audit import check_options
from thoughtdag.auditing.parallel import Auditor, audits_of
from thoughtdag.auditing.sources import Entries
from thoughtdag.common.strings import suggestion
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.inputs.files import FilePath

MOST_IN_ALL_PAIRS = 4
"""More systems than this are each compared with one of them only."""


@dataclass(frozen=True)
class System:
    r"""One model, strategy, file or folder in a comparison.

    Attributes:
        name: Its model and strategy where those tell it from the others, and else part of its path.
        source: The file, folder or run that it was read from.
        summary: The metrics over all its traces, also those whose problems the other systems lack.
        step: Its training step, if its name or its log gives one.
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
    step: int | None = None
    traces: list[TraceAudit] = field(default_factory=list, repr=False)

    @property
    def mean_over_tasks(self) -> float | None:
        """The plain mean of its tasks' pass@1. None unless it has several."""
        return mean_over_tasks(self.summary) if self.summary.groups else None


@dataclass(frozen=True)
class TaskComparison:
    r"""The part of a comparison that is about one task.

    Attributes:
        task: Its name.
        systems: Those that have run it, with their summaries on it.
        pairs: The comparison's pairs, on this task alone.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("log.csv").write_text("model,task,id,response,gold\na,sums,1,4,4\nb,sums,1,5,4\nb,dates,1,2,2")
        >>> [(task.task, len(task.systems)) for task in compare("log.csv").tasks]
        [('dates', 1), ('sums', 2)]
    """

    task: str
    systems: list[System]
    pairs: list[Pair]


@dataclass(frozen=True)
class Comparison:
    r"""The result of `compare`: each system's metrics, and paired tests between them.

    Attributes:
        systems: In the order of their training steps, or else in the order in which they were read.
        pairs: One for every two systems. With a baseline, or more than four systems, one for each other system
            against the baseline or the best.
        tasks: The same for each task that is named.
        files: How each file was read.
        steps_checked: Whether false steps were looked for.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("log.csv").write_text("model,id,response,gold\nbase,q1,41,42\ntuned,q1,42,42")
        >>> [(pair.a, pair.b, pair.difference) for pair in compare("log.csv").pairs]
        [('base', 'tuned', 1.0)]
    """

    systems: list[System]
    pairs: list[Pair]
    tasks: list[TaskComparison]
    files: list[FileReport] = field(default_factory=list)
    steps_checked: bool = True
    matches: list[list[Match]] = field(default_factory=list, repr=False)
    """For each pair, its shared problems. Empty without `keep_traces`."""
    kept: dict[int, tuple[str, RowResult, TraceAudit]] = field(default_factory=dict, repr=False)
    """Each trace's system, row and audit, by the row's position. Empty without `keep_traces`."""

    def to_json(self) -> Json:
        """The comparison as `thoughtdag compare --json` prints it."""
        unknown = {} if self.steps_checked else {"with_refuted": None}

        def both(part: "Comparison | TaskComparison") -> dict[str, Json]:
            systems = [
                {"name": each.name, "source": each.source, "step": each.step, "mean_over_tasks": each.mean_over_tasks}
                | {"summary": each.summary.to_json() | unknown}
                for each in part.systems
            ]
            return {"systems": systems, "pairs": [pair.to_json() for pair in part.pairs]}

        return both(self) | {
            "tasks": [{"task": task.task} | both(task) for task in self.tasks],
            "files": [asdict(file) for file in self.files],
            "steps_checked": self.steps_checked,
        }


def compare(
    *sources: FilePath,
    grader: GraderChoice = "auto",
    answers: FilePath | None = None,
    format: FormatChoice = None,
    fields: Mapping[str, str] | None = None,
    baseline: str | None = None,
    analyses: Sequence[AnalysisChoice] = (),
    cluster: str | None = None,
    check_steps: bool = False,
    jobs: int | None = 1,
    keep_traces: bool = False,
    **options: Unpack[RunOptions],
) -> Comparison:
    r"""Compare systems problem by problem, with a confidence interval and a p-value for each pair.

    Args:
        sources: Files, folders or runs. Each is a system, or several where it names several models or strategies.
            In a folder that is given alone and names none, each file or subfolder is one.
        grader, analyses, cluster: As for `audit`.
        baseline: The name of the system to compare the others with.
        answers: A file of gold answers.
        format: A reply format, or a log reader or its name, to override detection.
        fields: The files' own field names, such as `{"gold": "label"}`.
        check_steps: Also look for false steps, and inside the thinking, which takes several times as long.
        jobs: The most processes to use, or None for one a core.
        keep_traces: Check the steps, and keep every audit, so that `view` can show the traces side by side.
        options: Run options, for a model grader or a prompt.

    Returns:
        Each system's summary, and the paired tests.

    Raises:
        InputError: A source is unreadable, there are not two systems, or one has no grades and no gold answers.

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
    method = Method(grader, () if check_steps else [NONE], thinking=check_steps, analyses=analyses)
    if settings.model is not None and not method.asks_a_model:
        raise InputError("A comparison needs no model. To have one grade the answers, give --grader model.")
    all_entries = [Entries([source], reading, settings.store, skip=answers) for source in sources]
    sorter, kept = Sorter(names), list[tuple[RowResult, TraceAudit]]()
    for number, entries in enumerate(all_entries):
        with models_started(method, settings, names[number], [[names[number]], format, dict(reading.fields)]) as (
            opened,
            _,
        ):
            auditor = Auditor(reading, golds, opened, entries.several, cluster, keeps_audits=keep_traces)
            with contextlib.closing(audits_of(entries, auditor, jobs, settings.listener)) as results:
                for row, audit, _ in results:
                    sorter.add(row, number)
                    if audit:
                        kept.append((row, audit))
    sides = sorter.sides()
    if len(sides) < 2:
        raise InputError(f"{names[0]} holds one system. Name another, or the field of the model: --field model=NAME.")
    compared = comparison_of(sorter, sides, baseline, keeps_matches=keep_traces)
    check_options(sorter.table, [system.summary for system in compared.systems], grader, cluster)
    for system in compared.systems:
        if not (system.summary.scored or system.summary.mean_score or system.summary.lost):
            raise InputError(
                f"{system.name} has no gold answers, so it cannot be graded. See --answers and --field gold=NAME."
            )
    if keep_traces:
        _keep(compared, sorter, sides, {row.position: audit for row, audit in kept})
    return replace(compared, files=[file for each in all_entries for file in each.files], steps_checked=check_steps)


def comparison_of(
    sorter: Sorter, sides: list[Side], baseline: str | None = None, *, keeps_matches: bool = False
) -> Comparison:
    """The figures of some systems' rows. `compare`, `eval` and their pages all get theirs here."""
    systems, problems = [], {}
    for side in sides:
        repeated = sorter.table.repeated_ids(side.parts)
        summary = summarise(sorter.clusters(side), repeated, by_file=len(side.files) > 1)
        summary = replace(summary, sharing=sorter.table.sharing(side.parts))
        systems.append(System(side.name, side.origin.path, summary, side.origin.step))
        problems[side.name] = problems_of(sorter.clusters(side)) if len(sides) > 1 else []
    wanted, comparisons = _wanted_pairs(systems, baseline)
    pairs, all_matches, by_task = [], [], defaultdict(list)
    for a, b in wanted:
        first, second = problems[a.name], problems[b.name]
        by, matches = matched(first, second)
        numbers = [
            name for name in ("mean_score", "mean_errors") if getattr(a.summary, name) or getattr(b.summary, name)
        ]
        numbers += [name for name, each in a.summary.analyses.items() if each.mean]
        pairs.append(pair_of((a.name, b.name), (len(first), len(second)), matches, by, comparisons, numbers))
        if keeps_matches:
            all_matches.append(matches)
        for task, (sizes, shared) in _by_task(first, second, matches).items():
            by_task[task].append(pair_of((a.name, b.name), sizes, shared, by, comparisons, numbers))
    tasks = [
        TaskComparison(
            task,
            [replace(s, summary=own) for s in systems if (own := s.summary.groups["task"].get(task))],
            by_task[task],
        )
        for task in sorted({task for system in systems for task in system.summary.groups["task"]})
    ]
    return Comparison(systems, pairs, tasks, matches=all_matches)


def _wanted_pairs(systems: list[System], baseline: str | None) -> tuple[list[tuple[System, System]], int]:
    """The pairs to test, and the number of comparisons to correct for."""
    every = list(itertools.combinations(systems, 2))
    if baseline is None and len(systems) <= MOST_IN_ALL_PAIRS:
        return every, len(every)
    if baseline is not None:
        names = [system.name for system in systems]
        chosen = next((system for system in systems if baseline in (system.name, system.source)), None)
        if chosen is None:
            raise InputError(
                f"No system is named {baseline!r}.{suggestion(baseline, names)} They are {', '.join(names)}."
            )
    elif all(system.step is not None for system in systems):
        chosen = systems[0]
    else:
        # The best is chosen by these same scores, so any of the pairs might have been among those tested.
        chosen = max(systems, key=lambda system: system.summary.pass_at_1.value if system.summary.pass_at_1 else 0)
        return [(chosen, other) for other in systems if other is not chosen], len(every)
    return [(chosen, other) for other in systems if other is not chosen], len(systems) - 1


def _by_task(
    first: list[Problem], second: list[Problem], matches: list[Match]
) -> dict[str, tuple[tuple[int, int], list[Match]]]:
    """For each task that both have run: each side's number of problems, and the shared ones."""
    ours, theirs = (Counter(problem.task for problem in side) for side in (first, second))
    shared = defaultdict(list)
    for match in matches:
        if match.a.task == match.b.task:
            shared[match.a.task].append(match)
    return {task: ((ours[task], theirs[task]), shared[task]) for task in ours if task and task in theirs}


def _keep(compared: Comparison, sorter: Sorter, sides: list[Side], audits: dict[int, TraceAudit]) -> None:
    """Give the comparison its audits. Where one system solves a problem, its traces show the other's suspect step."""
    for match in itertools.chain.from_iterable(compared.matches):
        positions = [*match.a.positions, *match.b.positions]
        if len({audits[at].correct for at in positions}) > 1:
            audits |= {at: audit for audit, at in with_suspects((audits[at], at) for at in positions)}
    for system, side in zip(compared.systems, sides, strict=True):
        rows = [row for cluster in sorter.clusters(side) for problem in cluster for row in problem]
        for row in sorted(rows, key=lambda row: row.position):
            system.traces.append(audits[row.position])
            compared.kept[row.position] = system.name, row, audits[row.position]
