"""Running a flow as a run of its own, and the `Result` that it gives."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Generic, TypeVar

from thoughtdag.common.notebooks import Displayed
from thoughtdag.common.strings import shorten
from thoughtdag.engine.flows.definitions import definition_of
from thoughtdag.engine.flows.evaluation import Evaluation, Job
from thoughtdag.engine.flows.jobs.base import LostPart
from thoughtdag.engine.flows.jobs.functions import Expand
from thoughtdag.engine.flows.origins import ORIGIN, Origin
from thoughtdag.engine.runtime.runs import open_run
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import LeaseError, StoreError
from thoughtdag.graph import Graph, Json, Trace
from thoughtdag.graph.records import MAIN
from thoughtdag.graph.samples import Sample
from thoughtdag.graph.usage import Cost, Usage

_MOST_SHOWN = 4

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
    again: "Again | None" = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Again:
    """What `revise` needs to run a result's flow again."""

    goal: Job
    settings: Settings
    origin: Origin

    def __reduce__(self) -> tuple[Any, ...]:
        """A result can be pickled or copied without it."""
        return type(None), ()


async def run_job(
    goal: Job,
    settings: Settings,
    kind: str = "flow",
    title: str = "",
    about: Json = None,
    trace_of: Callable[[Any], Trace | None] = lambda value: None,
    origin: Origin | None = None,
) -> Result[Any]:
    """Run one flow as a run of its own, and keep its record, also when it fails or pauses.

    `about` goes into the run's id, to distinguish runs whose flows have the same structure. `origin` says how the
    command line can load the flow again.
    """
    identity, name, inputs, definition = identify(goal)
    async with open_run(kind, title or titled(name, inputs), [identity, about], settings, definition=definition) as run:
        origin = (origin or Origin()).of_run(run.version, settings)
        if origin.flow:
            await run.save(ORIGIN, origin.to_json())
        result = await result_of(Evaluation(run), Again(goal, settings, origin), trace_of)
    return replace(result, usage=run.usage)


async def result_of(
    evaluation: Evaluation, again: Again, trace_of: Callable[[Any], Trace | None] = lambda value: None
) -> Result[Any]:
    """Run the flow, and save its record. Its usage is whole only once the run has closed."""
    run = evaluation.run
    try:
        value = await evaluation.value_of(again.goal)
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
    return Result(value, record.graph, run.usage, run.id, record.cost, record.outputs, record.samples, missing, again)


def identify(goal: Job) -> tuple[Json, str, list[Json], str]:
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
