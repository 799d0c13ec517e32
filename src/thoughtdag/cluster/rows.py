"""Handing the rows of a run to workers. An eval, `run --each` and `probe` are each a flow over rows."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

from thoughtdag.cluster import workflows
from thoughtdag.cluster.connection import Temporal, as_temporal, shared_store
from thoughtdag.cluster.orders import Order
from thoughtdag.cluster.queue_watch import follow
from thoughtdag.common.events import Listener
from thoughtdag.common.strings import shorten
from thoughtdag.common.threads import in_thread, run_sync
from thoughtdag.engine.models import model_name, open_model
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.run_versions import find_version, note_version
from thoughtdag.engine.runtime.runs import find_run
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import Entry, RunInfo, Store, open_store
from thoughtdag.errors import Paused, ThoughtdagError
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage
from thoughtdag.graph.values import as_json, digest

_ROWS_A_WRITE = 200


def row_key(run: str, number: int) -> str:
    return f"{run}.problem.{number}"


def outcome_name(number: int) -> str:
    """The name under which a worker saves what came of a row."""
    return f"outcome {number:09}"


async def hand_over(
    temporal: Temporal,
    store: Store,
    info: RunInfo,
    order: Order,
    rows: Iterable[Json],
    listener: Listener,
    show_progress: Callable[[], object],
) -> None:
    """Store the rows and the order, and wait until the workers are through. Raises if the run stops before that."""
    client, run = await temporal.connect(), info.run
    store.begin(replace(info, title=shorten(info.title, 200)))
    if not store.read([row_key(run, order.size - 1)]):
        entries = (Entry(row_key(run, number), "problem", row) for number, row in enumerate(rows))
        while batch := list(itertools.islice(entries, _ROWS_A_WRITE)):
            store.write(run, batch, Usage())
    order.place(store, run)
    handle = await temporal.start(client, workflows.ROWS, run, order.size, 0)
    listener.notice(f"Run {run} is with the workers. If you leave, the same command attaches again.")

    async def keep_showing() -> None:
        while True:
            await in_thread(show_progress)
            await asyncio.sleep(1)

    await follow(temporal, client, handle, listener, keep_showing())
    if (ended := find_run(store, run)).status != "completed":
        kind = Paused if ended.status == "paused" else ThoughtdagError
        error = kind(ended.error or f"Run {run} stopped before its end. Run the same command to resume it.")
        error.details |= {"run": run, "status": ended.status}
        raise error


def outcomes_of(
    temporal: str | Temporal,
    title: str,
    identity: Json,
    work: dict[str, Json],
    rows: Sequence[Json],
    settings: Settings,
) -> tuple[str, list[Json], Usage]:
    """The run's id, what came of each row, and what the workers spent meanwhile. `work` has one key, the run's kind."""
    (kind,), model = work, open_model(settings.model, settings.listener)
    order = replace(Order.of(model_name(settings.model), settings, size=len(rows)), work=work)
    with contextlib.closing(open_store(shared_store(settings.store))) as store:
        version = find_version(store, kind, identity, "", model, settings)
        note_version(store, version)
        run, done = version.run, 0
        before = store.run(run) or RunInfo(run, kind, title)

        def show_progress() -> None:
            nonlocal done
            while store.result(run, outcome_name(done)) is not None:
                done += 1
            settings.listener.progress("Rows", done, len(rows))

        info = RunInfo(run, kind, title, model.name)
        run_sync(hand_over(as_temporal(temporal), store, info, order, rows, settings.listener, show_progress))
        outcomes = [store.result(run, outcome_name(number)) for number in range(len(rows))]
        return run, outcomes, find_run(store, run).spent - before.spent


def run_each(
    flow: str, inputs: Iterable[Any], *, temporal: str | Temporal, **options: Unpack[RunOptions]
) -> tuple[list[dict[str, Json]], Usage]:
    """Run a flow on each input, on a cluster's workers. Each input is a run of its own, as in `Session.map`.

    Args:
        flow: `FILE.py:NAME`, for a file that each worker has.
        inputs: Each as JSON data.
        temporal: The server's address, or a `Temporal`.
        options: As for `Thought.run`. `store` must be a PostgreSQL URL. Each input gets an equal share of a budget.

    Returns:
        For each input, its `run` and `value`, or its `error`; and what the workers spent.

    Raises:
        InputError: The model cannot be sent to workers, the store is not shared, or Temporal cannot be reached.

    Example:
        >>> where = {"temporal": "localhost:7233", "store": "postgresql://localhost/runs", "model": "openai:NAME"}
        >>> results, usage = cluster.run_each("flows.py:summarise", ["One text."], **where)  # doctest: +SKIP
    """
    rows = list(map(as_json, inputs))
    identity = [flow, digest(rows)]
    return outcomes_of(temporal, f"{flow} on each row", identity, {"each": flow}, rows, Settings(**options))[1:]
