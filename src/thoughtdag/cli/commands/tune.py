"""`thoughtdag tune`: try a strategy's settings on labelled rows."""

import functools
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, Queue, TaskName, TemporalAddress, with_run_flags
from thoughtdag.cli.output import print_json, show, spending, store_flag
from thoughtdag.cli.trace_options import GraderName, field_lists
from thoughtdag.cli.typer_app import App
from thoughtdag.errors import InputError

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions

app = App()


@app.with_example("tune texts.csv --task keywords --strategy graph --try tokens=50,100,200")
@with_run_flags
def tune(
    options: "RunOptions",
    data: Annotated[str, typer.Argument(metavar="DATA", help="Rows with gold answers, as eval reads them.")],
    strategy: Annotated[str, typer.Option(metavar="NAME", help="A built-in strategy, or FILE.py:NAME.")],
    tries: Annotated[
        list[str] | None, typer.Option("--try", metavar="SETTING=A,B,C", help="The values to try. Repeat it for more.")
    ] = None,
    task: TaskName = "math",
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one-call strategy to compare with. It needs a setting n.")
    ] = None,
    cost: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="TOKENS", help="Consider only settings that take at most this many tokens per row."
        ),
    ] = None,
    held_out: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Rows on which to measure the winner. Default: half.")
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Also draw the chart as .svg, .png or .pdf.")
    ] = None,
    grader: GraderName = "auto",
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Take the first N rows.")] = None,
    fields: Annotated[
        list[str] | None, typer.Option("--field", metavar="WHAT=NAME", help="The file's own names, as for eval.")
    ] = None,
    temporal: TemporalAddress = None,
    queue: Queue = "thoughtdag",
    as_json: AsJson = False,
) -> None:
    """Find a strategy's best settings. They are then compared with one call, and with the best of n."""
    from thoughtdag.cli.progress import watched
    from thoughtdag.common.output_files import check_output, replacing
    from thoughtdag.views.terminal.tunings import tuning_parts

    if output:
        check_output(output, [data], (".svg", ".png", ".pdf"))
    where: dict[str, Any] = {}
    if temporal:
        from thoughtdag.cluster import Temporal, evaluate

        where["evaluate"] = functools.partial(evaluate, temporal=Temporal(temporal, queue))
    started = time.monotonic()
    with watched(options) as watching:
        tuning = thoughtdag.tune(
            data,
            strategy,
            _settings(tries or []),
            baseline=baseline,
            cost=cost,
            held_out=held_out,
            task=task,
            grader=grader,
            limit=limit,
            fields=field_lists(fields),
            **where,
            **watching,
        )
    if output:
        from thoughtdag.views.pictures.tunings import tuning_picture

        with replacing(output) as file:
            file.write(tuning_picture(tuning, Path(output).suffix[1:].lower()))
    if as_json:
        print_json(tuning.to_json())
    else:
        show(*tuning_parts(tuning), "", f"In all: {spending(tuning.usage, time.monotonic() - started)}")
        show(f"To see the held-out attempts: thoughtdag view {tuning.runs[-1]}{store_flag(options['store'])}")


def _settings(tries: list[str]) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for each in tries:
        name, _, values = each.partition("=")
        if not (name.strip() and values.strip()):
            raise InputError(f"--try takes SETTING=A,B,C, such as tokens=100,200, and not {each!r}.")
        settings.setdefault(name.strip(), []).extend(filter(None, map(str.strip, values.split(","))))
    return settings
