"""A run: one piece of work with its journal and its model, from opening to its last status."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import asdict, dataclass, field, replace

from thoughtdag.errors import InputError, LeaseError, Paused, StoreError, ThoughtdagError
from thoughtdag.events import Listener
from thoughtdag.graph import Json
from thoughtdag.graph.values import digest
from thoughtdag.models import open_model
from thoughtdag.models.base import Model
from thoughtdag.runtime.editions import Edition, find_edition, known_edition, settle_identity
from thoughtdag.runtime.effects import Effects
from thoughtdag.runtime.journal import Journal
from thoughtdag.runtime.sampler import Sampler
from thoughtdag.runtime.settings import Settings
from thoughtdag.runtime.store import RunInfo, Store, StoreChoice, has_ended, open_store, this_process
from thoughtdag.runtime.turns import current_turn
from thoughtdag.text import shorten
from thoughtdag.threads import in_thread


@dataclass(frozen=True)
class Definition:
    """What tells runs of one shape apart."""

    digest: str
    is_unedited: Callable[["Run"], Awaitable[bool]]
    """Given a run of version 0.1, offline: whether it had this definition."""


@dataclass
class Run:
    id: str
    journal: Journal
    sampler: Sampler
    settings: Settings
    family: str
    """The id that this run shares with those of its edited forms."""
    effects: Effects
    outcome: str = "completed"
    """The status to record if the work ends without an exception."""
    _said: set[str] = field(default_factory=set)

    def notice(self, message: str, subject: str = "") -> None:
        """Say something once, or once for its subject."""
        if (said := subject or message) not in self._said:
            self._said.add(said)
            self.settings.listener.notice(message)

    async def save(self, name: str, result: Json) -> None:
        await in_thread(lambda: self.journal.store.save_result(self.id, name, result, self.journal.lease))


def run_id(kind: str, identity: Json, model: Model, seed: int) -> str:
    """Limits are no part of it."""
    return digest(kind, identity, model.identity, seed, length=12)


async def edition_of(store: Store, family: str, definition: Definition, model: Model, settings: Settings) -> Edition:
    async def is_unedited() -> bool:
        offline = replace(settings, offline=True, listener=_Silence())
        old = _assemble(store, RunInfo(family, "", ""), Edition(family, family), model, offline)
        try:
            return await definition.is_unedited(old)
        finally:
            await old.journal.close()

    return await find_edition(store, family, digest(definition.digest, model.identity), is_unedited, settings.listener)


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
    """Begin or resume the run that `identity`, the model and the seed name, and record how it ends."""
    model = open_model(settings.model, settings.listener)
    id = id or run_id(kind, identity, model, settings.seed)
    with contextlib.closing(open_store(settings.store)) as store:
        if model.details:
            await in_thread(lambda: settle_identity(store, model, settings.listener))
        edition = await edition_of(store, id, definition, model, settings) if definition else Edition(id, id)
        begun = RunInfo(edition.run, kind, shorten(title, 200), model.name, runner=this_process())
        run = _assemble(store, await in_thread(lambda: store.begin(begun)), edition, model, settings)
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
async def join_run(store: Store, id: str, part: str, settings: Settings) -> AsyncIterator[Run]:
    """Work on one part of a run that others work on too, under a lease on that part. Its status is left alone."""
    edition = await in_thread(lambda: known_edition(store, id))
    run = _assemble(store, RunInfo(id, "", ""), edition, open_model(settings.model, settings.listener), settings)
    async with _winding_down(run):
        await run.journal.hold(part)
        yield run


def _assemble(store: Store, info: RunInfo, edition: Edition, model: Model, settings: Settings) -> Run:
    turn = current_turn.get()
    journal = Journal(store, info.run, info.spent, turn.number if turn else 0)
    model = turn.models.setdefault(model.identity, model) if turn else model
    sampler = Sampler(model, journal, settings, turn.slots if turn else None)
    effects = Effects(journal, lambda message: run.notice(message), inherited=edition.inherited)
    run = Run(info.run, journal, sampler, settings, edition.family, effects)
    return run


class _Silence(Listener):
    def notice(self, message: str) -> None:
        pass


@contextlib.asynccontextmanager
async def _winding_down(run: Run) -> AsyncIterator[None]:
    """Replies in flight are paid for, so wait for them, unless we are told to stop or cannot record them."""
    abandon = False
    try:
        yield
    except BaseException as error:
        abandon = isinstance(error, StoreError | LeaseError) or not isinstance(error, Exception)
        raise
    finally:
        try:
            await run.sampler.finish(abandon=abandon)
            if current_turn.get() is None:
                await run.sampler.model.close()
        finally:
            await run.journal.close()


def status_after(error: BaseException) -> str:
    return "paused" if isinstance(error, Paused) else "failed" if isinstance(error, Exception) else "interrupted"


def _record_failure(run: Run, error: BaseException) -> None:
    status = status_after(error)
    if isinstance(error, ThoughtdagError):
        error.details |= {"run": run.id, "status": status, "usage": asdict(run.sampler.usage)}
    if not isinstance(error, LeaseError):  # then the status is the other holder's to set
        with contextlib.suppress(StoreError, LeaseError):  # the first error says more
            run.journal.store.set_status(run.id, status, shorten(str(error), 500) or None, run.journal.lease)


def runs(store: StoreChoice = None) -> list[RunInfo]:
    """The runs in a store, latest first."""
    with contextlib.closing(open_store(store, create=False)) as opened:
        return [_as_it_stands(info) for info in opened.runs()]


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
