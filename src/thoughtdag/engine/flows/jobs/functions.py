"""The jobs that call no model: those behind `given`, `map`, `flow`, `gather` and `each`."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from thoughtdag.common.threads import together
from thoughtdag.engine.flows.evaluation import Evaluation, Job
from thoughtdag.engine.flows.jobs.base import JobResult, LostPart, Many, One, edges_from, lost_part, pooled, values_of
from thoughtdag.engine.models.function import name_of
from thoughtdag.errors import EmptyPool, InputError, PromptTooLong
from thoughtdag.graph import Computed, Given, Json
from thoughtdag.graph.values import as_json, released_json

_arguments: ContextVar[Sequence[JobResult]] = ContextVar("arguments", default=())
"""Those of the flow whose body is being called."""


@contextlib.contextmanager
def _within_flow(arguments: Sequence[JobResult]) -> Iterator[None]:
    token = _arguments.set(arguments)
    try:
        yield
    finally:
        _arguments.reset(token)


@dataclass(eq=False)
class Give(Job):
    value: Any
    name: str = ""
    made_from: Sequence[JobResult] = field(default_factory=_arguments.get)
    """A value that is given inside a flow may have been taken from any of that flow's arguments."""
    inputs = ()

    def describe(self) -> Json:
        return ["given", released_json(self.value)]

    def values(self) -> Sequence[object]:
        return (self.value, *filter(None, [self.name]))

    def perform(self, run: Evaluation, inputs: list[Any]) -> One:
        return One(self.value, run.add_given(Given(as_json(self.value), self.name), self.made_from))


@dataclass(eq=False)
class Known(Job):
    """An outcome that is already computed. It stands behind the arguments that a flow's body gets."""

    outcome: JobResult
    inputs = ()

    def describe(self) -> Json:
        raise InputError("A flow's argument cannot be used in another run. Pass given(argument.value) instead.")

    def perform(self, run: Evaluation, inputs: list[Any]) -> JobResult:
        return self.outcome


@dataclass(eq=False)
class Compute(Job):
    function: Callable[..., Any]
    inputs: Sequence[Job]

    def describe(self) -> Json:
        return [name_of(self.function), "map"]

    async def perform(self, run: Evaluation, inputs: list[JobResult]) -> One:
        value = await run.call(self.function, *values_of(inputs))
        return One(value, run.add(Computed(name_of(self.function), as_json(value)), edges_from(inputs, "map")))


@dataclass(eq=False)
class Expand(Job):
    """Calls the body of a flow, and then runs the thought that the body returned."""

    name: str
    body: Callable[[list[JobResult]], Job]
    inputs: Sequence[Job]
    constants: object = None
    captured: Sequence[Job] = ()
    """The thoughts that the body closed over. It does not wait for them, but they go into the run's id."""
    builder: object = None
    """The user's function that the body calls."""

    def sources(self) -> Sequence[Job]:
        return [*self.inputs, *(job for job in self.captured if not isinstance(job, Known))]

    def describe(self) -> Json:
        return [self.name, "flow", released_json(self.constants)]

    def builders(self) -> Sequence[object]:
        return (self.builder, self.constants)

    def values(self) -> Sequence[object]:
        return (self.constants,)

    async def perform(self, run: Evaluation, inputs: list[JobResult]) -> JobResult:
        with _within_flow(inputs):
            job = self.body(inputs)
        return await run.outcome(job)


@dataclass(eq=False)
class ForEach(Job):
    """Builds a thought from each member of a pool, and runs them all."""

    build: Callable[[One], Job]
    inputs: Sequence[Job]
    skip_lost: bool
    captured: Sequence[Job]
    builder: object
    """As in `Expand`."""

    def sources(self) -> Sequence[Job]:
        return [*self.inputs, *(job for job in self.captured if not isinstance(job, Known))]

    def describe(self) -> Json:
        return [name_of(self.builder), "flow", None]

    def builders(self) -> Sequence[object]:
        return (self.builder,)

    async def perform(self, run: Evaluation, inputs: list[Many]) -> Many:
        (pool,) = inputs
        parts = pool.whole()
        if not parts:
            return pool
        jobs = []
        for part in parts:
            with _within_flow([part]):
                jobs.append(self.build(part))
        outcomes = await together(self._outcome(run, job, position, parts) for position, job in enumerate(jobs))
        results = pooled(outcomes, are_parts=pool.are_parts)
        if all(isinstance(each, Many) and each.is_lost for each in outcomes):
            raise EmptyPool(f"Every part was lost. The last: {results.why_empty}")
        return results

    async def _outcome(self, run: Evaluation, job: Job, position: int, parts: Sequence[One]) -> JobResult:
        try:
            outcome = await run.outcome(job)
            if isinstance(outcome, Many) and outcome.is_lost:
                raise EmptyPool(outcome.why_empty)
        except (EmptyPool, PromptTooLong) as error:
            lost = lost_part(position, parts, str(error))
            if not self.skip_lost:
                raise type(error)(f"{lost} To go on without it, give for_each() skip_lost=True.") from error
            run.go_on_without(lost)
            return Many((), lost.reason)
        return outcome


@dataclass(eq=False)
class Gather(Job):
    inputs: Sequence[Job]
    when_lost: Literal["leave a gap", "skip", "ignore"] = "leave a gap"
    """What to do about a pool with no candidate left. Only alternatives, as of `refine`, are ignored."""

    def describe(self) -> Json:
        return ["gather"]

    def perform(self, run: Evaluation, inputs: list[JobResult]) -> Many:
        pools = [(position, each) for position, each in enumerate(inputs, 1) if isinstance(each, Many)]
        lost = [LostPart(position, len(inputs), "", pool.why_empty) for position, pool in pools if pool.is_lost]
        if self.when_lost == "skip":
            for each in lost:
                run.go_on_without(each)
        gap = str(lost[0]) if lost and self.when_lost == "leave a gap" else ""
        pool = pooled(inputs, are_parts=sum(pool.are_parts for _, pool in pools) == len(inputs), gap=gap)
        return replace(pool, original=inputs[0].nodes) if self.when_lost == "ignore" else pool

    def waves(self) -> Sequence[Job]:
        return [wave for job in self.inputs for wave in job.waves()]


@dataclass(eq=False)
class FanOut(Job):
    inputs: Sequence[Job]

    def describe(self) -> Json:
        return ["each"]

    def perform(self, run: Evaluation, inputs: list[JobResult]) -> Many:
        (whole,) = inputs
        if isinstance(whole, Many):
            return replace(whole, are_parts=True)
        if not isinstance(whole.value, list | tuple):
            raise InputError(f"each() needs a list, and the thought holds a {type(whole.value).__name__}.")
        return Many(run.add_parts("item", whole, whole.value), "the list was empty", are_parts=True)
