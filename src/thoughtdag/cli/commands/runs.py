"""`thoughtdag runs`: list the runs in the store."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from thoughtdag.cli.options import AsJson, Store
from thoughtdag.cli.output import print_json, show
from thoughtdag.cli.typer_app import App

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.storage.store import RunInfo

app = App()


@app.with_example("runs --status failed,paused --search invoice")
def runs(
    status: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these, such as failed, paused, waiting or completed.")
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Only those with these words in their title, model or error.")
    ] = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """List the runs in the store, latest first."""
    from thoughtdag.engine.runtime.runs import runs as list_runs

    found = list_runs(store, status=status, text=search)
    if as_json:
        print_json({"runs": [info.to_json() for info in found]})
    elif not found:
        show("No run matches." if status or search else "No runs yet.")
    else:
        width = max(len(info.run) for info in found)
        for info in found:
            _show(info, width)


def _show(info: "RunInfo", width: int) -> None:
    from thoughtdag.common.strings import counted, money, shorten

    when = datetime.fromtimestamp(info.updated).strftime("%Y-%m-%d %H:%M")
    spent = f"{counted(info.spent.requests, 'request')}, {counted(info.spent.tokens, 'token')}"
    spent += f", {money(info.spent.dollars)}" if info.spent.dollars else ""
    show(f"{info.run:<{width}}  {info.status:<11}  {when}  {spent}", f"  {shorten(f'{info.kind} {info.title}', 76)}")
    if info.error:
        show(f"  {shorten(info.error, 76)}")
