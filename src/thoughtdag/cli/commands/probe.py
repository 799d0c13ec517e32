"""`thoughtdag probe`: stop a model's thinking at several places and make it answer."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, Queue, TemporalAddress, with_run_flags
from thoughtdag.cli.output import print_json, show, spending, store_flag
from thoughtdag.cli.trace_options import Answers, FieldNames, Format, GraderName, TraceId, field_names
from thoughtdag.cli.typer_app import App
from thoughtdag.common.strings import counted

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions
    from thoughtdag.strategies.evals.probe import Probing

app = App()


@app.with_example("probe thinking.jsonl --model openai:qwen3")
@with_run_flags
def probe(
    options: "RunOptions",
    sources: Annotated[list[str], typer.Argument(metavar="FILE|FOLDER|RUN", help="Traces that have thinking.")],
    cuts: Annotated[int, typer.Option(min=1, metavar="N", help="Cut the thinking at N equal intervals.")] = 10,
    rollouts: Annotated[
        int | None,
        typer.Option(min=1, metavar="K", help="Find a wrong trace's error by finishing it K times from each cut."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "-o", "--output", metavar="OUT.jsonl", help="Write the right traces, cut where their answer stops changing."
        ),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Take the first N traces.")] = None,
    id: TraceId = None,
    answers: Answers = None,
    grader: GraderName = "auto",
    format: Format = None,
    fields: FieldNames = None,
    temporal: TemporalAddress = None,
    queue: Queue = "thoughtdag",
    as_json: AsJson = False,
) -> None:
    """Measure how much of its thinking a model needs. It is stopped at several places, and made to answer."""
    from thoughtdag.cli.progress import watched
    from thoughtdag.views.terminal.probes import probing_parts

    start: Callable[..., Probing] = thoughtdag.probe
    if temporal:
        from thoughtdag import cluster

        start = functools.partial(cluster.probe, temporal=cluster.Temporal(temporal, queue))
    with watched(options) as watching:
        probing = start(
            *sources,
            cuts=cuts,
            rollouts=rollouts,
            output=output,
            limit=limit,
            id=id,
            answers=answers,
            grader=grader,
            format=format,
            fields=field_names(fields),
            **watching,
        )
    if as_json:
        print_json(probing.to_json())
    else:
        show(*probing_parts(probing), "")
        if output:
            show(f"Wrote {counted(probing.written, 'chat record')} to {output}.")
        show(f"Run {probing.run}: {spending(probing.usage, probing.seconds)}")
        store = options.get("store")
        show(f"To see the probes along the thinking: thoughtdag view {probing.run}{store_flag(store)}")
    raise typer.Exit(1 if probing.failures else 0)
