"""Submit a process run to a cluster's workers, and wait for its status."""

import asyncio
import contextlib
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from thoughtdag import processes
from thoughtdag.cluster import workflows
from thoughtdag.cluster.connection import Temporal, as_temporal, shared_store, with_retries
from thoughtdag.cluster.orders import Order
from thoughtdag.cluster.queue_watch import follow
from thoughtdag.common.threads import in_thread, run_sync
from thoughtdag.engine.runtime.runs import find_run
from thoughtdag.engine.runtime.storage.store import open_store
from thoughtdag.errors import InputError, ThoughtdagError
from thoughtdag.graph import Json
from thoughtdag.processes import Process, Status
from thoughtdag.processes.execution.options import StartOptions, settings_of

_LOOK_EVERY = 0.3


def run_process(
    document: Process | str | os.PathLike[str],
    variables: Mapping[str, Json] | None = None,
    *,
    temporal: str | Temporal,
    wait: bool = False,
    **options: Unpack[StartOptions],
) -> Status:
    """Run `processes.run` on a cluster's workers, which act on answers and timers even after this process ends.

    Args:
        document, variables, wait: As for `processes.run`.
        temporal: The server's address, or a `Temporal`.
        options: As for `processes.run`. `store` must be a PostgreSQL URL, `model` a name, and `tools` a file that
            each worker has.

    Returns:
        The run's status, once it has ended, failed or has to wait.

    Raises:
        InputError: An argument cannot be sent to workers, the store is not shared, or Temporal cannot be reached.
        ThoughtdagError: A worker could not go on, or the run was ended in Temporal.

    Example:
        >>> where = {"temporal": "localhost:7233", "store": "postgresql://localhost/runs"}
        >>> cluster.run_process("examples/expense.lagom.md", {"employee": "ana"}, **where).waiting  # doctest: +SKIP
        ('claim',)
    """
    if isinstance(options.get("tools"), Mapping):
        raise InputError("Functions cannot be sent to workers as tools. Give a file that each worker has.")
    return run_sync(_submit(as_temporal(temporal), document, variables, wait, options))


async def _submit(
    temporal: Temporal,
    document: Process | str | os.PathLike[str],
    variables: Mapping[str, Json] | None,
    wait: bool,
    options: StartOptions,
) -> Status:
    settings = settings_of(options)
    location = shared_store(settings.store)
    order = Order.of(settings.model if isinstance(settings.model, str) else None, settings)
    client = await temporal.connect()
    run = processes.create(document, variables, **options)

    def is_at_rest() -> bool:
        info, status = find_run(store, run), processes.status(run, store=location)
        if info.status == "failed" and status.status != "failed":
            raise ThoughtdagError(f"A worker could not go on: {info.error} Run again with --run-id {run}.")
        due = status.wake_at is not None and status.wake_at <= time.time()
        return status.status != "running" and not (status.status == "waiting" and (wait or due))

    async def until_at_rest() -> None:
        while not await in_thread(is_at_rest):  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_EVERY)

    with contextlib.closing(open_store(location)) as store:
        if processes.status(run, store=location).status in ("running", "waiting"):
            order.place(store, run)
            store.begin(replace(find_run(store, run), runner=""))
            handle = await temporal.start(client, workflows.PROCESS, run)
            await with_retries(lambda: handle.signal(workflows.WAKE))  # if it was there already, for the new order
            await follow(temporal, client, handle, settings.listener, until_at_rest())
            is_at_rest()
    return processes.status(run, store=location)
