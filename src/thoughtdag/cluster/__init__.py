"""Runs on many machines: Temporal hands out the work, and PostgreSQL holds the journal.

It needs the `cluster` extra. See docs/cluster.md.
"""

from thoughtdag.errors import needing_extra

with needing_extra("cluster", "Working with Temporal"):
    from thoughtdag.cluster.connection import Temporal
    from thoughtdag.cluster.evals import evaluate
    from thoughtdag.cluster.probes import probe
    from thoughtdag.cluster.processes import run_process
    from thoughtdag.cluster.rows import run_each
    from thoughtdag.cluster.worker import work

__all__ = ["Temporal", "evaluate", "probe", "run_each", "run_process", "work"]
