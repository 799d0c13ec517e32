"""`thoughtdag why`: what a run's output rests on."""

from dataclasses import asdict
from typing import Annotated

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, Store
from thoughtdag.cli.output import print_json, show
from thoughtdag.cli.typer_app import App

app = App()


@app.with_example("why 3f2a")
def why(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or its start.")],
    node: Annotated[
        str | None, typer.Argument(metavar="[NODE]", help="A node's id or name. Default: the run's output.")
    ] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """List the nodes and inputs that a run's output depends on."""
    from thoughtdag.views.terminal.nodes import basis_tree

    nodes = thoughtdag.why(run, node, store=store)
    if as_json:
        print_json({"nodes": list(map(asdict, nodes))})
    else:
        show(*basis_tree(nodes))
