"""Execution of a flow: scheduling its jobs, and collecting their graph and samples into a `Result`."""

import asyncio
import contextlib
import json
import operator
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, Generic, TypeVar

from thoughtdag import threads
from thoughtdag.errors import LeaseError, StoreError
from thoughtdag.events import Event, EventKind, hears_events
from thoughtdag.flows.definitions import definition_of
from thoughtdag.flows.jobs.base import Job, LostPart, Many, Outcome
from thoughtdag.flows.jobs.functions import Expand
from thoughtdag.graph import Content, Edge, Graph, Json, Mark, Node, Trace
from thoughtdag.graph.values import digest
from thoughtdag.notebooks import Displayed
from thoughtdag.runtime.effects import Call
from thoughtdag.runtime.run_records import MAIN, Record
from thoughtdag.runtime.runs import Run, open_run
from thoughtdag.runtime.sampler import Ledger
from thoughtdag.runtime.samples import Sample
from thoughtdag.runtime.scheduler import Scheduler
from thoughtdag.runtime.settings import Settings
from thoughtdag.runtime.usage import Cost, Usage
from thoughtdag.strings import shorten

_MOST_FUNCTIONS = 64
_MOST_SHOWN = 4

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Result(Displayed, Generic[T_co]):
    """The result of running a thought: its value, the graph of calls behind it, and what it cost.

    Attributes:
        value: The thought's value. For a pool, the list of its candidates' values.
        graph: Every input, reply and computed value, with scores and selections as marks.
        usage: What this invocation spent, and how many samples it replayed.
        run: The run's id.
        cost: What all the samples behind the value cost, replayed or not.
        outputs: The ids of the nodes that hold the value.
        samples: Each reply with its reasoning, tokens and time, by the key in its node's `sample`.
        missing: The parts that it went on without, where the flow gave `skip_lost=True`.

    Example:
        >>> result = generate(prompt(int)(lambda: "6 * 7?"), n=2).run(model=lambda text: "42")
        >>> result.value, len(result.graph), result.usage.samples
        ([42, 42], 2, 2)
    """

    value: T_co
    graph: Graph
    usage: Usage
    run: str
    cost: Cost
    outputs: tuple[str, ...]
    samples: dict[str, Sample]
    missing: tuple[LostPart, ...] = ()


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
        self._scheduler: Scheduler[Job, Outcome] = Scheduler(operator.attrgetter("inputs"), self._perform)
        self._functions = asyncio.Semaphore(_MOST_FUNCTIONS)
        self._effects: list[asyncio.Task[Any]] = []

    async def value_of(self, goal: Job) -> Any:
        """Run the flow. Call it once."""
        try:
            outcome = await self._scheduler.run(goal)
            await asyncio.gather(*self._effects, return_exceptions=True)  # those of a part that was skipped
        except Exception:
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
        return Record(Graph(nodes, marks), self._outputs, dict(self.ledger.samples), trace)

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
        id = digest(content.kind, fields, [(edge.parent, edge.role) for edge in edges], length=16)
        return id if id in self._graph else self._graph.add(Node(id, content, edges)).id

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

    def mark(self, mark: Mark) -> None:
        self._graph.mark(mark)

    async def outcome(self, job: Job) -> Outcome:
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

    def _perform(self, job: Job, inputs: list[Outcome]) -> Outcome | Awaitable[Outcome]:
        return job.perform(self, inputs)


async def run_job(
    goal: Job,
    settings: Settings,
    kind: str = "flow",
    title: str = "",
    about: Json = None,
    trace_of: Callable[[Any], Trace | None] = lambda value: None,
) -> Result[Any]:
    """Run one flow as a run of its own, and keep its record, also when it fails or pauses.

    `about` goes into the run's id, to distinguish runs whose flows have the same structure.
    """
    identity, name, inputs, definition = _identify(goal)

    async with open_run(kind, title or titled(name, inputs), [identity, about], settings, definition=definition) as run:
        evaluation = Evaluation(run)
        try:
            value = await evaluation.value_of(goal)
        except LeaseError:
            raise
        except Exception:
            with contextlib.suppress(StoreError, LeaseError):  # the first error says more
                await run.save(MAIN, evaluation.record().to_json())
            raise
        trace = trace_of(value)
        record = evaluation.record(trace and replace(trace, id=run.id))
        await run.save(MAIN, record.to_json())
    missing = tuple(sorted(evaluation.missing, key=astuple))
    return Result(value, record.graph, run.usage, run.id, record.cost, record.outputs, record.samples, missing)


def _identify(goal: Job) -> tuple[Json, str, list[Json], str]:
    """The flow's structure as it was built, the name of its last prompt or function, its inputs, and its definition."""
    numbers, jobs = {goal: 0}, [goal]
    described: list[list[Json]] = []
    for job in jobs:  # grows as it is walked
        for source in job.sources():
            if source not in numbers:
                numbers[source] = len(jobs)
                jobs.append(source)
        described.append([job.describe(), [numbers[source] for source in job.sources()]])
    names = (what[0] for what, _ in described if what[1:2] in (["flow"], ["generate"], ["aggregate"], ["refine"]))
    builders = {id(each): each for job in jobs for each in job.builders()}
    definition = definition_of(builders.values(), [each for job in jobs for each in job.values()])
    inputs = [what[1] for what, _ in described if what[0] == "given" and len(what) == 2]
    if isinstance(goal, Expand) and goal.constants:  # a flow's plain arguments; its thoughts are None here
        positional, named = described[0][0][2]
        inputs += [each for each in (*positional, *named.values()) if each is not None]
    return described, next(names, described[0][0][0]), inputs, definition


def titled(name: str, inputs: list[Json]) -> str:
    """A run's title. Each input gets an equal share of the width, so that a long one does not hide the next."""
    texts = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in inputs[:_MOST_SHOWN])
    shown = list(dict.fromkeys(texts))
    return f"{name}: {', '.join(shorten(text, 170 // len(shown)) for text in shown)}" if shown else name


def _node_id(name: str, key: str, edges: tuple[Edge, ...]) -> str:
    return digest(name, key, [(edge.parent, edge.role) for edge in edges], length=16)
