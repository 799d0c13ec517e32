"""`work`: a cluster's worker, which takes evals and processes from a Temporal queue."""

import asyncio
import contextlib
import functools
import logging
import signal
from datetime import timedelta

from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Worker

from thoughtdag.cluster import workflows
from thoughtdag.cluster.activities import Activities
from thoughtdag.cluster.connection import Temporal, as_temporal, shared_store
from thoughtdag.common.events import Listener
from thoughtdag.common.threads import in_thread, run_sync
from thoughtdag.engine.flows.thoughts import at_least_one
from thoughtdag.engine.runtime.storage.store import Store, StoreChoice
from thoughtdag.errors import StoreError
from thoughtdag.processes.event_log import KIND

_LOOK_EVERY = 0.5
_GRACE = timedelta(seconds=20)


def work(
    temporal: str | Temporal, store: StoreChoice = None, *, concurrency: int = 16, listener: Listener | None = None
) -> None:
    """Run a worker for evals and processes, until SIGTERM or Ctrl-C.

    Args:
        temporal: The server's address, or a `Temporal`.
        store: The PostgreSQL URL that submitters use too. By default $THOUGHTDAG_STORE.
        concurrency: The limit on its model requests in flight.
        listener: Receives its notices.

    Raises:
        InputError: The store is not PostgreSQL, `concurrency` is below 1, or Temporal cannot be reached.

    Example:
        >>> cluster.work("localhost:7233", "postgresql://localhost/runs", concurrency=32)  # doctest: +SKIP
    """
    limit = at_least_one(concurrency, "concurrency")
    run_sync(_work(as_temporal(temporal), shared_store(store), limit, listener or Listener()))


async def _work(temporal: Temporal, location: str, concurrency: int, listener: Listener) -> None:
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)  # we report each failure, without a traceback
    activities, client = Activities(location, concurrency, listener), await temporal.connect()
    worker = Worker(
        client,
        task_queue=temporal.queue,
        workflows=[workflows.RowsWorkflow, workflows.ProcessWorkflow],
        activities=activities.all(),
        # A few more than there are slots, so that none is idle while a problem is read or saved.
        max_concurrent_activities=concurrency + max(1, concurrency // 4),
        max_heartbeat_throttle_interval=timedelta(seconds=workflows.HEARTBEAT_SECONDS / 5),
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
        graceful_shutdown_timeout=_GRACE,
    )
    stop = asyncio.Event()
    with contextlib.suppress(NotImplementedError, RuntimeError):  # on Windows, or off the main thread
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    try:
        async with worker:
            listener.notice(f"Working on the queue {temporal.queue} at {temporal.address}.")
            while not stop.is_set():
                with contextlib.suppress(StoreError, RPCError):  # new answers stay flagged until both are back
                    await _wake_answered_runs(temporal, client, activities.store)
                await asyncio.sleep(_LOOK_EVERY)
    finally:
        await activities.close()


async def _wake_answered_runs(temporal: Temporal, client: Client, store: Store) -> None:
    """Wake the workflows of runs with new answers. Whoever answers only writes to the store, not to Temporal."""
    for run, seen in (await in_thread(lambda: store.news(KIND))).items():
        try:
            await client.get_workflow_handle(temporal.workflow_id(run)).signal(workflows.WAKE)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:  # else it has ended, or is not run by workers
                raise
        await in_thread(functools.partial(store.clear_news, run, seen))
