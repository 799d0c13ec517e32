"""The audit of files, folders and runs."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, TypeVar, Unpack

from thoughtdag.auditing.pool import Auditor, audits_of, whole
from thoughtdag.auditing.summary import Facts, Summary, Tally
from thoughtdag.auditing.traces import TraceAudit
from thoughtdag.errors import InputError
from thoughtdag.formats.fields import Reading
from thoughtdag.formats.files import FilePath
from thoughtdag.formats.gold import GoldAnswers
from thoughtdag.formats.sources import Entries, Source
from thoughtdag.graph import Json, Trace
from thoughtdag.notebooks import Displayed
from thoughtdag.runtime.settings import RunOptions, Settings
from thoughtdag.runtime.usage import Usage
from thoughtdag.threads import cores, run_sync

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
    """The critic's run, if there was a critic."""
    usage: Usage | None = None

    def to_json(self) -> Json:
        traces = {"traces": [audit.to_json() for audit in self.traces]} if self.traces else {}
        spent = {"run": self.run, "usage": asdict(self.usage)} if self.usage else {}
        return traces | {"summary": self.summary.to_json()} | spent


def audit(
    *sources: Source,
    answers: FilePath | None = None,
    format: str | None = None,
    fields: Mapping[str, str] | None = None,
    summary: bool = False,
    each: Callable[[TraceAudit], object] | None = None,
    critic: "ModelChoice" = None,
    jobs: int | None = 1,
    **options: Unpack[RunOptions],
) -> AuditReport:
    """Audit the traces in files, folders, `-` for standard input, runs by id, and `Trace` objects.

    `answers` is a file of gold answers, and `fields` a file's own names: `{"gold": "label"}`.
    With `summary` no trace is kept, so memory stays flat; `each` still sees every audit, in order.
    `critic` is a model that judges the unchecked steps. `jobs` is the most processes to use, or None for all cores.
    """
    settings, reading = Settings(**options), Reading(format, fields or {})
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    if critic is None and settings.model is not None:
        raise InputError("An audit needs no model. To have one judge the unchecked steps, name it with --critic.")
    if [*sources, answers].count("-") > 1:
        raise InputError("Standard input can be read only once.")
    entries = Entries(sources, reading, settings.store, skip=answers)
    golds = GoldAnswers() if answers is None else GoldAnswers.read(answers, reading)
    kept: list[TraceAudit] = []
    tally, progress = Tally(), _Progress(entries, settings)

    def results(wanted: Callable[[TraceAudit], T]) -> contextlib.AbstractContextManager[Iterator[T]]:
        return contextlib.closing(audits_of(entries, Auditor(reading, golds, wanted), jobs or cores()))

    def count(facts: Facts) -> None:
        tally.add(facts)
        progress.advance()

    def take(audited: TraceAudit) -> None:
        count(Facts.of(audited))
        if not summary:
            kept.append(audited)
        if each:
            each(audited)

    run = usage = None
    if critic is not None:
        from thoughtdag.auditing.critic import criticise

        names = [source.id if isinstance(source, Trace) else os.fspath(source) for source in sources]
        identity = [names, format, dict(reading.fields)]
        with results(whole) as audits:
            run, usage = run_sync(criticise(audits, take, " ".join(names), identity, replace(settings, model=critic)))
    elif each or not summary:
        with results(whole) as audits:
            for audited in audits:
                take(audited)
    else:
        with results(Facts.of) as all_facts:
            for facts in all_facts:
                count(facts)
    report = AuditReport(kept, tally.summary(settings.seed), run, usage)
    progress.finish()
    if answers is not None and (missing := report.summary.traces - report.summary.counts["graded"]):
        settings.listener.notice(f"{answers} has no answer for {missing:,} of {report.summary.traces:,} traces.")
    return report


class _Progress:
    """By the bytes read. Nothing is said of an input that takes a moment."""

    _EVERY = 100

    def __init__(self, entries: Entries, settings: Settings) -> None:
        self._entries, self._listener, self._traces = entries, settings.listener, 0

    def advance(self) -> None:
        self._traces += 1
        if self._traces % self._EVERY == 0 and (self._entries.size > 1 << 20 or not self._entries.size):
            self._say(min(self._entries.done, self._entries.size - 1) if self._entries.size else self._traces)

    def finish(self) -> None:
        if self._entries.size > 1 << 20 and self._traces >= self._EVERY:
            self._say(self._entries.size)

    def _say(self, done: int) -> None:
        self._listener.progress(f"Auditing: {self._traces:,} traces", done, self._entries.size)
