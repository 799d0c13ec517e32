"""`thoughtdag cluster`: start PostgreSQL, Temporal and workers on this machine."""

import contextlib
import signal
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from thoughtdag.cli.options import AsJson
from thoughtdag.cli.output import print_json
from thoughtdag.cli.typer_app import App
from thoughtdag.errors import ThoughtdagError

app = App()


@app.with_example("cluster --workers 2")
def cluster(
    workers: Annotated[int, typer.Option(min=0, metavar="N", help="How many workers to start.")] = 2,
    folder: Annotated[Path, typer.Option(metavar="PATH", help="Where to keep the data and the logs.")] = Path(
        ".thoughtdag/cluster"
    ),
    as_json: AsJson = False,
) -> None:
    """Start a trial cluster on this machine. It has PostgreSQL, Temporal and workers, and ends with Ctrl-C."""
    from thoughtdag.cluster.local import LocalCluster

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), LocalCluster(folder).running() as local:
        for worker in [local.add_worker() for _ in range(workers)]:
            worker.wait_until_ready()
        if as_json:
            print_json({"temporal": local.address, "store": local.store})
        else:
            print(f"Running, with logs in {folder}. In another terminal:\n")
            print(f"  export THOUGHTDAG_STORE={local.store}")
            print(f"  thoughtdag eval examples/problems.csv --temporal {local.address}")
        sys.stdout.flush()
        while not (ended := [each for each in (local.postgres, local.temporal) if not each.is_running]):
            time.sleep(0.5)
        raise ThoughtdagError(f"A server has stopped. {ended[0].last_words()}")
