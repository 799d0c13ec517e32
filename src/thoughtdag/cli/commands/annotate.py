"""`thoughtdag annotate`: turn plain solutions into DAG-MATH graphs."""

from typing import TYPE_CHECKING, Annotated

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, with_run_flags
from thoughtdag.cli.output import print_json, show, spending
from thoughtdag.cli.trace_options import FieldNames, Format, field_names
from thoughtdag.cli.typer_app import App
from thoughtdag.common.strings import counted

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions

app = App()


@app.with_example("annotate solutions.jsonl -o graphs.jsonl")
@with_run_flags
def annotate(
    options: "RunOptions",
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Solutions, as audit reads them; - reads standard input.")
    ],
    output: Annotated[str, typer.Option("-o", "--output", metavar="OUT.jsonl", help="Where to write DAG-MATH.")],
    keep_steps: Annotated[bool, typer.Option("--keep-steps", help="Take the steps as they are written.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Take the first N solutions.")] = None,
    format: Format = None,
    fields: FieldNames = None,
    as_json: AsJson = False,
) -> None:
    """Have a model turn plain solutions into DAG-MATH. That gives atomic steps, parents and justifications."""
    from thoughtdag.cli.progress import watched

    with watched(options) as watching:
        made = thoughtdag.annotate(
            file,
            output,
            keep_steps=keep_steps,
            limit=limit,
            format=format,
            fields=field_names(fields),
            **watching,
        )
    if as_json:
        print_json(made.to_json())
    else:
        wrote = f"Wrote {counted(len(made.traces), 'model-labelled trace')} to {output}."
        left_out = (f"Left out {failure}" for failure in made.failures)
        show(
            *left_out,
            wrote if made.traces else "Wrote nothing.",
            f"Run {made.run}: {spending(made.usage, made.seconds)}",
        )
    raise typer.Exit(1 if made.failures else 0)
