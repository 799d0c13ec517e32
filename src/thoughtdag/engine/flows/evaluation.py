"""`Job`, the work behind a thought, and `Evaluation`, which schedules jobs and collects their graph and samples."""

import asyncio
import operator
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from thoughtdag.common import threads
from thoughtdag.common.events import Event, EventKind, hears_events
from thoughtdag.engine.flows.jobs.base import JobResult, LostPart, Many, One, edges_from
from thoughtdag.engine.runtime.effects import Call
from thoughtdag.engine.runtime.runs import Run, reason_of, status_after
from thoughtdag.engine.runtime.sampler import Ledger
from thoughtdag.engine.runtime.scheduler import Scheduler
from thoughtdag.graph import Computed, Content, Edge, Given, Graph, Json, Mark, Node, Trace
from thoughtdag.graph.node_text import title_of
from thoughtdag.graph.records import Record, Stop
from thoughtdag.graph.values import as_json, digest

_MOST_FUNCTIONS = 64
_MOST_EDGES = 8


class Job(ABC):
    """The work behind a `Thought`. It holds no state of a run, so it can be run many times, also concurrently."""

    inputs: Sequence["Job"]

    @abstractmethod
    def describe(self) -> Json:
        """What this job does, apart from its inputs. It starts with a name, and goes into the run's id."""

    @abstractmethod
    def perform(self, run: "Evaluation", inputs: list[Any]) -> JobResult | Awaitable[JobResult]:
        """Do the work, given the outcomes of `self.inputs`. Async only where there is something to wait for."""

    def sources(self) -> Sequence["Job"]:
        """Every job that this one was built from, whether or not it waits for all of them."""
        return self.inputs

    def builders(self) -> Sequence[object]:
        """The prompts that it uses, and the functions that may use others. They go into the run's definition."""
        return ()

    def values(self) -> Sequence[object]:
        """The user's values in it, which `describe` may not show in full."""
        return ()

    def waves(self) -> Sequence["Job"]:
        """A pool split into smaller pools, in the order in which `keep_best(enough=...)` evaluates them."""
        return [self]


class Evaluation:
    """One execution of a flow within a run. A run may hold many; those with different scopes share no samples."""

    def __init__(self, run: Run, scope: tuple[str, ...] = ()) -> None:
        self.run, self.scope = run, scope
        self.ledger = Ledger()
        self.missing: list[LostPart] = []
        self.emits_events = hears_events(run.settings.listener)
        # An event cannot know a node's content beforehand.
        self._names_by_key = not run.version.names_nodes_by_content or run.settings.listener.streams
        self._graph = Graph()
        self._outputs: tuple[str, ...] = ()
        self._stop: Stop | None = None
        self._timings: dict[str, tuple[float, float]] = {}
        self._arguments: dict[int, tuple[object, tuple[Edge, ...]]] = {}
        self._scheduler: Scheduler[Job, JobResult] = Scheduler(operator.attrgetter("inputs"), self._perform)
        self._functions = asyncio.Semaphore(_MOST_FUNCTIONS)
        self._effects: list[asyncio.Task[Any]] = []

    async def value_of(self, goal: Job) -> Any:
        """Run the flow. Call it once."""
        try:
            outcome = await self._scheduler.run(goal)
            await asyncio.gather(*self._effects, return_exceptions=True)  # those of a part that was skipped
        except Exception as error:
            self._note_stop(error)
            await asyncio.gather(*self._effects, return_exceptions=True)
            raise
        finally:
            for effect in self._effects:
                effect.cancel()
            del self._scheduler  # it refers back to us, and would leave the whole graph to the garbage collector
        if isinstance(outcome, Many):
            outcome.required()
        value, self._outputs = outcome.value, outcome.nodes
        return value

    def record(self, trace: Trace | None = None) -> Record:
        """The graph and samples so far, in an order that does not depend on which reply came first."""
        grown = self._graph
        nodes = sorted(grown, key=lambda node: (grown.depth(node.id), node.id))
        marks = (mark for node in nodes for mark in sorted(grown.marks(node.id), key=repr))
        return Record(Graph(nodes, marks), self._outputs, dict(self.ledger.samples), trace, self._stop, self._timings)

    def _note_stop(self, error: Exception) -> None:
        """Add a node for the job in which the error began."""
        causes: list[BaseException] = [error]
        while cause := causes[-1].__cause__:
            causes.append(cause)
        origins = self._scheduler.origins
        if job := next((origins[id(each)] for each in reversed(causes) if id(each) in origins), None):
            node = self.add(Computed(job.describe()[0], None), edges_from(self._scheduler.inputs_done(job), "stop"))
            self._stop = Stop(node, status_after(error), reason_of(error))

    # What a job may do:

    def add(self, content: Content, edges: tuple[Edge, ...] = (), key: str = "") -> str:
        """Add a node, and return its id. `key` is that of the sample or the call that it holds, if it holds one."""
        if key and self._names_by_key:
            name = getattr(content, "prompt", None) or getattr(content, "function", "")
            if (id := _node_id(name, key, edges)) not in self._graph:
                return self._graph.add(Node(id, content, edges)).id
            if self._graph[id].content == content:  # else two prompts of one name read one sample in two ways
                return id
        # A sample's key already stands for its messages, which may be long.
        fields = [getattr(content, name) for name in content.__slots__ if name != "messages"]
        if isinstance(content, Given) and not content.name:
            fields = [content.value]
        id = digest(content.kind, fields, [(edge.parent, edge.role) for edge in edges], length=16)
        return id if id in self._graph else self._graph.add(Node(id, content, edges)).id

    def add_parts(self, kind: str, whole: JobResult, values: Sequence[Any]) -> tuple[One, ...]:
        """Add a node for each item or part of a value. Its id does not depend on its position, or on the others."""
        edges, copies, parts = edges_from([whole], "item"), Counter[str](), []
        for position, value in enumerate(values, 1):
            content = Computed(f"{kind} {position}", as_json(value))
            copies[name := digest(kind, content.value)] += 1
            parts.append(One(value, self._add_piece(content, edges, f"{name} {copies[name]}")))
        return tuple(parts)

    def add_given(self, content: Given, made_from: Sequence[JobResult]) -> str:
        if not made_from or self.run.version.resumes_old_run:
            return self.add(content)
        if id(made_from) not in self._arguments:
            edges = edges_from(made_from, "given")
            if len(edges) > _MOST_EDGES:  # Or a flow that gives a value for each of n parts would add n² edges.
                edges = (Edge(self.add(Computed("arguments", None), edges), "given"),)
            self._arguments[id(made_from)] = made_from, edges
        return self._add_piece(content, self._arguments[id(made_from)][1], digest(content.name, content.value))

    def _add_piece(self, content: Content, edges: tuple[Edge, ...], name: str) -> str:
        """A piece of the run's inputs keeps its id when the rest of them is edited, and so do the calls on it."""
        if self.run.version.resumes_old_run:
            return self.add(content, edges)
        parents = [edge.parent for edge in edges]
        for id in (digest(name, [self._anchor(each) for each in parents], length=16), digest(name, parents, length=16)):
            if id not in self._graph:
                return self._graph.add(Node(id, content, edges)).id
            if self._graph[id].edges == edges:
                return id
        return self.add(content, edges)

    def _anchor(self, id: str) -> str:
        """The name of an input, or of what a function made of inputs alone. Of any other node, its id."""
        node = self._graph[id]
        while isinstance(node.content, Computed) and [edge.role for edge in node.edges] == ["revise"]:
            node = self._graph[node.parents[0]]
        is_computed = isinstance(node.content, Computed) and all(edge.role == "map" for edge in node.edges)
        inputs = [self._graph[parent] for parent in node.parents] if is_computed else [node]
        return title_of(node.content) if all(isinstance(n.content, Given) and not n.edges for n in inputs) else id

    def request_or_value(self, member: One) -> str:
        """A digest of the request that a value answers or, if it is no reply, of the value."""
        node = self._graph[member.node]
        while node.edges and node.edges[0].role == "revise":
            node = self._graph[node.parents[0]]
        return getattr(node.content, "sample", None) or digest(getattr(node.content, "value", None))

    def emit(
        self,
        kind: EventKind,
        name: str,
        key: str,
        edges: tuple[Edge, ...],
        inputs: Sequence[Any],
        text: str = "",
        value: Any = None,
    ) -> None:
        """Send the listener an event for the node that `add` makes from this name, key and edges."""
        if self.emits_events:
            node, parents = _node_id(name, key, edges), tuple(dict.fromkeys(edge.parent for edge in edges))
            self.run.settings.listener.event(Event(kind, self.run.id, node, name, tuple(inputs), parents, text, value))

    def note_time(self, node: str, effect: str) -> None:
        if timing := self.run.effects.timings.get(effect):
            self._timings[node] = timing

    def mark(self, mark: Mark) -> None:
        self._graph.mark(mark)

    async def outcome(self, job: Job) -> JobResult:
        return await self._scheduler.result(job)

    async def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call a user's function concurrently, with a cap so that thousands of calls do not each start a thread."""
        async with self._functions:
            return await threads.call(function, *args, **kwargs)

    async def call_within(
        self, limit: asyncio.Timeout, seconds: float | None, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Any:
        """`call`, with a time limit that does not count the wait for a free thread."""
        async with self._functions, limit:
            limit.reschedule(seconds and asyncio.get_running_loop().time() + seconds)
            return await threads.call(function, *args, **kwargs)

    async def effect(self, call: Call, make: Callable[[str], Awaitable[Json]]) -> tuple[str, Json]:
        """A side effect's key and recorded result. If none is recorded, `make` performs it."""
        # A task of its own, so that a failure elsewhere cannot come between doing it and recording it.
        has_begun = False

        async def begin(key: str) -> Json:
            nonlocal has_begun
            has_begun = True
            return await make(key)

        self._effects.append(task := asyncio.create_task(self.run.effects.once(call, begin)))
        try:
            return await asyncio.shield(task)
        finally:
            if not has_begun:
                task.cancel()

    def go_on_without(self, part: LostPart) -> None:
        self.missing.append(part)
        self.run.notice(f"Going on with parts missing. {part}", "lost part")

    def _perform(self, job: Job, inputs: list[JobResult]) -> JobResult | Awaitable[JobResult]:
        return job.perform(self, inputs)


def _node_id(name: str, key: str, edges: tuple[Edge, ...]) -> str:
    return digest(name, key, [(edge.parent, edge.role) for edge in edges], length=16)
