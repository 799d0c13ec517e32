"""`thoughtdag view`: render traces, a run, a plan or a process as a page or a picture."""

from typing import Annotated

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, Store
from thoughtdag.cli.output import print_json, show
from thoughtdag.cli.trace_options import (
    Analyses,
    Answers,
    Calls,
    FieldNames,
    Format,
    GraderName,
    Jobs,
    ProblemId,
    TraceId,
    field_names,
)
from thoughtdag.cli.typer_app import App

app = App()


@app.with_example("view outputs.jsonl -o report.html")
def view(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="FILE|FOLDER|RUN", help="Traces, a plan or a process; - reads standard input."),
    ],
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help=".html, .svg, .png or .pdf. Default: open the browser."),
    ] = None,
    id: TraceId = None,
    problem: ProblemId = None,
    calls: Calls = False,
    answers: Answers = None,
    format: Format = None,
    fields: FieldNames = None,
    grader: GraderName = "auto",
    analyses: Analyses = None,
    jobs: Jobs = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Draw traces, a run, a plan or a process. The result is a page that works offline, or a picture."""
    from thoughtdag.cli.progress import watched

    with watched({}) as watching:
        path = thoughtdag.view(
            *sources,
            output=output,
            id=id,
            problem=problem,
            calls=calls,
            answers=answers,
            format=format,
            fields=field_names(fields),
            grader=grader,
            analyses=analyses or (),
            jobs=jobs,
            store=store,
            listener=watching["listener"],
        )
    if as_json:
        print_json({"success": True, "output": str(path), "bytes": path.stat().st_size})
    else:
        show(str(path))
