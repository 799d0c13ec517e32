"""The timeline of a run's model calls, with the critical path that decided how long the run took."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from thoughtdag.graph import Candidate, Effect, Graph, Unparsable
from thoughtdag.graph.node_text import title_of
from thoughtdag.graph.records import Record
from thoughtdag.views.runs.drafts import is_draft
from thoughtdag.views.scenes.calls import has_lost, is_judgement, pool_of

LONGEST_PAUSE = 2.0
"""Seconds. A longer time with no call in flight is cut out: a run may be resumed days later."""
_SLACK = 0.002


@dataclass(eq=False)
class TimedCall:
    """One request, which may have given several samples, or one call of a tool."""

    prompt: str
    start: float
    seconds: float
    nodes: list[str] = field(default_factory=list)
    lane: int = 0
    critical: bool = False

    @property
    def end(self) -> float:
        return self.start + self.seconds


@dataclass(frozen=True)
class Timeline:
    calls: list[TimedCall]
    """By their start, in seconds from the first."""
    paused: float
    """The time that was cut out."""


def timeline_of(record: Record) -> Timeline:
    found: dict[Hashable, TimedCall] = {}
    for node in record.graph:
        content = node.content
        if isinstance(content, Candidate | Unparsable) and (sample := record.samples.get(content.sample)):
            call = TimedCall("draft" if is_draft(node) else content.prompt, sample.started, sample.seconds)
            found.setdefault((content.prompt, sample.started, sample.seconds), call).nodes.append(node.id)
        elif node.id in record.timings:
            found[node.id] = TimedCall(title_of(content), *record.timings[node.id], [node.id])
    calls = sorted(found.values(), key=lambda call: call.start)
    _mark_critical_path(calls, record.graph)
    paused = _cut_pauses(calls)
    _give_lanes(calls)
    return Timeline(calls, paused)


def _mark_critical_path(calls: list[TimedCall], graph: Graph) -> None:
    """Back from the last call, each time to the last that it had to wait for."""
    by_pool: dict[Hashable, list[TimedCall]] = defaultdict(list)
    for call in calls:
        for node in (graph[id] for id in call.nodes):
            by_pool[pool_of(node)].append(call)
            # What uses a winner has waited for its rivals' marks, and for the attempts to improve on it.
            if is_judgement(node) or (has_lost(graph, node) and any(edge.role == "refine" for edge in node.edges)):
                by_pool[pool_of(graph[node.parents[0]])].append(call)
    current = max(calls, key=lambda call: call.end, default=None)
    while current:
        current.critical, began = True, current.start + _SLACK
        awaited = [call for call in _feeding(current, graph, by_pool) if call.end <= began and not call.critical]
        # The body of a flow can wait for a value without leaving an edge, and a call can wait for a free slot.
        awaited = awaited or [call for call in calls if call.end <= began and not call.critical]
        current = max(awaited, key=lambda call: call.end, default=None)


def _feeding(call: TimedCall, graph: Graph, by_pool: dict[Hashable, list[TimedCall]]) -> list[TimedCall]:
    """The calls that this one may have waited for: those of its own pool, and of the nearest pools above it."""
    found, above = list(by_pool[pool_of(graph[call.nodes[0]])]), list(graph.parents(call.nodes[0]))
    seen = set(above)
    for id in above:  # grows as it is walked
        found += by_pool.get(pool_of(graph[id]), ())
        if not isinstance(graph[id].content, Candidate | Effect):
            above += [parent for parent in graph.parents(id) if parent not in seen]
            seen.update(graph.parents(id))
    return found


def _cut_pauses(calls: list[TimedCall]) -> float:
    origin = reached = calls[0].start if calls else 0.0
    paused = 0.0
    for call in calls:
        if call.start - reached > LONGEST_PAUSE:
            paused += call.start - reached
        reached = max(reached, call.end)
        call.start -= origin + paused
    return paused


def _give_lanes(calls: list[TimedCall]) -> None:
    """The critical path has the first lane to itself."""
    free_at: list[float] = []
    for call in calls:
        if not call.critical:
            lane = next((lane for lane, end in enumerate(free_at) if end <= call.start), len(free_at))
            free_at[lane : lane + 1] = [call.end]
            call.lane = lane + 1
