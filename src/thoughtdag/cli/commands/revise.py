"""`thoughtdag revise`: give a node of a run another value, and redo what follows."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, parse_json, text_or_input, with_run_flags
from thoughtdag.cli.output import print_json, show, spending
from thoughtdag.cli.typer_app import App

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions

app = App()


@app.with_example("revise 3f2a 'part 7' --evidence 'The figure was corrected to 40 in May.'")
@with_run_flags
def revise(
    options: "RunOptions",
    run: Annotated[str, typer.Argument(metavar="RUN", help="The id of a run that `thoughtdag run` made.")],
    node: Annotated[str, typer.Argument(metavar="NODE", help="A node's id or name, as `thoughtdag why` lists it.")],
    value: Annotated[str | None, typer.Option(metavar="JSON", help="Its new value; - reads standard input.")] = None,
    evidence: Annotated[
        str | None, typer.Option(metavar="TEXT", help="New facts, from which the model rewrites the node.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who revises it. Default: your login name.")] = None,
    allow_effects: Annotated[
        bool, typer.Option("--allow-effects", "--yes", help="Allow side effects whose arguments have changed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Change one node of a run, and redo what depends on it. That makes a new run."""
    from thoughtdag.cli.progress import watched
    from thoughtdag.engine.flows.revise import NO_VALUE
    from thoughtdag.views.terminal.nodes import revision_parts

    new = NO_VALUE if value is None else parse_json("--value", text_or_input(value))
    if not options.get("seed"):
        options.pop("seed", None)  # The run's own seed stands.
    started = time.monotonic()
    with watched(options) as watching:
        revision = thoughtdag.revise(
            run, node, value=new, evidence=evidence, by=by, allow_effects=allow_effects, **watching
        )
    if as_json:
        print_json(revision.to_json())
    else:
        show(*revision_parts(revision))
        show(f"Run {revision.run}: {spending(revision.result.usage, time.monotonic() - started)}")
