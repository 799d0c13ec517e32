"""`thoughtdag mcp`: start the MCP server on standard input and output."""

from typing import Annotated

import typer

from thoughtdag.cli.options import Store
from thoughtdag.cli.typer_app import App
from thoughtdag.errors import needing_extra

app = App()


@app.with_example("mcp --state-file plan.md")
def mcp(
    state_file: Annotated[str | None, typer.Option(metavar="PATH", help="The default plan file.")] = None,
    store: Store = None,
    run_checks: Annotated[bool, typer.Option("--run-checks", help="Let plan_resolve run an atom's check.")] = False,
) -> None:
    """Serve plans, audits and manual steps to agents by MCP. It uses standard input and output."""
    with needing_extra("mcp", "The MCP server"):
        from thoughtdag.mcp_server.server import make_server
    make_server(state_file, store, run_checks=run_checks).run("stdio")
