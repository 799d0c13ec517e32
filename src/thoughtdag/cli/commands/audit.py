"""`thoughtdag audit`: grade a log of models' outputs and check their steps."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, with_run_flags
from thoughtdag.cli.output import show, spending
from thoughtdag.cli.trace_options import (
    Analyses,
    Answers,
    Checks,
    ClusterColumn,
    FieldNames,
    Format,
    GraderName,
    Jobs,
    ProblemId,
    TraceId,
    field_names,
    spool,
)
from thoughtdag.cli.typer_app import App
from thoughtdag.errors import InputError

if TYPE_CHECKING:
    from thoughtdag.analysis.audits import TraceAudit
    from thoughtdag.engine.runtime.options import RunOptions

app = App()


@app.with_example("audit outputs/ --answers gold.csv")
@with_run_flags
def audit(
    options: "RunOptions",
    sources: Annotated[list[str], typer.Argument(metavar="FILE|FOLDER|RUN", help="Traces; - reads standard input.")],
    answers: Answers = None,
    summary: Annotated[bool, typer.Option("--summary", help="Print only the summary, and no trace.")] = False,
    list_all: Annotated[bool, typer.Option("--all", help="List every error, warning and note.")] = False,
    table: Annotated[
        str | None,
        typer.Option(metavar="FILE.csv|.parquet", help="Write one row per trace, with the log's own columns."),
    ] = None,
    csv: Annotated[str | None, typer.Option(metavar="FILE", help="The table as CSV. - prints only that.")] = None,
    grader: GraderName = "auto",
    analyses: Analyses = None,
    cluster: ClusterColumn = None,
    checks: Checks = None,
    steps: Annotated[bool, typer.Option("--steps", help="Give every step, with its kind, parents and fate.")] = False,
    id: TraceId = None,
    problem: ProblemId = None,
    format: Format = None,
    fields: FieldNames = None,
    critic: Annotated[str | None, typer.Option(metavar="MODEL", help="Have a model judge unchecked steps.")] = None,
    jobs: Jobs = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model for --grader model, or for an analysis.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Grade a log, explain its score, and find its false steps. No model is needed."""
    import time

    from thoughtdag.analysis.readers.folders import check_not_an_input
    from thoughtdag.cli.audit_output import JsonOutput, TextOutput
    from thoughtdag.cli.progress import watched
    from thoughtdag.common.output_files import check_output, replacing
    from thoughtdag.views.exports.tables import AuditTable

    if table and csv:
        raise InputError("--table and --csv write the same table. Give one of them.")
    target = table or csv
    if target == "-" and as_json:
        raise InputError("The table and --json both need standard output. Give the table a file.")
    if target and target != "-":
        check_not_an_input(
            target,
            [*sources, answers, *(each.rpartition(":")[0] for each in (grader, *(checks or ()), *(analyses or ())))],
        )
        check_output(target, endings=(".csv", ".parquet") if table else ())
    if not format:
        _refuse_work_graphs(sources)
    started = time.monotonic()
    with spool() as held, spool() as rows_held:
        rows = target and AuditTable(rows_held, parquet=(table or "").lower().endswith(".parquet"))
        output = JsonOutput(held, steps) if as_json else TextOutput(held, list_all, steps)

        def each(audited: "TraceAudit") -> None:
            if rows:
                rows.add(audited)
            if not summary:
                output.add(audited)

        with watched(options | {"model": model}) as watching:
            report = thoughtdag.audit(
                *sources,
                answers=answers,
                format=format,
                fields=field_names(fields),
                summary=True,
                grader=grader,
                analyses=analyses or (),
                cluster=cluster,
                checks=checks or (),
                id=id,
                problem=problem,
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
        show("", f"The {'critic' if critic else 'model'} spent {spending(report.usage, time.monotonic() - started)}.")
    raise typer.Exit(1 if report.summary.errors else 0)


def _refuse_work_graphs(sources: list[str]) -> None:
    """Being Markdown, a plan or a process would pass for a solution in words."""
    for source in (each for each in sources if each.lower().endswith(".md") and Path(each).is_file()):
        from thoughtdag.plans.storage.file_access import is_plan
        from thoughtdag.processes.document.compiler import is_process

        if is_plan(source):
            raise InputError(f"{source} is a plan, not reasoning. Check it with `thoughtdag plan validate`.")
        if is_process(source):
            raise InputError(f"{source} is a process, not reasoning. Check it with `thoughtdag process compile`.")
