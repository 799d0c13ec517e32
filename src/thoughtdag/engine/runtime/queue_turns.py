"""The context of a cluster worker while it works on a task from the queue: its attempt number and resources."""

from contextvars import ContextVar
from dataclasses import dataclass

from thoughtdag.engine.runtime.resources import Resources


@dataclass(frozen=True)
class QueueTurn:
    number: int
    """Rises each time the queue hands the work out. A later turn takes the lease from an earlier one at once."""
    resources: Resources
    """The worker's, so that its tasks share connections, concurrency limits and what is known of each server."""


current_turn: ContextVar[QueueTurn | None] = ContextVar("current_turn", default=None)
"""Set by a worker around each piece of work, which is otherwise the same code as on one machine."""
