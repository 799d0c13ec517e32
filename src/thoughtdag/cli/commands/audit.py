import contextlib
import json
import shutil
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from thoughtdag.cli.options import AsJson, with_run_flags
from thoughtdag.cli.output import print_json, show, spending
from thoughtdag.cli.parsing import App
from thoughtdag.cli.reading import Answers, FieldNames, Format, GraderName, Jobs, field_names, spool
from thoughtdag.errors import InputError

if TYPE_CHECKING:
    from thoughtdag.auditing import TraceAudit
    from thoughtdag.auditing.reports import AuditReport
    from thoughtdag.runtime.settings import RunOptions

app = App()

_MOST_NODES_DRAWN = 200


@app.with_example("audit outputs/ --answers gold.csv")
@with_run_flags
def audit(
    options: "RunOptions",
    sources: Annotated[list[str], typer.Argument(metavar="FILE|FOLDER|RUN...", help="Traces; - reads standard input.")],
    answers: Answers = None,
    summary: Annotated[bool, typer.Option("--summary", help="Print only the figures of the whole.")] = False,
    list_all: Annotated[bool, typer.Option("--all", help="List every error, warning and note.")] = False,
    table: Annotated[
        str | None, typer.Option(metavar="FILE.csv|.parquet", help="Write a row a trace, with your own columns.")
    ] = None,
    csv: Annotated[str | None, typer.Option(metavar="FILE", help="The table as CSV. - prints only that.")] = None,
    grader: GraderName = "auto",
    format: Format = None,
    fields: FieldNames = None,
    critic: Annotated[str | None, typer.Option(metavar="MODEL", help="Have a model judge unchecked steps.")] = None,
    jobs: Jobs = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model of --grader model.")] = None,
    as_json: AsJson = False,
) -> None:
    """Grade a log of models' outputs, explain the score, and find the false steps. No model is needed."""
    import time

    from thoughtdag.auditing import reports
    from thoughtdag.cli.live import watched
    from thoughtdag.readers.folders import check_not_an_input
    from thoughtdag.saving import check_output, replacing
    from thoughtdag.views.audit_table import AuditTable

    if table and csv:
        raise InputError("--table and --csv write the same table. Give one of them.")
    target = table or csv
    if target == "-" and as_json:
        raise InputError("The table and --json both need standard output. Give the table a file.")
    if target and target != "-":
        check_not_an_input(target, [*sources, answers, grader.rpartition(":")[0]])
        check_output(target, endings=(".csv", ".parquet") if table else ())
    if not format:
        _refuse_work_graphs(sources)
    started = time.monotonic()
    with spool() as held, spool() as rows_held:
        rows = target and AuditTable(rows_held, parquet=(table or "").lower().endswith(".parquet"))
        output = _JsonOutput(held) if as_json else _TextOutput(held, list_all)

        def each(audited: "TraceAudit") -> None:
            if rows:
                rows.add(audited)
            if not summary:
                output.add(audited)

        with watched(options | {"model": model}) as watching:
            report = reports.audit(
                *sources,
                answers=answers,
                format=format,
                fields=field_names(fields),
                summary=True,
                grader=grader,
                each=each if rows or not summary else None,
                critic=critic,
                jobs=jobs,
                **watching,
            )
        if rows and target:  # first, since whoever reads the report may stop early
            with contextlib.nullcontext(sys.stdout.buffer) if target == "-" else replacing(target) as file:
                rows.write(file)
        if target != "-":
            output.finish(report)
    if report.usage and not as_json and target != "-":
        show("", f"The {'critic' if critic else 'grader'} spent {spending(report.usage, time.monotonic() - started)}.")
    raise typer.Exit(1 if report.summary.errors else 0)


def _refuse_work_graphs(sources: list[str]) -> None:
    """Being Markdown, a plan or a process would pass for a solution in words."""
    for source in (each for each in sources if each.lower().endswith(".md") and Path(each).is_file()):
        from thoughtdag.plans.storage.files import is_plan
        from thoughtdag.processes.documents import is_process

        if is_plan(source):
            raise InputError(f"{source} is a plan, not reasoning. Check it with `thoughtdag plan validate`.")
        if is_process(source):
            raise InputError(f"{source} is a process, not reasoning. Check it with `thoughtdag process compile`.")


class _JsonOutput:
    def __init__(self, held: IO[str]) -> None:
        self._held, self._traces = held, 0

    def add(self, audit: "TraceAudit") -> None:
        self._held.write((",\n    " if self._traces else '{\n  "traces": [\n    ') + json.dumps(audit.to_json()))
        self._traces += 1

    def finish(self, report: "AuditReport") -> None:
        if not self._traces:
            return print_json(report.to_json())
        _print_held(self._held)
        return print("\n  ]," + json.dumps(report.to_json(), indent=2).removeprefix("{"))


class _TextOutput:
    """One trace is drawn, with all its findings. Of many, the first errors are listed and the figures given."""

    def __init__(self, held: IO[str], list_all: bool) -> None:
        from rich.console import Console

        screen = Console()
        self._console = Console(file=held, force_terminal=screen.is_terminal, no_color=screen.no_color, soft_wrap=True)
        self._held, self._list_all = held, list_all
        self._first: TraceAudit | None = None
        self._listed = 0

    def add(self, audit: "TraceAudit") -> None:
        from thoughtdag.views.audit_text import MOST_ERRORS_SHOWN, finding_text

        self._first = self._first or audit
        for found in audit.findings:
            self._listed += found.severity == "error"
            is_shown = found.severity == "error" and self._listed <= MOST_ERRORS_SHOWN
            if self._list_all or is_shown or found.code == "critic-doubt":
                self._console.print(finding_text(audit.trace, found))

    def finish(self, report: "AuditReport") -> None:
        from thoughtdag.views.audit_text import summary_parts
        from thoughtdag.views.score_text import files_read

        if any(file.format not in ("text", "run") or file.notes for file in report.files):
            show(files_read(report.files), "")
        if self._first and report.summary.traces == 1 and len(self._first.trace.graph) <= _MOST_NODES_DRAWN:
            return self._draw(self._first)
        if self._held.tell():
            _print_held(self._held)
            print()
        return show(*summary_parts(report.summary, all_listed=self._list_all))

    def _draw(self, audit: "TraceAudit") -> None:
        from rich.console import Console

        from thoughtdag.views.audit_text import finding_text
        from thoughtdag.views.terminal import labelled
        from thoughtdag.views.trace_text import TraceView, facts_about

        if audit.trace.graph:
            show(TraceView(audit), "")
        for found in audit.findings:
            Console().print(finding_text(audit.trace, found), soft_wrap=True)
        if audit.trace.graph or audit.well_formed:
            show(*([""] if audit.findings else []), labelled(facts_about(audit)))


def _print_held(held: IO[str]) -> None:
    held.seek(0)
    shutil.copyfileobj(held, sys.stdout)
