"""The jobs behind `Pool.score` and `Pool.validate`, which apply a function or a prompt to each candidate."""

import math
import statistics
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from thoughtdag.common.strings import counted
from thoughtdag.common.threads import together
from thoughtdag.engine.flows.evaluation import Evaluation, Job
from thoughtdag.engine.flows.jobs.base import JobResult, Many, One, lost_part, values_of
from thoughtdag.engine.flows.jobs.functions import Known
from thoughtdag.engine.flows.jobs.model_calls import ModelCall
from thoughtdag.engine.flows.prompts import Prompt
from thoughtdag.engine.models.function import name_of
from thoughtdag.errors import EmptyPool, InputError
from thoughtdag.graph import Json, Score, Validity

AnyPrompt = Prompt[Any, *tuple[Any, ...]]


class _NoOpinion(Exception):
    """None of a judge's replies could be read."""


@dataclass(eq=False)
class _EachCandidate(Job):
    """The first input is the pool, and the others are context for the judge."""

    judge: Callable[..., Any]
    inputs: Sequence[Job]
    _waves: list[Job] = field(default_factory=list, init=False)

    @property
    def name(self) -> str:
        return self.judge.name if isinstance(self.judge, Prompt) else name_of(self.judge)

    def builders(self) -> Sequence[object]:
        return [each for each in (self.judge, getattr(self, "repair", None)) if isinstance(each, Prompt)]

    def waves(self) -> Sequence[Job]:
        if not self._waves:
            self._waves = [replace(self, inputs=(wave, *self.inputs[1:])) for wave in self.inputs[0].waves()]
        return self._waves

    async def perform(self, run: Evaluation, inputs: list[Any]) -> Many:
        pool = inputs[0] if isinstance(inputs[0], Many) else Many((inputs[0],))
        if not pool.members:
            return pool
        judged = await together(self._judged(run, pool, position, inputs[1:]) for position in range(len(pool.members)))
        return replace(pool, members=tuple(filter(None, judged)), why_empty=self._why_empty(len(judged)))

    async def _judged(self, run: Evaluation, pool: Many, position: int, context: list[JobResult]) -> One | None:
        try:
            return await self._consider(run, pool.members[position], context, pool.are_parts)
        except _NoOpinion as silence:
            raise EmptyPool(str(lost_part(position, pool.members, str(silence)))) from None

    @abstractmethod
    async def _consider(self, run: Evaluation, member: One, context: list[JobResult], is_part: bool) -> One | None: ...

    @abstractmethod
    def _why_empty(self, considered: int) -> str: ...

    async def _opinions(
        self, run: Evaluation, member: One, context: list[JobResult], n: int, is_part: bool
    ) -> list[Any]:
        """The judge's results: a function's one value, or those of a prompt's `n` replies that could be parsed.

        A candidate can do without any, and is then left out. An item of a list cannot.
        """
        if not isinstance(self.judge, Prompt):
            return [await run.call(self.judge, member.value, *values_of(context))]
        replies = await _ask(run, "judge", self.judge, [member, *context], n)
        if is_part and replies.is_lost:
            raise _NoOpinion(replies.why_empty)
        return replies.value


@dataclass(eq=False)
class Scoring(_EachCandidate):
    n: int

    def describe(self) -> Json:
        return [self.name, "score", self.n]

    async def _consider(self, run: Evaluation, member: One, context: list[JobResult], is_part: bool) -> One | None:
        if not (opinions := await self._opinions(run, member, context, self.n, is_part)):
            return None
        for opinion in opinions:
            if isinstance(opinion, str) or not hasattr(opinion, "__float__") or math.isnan(opinion):
                raise InputError(f"The judge {self.name} must give a number, and gave {opinion!r}.")
        score = statistics.fmean(opinions)
        # JSON has no infinity, so the mark holds the nearest number.
        run.mark(Score(member.node, math.nextafter(score, 0) if math.isinf(score) else score, self.name))
        return One(member.value, member.node, score)

    def _why_empty(self, considered: int) -> str:
        return f"the judge {self.name} gave no usable score for {counted(considered, 'candidate')}"


@dataclass(eq=False)
class Validating(_EachCandidate):
    repair: AnyPrompt | None
    tries: int

    def describe(self) -> Json:
        return [self.name, "validate", self.repair and self.repair.name, self.tries]

    async def _consider(self, run: Evaluation, member: One, context: list[JobResult], is_part: bool) -> One | None:
        if await self._passes(run, member, context, is_part):
            return member
        for attempt in range(self.tries if self.repair else 0):
            assert self.repair is not None
            # Equal candidates get repairs of their own, and a repair that changed nothing is not replayed.
            scope = f"repair {attempt} of {member.node}"
            for repaired in (await _ask(run, "repair", self.repair, [member, *context], 1, scope)).members:
                member = repaired
                if await self._passes(run, member, context, is_part):
                    return member
        return None

    async def _passes(self, run: Evaluation, member: One, context: list[JobResult], is_part: bool) -> bool:
        valid = any(await self._opinions(run, member, context, 1, is_part))
        run.mark(Validity(member.node, valid, self.name))
        return valid

    def _why_empty(self, considered: int) -> str:
        repairs = f", even after {counted(self.tries, 'repair')} each" if self.repair else ""
        return f"{counted(considered, 'candidate')} failed the check {self.name}{repairs}"


async def _ask(
    run: Evaluation, role: str, prompt: AnyPrompt, parents: list[JobResult], n: int, scope: str = ""
) -> Many:
    return await ModelCall(role, prompt, [Known(parent) for parent in parents], range(n), scope).perform(run, parents)
