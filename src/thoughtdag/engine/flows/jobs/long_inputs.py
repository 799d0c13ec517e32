"""The jobs behind `split` and `reduce`."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from thoughtdag.common.threads import together
from thoughtdag.engine.flows import parts
from thoughtdag.engine.flows.evaluation import Evaluation, Job
from thoughtdag.engine.flows.jobs.base import JobResult, Many, One
from thoughtdag.engine.flows.jobs.functions import Known
from thoughtdag.errors import EmptyPool, InputError, PromptTooLong
from thoughtdag.graph import Json


@dataclass(eq=False)
class Split(Job):
    inputs: Sequence[Job]
    tokens: int
    items: int | None

    def describe(self) -> Json:
        return ["split", self.tokens, self.items]

    async def perform(self, run: Evaluation, inputs: list[JobResult]) -> Many:
        (whole,) = inputs
        return Many(run.add_parts("part", whole, await run.call(self._parts, whole.value)), are_parts=True)

    def _parts(self, value: object) -> Sequence[Any]:
        if isinstance(value, list | tuple):
            return parts.halved(value, self.items) if self.items else parts.parts_of_list(value, self.tokens)
        if isinstance(value, str) and not self.items:
            return parts.parts_of_text(value, self.tokens)
        wanted = "a list" if self.items else "a text or a list"
        raise InputError(f"split() needs {wanted}, and the thought holds a {type(value).__name__}.")


@dataclass(frozen=True)
class _Branch:
    """The value that some neighbouring parts have been merged into. `first` and `last` are their positions."""

    merged: One
    first: int
    last: int


@dataclass(eq=False)
class Reduce(Job):
    name: str
    merge: Callable[[Job], Job]
    """Builds the merge of a pool."""
    inputs: Sequence[Job]
    tokens: int | None
    """None for a plain function that takes all the values at once."""
    fan_in: int
    used: Sequence[object]
    captured: Sequence[Job]

    def describe(self) -> Json:
        return [self.name, "aggregate", "reduce", self.tokens, self.fan_in]

    def sources(self) -> Sequence[Job]:
        return [*self.inputs, *(job for job in self.captured if not isinstance(job, Known))]

    def builders(self) -> Sequence[object]:
        return self.used

    async def perform(self, run: Evaluation, inputs: list[Many]) -> JobResult:
        (pool,) = inputs
        leaves = pool.whole()
        if self.tokens is None and not pool.is_lost:
            return await run.outcome(self.merge(Known(pool)))
        pool.required()
        # The ranks come from what was asked and not from what was answered, so a changed reply moves no boundary.
        ranks = list(
            itertools.starmap(parts.chance_of, itertools.pairwise(run.request_or_value(each) for each in leaves))
        )
        branches = [_Branch(leaf, position, position) for position, leaf in enumerate(leaves)]
        while len(branches) > 1:
            sizes = [parts.size_of(branch.merged.value) for branch in branches]
            between = [ranks[branch.last] for branch in branches[:-1]]
            groups = parts.grouped(sizes, between, (self.tokens or 0) * parts.BYTES_A_TOKEN, self.fan_in)
            if len(groups) == len(branches):  # No two fit, but the model may take more than we allow for.
                groups = parts.grouped(sizes, between, sum(sizes), 2)
            merged = await together(self._merged(run, branches[g.start : g.stop], len(leaves)) for g in groups)
            branches = list(itertools.chain.from_iterable(merged))
        return branches[0].merged

    async def _merged(self, run: Evaluation, group: list[_Branch], of: int) -> list[_Branch]:
        """One branch for the group or, if that is too much for the model, one for each half of it."""
        if len(group) == 1:
            return group
        first, last = group[0].first, group[-1].last
        try:
            outcome = await run.outcome(self.merge(Known(Many(tuple(each.merged for each in group), are_parts=True))))
        except (PromptTooLong, EmptyPool) as error:
            if len(group) == 2 or isinstance(error, EmptyPool):
                raise type(error)(
                    f"The merge of parts {first + 1:,} to {last + 1:,} of {of:,} failed: {error}"
                ) from error
            halves = group[: len(group) // 2], group[len(group) // 2 :]
            return list(itertools.chain.from_iterable(await together(self._merged(run, half, of) for half in halves)))
        if not isinstance(outcome, One):
            raise InputError(f"The flow {self.name} must return one thought, and not a pool. End it with .first().")
        return [_Branch(outcome, first, last)]
