"""`thoughtdag compare`: compare models' logs on the problems that they share."""

from typing import TYPE_CHECKING, Annotated

import typer

from thoughtdag.cli.options import AsJson, with_run_flags
from thoughtdag.cli.output import print_json, show
from thoughtdag.cli.trace_options import (
    Analyses,
    Answers,
    ClusterColumn,
    FieldNames,
    Format,
    GraderName,
    Jobs,
    field_names,
)
from thoughtdag.cli.typer_app import App

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions

app = App()


@app.with_example("compare base.jsonl tuned.jsonl")
@with_run_flags
def compare(
    options: "RunOptions",
    sources: Annotated[
        list[str],
        typer.Argument(metavar="FILE|FOLDER|RUN", help="One for each system, or one that holds several models."),
    ],
    grader: GraderName = "auto",
    analyses: Analyses = None,
    cluster: ClusterColumn = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="PAGE.html", help="Also write a page, with checked steps.")
    ] = None,
    baseline: Annotated[str | None, typer.Option(metavar="NAME", help="Compare each system with this one.")] = None,
    answers: Answers = None,
    format: Format = None,
    fields: FieldNames = None,
    check_steps: Annotated[bool, typer.Option("--check-steps", help="Also look for false steps. Slower.")] = False,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Say which model is better, by how much, and why. No model is needed."""
    from thoughtdag.auditing import comparison
    from thoughtdag.cli.progress import watched
    from thoughtdag.common.output_files import check_output

    if output is not None:
        check_output(output, [*sources, answers], endings=(".html", ".htm"))
    with watched(options) as watching:
        compared = comparison.compare(
            *sources,
            grader=grader,
            analyses=analyses or (),
            cluster=cluster,
            baseline=baseline,
            answers=answers,
            format=format,
            fields=field_names(fields),
            check_steps=check_steps,
            jobs=jobs,
            keep_traces=output is not None,
            **watching,
        )
        if output is not None:
            from thoughtdag.views.view import view

            view(compared, output=output, listener=watching["listener"])
    if as_json:
        print_json(compared.to_json())
    else:
        from thoughtdag.views.terminal.comparisons import comparison_parts

        show(*comparison_parts(compared))
    raise typer.Exit(0 if any(pair.problems for pair in compared.pairs) else 1)
