"""Submit the traces of `probe` to a cluster's workers."""

from typing import Any

from thoughtdag.analysis.stats.probes import ProbedTrace
from thoughtdag.auditing.sources import Source
from thoughtdag.cluster.connection import Temporal
from thoughtdag.cluster.rows import outcomes_of
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError
from thoughtdag.graph import codec
from thoughtdag.graph.usage import Usage
from thoughtdag.strategies.evals import probe as on_this_machine
from thoughtdag.strategies.evals.probe import Prober, Probing, identity_of


def probe(*sources: Source, temporal: str | Temporal, **options: Any) -> Probing:
    """Run `thoughtdag.probe` on a cluster's workers, a trace at a time.

    Args:
        sources: Logs, folders or runs' ids. Only this process reads them.
        temporal: The server's address, or a `Temporal`.
        options: As for `thoughtdag.probe`. `store` must be a PostgreSQL URL, and the model and the grader are named.

    Returns:
        Each trace's probes, and the curve.

    Raises:
        InputError: An argument cannot be sent to workers, the store is not shared, or Temporal cannot be reached.
        Paused: The budget is spent.

    Example:
        >>> where = {"temporal": "localhost:7233", "store": "postgresql://localhost/runs"}
        >>> probing = cluster.probe("thinking.jsonl", model="openai:NAME", **where)  # doctest: +SKIP
    """
    if not isinstance(grader := options.get("grader", "auto"), str):
        raise InputError("A function cannot be a grader on workers. Name one, as in FILE.py:NAME.")
    work = {"probe": {"cuts": options.get("cuts", 10), "rollouts": options.get("rollouts"), "grader": grader}}

    def on_workers(title: str, jobs: list[Prober], settings: Settings) -> tuple[str, list[ProbedTrace | str], Usage]:
        rows = [job.to_json() for job in jobs]
        run, outcomes, usage = outcomes_of(temporal, title, identity_of(jobs), work, rows, settings)
        return run, [each if isinstance(each, str) else codec.decode(ProbedTrace, each) for each in outcomes], usage

    return on_this_machine.probe(*sources, **options, workers=on_workers)
