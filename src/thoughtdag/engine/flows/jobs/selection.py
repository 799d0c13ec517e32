"""The jobs behind `first`, `select`, `vote` and `keep_best`. Each marks which candidates it kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from thoughtdag.common.strings import shorten
from thoughtdag.engine.flows.evaluation import Evaluation, Job
from thoughtdag.engine.flows.jobs.base import JobResult, Many, One, pooled
from thoughtdag.engine.models.function import name_of
from thoughtdag.errors import InputError
from thoughtdag.graph import Json, Selection


def _mark(run: Evaluation, members: Sequence[One], kept: Sequence[One], by: str) -> None:
    winners = {member.node for member in kept}
    if len(members) > 1:
        for member in members:
            run.mark(Selection(member.node, member.node in winners, by))


@dataclass(eq=False)
class First(Job):
    inputs: Sequence[Job]

    def describe(self) -> Json:
        return ["first"]

    def perform(self, run: Evaluation, inputs: list[Many]) -> One:
        members = inputs[0].required()
        first = next((member for member in members if member.node not in inputs[0].original), members[0])
        _mark(run, members, [first], "first")
        return first


@dataclass(eq=False)
class Select(Job):
    choose: Callable[[list[Any]], Any]
    inputs: Sequence[Job]

    def describe(self) -> Json:
        return [name_of(self.choose), "select"]

    async def perform(self, run: Evaluation, inputs: list[Many]) -> One:
        members, name = inputs[0].required(), name_of(self.choose)
        chosen = await run.call(self.choose, [member.value for member in members])
        matches = [m for m in members if m.value is chosen] or [m for m in members if m.value == chosen]
        if not matches:
            raise InputError(
                f"select({name}) must return one of the values that it is given, not {shorten(repr(chosen))}. "
                "To filter, use validate()."
            )
        _mark(run, members, matches[:1], name)
        return matches[0]


@dataclass(eq=False)
class Vote(Job):
    key: Callable[[Any], Any] | None
    same: Callable[[Any, Any], bool]
    inputs: Sequence[Job]

    def describe(self) -> Json:
        return ["vote", self.key and name_of(self.key), name_of(self.same)]

    async def perform(self, run: Evaluation, inputs: list[Many]) -> One:
        members = inputs[0].required()
        majority: list[One] = await run.call(self._majority, members)
        _mark(run, members, majority[:1], "vote")
        return majority[0]

    def _majority(self, members: Sequence[One]) -> list[One]:
        groups: list[tuple[Any, list[One]]] = []
        for member in members:
            ballot = self.key(member.value) if self.key else member.value
            if self.key and ballot is None:  # an abstention
                continue
            if group := next((group for other, group in groups if self.same(other, ballot)), None):
                group.append(member)
            else:
                groups.append((ballot, [member]))
        return max((group for _, group in groups), key=len, default=list(members[:1]))


@dataclass(eq=False)
class KeepBest(Job):
    """With `enough`, the pool is not an input: it is evaluated in growing batches, so that sampling can stop early."""

    pool: Job
    k: int | None
    enough: float | None

    def __post_init__(self) -> None:
        self.inputs = (self.pool,) if self.enough is None else ()

    def sources(self) -> Sequence[Job]:
        return (self.pool,)

    def describe(self) -> Json:
        return ["keep_best", self.k, str(self.enough)]

    async def perform(self, run: Evaluation, inputs: list[JobResult]) -> JobResult:
        wanted = self.k or 1
        pool = pooled(inputs)
        if self.enough is not None:
            for wave in self.pool.waves():
                pool = pooled([pool, await run.outcome(wave)])
                if sum(_score(member) >= self.enough for member in pool.members) >= wanted:
                    break
        best = sorted(pool.members, key=_score, reverse=True)[:wanted]  # stable, so the earlier wins a tie
        _mark(run, pool.members, best, "keep_best")
        kept = Many(tuple(best), pool.why_empty)
        return kept.required()[0] if self.k is None else kept


def _score(member: One) -> float:
    assert member.score is not None
    return member.score
