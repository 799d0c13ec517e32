"""`thoughtdag run`: run a user's flow on one input, or on each record of a file."""

import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thoughtdag.cli.options import AsJson, parse_json, text_or_input, with_run_flags
from thoughtdag.cli.output import print_json, print_value, spending, tell
from thoughtdag.cli.typer_app import App
from thoughtdag.errors import InputError, Paused, ThoughtdagError, describe_exception
from thoughtdag.strings import counted

if TYPE_CHECKING:
    from thoughtdag.flows.evaluation import Result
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
    each: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Run it on each record of JSON, JSON Lines, CSV or Parquet; - is standard input."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a flow of your own, or resume it."""
    from thoughtdag.cli.progress import watched
    from thoughtdag.flows.flow_files import NO_INPUT, run_file
    from thoughtdag.graph.values import as_json as plain

    if each is not None:
        if input is not None:
            raise InputError("Give either --input, for one run, or --each, for a file of inputs.")
        return _run_each(options, flow, each, as_json)
    argument = NO_INPUT if input is None else parse_json("--input", text_or_input(input))
    started = time.monotonic()
    with watched(options) as watching:
        result = run_file(flow, argument, **watching)
    if as_json:
        return print_json(_to_json(result))
    print_value(plain(result.value))
    for part in result.missing:
        tell(str(part))
    estimated = any(sample.estimated for sample in result.samples.values())
    spent = spending(result.usage, time.monotonic() - started, estimated=estimated)
    tell(f"Run {result.run}: {spent}")
    return None


def _run_each(options: "RunOptions", reference: str, path: str, as_json: bool) -> None:
    from thoughtdag.cli.progress import watched
    from thoughtdag.plugins import load
    from thoughtdag.sessions.batches import read_inputs
    from thoughtdag.sessions.session import Session

    started = time.monotonic()
    with watched(options) as watching:
        if not callable(flow := load(reference)):
            raise InputError(f"{reference} is not a function, so it takes no inputs.")
        rows = read_inputs(path, flow, watching["listener"].notice)
        with Session(**watching) as session:
            ran = iter(session.map(flow, [input for _, input in rows if not isinstance(input, InputError)]))
    outcomes = [input if isinstance(input, InputError) else next(ran) for _, input in rows]
    results = [{"line": line} | _to_json(outcome) for (line, _), outcome in zip(rows, outcomes, strict=True)]
    errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    paused = [error for error in errors if isinstance(error, Paused)]
    if as_json:
        print_json(
            {
                "results": results,
                "failed": len(errors) - len(paused),
                "paused": len(paused),
                "usage": asdict(session.usage),
            }
        )
    else:
        for result in results:
            print_value({name: result[name] for name in ("line", "run", "value", "missing", "error") if name in result})
        counts = {"done": len(rows) - len(errors), "failed": len(errors) - len(paused), "paused": len(paused)}
        ended = ", ".join(f"{count:,} {how}" for how, count in counts.items() if count)
        tell(f"{counted(len(rows), 'input')}: {ended}. {spending(session.usage, time.monotonic() - started)}")
        if errors:
            tell(str(paused[0]) if paused else "Running again repeats only what failed.")
    raise typer.Exit(Paused.exit_status if paused else 1 if errors else 0)


def _to_json(outcome: "Result[Any] | Exception") -> dict[str, Any]:
    from thoughtdag.graph.values import as_json

    if isinstance(outcome, ThoughtdagError):
        return {"success": False, "error": str(outcome)} | outcome.details
    if isinstance(outcome, Exception):
        return {"success": False, "error": describe_exception(outcome)}
    spent = {"usage": asdict(outcome.usage), "cost": asdict(outcome.cost)}
    missing = {"missing": [asdict(part) for part in outcome.missing]} if outcome.missing else {}
    return {"run": outcome.run, "value": as_json(outcome.value)} | missing | spent
