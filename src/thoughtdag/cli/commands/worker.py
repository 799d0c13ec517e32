"""`thoughtdag worker`: run a Temporal worker for evals and processes."""

from typing import Annotated

import typer

from thoughtdag.cli.options import AsJson, Queue, Store
from thoughtdag.cli.output import print_json
from thoughtdag.cli.typer_app import App

app = App()


@app.with_example("worker --temporal 127.0.0.1:7233 --store postgresql://127.0.0.1/thoughtdag")
def worker(
    temporal: Annotated[str, typer.Option(metavar="HOST:PORT", help="The Temporal server.")],
    store: Store = None,
    queue: Queue = "thoughtdag",
    concurrency: Annotated[int, typer.Option(min=1, metavar="N", help="This worker's requests in flight.")] = 16,
    as_json: AsJson = False,
) -> None:
    """Take work from Temporal's queue, until stopped."""
    from thoughtdag import cluster
    from thoughtdag.cli.progress import Notices

    cluster.work(cluster.Temporal(temporal, queue), store, concurrency=concurrency, listener=Notices())
    if as_json:
        print_json({"success": True})
