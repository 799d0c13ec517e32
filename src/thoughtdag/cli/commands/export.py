"""`thoughtdag export`: write traces, a run, a plan or a process in another format."""

import json
from typing import Annotated

import typer

from thoughtdag.cli.options import AsJson, Store
from thoughtdag.cli.output import print_json
from thoughtdag.cli.trace_options import Calls, FieldNames, Format, ProblemId, TraceId, field_names, written_whole
from thoughtdag.cli.typer_app import App
from thoughtdag.errors import InputError

app = App()


def _show_schema(wanted: bool) -> None:
    if wanted:
        from thoughtdag.analysis.formats.schema import json_schema

        print_json(json_schema())
        raise typer.Exit


@app.with_example("export reply.txt --to mermaid")
def export(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="FILE|FOLDER|RUN", help="Traces, a plan or a process; - reads standard input."),
    ],
    to: Annotated[
        str, typer.Option(metavar="FORMAT", help="json, dag-math, diagram, mermaid, graphviz or graphml.")
    ] = "json",
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="Where to write; - is standard output.")
    ] = "-",
    id: TraceId = None,
    problem: ProblemId = None,
    calls: Calls = False,
    thinking: Annotated[
        bool, typer.Option("--thinking", help="Export the thinking's steps, instead of the reply's.")
    ] = False,
    format: Format = None,
    fields: FieldNames = None,
    store: Store = None,
    schema: Annotated[
        bool, typer.Option("--schema", callback=_show_schema, is_eager=True, help="Print the schema of our JSON.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write traces, a run, a plan or a process in another format."""
    from thoughtdag.analysis.readers.fields import ReadOptions
    from thoughtdag.cli.progress import watched
    from thoughtdag.views.exports.export import pieces_of, problem_as
    from thoughtdag.views.sources import graph_of_problem

    if len(sources) > 1 and problem is None:
        raise InputError("export takes one source. Only --problem joins the samples of several.")
    with written_whole(output, sources) as file, watched({}) as watching:
        if problem is None:
            reading = ReadOptions(format, field_names(fields))
            pieces = pieces_of(sources[0], to, id, calls, reading, store, watching["listener"], thinking)
        else:
            graph = graph_of_problem(sources, problem, id=id, format=format, fields=field_names(fields), store=store)
            pieces = iter([problem_as(to, graph)])
        if as_json and output == "-" and to.lower() not in ("json", "dag-math"):
            file.write(json.dumps({"format": to.lower(), "text": "".join(pieces)}, indent=2) + "\n")
        else:
            file.writelines(pieces)
    if as_json and output != "-":
        print_json({"success": True, "format": to.lower(), "output": output})
