"""`thoughtdag run`: run a user's flow on one input, or on each record of a file."""

import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thoughtdag.cli.options import AsJson, Queue, TemporalAddress, parse_json, text_or_input, with_run_flags
from thoughtdag.cli.output import print_json, print_value, show, spending, tell
from thoughtdag.cli.typer_app import App
from thoughtdag.common.strings import counted, money
from thoughtdag.errors import InputError, Paused

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions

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
    each: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Run it on each record of JSON, JSON Lines, CSV or Parquet; - is standard input."
        ),
    ] = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what it would cost. Ask no model.")] = False,
    temporal: TemporalAddress = None,
    queue: Queue = "thoughtdag",
    as_json: AsJson = False,
) -> None:
    """Run a flow of your own, or resume it."""
    from thoughtdag.cli.progress import watched
    from thoughtdag.engine.flows.flow_files import NO_INPUT, run_file
    from thoughtdag.graph.values import as_json as plain
    from thoughtdag.sessions.batches import outcome_as_json

    if each is not None and input is not None:
        raise InputError("Give either --input, for one run, or --each, for a file of inputs.")
    if temporal and each is None:
        raise InputError("Workers share the rows of a file, so --temporal needs --each.")
    argument = NO_INPUT if input is None else parse_json("--input", text_or_input(input))
    if estimate:
        return _estimate(options, flow, argument, each, as_json)
    if each is not None:
        return _run_each(options, flow, each, (temporal, queue), as_json)
    started = time.monotonic()
    with watched(options) as watching:
        result = run_file(flow, argument, **watching)
    if as_json:
        return print_json(outcome_as_json(result))
    print_value(plain(result.value))
    for part in result.missing:
        tell(str(part))
    estimated = any(sample.estimated for sample in result.samples.values())
    spent = spending(result.usage, time.monotonic() - started, estimated=estimated)
    tell(f"Run {result.run}: {spent}")
    return None


def _estimate(options: "RunOptions", reference: str, input: Any, path: str | None, as_json: bool) -> None:
    from thoughtdag.engine.flows.estimate import estimate

    rows = None if path is None else [row for _, row in _rows(reference, path)[1] if not isinstance(row, InputError)]
    cost = estimate(reference, input, each=rows, **options)
    if as_json:
        return print_json({"estimate": asdict(cost)})
    price = "an unknown price (give --price)" if cost.dollars is None else money(cost.dollars)
    tokens = f"about {cost.input_tokens:,} tokens in and {cost.output_tokens:,} out"
    show(f"{counted(cost.requests, 'request')} for {counted(cost.samples, 'sample')}: {tokens}, at {price}.")
    if cost.replayed:
        show(f"That leaves out {counted(cost.replayed, 'sample')} that the journal already has.")
    return show("It assumes:", *(f"- {each}" for each in cost.assumptions)) if cost.assumptions else None


def _rows(reference: str, path: str) -> tuple[Any, list[tuple[int, Any]]]:
    from thoughtdag.inputs.plugins import load
    from thoughtdag.sessions.batches import read_inputs

    if not callable(flow := load(reference)):
        raise InputError(f"{reference} is not a function, so it takes no inputs.")
    return flow, read_inputs(path, flow, tell)


def _run_each(options: "RunOptions", reference: str, path: str, workers: tuple[str | None, str], as_json: bool) -> None:
    from thoughtdag.cli.progress import watched
    from thoughtdag.sessions.batches import outcome_as_json
    from thoughtdag.sessions.session import Session

    started, (temporal, queue), (flow, rows) = time.monotonic(), workers, _rows(reference, path)
    inputs = [input for _, input in rows if not isinstance(input, InputError)]
    with watched(options) as watching:
        if temporal:
            from thoughtdag.cluster import Temporal, run_each

            outcomes, usage = run_each(reference, inputs, temporal=Temporal(temporal, queue), **watching)
        else:
            with Session(**watching) as session:
                outcomes = list(map(outcome_as_json, session.map(flow, inputs)))
            usage = session.usage
    ran = iter(outcomes)
    results = [
        {"line": line} | (outcome_as_json(row) if isinstance(row, InputError) else next(ran)) for line, row in rows
    ]
    errors = [result for result in results if "error" in result]
    paused = [result["error"] for result in errors if result.get("status") == "paused"]
    if as_json:
        print_json(
            {
                "results": results,
                "failed": len(errors) - len(paused),
                "paused": len(paused),
                "usage": asdict(usage),
            }
        )
    else:
        for result in results:
            print_value({name: result[name] for name in ("line", "run", "value", "missing", "error") if name in result})
        counts = {"done": len(rows) - len(errors), "failed": len(errors) - len(paused), "paused": len(paused)}
        ended = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)
        tell(f"{counted(len(rows), 'input')}: {ended}. {spending(usage, time.monotonic() - started)}")
        if errors:
            tell(str(paused[0]) if paused else "Running again repeats only what failed.")
    raise typer.Exit(Paused.exit_status if paused else 1 if errors else 0)
