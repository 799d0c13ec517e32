"""A run: one piece of work with its journal and its model, from opening to its last status."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import asdict, dataclass, replace

from thoughtdag.errors import InputError, LeaseError, Paused, StoreError, ThoughtdagError
from thoughtdag.events import Listener
from thoughtdag.graph import Json
from thoughtdag.graph.values import digest
from thoughtdag.models import ModelChoice
from thoughtdag.models.base import ModelClient
from thoughtdag.runtime.budgets import Budget
from thoughtdag.runtime.effects import Effects
from thoughtdag.runtime.journal import Journal
from thoughtdag.runtime.queue_turns import current_turn
from thoughtdag.runtime.resources import Endpoint, Resources
from thoughtdag.runtime.run_versions import RunVersion, find_edition, known_edition
from thoughtdag.runtime.sampler import Sampler
from thoughtdag.runtime.settings import Settings
from thoughtdag.runtime.storage.store import RunInfo, Store, StoreChoice, has_ended, open_store, this_process
from thoughtdag.runtime.usage import Usage
from thoughtdag.text import shorten
from thoughtdag.threads import in_thread

STATUSES = ("running", "completed", "paused", "failed", "interrupted", "waiting", "aborted", "cancelled")


@dataclass(frozen=True)
class Definition:
    """What tells runs of one shape apart."""

    digest: str
    is_unedited: Callable[["Run"], Awaitable[bool]]
    """Given a run of version 0.1, offline: whether it had this definition."""


class _Notices:
    def __init__(self, listener: Listener) -> None:
        self._listener, self._said = listener, set[str]()

    def __call__(self, message: str, subject: str = "") -> None:
        """Say something once, or once for its subject."""
        if (said := subject or message) not in self._said:
            self._said.add(said)
            self._listener.notice(message)


class Run:
    """One invocation of a run: its journal, its side effects, and a sampler for each model that it asks."""

    def __init__(
        self,
        info: RunInfo,
        edition: RunVersion,
        store: Store,
        model: Endpoint,
        settings: Settings,
        resources: Resources,
    ) -> None:
        turn = current_turn.get()
        self.id, self.edition, self.settings = info.run, edition, settings
        self.journal = journal = Journal(store, info.run, info.spent, turn.number if turn else 0)
        self.notice = _Notices(settings.listener)
        self.effects = Effects(journal, self.notice, inherited=edition.inherited)
        self.outcome = "completed"
        """The status to record if the work ends without an exception."""
        self._resources = resources
        self._budgets = Budget.of("run", settings, lambda: journal.spent) + resources.budgets
        self.sampler = self._sampler_at(model)
        """That of the run's own model."""
        self._samplers: dict[object, tuple[ModelChoice, Sampler]] = {None: (None, self.sampler)}

    @property
    def usage(self) -> Usage:
        return sum((sampler.usage for _, sampler in self._samplers.values()), Usage())

    async def sampler_for(self, model: ModelChoice) -> Sampler:
        """None stands for the run's own model."""
        key = model if model is None or isinstance(model, str) else id(model)  # the table keeps it, and so its id
        if key not in self._samplers:
            async with self._resources.lock((id(self), key)):
                if key not in self._samplers:
                    endpoint = await self._resources.settled(self._resources.endpoint(model))
                    self._samplers[key] = model, self._sampler_at(endpoint)
        return self._samplers[key][1]

    async def save(self, name: str, result: Json) -> None:
        await in_thread(lambda: self.journal.store.save_result(self.id, name, result, self.journal.lease))

    async def close(self, *, abandon: bool) -> None:
        """Replies in flight are paid for, so this waits for them, unless told to `abandon` them."""
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self.journal.close)
            samplers = [sampler for _, sampler in self._samplers.values()]
            for sampler in samplers:
                stack.push_async_callback(sampler.close)
            for sampler in () if abandon else samplers:
                await sampler.finish()

    def _sampler_at(self, endpoint: Endpoint) -> Sampler:
        return Sampler(endpoint, self.journal, self.settings, self._resources, self._budgets)


def run_id(kind: str, identity: Json, model: ModelClient, settings: Settings) -> str:
    """Limits are no part of it."""
    return digest(kind, identity, model.identity, settings.seed, *filter(None, [settings.reply_options]), length=12)


async def edition_of(
    family: str, definition: Definition, model: Endpoint, settings: Settings, resources: Resources
) -> RunVersion:
    store = await resources.store()

    async def is_unedited() -> bool:
        offline = replace(settings, offline=True, listener=_Silence())
        old = Run(RunInfo(family, "", ""), RunVersion(family, family, True), store, model, offline, Resources(offline))
        try:
            return await definition.is_unedited(old)
        finally:
            await old.journal.close()

    defined = digest(definition.digest, model.client.identity)
    return await find_edition(store, family, defined, is_unedited, settings.listener)


@contextlib.asynccontextmanager
async def open_run(
    kind: str,
    title: str,
    identity: Json,
    settings: Settings,
    *,
    id: str | None = None,
    definition: Definition | None = None,
) -> AsyncIterator[Run]:
    """Begin or resume the run that `identity`, the model, the seed and the reply options name; record how it ends."""
    async with resources_for(settings) as resources:
        model = resources.endpoint(settings.model)
        id = id or run_id(kind, identity, model.client, settings)
        async with resources.opening():
            store, model = await resources.store(), await resources.settled(model)
            edition = await edition_of(id, definition, model, settings, resources) if definition else RunVersion(id, id)
            await resources.count_earlier(edition.run)
        begun = RunInfo(edition.run, kind, shorten(title, 200), model.client.name, runner=this_process())
        # In a session, the same run twice takes turns: the second replays the first, and does not meet its lease.
        async with resources.lock(edition.run) if settings.resources else contextlib.nullcontext():
            run = Run(await in_thread(lambda: store.begin(begun)), edition, store, model, settings, resources)
            try:
                async with _winding_down(run):
                    yield run
            except BaseException as error:
                _record_failure(run, error)
                raise
            else:
                await in_thread(lambda: store.set_status(run.id, run.outcome, lease=run.journal.lease))
            finally:
                run.journal.release()


@contextlib.asynccontextmanager
async def join_run(id: str, part: str, settings: Settings) -> AsyncIterator[Run]:
    """Work on one part of a run that others work on too, under a lease on that part. Its status is left alone."""
    async with resources_for(settings) as resources:
        store = await resources.store()
        edition = await in_thread(lambda: known_edition(store, id))
        run = Run(RunInfo(id, "", ""), edition, store, resources.endpoint(settings.model), settings, resources)
        async with _winding_down(run):
            await run.journal.hold(part)
            yield run


@contextlib.asynccontextmanager
async def resources_for(settings: Settings) -> AsyncIterator[Resources]:
    """The session's or the worker's. Any other run is a session of one."""
    turn = current_turn.get()
    shared = settings.resources or (turn.resources if turn else None)
    if shared and shared.loop is asyncio.get_running_loop():
        yield shared
    else:
        async with contextlib.aclosing(Resources(settings)) as own:
            yield own


class _Silence(Listener):
    def notice(self, message: str) -> None:
        pass


@contextlib.asynccontextmanager
async def _winding_down(run: Run) -> AsyncIterator[None]:
    abandon = False
    try:
        yield
    except BaseException as error:  # we are told to stop, or could not record what is in flight
        abandon = isinstance(error, StoreError | LeaseError) or not isinstance(error, Exception)
        raise
    finally:
        await run.close(abandon=abandon)


def status_after(error: BaseException) -> str:
    return "paused" if isinstance(error, Paused) else "failed" if isinstance(error, Exception) else "interrupted"


def _record_failure(run: Run, error: BaseException) -> None:
    status = status_after(error)
    if isinstance(error, ThoughtdagError):
        error.details |= {"run": run.id, "status": status, "usage": asdict(run.usage)}
    if not isinstance(error, LeaseError):  # then the status is the other holder's to set
        with contextlib.suppress(StoreError, LeaseError):  # the first error says more
            run.journal.store.set_status(run.id, status, shorten(str(error), 500) or None, run.journal.lease)


def runs(store: StoreChoice = None, *, status: str | None = None, text: str | None = None) -> list[RunInfo]:
    """The runs in a store, latest first.

    Args:
        store: A path or a URL. By default, the usual store.
        status: Only those with this status, or with one of several, as in `failed,paused`.
        text: Only those that have each of these words in their title, id, kind, model or error, in any case.

    Raises:
        InputError: The status is none that a run can have.

    Example:
        >>> runs(":memory:", status="failed", text="invoice")
        []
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
        return list(filter(matches, map(_as_it_stands, opened.runs())))


def find_run(store: Store, name: str) -> RunInfo:
    """The run with this id, or the only one whose id starts so."""
    found = store.runs(name) if name else []
    matches = [info for info in found if info.run == name] or found
    if len(matches) != 1:
        problem = "Several runs start with" if matches else "There is no run"
        raise InputError(f"{problem} {name!r}. `thoughtdag runs` lists them; check --store too.")
    return _as_it_stands(matches[0])


def _as_it_stands(info: RunInfo) -> RunInfo:
    """A process that was killed could not say so."""
    return replace(info, status="interrupted") if info.status == "running" and has_ended(info.runner) else info
