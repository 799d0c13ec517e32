"""A dry run that checks whether a run recorded by version 0.1 belongs to this flow, or to it before an edit.

That version kept no definition of a run, so the only evidence is its record. The dry run spends and changes nothing.
"""

from collections.abc import Callable, Coroutine
from typing import Any

from thoughtdag.errors import InputError, Paused, StoreError
from thoughtdag.flows.evaluation import Evaluation
from thoughtdag.flows.jobs.base import Job, Many, Outcome
from thoughtdag.graph import Candidate, Json, Unparsable
from thoughtdag.runtime.effects import Call
from thoughtdag.runtime.run_records import Record
from thoughtdag.runtime.runs import Run

_UNREACHED = Many(())


async def is_unedited(goal: Job, run: Run, stored: Json, scope: tuple[str, ...] = ()) -> bool:
    """Whether the flow asks for every recorded reply whose parents it reaches. The run must be offline."""
    dry_run = _DryRun(run, scope)
    await dry_run.play(goal)
    if stored is None:  # it was killed before it could keep a record
        return True
    replayed = dry_run.record()
    return not any(
        node.content.sample not in replayed.samples and all(parent in replayed.graph for parent in node.parents)
        for node in Record.from_json(stored).graph
        if isinstance(node.content, Candidate | Unparsable)
    )


class _DryRun(Evaluation):
    """An offline replay in which a job that is not recorded stops only the jobs that depend on it."""

    _refusal: InputError | None = None

    async def play(self, goal: Job) -> None:
        await self._scheduler.run(goal)
        if self._refusal:
            raise self._refusal

    async def outcome(self, job: Job) -> Outcome:
        if (outcome := await super().outcome(job)) is _UNREACHED:
            raise Paused("It was not recorded.")
        return outcome

    async def effect(self, call: Call, make: Callable[[str], Coroutine[Any, Any, Json]]) -> tuple[str, Json]:
        if not (recorded := await self.run.journal.read([call.released_key])):
            raise Paused("It was not recorded.")
        try:
            self.run.effects.check_released(call)
        except InputError as refusal:
            self._refusal = refusal
            raise
        return call.released_key, recorded[call.released_key]

    async def _perform(self, job: Job, inputs: list[Outcome]) -> Outcome:
        if any(each is _UNREACHED for each in inputs):
            return _UNREACHED
        try:
            outcome = job.perform(self, inputs)
            return await outcome if isinstance(outcome, Coroutine) else outcome  # type: ignore[return-value]
        except StoreError:
            raise
        except Exception:  # the real run will meet it too, and say so
            return _UNREACHED
