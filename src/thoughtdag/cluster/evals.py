"""Submit an eval to a cluster's workers, and wait for its report."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Unpack

from thoughtdag.analysis.audits.method import Method
from thoughtdag.cluster.connection import Temporal, as_temporal, shared_store
from thoughtdag.cluster.orders import Order
from thoughtdag.cluster.rows import hand_over
from thoughtdag.common.threads import run_sync
from thoughtdag.engine.models import model_name, open_model
from thoughtdag.engine.runtime.run_versions import find_version, note_version
from thoughtdag.engine.runtime.runs import find_run
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import RunInfo, Store, open_store
from thoughtdag.errors import InputError
from thoughtdag.strategies.evals.evaluate import EvalOptions, Setup, prepared
from thoughtdag.strategies.evals.problems import Data
from thoughtdag.strategies.evals.reports import KIND, EvalReport, Progress, report_of


def evaluate(
    data: Data,
    strategies: Sequence[str] = (),
    *,
    temporal: str | Temporal,
    **options: Unpack[EvalOptions],
) -> EvalReport:
    """Run `thoughtdag.evaluate` on a cluster's workers.

    The workers go on if this process ends, and the same call attaches to the run again.

    Args:
        data: A file, or the rows themselves.
        strategies: Built-in names, or `FILE.py:NAME` for a file that each worker has.
        temporal: The server's address, or a `Temporal`.
        options: As for `thoughtdag.evaluate`. `store` must be a PostgreSQL URL. The model, the grader and the checks
            are given by name, and neither grader nor checks may use a model.

    Returns:
        The report.

    Raises:
        InputError: An argument cannot be sent to workers, the store is not shared, or Temporal cannot be reached.
        Paused: The budget is spent.
        ThoughtdagError: The run stopped before its end.

    Example:
        >>> where = {"temporal": "localhost:7233", "store": "postgresql://localhost/runs"}
        >>> report = cluster.evaluate("examples/problems.csv", ["cot"], model="openai:NAME", **where)  # doctest: +SKIP
    """
    if not all(isinstance(strategy, str) for strategy in strategies):
        raise InputError("A function cannot be sent to workers as a strategy. Name it, as in FILE.py:NAME.")
    method = Method(options.get("grader", "auto"), options.get("checks", ()), analyses=options.get("analyses", ()))
    if not method.can_be_sent or method.asks_a_model:
        raise InputError(
            "A function or a model cannot be a grader, a check or an analysis on workers. Name one, as in FILE.py:NAME."
        )
    with (
        prepared(data, strategies, options) as (setup, settings),
        contextlib.closing(open_store(shared_store(settings.store))) as store,
    ):
        return run_sync(_submit(as_temporal(temporal), store, setup, settings))


async def _submit(temporal: Temporal, store: Store, setup: Setup, settings: Settings) -> EvalReport:
    model, runner, size = open_model(settings.model, settings.listener), setup.runner, setup.problems.size
    order = Order.of(model_name(settings.model), settings, setup.terms, size)
    version = find_version(store, KIND, setup.identity, setup.definition, model, settings)
    note_version(store, version)
    run = version.run
    before = next(iter(store.runs(run)), RunInfo(run, KIND, "", status=""))
    since = time.time()

    def stored_report() -> EvalReport:
        return report_of(
            store=store,
            run=run,
            model=model.name,
            terms=terms,
            usage=find_run(store, run).spent - before.spent,
            seconds=setup.seconds(),
            since=since,
        )

    terms = setup.terms
    report = stored_report() if before.status == "completed" else None
    # A user's own strategy may have changed since, and a failed attempt deserves another.
    is_users = any(":" in name for name in (*runner.strategies, terms.grader, *terms.checks))
    if report is None or report.failures or is_users or terms.analyses or terms.cluster:
        info, rows = RunInfo(run, KIND, setup.title, model.name), map(vars, setup.problems)
        await hand_over(temporal, store, info, order, rows, settings.listener, _progress(store, run, setup, settings))
        report = stored_report()
    replayed = sum(result.usage.replayed for result in report.results)
    return replace(report, usage=replace(report.usage, replayed=replayed))


def _progress(store: Store, run: str, setup: Setup, settings: Settings) -> Callable[[], None]:
    """Problems are counted in their order, so the bar may lag behind the workers."""
    tally = Progress()

    def look() -> None:
        while attempts := setup.runner.stored(store, run, tally.problems):
            tally.add(attempts)
        settings.listener.progress(tally.so_far(find_run(store, run).spent), tally.problems, setup.problems.size)

    return look
