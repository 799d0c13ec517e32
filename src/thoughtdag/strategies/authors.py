"""Recording who wrote each step, for the strategies that put a trace together from many replies."""

from collections.abc import Mapping
from dataclasses import replace

from thoughtdag.engine.flows.jobs.functions import Known
from thoughtdag.engine.flows.thoughts import Thought, jobs_of
from thoughtdag.graph import Trace, Written


def node_of(argument: Thought[object]) -> str:
    """The id, among the run's calls, of the node that holds a flow's argument."""
    (job,) = jobs_of(argument)
    assert isinstance(job, Known)
    return job.outcome.nodes[0]


def with_authors(trace: Trace, replies: Mapping[str, str | None]) -> Trace:
    """`replies` gives the node of the reply for each step that the model wrote. The strategy wrote the others."""
    graph = trace.graph.copy()
    for node in trace.graph:
        reply = replies.get(node.id)
        graph.mark(Written(node.id, "model" if reply else "strategy", reply))
    return replace(trace, graph=graph)
