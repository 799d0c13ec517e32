"""The audit of files, folders and runs."""

import collections
import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar, Unpack

from thoughtdag.auditing.facts import Facts
from thoughtdag.auditing.method import Method
from thoughtdag.auditing.pool import Auditor, audits_of, with_facts
from thoughtdag.auditing.progress import with_progress
from thoughtdag.auditing.summary import Summary, Tally
from thoughtdag.auditing.traces import TraceAudit
from thoughtdag.errors import InputError
from thoughtdag.graders import GraderChoice
from thoughtdag.graph import Json, Trace
from thoughtdag.inputs.files import FilePath
from thoughtdag.notebooks import Displayed
from thoughtdag.readers.base import FileReport
from thoughtdag.readers.fields import Reading
from thoughtdag.readers.gold import GoldAnswers
from thoughtdag.readers.sources import Entries, Source
from thoughtdag.runtime.settings import RunOptions, Settings
from thoughtdag.runtime.usage import Usage
from thoughtdag.threads import run_sync

if TYPE_CHECKING:
    from thoughtdag.models import ModelChoice

T = TypeVar("T")


@dataclass(frozen=True)
class AuditReport(Displayed):
    """What `audit` found."""

    traces: list[TraceAudit]
    """In the input's order. Empty if only the summary was asked for."""
    summary: Summary
    run: str | None = None
    """The run of the critic, or of the model that graded, if there was one."""
    usage: Usage | None = None
    files: list[FileReport] = field(default_factory=list)
    """How each file was read."""

    def rows(self) -> list[dict[str, Json]]:
        """A flat row for each trace, with its record's own columns: `pandas.DataFrame(report.rows())`."""
        return [audit.to_row() for audit in self.traces]

    def to_json(self) -> Json:
        traces = {"traces": [audit.to_json() for audit in self.traces]} if self.traces else {}
        spent = {"run": self.run, "usage": asdict(self.usage)} if self.usage else {}
        return traces | {"summary": self.summary.to_json(), "files": [asdict(file) for file in self.files]} | spent


def audit(
    *sources: Source,
    answers: FilePath | None = None,
    format: str | None = None,
    fields: Mapping[str, str] | None = None,
    grader: GraderChoice = "auto",
    summary: bool = False,
    each: Callable[[TraceAudit], object] | None = None,
    critic: "ModelChoice" = None,
    jobs: int | None = 1,
    **options: Unpack[RunOptions],
) -> AuditReport:
    """Grade models' outputs, explain the score, and find the false steps. No model is needed.

    Args:
        sources: Files, folders, `-` for standard input, runs by id, and `Trace` objects.
        answers: A file of gold answers.
        format: A reply's format or a reader's name, where the content would mislead.
        fields: A file's own names, such as `{"gold": "label"}`.
        grader: A grader's name, or a function of the output and the row.
        summary: Keep no trace, so that memory stays flat.
        each: Sees every audit, in order, also with `summary`.
        critic: A model that judges the unchecked steps.
        jobs: The most processes to use, or None for all cores.

    Example:
        >>> audit("examples/traces.jsonl").summary.outcomes["correct"]
        4
    """
    settings, reading, method = Settings(**options), Reading(format, fields or {}), Method(grader)
    if critic is None and settings.model is not None and not method.asks_a_model:
        raise InputError(
            "An audit needs no model. To have one judge the unchecked steps, name it with --critic; "
            "to have one grade the answers, give --grader model."
        )
    if [*sources, answers].count("-") > 1:
        raise InputError("Standard input can be read only once.")
    entries = Entries(sources, reading, settings.store, skip=answers)
    golds = GoldAnswers.read(answers, reading, settings.listener.notice)
    kept: list[TraceAudit] = []
    tally = Tally(across_files=entries.several)

    names = [source.id if isinstance(source, Trace) else os.fspath(source) for source in sources]
    identity, run, usage = [names, format, dict(reading.fields)], None, None

    @contextlib.contextmanager
    def results(wanted: Callable[[TraceAudit, str], T]) -> Iterator[Iterator[T]]:
        nonlocal run, usage
        with (
            method.opened(settings, " ".join(names), identity) as opened,
            contextlib.closing(audits_of(entries, Auditor(reading, golds, opened, wanted), jobs)) as found,
        ):
            yield with_progress(found, entries, settings.listener)
            if opened.run and run is None:
                run, usage = opened.run.id, opened.run.sampler.usage

    def take(audited: TraceAudit, facts: Facts) -> None:
        tally.add(facts)
        if not summary:
            kept.append(audited)
        if each:
            each(audited)

    if critic is not None:
        from thoughtdag.auditing.critic import criticise

        systems = collections.deque[str]()
        with results(with_facts) as pairs:
            audits = (systems.append(facts.groups.get("file", "")) or audited for audited, facts in pairs)  # type: ignore[func-returns-value]
            reviewing = criticise(
                audits,
                lambda audited: take(audited, Facts.of(audited, systems.popleft())),
                " ".join(names),
                identity,
                replace(settings, model=critic),
            )
            run, usage = run_sync(reviewing)
    elif each or not summary:
        with results(with_facts) as pairs:
            for pair in pairs:
                take(*pair)
    else:
        with results(Facts.of) as all_facts:
            for facts in all_facts:
                tally.add(facts)
    report = AuditReport(kept, tally.summary(settings.seed), run, usage, entries.files)
    if answers is not None and (missing := report.summary.traces - report.summary.counts["graded"]):
        settings.listener.notice(f"{answers} has no answer for {missing:,} of {report.summary.traces:,} traces.")
    return report
