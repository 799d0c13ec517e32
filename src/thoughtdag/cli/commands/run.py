import time
from typing import TYPE_CHECKING, Annotated

import typer

from thoughtdag.cli.options import AsJson, parse_json, text_or_input, with_run_flags
from thoughtdag.cli.output import print_json, print_value, spending, tell
from thoughtdag.cli.parsing import App

if TYPE_CHECKING:
    from thoughtdag.runtime.settings import RunOptions

app = App()


@app.with_example("run examples/merge_sort.py:merge_sort --input '[3, 1, 2]'")
@with_run_flags
def run(
    options: "RunOptions",
    flow: Annotated[str, typer.Argument(metavar="FILE.py:FLOW", help="The flow to run.")],
    input: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="Its argument, or an object of its arguments; - reads standard input."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a flow of your own, or resume it."""
    from dataclasses import asdict

    from thoughtdag.cli.live import watched
    from thoughtdag.flows.loading import NO_INPUT, run_file
    from thoughtdag.graph.values import as_json as plain

    argument = NO_INPUT if input is None else parse_json("--input", text_or_input(input))
    started = time.monotonic()
    with watched(options) as watching:
        result = run_file(flow, argument, **watching)
    value = plain(result.value)
    if as_json:
        print_json({"run": result.run, "value": value, "usage": asdict(result.usage), "cost": asdict(result.cost)})
        return
    print_value(value)
    estimated = any(sample.estimated for sample in result.samples.values())
    spent = spending(result.usage, time.monotonic() - started, estimated=estimated)
    tell(f"Run {result.run}: {spent}")
