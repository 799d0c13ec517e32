"""`thoughtdag eval`: run strategies on a data set and compare them."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, Queue, TaskName, TemporalAddress, with_run_flags
from thoughtdag.cli.output import print_json, show, spending, store_flag
from thoughtdag.cli.trace_options import Analyses, Checks, ClusterColumn, GraderName, field_lists
from thoughtdag.cli.typer_app import App

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions
    from thoughtdag.strategies.evals.reports import EvalReport

app = App()


@app.with_example("eval examples/problems.csv --strategy cot,checked --samples 2")
@with_run_flags
def evaluate(
    options: "RunOptions",
    data: Annotated[
        str,
        typer.Argument(metavar="DATA", help="JSON, JSON Lines, CSV, Parquet or random:SIZE; - reads standard input."),
    ],
    task: TaskName = "math",
    strategy: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The strategies to compare. Default: cot,checked; for a task, direct,graph."),
    ] = None,
    grader: GraderName = "auto",
    analyses: Analyses = None,
    cluster: ClusterColumn = None,
    checks: Checks = None,
    samples: Annotated[int, typer.Option(min=1, metavar="K", help="Separate attempts at each problem.")] = 1,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Take the first N problems.")] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option(
            "--field",
            metavar="WHAT=NAME",
            help="The file's own name for problem, gold, choices or id. Repeat problem for each of its parts.",
        ),
    ] = None,
    temporal: TemporalAddress = None,
    queue: Queue = "thoughtdag",
    as_json: AsJson = False,
) -> None:
    """Compare strategies on a data set. It reports accuracy, quality of reasoning, and cost."""
    from thoughtdag.cli.progress import watched
    from thoughtdag.strategies.evals.reports import EvalPaused
    from thoughtdag.views.terminal.evals import EvalView

    evaluate: Callable[..., EvalReport] = thoughtdag.evaluate
    if temporal:
        from thoughtdag.cluster import Temporal, evaluate as on_workers

        evaluate = functools.partial(on_workers, temporal=Temporal(temporal, queue))
    try:
        with watched(options) as watching:
            report = evaluate(
                data,
                ",".join(strategy or ()),
                task=task,
                grader=grader,
                analyses=analyses or (),
                cluster=cluster,
                checks=checks or (),
                samples=samples,
                limit=limit,
                fields=field_lists(fields),
                **watching,
            )
    except EvalPaused as pause:
        if not as_json:
            show("So far:", EvalView(pause.report))
        raise
    if as_json:
        print_json(report.to_json())
    else:
        show(EvalView(report), f"Run {report.run}: {spending(report.usage, report.seconds)}")
        show(f"To see each attempt: thoughtdag view {report.run}{store_flag(options['store'])}")
