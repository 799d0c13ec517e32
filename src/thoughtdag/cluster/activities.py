"""The Temporal activities: do one row of a run, end that run, or advance a process to its next wait."""

import asyncio
import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from temporalio import activity

from thoughtdag import processes
from thoughtdag.analysis.audits.method import Method
from thoughtdag.cluster import workflows
from thoughtdag.cluster.orders import Order
from thoughtdag.cluster.rows import outcome_name, row_key
from thoughtdag.common.events import Listener
from thoughtdag.common.threads import in_thread
from thoughtdag.engine.flows.flow_files import run_flow
from thoughtdag.engine.runtime.queue_turns import QueueTurn, current_turn
from thoughtdag.engine.runtime.resources import Resources
from thoughtdag.engine.runtime.runs import find_run, join_run, status_after
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import open_store
from thoughtdag.errors import LeaseError, Paused, StoreError, ThoughtdagError, describe_exception
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage
from thoughtdag.inputs.plugins import load
from thoughtdag.sessions.batches import outcome_as_json
from thoughtdag.strategies.evals.attempts import StrategyRunner
from thoughtdag.strategies.evals.evaluate import MOST_FAILURES_IN_A_ROW, FailureStreak
from thoughtdag.strategies.evals.probe import Prober, probed_or_why
from thoughtdag.strategies.evals.problems import Problem
from thoughtdag.strategies.evals.reports import REPORT, EvalTerms, report_of


class Activities:
    """A worker's activities. Temporal retries a StoreError or a LeaseError; any other error stops the run."""

    def __init__(self, location: str, concurrency: int, listener: Listener) -> None:
        self.store = open_store(location)
        self._location, self._listener = location, listener
        self._resources = Resources(Settings(store=location, concurrency=concurrency, listener=listener))
        self._strategy_runner: Callable[[EvalTerms, float], StrategyRunner] = functools.lru_cache(maxsize=16)(
            _strategy_runner
        )
        self._flow: Callable[[str, float], object] = functools.lru_cache(maxsize=16)(_flow)
        self._streak: Callable[[str, float, int], FailureStreak] = functools.lru_cache(maxsize=16)(_streak)

    def all(self) -> list[Callable[..., Any]]:
        return [self.solve, self.report, self.advance]

    async def close(self) -> None:
        await self._resources.aclose()

    @activity.defn(name=workflows.SOLVE)
    async def solve(self, run: str, number: int) -> bool:
        """Do one row. Returns False if the run has stopped."""
        with self._turn(), self._stopping(run):
            order, key = await in_thread(lambda: self._order(run)), row_key(run, number)
            info, stored = await in_thread(lambda: (find_run(self.store, run), self.store.read([key])))
            if info.status != "running":
                return False
            settings = Settings(**order.options() | {"listener": self._listener})
            if order.terms is None:
                outcome = await self._outcome(run, number, order, stored[key], settings, info.updated)
                await in_thread(lambda: self.store.save_result(run, outcome_name(number), outcome))
                return True
            runner = self._strategy_runner(order.terms, info.updated)
            async with join_run(run, f"problem {number}", settings) as part:
                attempts = await runner.attempts(part, number, Problem(**stored[key]))
            self._streak(run, info.updated, order.size).add(attempts)
            return True
        return False

    async def _outcome(
        self, run: str, number: int, order: Order, row: Json, settings: Settings, submitted: float
    ) -> Json:
        if "probe" in order.work:
            async with join_run(run, f"problem {number}", settings) as part:
                outcome = await probed_or_why(part, number, Prober.from_json(row, **order.work["probe"]))
            return outcome if isinstance(outcome, str) else outcome.to_json()
        # Each row is a run of its own, so that its side effects are the same ones as on a single machine.
        shares = {name: getattr(settings, name) for name in ("max_requests", "max_tokens", "max_dollars")}
        settings = replace(settings, **{name: type(b)(b / order.size) for name, b in shares.items() if b is not None})
        reference = order.work["each"]
        flow = self._flow(reference, submitted)
        try:
            result = outcome_as_json(await run_flow(flow, row, settings, reference, reference))
        except (StoreError, LeaseError):
            raise
        except Exception as error:
            result = outcome_as_json(error)
        await in_thread(lambda: self.store.write(run, [], Usage(**result.get("usage", {}))))
        return result

    @activity.defn(name=workflows.REPORT)
    async def report(self, run: str) -> None:
        def write() -> None:
            info, order = find_run(self.store, run), self._order(run)
            if order.terms is None:
                self.store.set_status(run, "completed")
                return
            runner, streak = self._strategy_runner(order.terms, info.updated), FailureStreak(order.size)
            # Workers that shared a small eval have each seen too few of its failures to stop it.
            for number in range(min(order.size, MOST_FAILURES_IN_A_ROW)):
                if attempts := runner.stored(self.store, run, number):
                    streak.add(attempts)
            report = report_of(self.store, run, info.model, order.terms, info.spent, time.time() - info.created)
            self.store.save_result(run, REPORT, report.to_stored())
            self.store.set_status(run, "completed")

        with self._turn(), self._stopping(run):
            await in_thread(write)

    @activity.defn(name=workflows.ADVANCE)
    async def advance(self, run: str) -> tuple[bool, float | None]:
        """Advance a process. Returns whether it goes on, and when its next timer is due."""
        with self._turn(), self._stopping(run):
            options = (await in_thread(lambda: self._order(run))).options()
            options |= {"store": self._location, "listener": self._listener}
            try:
                status = await processes.advance(run, **options)
            except Paused:  # its other timers still count; a new order wakes the step that paused
                status = await in_thread(lambda: processes.status(run, store=self._location))
            if status.status in ("running", "waiting"):
                return True, status.wake_at
        return False, None

    def _order(self, run: str) -> Order:
        if (order := Order.find(self.store, run)) is None:
            raise StoreError(f"Run {run} is not in this worker's store. Give each store a --queue of its own.")
        return order

    @contextlib.contextmanager
    def _stopping(self, run: str) -> Iterator[None]:
        try:
            yield
        except (StoreError, LeaseError) as error:
            self._listener.notice(str(error))
            raise
        except Exception as error:
            reason = str(error) if isinstance(error, ThoughtdagError) else describe_exception(error)
            self.store.set_status(run, status_after(error), reason)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        async def beat() -> None:
            while True:
                await asyncio.sleep(workflows.HEARTBEAT_SECONDS / 5)
                activity.heartbeat()

        # Temporal's own clock orders the turns, across attempts and across a workflow that is started again.
        number = int(activity.info().current_attempt_scheduled_time.timestamp() * 1e6)
        current_turn.set(QueueTurn(number, self._resources))
        beating = asyncio.create_task(beat())
        try:
            yield
        finally:
            beating.cancel()


def _strategy_runner(terms: EvalTerms, submitted: float) -> StrategyRunner:
    """Cached by the time of submission too, so that a user's strategy file is read again for each."""
    return StrategyRunner(
        terms.task,
        terms.strategies,
        terms.samples,
        Method(terms.grader, terms.checks, analyses=terms.analyses),
        terms.cluster,
    )


def _flow(reference: str, submitted: float) -> object:
    return load(reference)


def _streak(run: str, submitted: float, problems: int) -> FailureStreak:
    """This worker's count of failures in a row, cached for each submission of a run."""
    return FailureStreak(problems)
