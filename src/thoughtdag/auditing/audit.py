"""`audit`, which grades and checks the model outputs in files, folders and runs, and the report that it returns."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Unpack

from thoughtdag.analysis.audits.analyses import AnalysisChoice
from thoughtdag.analysis.audits.checks import CRITIC, CheckChoice
from thoughtdag.analysis.audits.method import Method
from thoughtdag.analysis.audits.outcomes import LOG
from thoughtdag.analysis.audits.problem_graph import ProblemGraph, problem_graph
from thoughtdag.analysis.audits.trace_audit import TraceAudit
from thoughtdag.analysis.graders import GraderChoice
from thoughtdag.analysis.readers.base import FileReport
from thoughtdag.analysis.readers.fields import FormatChoice, ReadOptions
from thoughtdag.analysis.readers.gold import GoldAnswers
from thoughtdag.analysis.stats.rows import RowTable
from thoughtdag.analysis.stats.summary import Summary
from thoughtdag.analysis.stats.tally import summarise
from thoughtdag.auditing.asking import models_started
from thoughtdag.auditing.parallel import Auditor, audits_of
from thoughtdag.auditing.sources import Entries, Source
from thoughtdag.common.notebooks import Displayed
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError
from thoughtdag.graph import Json, Trace
from thoughtdag.graph.usage import Usage
from thoughtdag.inputs.files import FilePath

if TYPE_CHECKING:
    from thoughtdag.engine.models import ModelChoice


@dataclass(frozen=True)
class AuditReport(Displayed):
    """The result of `audit`: each trace's audit, and the metrics over all of them.

    Attributes:
        traces: One audit a trace, in the input's order. Empty with `summary=True`.
        summary: The metrics and counts over all the traces.
        run: The id of the run that recorded the critic's or the model grader's calls. None if no model was used.
        usage: The requests and tokens of those calls.
        files: How each file was read.
        graph: With `problem`, the graph of all that problem's samples.

    Example:
        >>> report = audit("examples/traces.jsonl")
        >>> report.summary.traces, report.traces[2].outcome
        (6, 'wrong')
    """

    traces: list[TraceAudit]
    summary: Summary
    run: str | None = None
    usage: Usage | None = None
    files: list[FileReport] = field(default_factory=list)
    graph: ProblemGraph | None = None

    def rows(self) -> list[dict[str, Json]]:
        """One flat row a trace, with its record's own columns, as for `pandas.DataFrame(report.rows())`."""
        return [audit.to_row() for audit in self.traces]

    def to_json(self, *, steps: bool = False) -> Json:
        """The report as `thoughtdag audit --json` prints it.

        Args:
            steps: Also list every step of each trace.

        Returns:
            `summary` and `files`; `traces` if they were kept; `graph` for one problem; `run` and `usage` if a
            model was used.
        """
        traces = {"traces": [audit.to_json(steps=steps) for audit in self.traces]} if self.traces else {}
        spent = {"run": self.run, "usage": asdict(self.usage)} if self.usage else {}
        graph = {"graph": self.graph.to_json()} if self.graph else {}
        return (
            traces | graph | {"summary": self.summary.to_json(), "files": [asdict(file) for file in self.files]} | spent
        )


def audit(
    *sources: Source,
    answers: FilePath | None = None,
    format: FormatChoice = None,
    fields: Mapping[str, str] | None = None,
    grader: GraderChoice = "auto",
    checks: Sequence[CheckChoice] = (),
    analyses: Sequence[AnalysisChoice] = (),
    cluster: str | None = None,
    id: str | None = None,
    problem: str | None = None,
    summary: bool = False,
    each: Callable[[TraceAudit], object] | None = None,
    critic: "ModelChoice" = None,
    jobs: int | None = 1,
    **options: Unpack[RunOptions],
) -> AuditReport:
    """Grade model outputs, compute pass@k and other metrics, and find the false steps. No model is needed.

    Args:
        sources: Files, folders, `-` for standard input, run ids, and `Trace` objects.
        answers: A file of gold answers, which replace those in the sources.
        format: A reply format, or a log reader or its name, to override detection.
        fields: The sources' own field names, such as `{"gold": "label"}`.
        grader: A grader's name, or a function of the output and the row. With "auto", the log's own grade counts
            unless it is a plain match with the gold answer. With "log", it always does.
        checks: More checks of each step, by name or as functions of its text and the row.
        analyses: Functions of each `Trace`, or prompts, or their names. Each gives a number, a label or a finding.
        cluster: A column whose value is shared by problems that are not independent, such as a passage's id.
        id: Audit only the trace with this id.
        problem: Audit only the samples of the problem with this id, and join them in one graph.
        summary: Keep only the summary, so that memory does not grow with the input.
        each: Is called with every `TraceAudit` in order, also with `summary`.
        critic: A model that gives its opinion of the steps that no check could decide.
        jobs: The most processes to use, or None for one a core.
        options: Run options. Budgets limit a critic, a model grader or a prompt.

    Returns:
        The audits and their summary. A broken record is a malformed trace in it, not an exception.

    Raises:
        InputError: A source is missing or unreadable, a name is unknown, or nothing has the `id` or `problem`.
        ThoughtdagError: A check raised an exception.

    Example:
        >>> report = audit("examples/traces.jsonl")
        >>> report.summary.outcomes["correct"], report.traces[2].findings[0].message
        (4, '4 * 6 is 24, not 26')
    """
    settings, reading, method = (
        Settings(**options),
        ReadOptions.of(format, fields),
        Method(grader, checks, analyses=analyses),
    )
    if critic is not None:
        method = replace(method, checks=[*method.checks, CRITIC])
    if settings.model is not None and not method.asks_a_model:
        raise InputError(
            "An audit needs no model. To have one judge the unchecked steps, name it with --critic; "
            "to have one grade the answers, give --grader model."
        )
    if [*sources, answers].count("-") > 1:
        raise InputError("Standard input can be read only once.")
    entries = Entries(sources, reading, settings.store, skip=answers)
    golds = GoldAnswers.read(answers, reading, settings.listener.notice)
    if problem is not None:
        entries.keep_only(problem)
    kept: list[TraceAudit] = []
    systems: list[str] = []
    table = RowTable()
    names = [source.id if isinstance(source, Trace) else os.fspath(source) for source in sources]
    with models_started(method, settings, " ".join(names), [names, format, dict(reading.fields)], critic) as (
        opened,
        runs,
    ):
        keeps = not summary or problem is not None
        auditor = Auditor(reading, golds, opened, entries.several, cluster, id, keeps_audits=keeps or bool(each))
        with contextlib.closing(audits_of(entries, auditor, jobs, settings.listener)) as results:
            for row, audited, _ in results:
                table.add(row)
                if audited and keeps:
                    kept.append(audited)
                    systems.append(row.system)
                if audited and each:
                    each(audited)
    if not table.size:
        raise InputError(f"There is no trace with the id {id!r}. `thoughtdag audit --json` lists the ids.")
    usage = sum((run.usage for run in runs), Usage()) if runs else None
    repeated = table.repeated_ids() if id is None else (0, "")
    figures = summarise(table.clusters(), repeated, by_file=entries.several)
    check_options(table, [figures], grader, cluster)
    if figures.systems == 1:
        figures = replace(figures, sharing=table.sharing())
    graph = None if problem is None else problem_graph(problem, kept, systems)
    report = AuditReport([] if summary else kept, figures, runs[0].id if runs else None, usage, entries.files, graph)
    if answers is not None and (missing := figures.traces - figures.scored - figures.lost):
        settings.listener.notice(f"{answers} has no answer for {missing:,} of {report.summary.traces:,} traces.")
    return report


def check_options(table: RowTable, summaries: Sequence[Summary], grader: GraderChoice, cluster: str | None) -> None:
    """Refuse an option that the rows turned out to give nothing to go by."""
    if cluster and not table.has_clusters:
        raise InputError(f"No record has a column {cluster!r} to cluster by. `audit --table` shows the columns.")
    if grader == LOG and not all(summary.scored for summary in summaries):
        raise InputError("The log has no grades of its own. If a column holds them, give --field recorded=NAME.")
