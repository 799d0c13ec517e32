"""The job behind `perform`: a recorded call of a function with side effects, with a timeout and retries."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from thoughtdag.engine.flows.evaluation import Evaluation, Job
from thoughtdag.engine.flows.jobs.base import JobResult, One, edges_from, values_of
from thoughtdag.engine.flows.return_types import ReturnType, decoded
from thoughtdag.engine.models.function import name_of, parameters_of
from thoughtdag.engine.runtime.effects import Call, Keyed
from thoughtdag.engine.runtime.migration import OldCall
from thoughtdag.errors import InputError, describe_exception
from thoughtdag.graph import Effect, Json
from thoughtdag.graph.identity import identity
from thoughtdag.graph.values import as_json

Errors = type[Exception] | tuple[type[Exception], ...]


@dataclass(frozen=True)
class RetryPolicy:
    """The timeout and retries of `perform`. They are in no key, so they can change before a run is resumed."""

    timeout: float | None
    tries: int
    backoff: float
    retry_on: Errors

    def __post_init__(self) -> None:
        if not (self.timeout is None or self.timeout > 0) or not self.backoff >= 0:
            raise InputError("timeout is a number of seconds above 0, and backoff one from 0.")
        kinds = self.retry_on if isinstance(self.retry_on, tuple) else (self.retry_on,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
            raise InputError("retry_on is a class of exception, or a tuple of them.")


@dataclass(eq=False)
class Perform(Job):
    keyed: Keyed
    inputs: Sequence[Job]
    scope: str
    policy: RetryPolicy

    @property
    def function(self) -> Callable[..., Any]:
        return self.keyed.function

    def describe(self) -> Json:
        return [name_of(self.function), "perform", self.scope]

    def values(self) -> Sequence[object]:
        return ([self.keyed.identity()],)

    async def perform(self, run: Evaluation, inputs: list[JobResult]) -> One:
        name, values = name_of(self.function), values_of(inputs)
        edges, was_made = edges_from(inputs, "perform"), False

        async def make(key: str) -> Json:
            nonlocal was_made
            was_made = True
            run.emit("started", name, key, edges, values)
            try:
                return ReturnType(self.function).write(await self._call_with_retries(run, key, values))
            except Exception as error:
                run.emit("failed", name, key, edges, values, describe_exception(error))
                raise

        place, keyed = (run.scope, self.scope), self.keyed
        call = Call(
            self.function,
            run.run.effects.key(*place, keyed.identity(), keyed.identity_of_arguments(values)),
            site=[*place, name, identity(keyed.key)],
            old=OldCall(self.function, place, values),
        )
        key, stored = await run.effect(call, make)
        try:
            value = ReturnType(self.function).read(stored)
        except ValueError as error:  # the effect has happened, so the run goes on with what it has
            value = decoded(stored)
            run.run.notice(f"What {name} returned does not fit its annotation ({error}), so it is given as JSON.")
        node = run.add(Effect(name, as_json(decoded(stored))), edges, key)
        run.note_time(node, key)
        run.emit("finished" if was_made else "replayed", name, key, edges, values, value=value)
        return One(value, node)

    async def _call_with_retries(self, run: Evaluation, key: str, values: list[Any]) -> Any:
        name, policy = name_of(self.function), self.policy
        extra = {"idempotency_key": key} if "idempotency_key" in parameters_of(self.function) else {}
        attempt = 0
        while True:
            attempt, limit = attempt + 1, asyncio.timeout(None)
            try:
                return await run.call_within(limit, policy.timeout, self.function, *values, **extra)
            except Exception as error:
                failure, is_safe = error, True
            if policy.timeout and limit.expired():
                # A thread cannot be stopped, so a second try could do the same thing beside it.
                is_safe = bool(extra) or inspect.iscoroutinefunction(self.function)
                caution = "" if is_safe else " It may yet take effect, so check before running again"
                failure = TimeoutError(f"{name} did not return within {policy.timeout:g} s.{caution}".rstrip("."))
            if attempt >= policy.tries or not is_safe or not isinstance(failure, policy.retry_on):
                raise failure
            wait = policy.backoff * 2 ** (attempt - 1)
            run.run.notice(f"{name} failed with {describe_exception(failure)}; trying again in {wait:g} s.")
            await asyncio.sleep(wait)
            await run.run.journal.hold()
