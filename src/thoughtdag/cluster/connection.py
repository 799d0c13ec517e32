"""Connect to a Temporal server, start workflows on it, and retry while it is unavailable."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from temporalio.client import Client, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig, TelemetryFilter
from temporalio.service import RPCError, RPCStatusCode

from thoughtdag.common.strings import shorten
from thoughtdag.engine.runtime.storage.store import StoreChoice, is_shared, store_location
from thoughtdag.errors import InputError, ThoughtdagError

T = TypeVar("T")

PATIENCE = 120
"""Seconds to keep retrying while Temporal is unavailable."""
_MAY_PASS = (RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED, RPCStatusCode.UNKNOWN)


@dataclass(frozen=True)
class Temporal:
    """A Temporal server and a task queue on it.

    The namespace, TLS and API key come from Temporal's own `TEMPORAL_*` settings.

    Args:
        address: The server, as `HOST:PORT`.
        queue: The task queue that submitters and workers share. Give each store its own.

    Example:
        >>> cluster.Temporal("localhost:7233").queue
        'thoughtdag'
    """

    address: str
    queue: str = "thoughtdag"

    async def connect(self) -> Client:
        try:
            settings = ClientConfig.load_client_connect_config()
            settings["target_host"] = self.address
            client = await Client.connect(**settings, runtime=_runtime())
            await client.count_workflows()  # connecting alone does not try the namespace
        except (RuntimeError, ValueError, OSError, RPCError) as error:
            raise InputError(
                f"Cannot use Temporal at {self.address}: {shorten(str(error), 240).rstrip('.')}. "
                "Check --temporal and the TEMPORAL_* settings."
            ) from None
        return client

    async def start(self, client: Client, workflow: str, run: str, *more: object) -> WorkflowHandle[Any, Any]:
        """Start a run's workflow, or attach to it if it is running."""
        return await with_retries(
            lambda: client.start_workflow(
                workflow,
                args=[run, *more],
                id=self.workflow_id(run),
                task_queue=self.queue,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            )
        )

    def workflow_id(self, run: str) -> str:
        return f"{self.queue}/{run}"


@functools.cache
def _runtime() -> Runtime:
    """A runtime that logs through Python. Temporal's default logs to standard output, which would spoil `--json`."""
    to_python = LogForwardingConfig(logging.getLogger("thoughtdag.temporal"))
    return Runtime(telemetry=TelemetryConfig(logging=LoggingConfig(TelemetryFilter("ERROR", "ERROR"), to_python)))


def as_temporal(temporal: "str | Temporal") -> Temporal:
    return Temporal(temporal) if isinstance(temporal, str) else temporal


def shared_store(choice: StoreChoice) -> str:
    if not is_shared(location := store_location(choice)):
        raise InputError("Workers need a store that all can reach. Pass --store postgresql://... with --temporal.")
    return location


async def with_retries(call: Callable[[], Awaitable[T]]) -> T:
    """Retry a call on transient errors, for long enough to outlast a restart of Temporal."""
    failures = 0
    while True:
        try:
            return await call()
        except RPCError as error:
            if error.status not in _MAY_PASS or (failures := failures + 1) > PATIENCE:
                raise ThoughtdagError(f"Temporal failed: {error}. The same command attaches again.") from None
        await asyncio.sleep(1)
