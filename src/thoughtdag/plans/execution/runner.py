"""The plan runner: start each atom as soon as it is ready, and record each worker's reply as it arrives.

The state file holds all progress, so others may edit it and claim from it meanwhile.
"""

import asyncio
import contextlib
import functools
import math
import secrets
import time
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from thoughtdag.common.events import Listener
from thoughtdag.common.strings import shorten
from thoughtdag.common.threads import in_thread
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import has_ended, this_process
from thoughtdag.errors import InputError, ThoughtdagError
from thoughtdag.plans import briefings, readiness
from thoughtdag.plans.atoms import Atom
from thoughtdag.plans.execution import decisions
from thoughtdag.plans.execution.model_calls import Asker
from thoughtdag.plans.execution.shell import WORKER_SECONDS, why_check_fails, why_not_runnable, work_by_command
from thoughtdag.plans.execution.verification import base_case_of, verify
from thoughtdag.plans.execution.worker_results import Failed, Later, Resolved, Split, WorkerReply
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.propagation import joined
from thoughtdag.plans.results import Checked, Claim, Outcome, RunEnding
from thoughtdag.plans.storage.state_file import StateFile, now

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions

Worker = Callable[[Plan, Claim], Coroutine[Any, Any, WorkerReply]]

LOOK_EVERY = 0.25
"""Seconds between polls of the state file for others' changes."""
FIRST_WAIT, LONGEST_WAIT = 1.0, 300.0
"""Seconds before an atom whose worker said "try later" is started again."""
_MOST_BAD_LOOKS = 40
_running_here: set[str] = set()


async def run_plan(
    file: StateFile,
    command: str | None,
    workers: int | None,
    report: Callable[[str], object] | None,
    options: "RunOptions",
) -> Outcome:
    settings, document = Settings(**options), file.document()
    base_case_of(document)  # a broken one should be found before the work, not after it
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}.")
    if command is not None and (why := "it is empty" if not command.strip() else await why_not_runnable(command)):
        raise InputError(f"The worker's command cannot be run: {why}.")
    async with Asker(file.real_path, document.plan.goal, settings) as asker:
        seconds = settings.timeout or WORKER_SECONDS
        worker: Worker
        if command is None:
            from thoughtdag.plans.execution.model_worker import work_by_model

            worker = functools.partial(work_by_model, asker)
        else:
            worker = functools.partial(work_by_command, command, seconds, file.real_path)
        outcome = await _Run(
            file, worker, workers, asker, settings.listener, seconds, report or (lambda line: None)
        ).run_to_end()
        if asker.run:
            asker.run.outcome = outcome.ending
    return outcome


class _Run:
    def __init__(
        self,
        file: StateFile,
        worker: Worker,
        workers: int | None,
        asker: Asker,
        listener: Listener,
        seconds: float,
        report: Callable[[str], object],
    ) -> None:
        self._file, self._worker, self._asker, self._listener = file, worker, asker, listener
        self._report, self._workers, self._seconds = report, workers, seconds
        self._not_before: dict[str, float] = {}
        self._waited: dict[str, float] = {}
        self._name = f"run-{secrets.token_hex(4)}"
        self._working: dict[str, asyncio.Task[WorkerReply]] = {}
        self._resolved: list[str] = []
        self._failures: list[tuple[str, str]] = []
        self._base_case: Checked | None = None
        self._awaited = ""

    async def run_to_end(self) -> Outcome:
        _running_here.add(self._name)
        try:
            await self._update(decisions.begun)
            while (outcome := await self._when_idle(await self._work_while_possible())) is None:
                pass
            return outcome
        finally:
            await self._end_workers(list(self._working))
            _running_here.discard(self._name)
            with contextlib.suppress(ThoughtdagError):  # then the next run releases them
                self._file.update(self._without_dead_claims)

    async def _work_while_possible(self) -> Plan:
        while True:
            plan = await self._advance()
            if not self._working:
                return plan
            await asyncio.wait(self._working.values(), timeout=LOOK_EVERY, return_when=asyncio.FIRST_COMPLETED)

    async def _advance(self) -> Plan:
        """Record the replies that have come, and claim what is ready then, in one write."""
        ended = {id: task for id, task in self._working.items() if task.done()}
        errors = [error for task in ended.values() if (error := task.exception())]
        replies = {id: task.result() for id, task in ended.items() if not task.exception()}
        counted: dict[str, WorkerReply] = {}
        claimed: list[str] = []
        needless: list[str] = []

        def step(plan: Plan) -> Plan:
            plan = self._without_dead_claims(plan)
            for id, reply in replies.items():
                if decisions.holds(plan, id, self._name):  # else it was taken away, and the reply is stale
                    plan, counted[id] = decisions.with_reply(plan, id, reply, now())
            resting = {id for id, moment in self._not_before.items() if moment > time.monotonic()}
            resting |= {id for id, reply in counted.items() if isinstance(reply, Later)}
            needless[:] = [id for id in self._working if id not in ended and not self._wanted(plan, id)]
            busy = self._working.keys() - ended - set(needless)
            if not errors:
                free = (self._workers or plan.limits.max_parallel_agents) - len(busy)
                plan, claimed[:] = decisions.with_claims(plan, self._name, this_process(), free, busy | resting, now())
            return plan

        old, plan = await self._update(step)
        await self._end_workers([*ended, *needless])
        for id in claimed:
            claim: Claim = {"success": True, "atom_id": id, "context": briefings.context(plan, id)}
            self._working[id] = asyncio.create_task(self._work(plan, claim))
            self._not_before.pop(id, None)
        for id, reply in counted.items():
            if isinstance(reply, Later):
                self._put_off(id, reply.reason)
        self._report_changes(old, plan, counted, claimed)
        if errors:
            raise errors[0]
        return plan

    async def _work(self, plan: Plan, claim: Claim) -> WorkerReply:
        """The worker's reply, held to the atom's check. A parent needs a worker only if its check fails."""
        atom = plan.atoms[claim["atom_id"]]
        if atom.check_command and atom.id in plan.shape.children:
            if not (why := await why_check_fails(atom, self._seconds)):
                result = joined(plan, atom.id)
                return Resolved(result.summary, result.artifacts)
            claim["context"]["failures"].append(f"Its parts are done, but {why}")
        reply = await self._worker(plan, claim)
        if atom.check_command and isinstance(reply, Resolved) and (why := await why_check_fails(atom, self._seconds)):
            return Failed(why)
        return reply

    def _put_off(self, id: str, reason: str) -> None:
        """Double the atom's wait each time. Once it has waited as long as a worker may work, this run leaves it."""
        waited = self._waited.get(id, 0.0)
        wait = min(FIRST_WAIT + waited, LONGEST_WAIT) if waited < self._seconds else math.inf
        self._waited[id], self._not_before[id] = waited + wait, time.monotonic() + wait
        when = f"by {wait:g} s" if math.isfinite(wait) else "to the next run"
        self._report(f"Put off {id} {when}: {reason}".removesuffix(": "))

    async def _when_idle(self, plan: Plan) -> Outcome | None:
        """The run's outcome now that no worker is busy, or None if it goes on."""
        held = [plan.atoms[id] for id, state in readiness.states(plan).items() if state == "in progress"]
        if stuck := readiness.dead_ends(plan):
            return await self._stop("failed", stuck[0], "Add a choice, or switch to one, and run again.")
        if decisions.asked_to_stop(plan):
            return await self._stop("paused", decisions.STOP_REQUESTED, "Use `thoughtdag plan resume`, and run again.")
        if why := readiness.why_stopped(plan):
            return self._outcome("failed", why, "Fix what made the attempts fail, and run again.", plan)
        if nearby := [atom for atom in held if _host(atom.runner) == _host(this_process())]:
            if nearby[0].runner != self._awaited:
                self._awaited = nearby[0].runner
                self._report(f"Waiting for another run ({self._awaited}), which is working on {nearby[0].id}")
            await asyncio.sleep(LOOK_EVERY)  # it is on this machine, so it will finish them or be seen to die
            return None
        if put_off := [id for id in readiness.ready(plan) if id in self._not_before]:
            if any(math.isfinite(self._not_before[id]) for id in put_off):
                await asyncio.sleep(LOOK_EVERY)
                return None
            reason = f"the workers of {', '.join(put_off)} keep asking to be tried later"
            return self._outcome("paused", reason, "Run again when they can work.", plan)
        if readiness.ready(plan):
            reached = f"max_iterations ({plan.limits.max_iterations}) was reached"
            return await self._stop("paused", reached, "Raise max_iterations in the state file, and run again.")
        if readiness.open_atoms(plan):
            claims = ", ".join(f"{atom.id} ({atom.claimed_by or 'someone'})" for atom in held)
            advice = "Run again when those claims are resolved or released."
            return self._outcome("paused", f"what is left waits for others' claims: {claims}", advice, plan)
        return await self._conclude()

    async def _conclude(self) -> Outcome | None:
        self._report("Checking the base case")
        self._base_case = await verify(self._file.document(), self._asker)
        failing = "; ".join(shorten(check.item, 60) for check in self._base_case.failures())
        failure = f"every atom is resolved, but the base case fails: {failing}" if failing else None
        _, plan = await self._update(lambda plan: decisions.concluded(plan, failure))
        if readiness.open_atoms(plan):
            return None
        if failure:
            return self._outcome("failed", failure, "Add or reopen atoms for what is missing, and run again.", plan)
        return self._outcome("completed", "the base case passes", "", plan)

    async def _stop(self, ending: RunEnding, reason: str, advice: str) -> Outcome:
        _, plan = await self._update(lambda plan: decisions.stopped(plan, reason))
        return self._outcome(ending, readiness.why_stopped(plan) or reason, advice, plan)

    def _outcome(self, ending: RunEnding, reason: str, advice: str, plan: Plan) -> Outcome:
        done, failures = tuple(self._resolved), tuple(self._failures)
        return Outcome(ending, reason, advice, plan, done, failures, self._base_case, self._asker.usage)

    async def _update(self, rule: Callable[[Plan], Plan]) -> tuple[Plan, Plan]:
        """Apply a rule. An unreadable file is retried for a while: a half-saved edit should not end every worker."""
        for look in range(_MOST_BAD_LOOKS):
            try:
                return await self._update_shielded(rule)
            except InputError as error:
                if not self._working:
                    raise
                if not look:
                    self._listener.notice(f"{error} Waiting for that to be fixed.")
                await asyncio.sleep(LOOK_EVERY)
        return await self._update_shielded(rule)

    async def _update_shielded(self, rule: Callable[[Plan], Plan]) -> tuple[Plan, Plan]:
        """Finish the write even if cancelled: one that landed later would claim atoms after we released ours."""
        writing = asyncio.ensure_future(in_thread(lambda: self._file.update(rule)))
        try:
            return await asyncio.shield(writing)
        finally:
            await asyncio.wait([writing])

    async def _end_workers(self, ids: list[str]) -> None:
        tasks = [self._working.pop(id) for id in ids]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _wanted(self, plan: Plan, id: str) -> bool:
        """Whether a worker may go on: it holds its claim, or has resolved or split its atom through the file."""
        done = id in plan.atoms and (plan.atoms[id].status == "resolved" or id in plan.shape.children)
        return done or decisions.holds(plan, id, self._name)

    def _without_dead_claims(self, plan: Plan) -> Plan:
        """Release the claims of ended runs, and ours that a hand edit restored or left in an unselected choice."""
        claimed = [atom for atom in plan.atoms.values() if atom.status == "in_progress"]
        alive = self._working.keys() - readiness.set_aside(plan)
        idle = [atom for atom in claimed if atom.claimed_by == self._name and atom.id not in alive]
        return decisions.without_claims(plan, {atom.id for atom in (*idle, *filter(_is_orphan, claimed))})

    def _report_changes(self, old: Plan, plan: Plan, replies: dict[str, WorkerReply], claimed: list[str]) -> None:
        for id, reply in replies.items():
            if isinstance(reply, Resolved):
                self._resolved.append(id)
                self._report(f"Resolved {id}: {shorten(reply.summary)}".removesuffix(": "))
            elif isinstance(reply, Failed):
                self._failures.append((id, reply.reason))
                self._report(f"Failed {id}: {shorten(reply.reason, 400)}")
            elif isinstance(reply, Split):
                self._report(f"Split {id} into {', '.join(part.id for part in reply.parts)}")
        for turn in plan.trail[len(old.trail) :]:
            self._report(f"The group {turn.or_group} falls back to {turn.selected or 'nothing: no choice is left'}")
        for id in claimed:
            self._report(f"Started {id}")
        if plan != old:
            aside = readiness.set_aside(plan)
            statuses = [atom.status for id, atom in plan.atoms.items() if id not in aside]
            done, total = statuses.count("resolved"), len(statuses)
            self._listener.progress(f"Atoms: {done} of {total} resolved", done, total)


def _host(runner: str) -> str:
    return runner.rpartition(":")[0]


def _is_orphan(atom: Atom) -> bool:
    """Whether the run that claimed it has ended. In a restarted container it may have had our process id."""
    if not atom.runner.rpartition(":")[2].isdecimal():
        return False
    return atom.claimed_by not in _running_here if atom.runner == this_process() else has_ended(atom.runner)
