"""Wait for a submitted Temporal workflow, and warn if its queue has no worker."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle

from thoughtdag.cluster.connection import Temporal, with_retries
from thoughtdag.common.events import Listener
from thoughtdag.errors import ThoughtdagError


async def follow(
    temporal: Temporal,
    client: Client,
    handle: WorkflowHandle[Any, Any],
    listener: Listener,
    meanwhile: Coroutine[Any, Any, None],
) -> None:
    """Wait until the workflow ends, or `meanwhile` does."""
    tasks = [asyncio.ensure_future(work) for work in (with_retries(handle.result), meanwhile)]
    try:
        if not await _has_workers(temporal, client):
            listener.notice(f"No worker is on the queue {temporal.queue} yet. Start one with `thoughtdag worker`.")
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    except WorkflowFailureError as error:
        raise ThoughtdagError(f"The run was ended in Temporal ({error.cause}). The same command resumes it.") from None
    finally:
        for task in tasks:
            task.cancel()


async def _has_workers(temporal: Temporal, client: Client) -> bool:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=temporal.queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    return bool((await with_retries(lambda: client.workflow_service.describe_task_queue(request))).pollers)
