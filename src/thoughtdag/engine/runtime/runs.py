"""The life cycle of a run: opening or resuming it, recording its status, and listing the runs in a store."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import asdict, replace
from typing import TypeVar

from thoughtdag.common.events import Listener
from thoughtdag.common.redaction import redacted
from thoughtdag.common.strings import shorten
from thoughtdag.common.threads import in_thread, is_own_loop
from thoughtdag.engine.models import ModelChoice
from thoughtdag.engine.runtime import migration
from thoughtdag.engine.runtime.budgets import Budget
from thoughtdag.engine.runtime.effects import Effects
from thoughtdag.engine.runtime.journal import Journal
from thoughtdag.engine.runtime.queue_turns import current_turn
from thoughtdag.engine.runtime.resources import Endpoint, Resources
from thoughtdag.engine.runtime.run_versions import RunVersion, find_version, known_version
from thoughtdag.engine.runtime.sampler import Sampler
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import RunInfo, Store, StoreChoice, has_ended, open_store, this_process
from thoughtdag.errors import InputError, LeaseError, Paused, StoreError, ThoughtdagError, describe_exception
from thoughtdag.graph import Json
from thoughtdag.graph.samples import Sample
from thoughtdag.graph.usage import Usage

T = TypeVar("T")

STATUSES = ("running", "completed", "paused", "failed", "interrupted", "waiting", "aborted", "cancelled")


class _Notices:
    def __init__(self, listener: Listener) -> None:
        self._listener, self._said = listener, set[str]()

    def __call__(self, message: str, subject: str = "") -> None:
        """Send a notice, unless the same message, or one on the same subject, has been sent."""
        if (said := subject or message) not in self._said:
            self._said.add(said)
            self._listener.notice(message)


class Run:
    """One invocation of a run: its journal, its side effects, and a sampler for each model that it asks."""

    def __init__(
        self,
        info: RunInfo,
        version: RunVersion,
        store: Store,
        model: Endpoint,
        settings: Settings,
        resources: Resources,
    ) -> None:
        turn = current_turn.get()
        self.id, self.version, self.settings = info.run, version, settings
        self.journal = journal = Journal(store, info.run, info.spent, turn.number if turn else 0, version.family)
        self.notice = _Notices(settings.listener)
        self.effects = Effects(journal, version, self.notice)
        self.outcome = "completed"
        """The status to record if the work ends without an exception."""
        self._resources = resources
        self._adopted: Mapping[str, Sample] = {}
        self._budgets = Budget.of("run", settings, lambda: journal.spent) + resources.budgets
        self.sampler = self._sampler_at(model)
        """The sampler of the run's own model."""
        self._samplers: dict[object, tuple[ModelChoice, Sampler]] = {None: (None, self.sampler)}

    @property
    def usage(self) -> Usage:
        return sum((sampler.usage for _, sampler in self._samplers.values()), Usage())

    def sampler_for(self, model: ModelChoice) -> Sampler:
        """None stands for the run's own model."""
        key = model if model is None or isinstance(model, str) else id(model)  # the table keeps it, and so its id
        if key not in self._samplers:
            self._samplers[key] = model, self._sampler_at(self._resources.endpoint(model))
        return self._samplers[key][1]

    def adopt(self, samples: Mapping[str, Sample]) -> None:
        """Replay the samples of a run that this one revises, also those of models with no name."""
        self._adopted = samples
        self.sampler.adopt(samples)

    async def save(self, name: str, result: Json) -> None:
        store = self.journal.store
        if self.version.resumes_old_run:
            async with self.effects.lock("old results"):
                if copy := await in_thread(lambda: migration.keep_if_replaced(store, self.id, name, result)):
                    self.notice(f"Run {self.id} has changed since it was stored. What it held is kept as run {copy}.")
        await _keep_books(store, lambda: store.save_result(self.id, name, result, self.journal.lease))

    async def close(self, *, abandon: bool) -> None:
        """Close the run. Replies in flight are paid for, so it waits for them unless `abandon` is set."""
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self.journal.close)
            samplers = [sampler for _, sampler in self._samplers.values()]
            for sampler in samplers:
                stack.push_async_callback(sampler.close)
            if not abandon:
                for sampler in samplers:
                    await sampler.finish()

    def _sampler_at(self, endpoint: Endpoint) -> Sampler:
        sampler = Sampler(endpoint, self.journal, self.settings, self._resources, self._budgets)
        sampler.adopt(self._adopted)
        return sampler


@contextlib.asynccontextmanager
async def open_run(
    kind: str,
    title: str,
    identity: Json,
    settings: Settings,
    *,
    id: str | None = None,
    definition: str = "",
) -> AsyncIterator[Run]:
    """Begin or resume the run with this `id`, or else the one that `find_version` gives. Record how it ends."""
    async with resources_for(settings) as resources:
        model = resources.endpoint(settings.model)
        async with resources.opening():
            store = await resources.store()
            if id:
                version = await in_thread(lambda: known_version(store, id))
            else:
                version = await _keep_books(
                    store, lambda: find_version(store, kind, identity, definition, model.client, settings)
                )
            await resources.count_earlier(version.run)
        begun = RunInfo(version.run, kind, shorten(title, 200), model.client.name, runner=this_process())
        # In a session, the same run twice takes turns: the second replays the first, and does not meet its lease.
        async with resources.lock(version.run) if settings.resources else contextlib.nullcontext():
            run = Run(await _keep_books(store, lambda: store.begin(begun)), version, store, model, settings, resources)
            try:
                async with _closing_run(run):
                    yield run
            except BaseException as error:
                _record_failure(run, error)
                raise
            else:
                await _keep_books(store, lambda: store.set_status(run.id, run.outcome, lease=run.journal.lease))
            finally:
                run.journal.release()


@contextlib.asynccontextmanager
async def join_run(id: str, part: str, settings: Settings) -> AsyncIterator[Run]:
    """Work on one part of a run that others work on too, under a lease on that part. Its status is left alone."""
    async with resources_for(settings) as resources:
        store = await resources.store()
        version = await in_thread(lambda: known_version(store, id))
        run = Run(RunInfo(id, "", ""), version, store, resources.endpoint(settings.model), settings, resources)
        async with _closing_run(run):
            await run.journal.hold(part)
            yield run


@contextlib.asynccontextmanager
async def resources_for(settings: Settings) -> AsyncIterator[Resources]:
    """The resources of the session or the worker, or else new ones for this run alone."""
    turn = current_turn.get()
    shared = settings.resources or (turn.resources if turn else None)
    if shared and shared.loop is asyncio.get_running_loop():
        yield shared
    else:
        async with contextlib.aclosing(Resources(settings)) as own:
            yield own


@contextlib.asynccontextmanager
async def _closing_run(run: Run) -> AsyncIterator[None]:
    abandon = False
    try:
        yield
    except BaseException as error:  # interrupted, or unable to record what is in flight
        abandon = isinstance(error, StoreError | LeaseError) or not isinstance(error, Exception)
        raise
    finally:
        await run.close(abandon=abandon)


async def _keep_books(store: Store, work: Callable[[], T]) -> T:
    """Write one row. In a local store that costs less than a switch of threads, but it must not hold a user's loop."""
    return work() if store.reads_are_instant and is_own_loop() else await in_thread(work)


def status_after(error: BaseException) -> str:
    return "paused" if isinstance(error, Paused) else "failed" if isinstance(error, Exception) else "interrupted"


def reason_of(error: BaseException) -> str:
    """Our own errors explain themselves. Any other needs its type and its place."""
    is_foreign = isinstance(error, Exception) and not isinstance(error, ThoughtdagError)
    return describe_exception(error) if is_foreign else redacted(str(error))


def _record_failure(run: Run, error: BaseException) -> None:
    status = status_after(error)
    if isinstance(error, ThoughtdagError):
        error.details |= {"run": run.id, "status": status, "usage": asdict(run.usage)}
    if not isinstance(error, LeaseError):  # then the status is the other holder's to set
        with contextlib.suppress(StoreError, LeaseError):  # the first error says more
            run.journal.store.set_status(run.id, status, shorten(reason_of(error), 500) or None, run.journal.lease)


def runs(store: StoreChoice = None, *, status: str | None = None, text: str | None = None) -> list[RunInfo]:
    """List the runs in a store, as `thoughtdag runs` does.

    Args:
        store: A path or a URL. By default $THOUGHTDAG_STORE, else `.thoughtdag/store.db`.
        status: Only those with this status, or with one of several, as in `failed,paused`.
        text: Only those that have each of these words in their title, id, kind, model or error, in any case.

    Returns:
        The runs, most recently updated first.

    Raises:
        InputError: The status is none that a run can have.
        StoreError: The store cannot be read.

    Example:
        >>> solution = solve("6 * 7?", "cot", model=lambda text: "The answer is 42.", store="runs.db")
        >>> [run.title for run in runs("runs.db", status="completed")]
        ['cot: 6 * 7?']
    """
    wanted, words = (
        [each.strip() for each in (status or "").lower().split(",") if each.strip()],
        (text or "").casefold().split(),
    )
    if unknown := [each for each in wanted if each not in STATUSES]:
        raise InputError(f"No run has the status {unknown[0]!r}. Choose from {', '.join(STATUSES)}.")

    def matches(info: RunInfo) -> bool:
        searched = " ".join([info.run, info.kind, info.title, info.model, info.error or ""]).casefold()
        return (not wanted or info.status in wanted) and all(word in searched for word in words)

    with contextlib.closing(open_store(store, create=False)) as opened:
        return list(filter(matches, map(_with_true_status, opened.runs())))


def find_run(store: Store, name: str) -> RunInfo:
    """The run with this id, or the only one whose id starts so."""
    found = store.runs(name) if name else []
    matches = [info for info in found if info.run == name] or found
    if len(matches) != 1:
        problem = "Several runs start with" if matches else "There is no run"
        raise InputError(f"{problem} {name!r}. `thoughtdag runs` lists them; check --store too.")
    return _with_true_status(matches[0])


def _with_true_status(info: RunInfo) -> RunInfo:
    """A run whose process was killed is still stored as running; report it as interrupted."""
    return replace(info, status="interrupted") if info.status == "running" and has_ended(info.runner) else info
