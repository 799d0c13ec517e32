"""Samples by key: from the journal where they are recorded, else from the model, and then into the journal."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from thoughtdag.errors import ModelError, Paused, StoreError
from thoughtdag.graph import Json
from thoughtdag.graph.values import digest
from thoughtdag.models.base import Adapted, Model, Reply, Request, TryAgain
from thoughtdag.runtime.claims import Claims
from thoughtdag.runtime.journal import Journal
from thoughtdag.runtime.limits import Budget, Slots
from thoughtdag.runtime.retries import Backoff, will_wait
from thoughtdag.runtime.samples import Sample, question_key, respelled, sample_key, samples_of, server_seed
from thoughtdag.runtime.settings import Settings
from thoughtdag.runtime.store import Entry
from thoughtdag.runtime.usage import Usage
from thoughtdag.threads import in_thread, together

FIRST_WAIT = 0.25
_MOST_ADAPTATIONS = 20


@dataclass(slots=True)
class Ledger:
    """One piece of work's share of a run: the samples that it used, by key, and what it spent on them."""

    samples: dict[str, Sample] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)


@dataclass(slots=True)
class _Call:
    request: Request
    keys: Sequence[str]
    ledger: Ledger


class Sampler:
    """Cancelling a draw drops its unsent requests. Those already sent are paid for, so they run on and are kept."""

    def __init__(self, model: Model, journal: Journal, settings: Settings, slots: Slots | None = None) -> None:
        self.model = model
        self.concurrency = settings.concurrency or model.concurrency
        self.usage = Usage()
        self.drawn: set[str] = set()
        """The keys of the empty samples that came in this invocation, and not from the journal."""
        self._journal, self._settings = journal, settings
        self._claims = Claims(journal, model, settings)
        self._announced = 0.0
        self._slots = slots or Slots(self.concurrency)
        self._budget = Budget(journal, settings.max_requests, settings.max_tokens)
        self._asking: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._in_flight: set[asyncio.Task[None]] = set()
        self._starting: asyncio.Task[None] | None = None

    async def draw(
        self, request: Request, indices: Sequence[int], scope: tuple[str, ...], ledger: Ledger, sent: Request
    ) -> list[str]:
        """Put these samples of a request into the ledger, and return their keys. `sent` is what a retry makes of it."""
        forms = filter(None, [request, respelled(request)])
        questions = [question_key(self.model.identity, form, self._settings.seed, scope) for form in forms]
        keys = [sample_key(questions[0], index) for index in indices]
        # Whoever asks the same question second finds the first one's samples recorded.
        async with self._asking.setdefault((min(questions), sent.messages[-1].content), asyncio.Lock()):
            await self._replay(keys, ledger)
            for question in questions[1:]:
                others = {
                    k: sample_key(question, i) for k, i in zip(keys, indices, strict=True) if k not in ledger.samples
                }
                await self._replay(list(others.values()), ledger)
                keys = [others[key] if others.get(key) in ledger.samples else key for key in keys]
            await self._fetch(sent, keys, ledger)
        return keys

    async def finish(self, *, abandon: bool) -> None:
        """Wait for the requests in flight to be recorded or, with `abandon`, drop them."""
        try:
            if self._in_flight and not abandon:
                await asyncio.wait(self._in_flight)
        finally:
            tasks = [*self._in_flight, *filter(None, [self._starting])]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._claims.close()

    async def _replay(self, keys: Sequence[str], ledger: Ledger) -> bool:
        if recorded := await self._journal.read([key for key in keys if key not in ledger.samples]):
            ledger.samples |= {key: self._decode(value) for key, value in recorded.items()}
            self._count(ledger, Usage(replayed=len(recorded)))
        return bool(recorded)

    async def _fetch(self, request: Request, keys: Sequence[str], ledger: Ledger) -> None:
        missing = [key for key in keys if key not in ledger.samples]
        if not missing:
            return
        if self._settings.offline:
            raise Paused("Paused: the journal lacks a sample that this run needs. Run again without --offline.")
        size = self.model.batch_size(len(missing))
        calls = [_Call(request, missing[at : at + size], ledger) for at in range(0, len(missing), size)]
        await together(self._persist(call) for call in calls)

    async def _persist(self, call: _Call) -> None:
        """Make a call, and try again for as long as that may help."""
        adaptations, backoff = 0, Backoff(self.model.name, FIRST_WAIT, self._settings.patience)
        while True:
            try:
                await self._send(call)
            except Adapted as refusal:
                adaptations += 1
                if adaptations > _MOST_ADAPTATIONS:
                    raise ModelError(f"{self.model.name} refuses every form of the request: {refusal}") from None
            except TryAgain as failure:
                wait = backoff.wait_after(failure)
                self._announce(failure, wait, backoff.failures)
                await asyncio.sleep(wait)
            else:
                break
        await self._fetch(call.request, call.keys, call.ledger)  # those that the server left out

    def _announce(self, failure: TryAgain, wait: float, failures: int) -> None:
        if (failure.after or 0) >= 1:
            if (now := time.monotonic()) > self._announced:  # once for all the requests that wait together
                self._announced = now + wait - 0.5
                self._settings.listener.notice(f"{self.model.name}: {failure}; waiting {wait:,.0f} s, as it asks.")
        elif failures == 2:
            self._settings.listener.notice(f"{self.model.name}: {failure}; trying again.")

    async def _send(self, call: _Call) -> None:
        """One attempt, once there is room for it, unless the call has meanwhile proved too large or been made."""
        is_shared = await self._claims.take(call.keys[0], self._slots)
        try:
            is_too_large = len(call.keys) > self.model.batch_size(len(call.keys))
            if is_too_large or (is_shared and await self._replay(call.keys, call.ledger)):
                self._let_go(call)
                return
            self._budget.check()  # first, so that a spent budget loads no model
            await self._started()
            await self._journal.confirm()
            await self._budget.reserve(call.request, len(call.keys))
        except BaseException:
            self._let_go(call)
            raise
        attempt = asyncio.create_task(self._attempt(call))
        self._in_flight.add(attempt)
        attempt.add_done_callback(self._landed)
        await asyncio.shield(attempt)

    def _let_go(self, call: _Call) -> None:
        self._claims.release(call.keys[0])
        self._slots.release()

    def _landed(self, attempt: asyncio.Task[None]) -> None:
        self._in_flight.discard(attempt)
        if not attempt.cancelled():
            attempt.exception()  # whoever was waiting for it may have left

    async def _attempt(self, call: _Call) -> None:
        try:
            try:
                started, limits = time.time(), dict(self.model.limits)
                outcome = await self._ask(call)
            finally:
                self._budget.settle(call.request, len(call.keys))
            learnt = [] if self.model.limits == limits else [self._limits_entry()]
            await self._record(call, outcome, started, learnt)
            if outcome.failure and not outcome.completions:
                raise outcome.failure
        finally:
            # Only now: a crash must never find more unrecorded replies than the limit on concurrency.
            self._let_go(call)

    async def _started(self) -> None:
        if self._starting is None:
            self._starting = asyncio.create_task(self._start())
        if not self._starting.done():
            await asyncio.wait([self._starting])
        self._starting.result()

    async def _start(self) -> None:
        journal = self._journal
        for entry in await in_thread(lambda: list(journal.store.entries(journal.run, "limits"))):
            if entry.value["model"] == self.model.identity:
                self.model.limits |= entry.value["limits"]
        await self.model.start()

    async def _ask(self, call: _Call) -> Reply:
        listener, seconds = self._settings.listener, self._settings.timeout or self.model.timeout
        sent_at, streamed = asyncio.get_running_loop().time(), set()

        def on_text(position: int, piece: str) -> None:
            streamed.add(position)
            listener.text(call.keys[position], piece)

        try:
            try:
                async with asyncio.timeout(seconds) as deadline:
                    reply = await self.model.complete(call.request, len(call.keys), server_seed(call.keys[0]), on_text)
            except TimeoutError:
                if not deadline.expired():
                    raise
                raise TryAgain(f"no reply within {seconds:g} s (see --timeout)", attempts=3) from None
            if not streamed:
                for position, completion in enumerate(reply.completions):
                    on_text(position, completion.text)
        except (TryAgain, ModelError, Adapted) as failure:
            reply = Reply((), 0, 0, failure=failure)
        finally:
            for position in streamed:
                listener.finished(call.keys[position])
        if isinstance(reply.failure, TryAgain):
            after = reply.failure.after
            self._slots.overloaded(sent_at, after if after and will_wait(after, self._settings.patience) else None)
        elif reply.completions:
            self._slots.succeeded()
        return reply

    async def _record(self, call: _Call, reply: Reply, started: float, learnt: list[Entry]) -> None:
        samples = samples_of(reply, started, time.time() - started)
        entries = [Entry(key, "sample", sample.to_json()) for key, sample in zip(call.keys, samples, strict=False)]
        spent = Usage(1, len(samples), reply.input_tokens, reply.output_tokens)
        if reply.failure:  # under a key of its own, so that it is never replayed
            failure = {"samples": list(call.keys[len(samples) :]), "reason": str(reply.failure), "at": started}
            learnt = [Entry(uuid.uuid4().hex, "failure", failure), *learnt]
        stored = await self._write(call, entries + learnt, spent)
        # If another process recorded a key first, its sample stands.
        for entry, ours in zip(entries, samples, strict=True):
            if not ours.text.strip():
                self.drawn.add(entry.key)
            won = stored[entry.key] is entry.value
            call.ledger.samples[entry.key] = ours if won else self._decode(stored[entry.key])

    def _write(self, call: _Call, entries: list[Entry], spent: Usage) -> Awaitable[Mapping[str, Json]]:
        self._count(call.ledger, spent)
        return self._journal.write(entries, spent)

    def _count(self, ledger: Ledger, usage: Usage) -> None:
        ledger.usage += usage
        self.usage += usage

    def _limits_entry(self) -> Entry:
        value = {"model": self.model.identity, "limits": dict(self.model.limits)}
        return Entry(digest("limits", self._journal.run, value), "limits", value)

    def _decode(self, stored: Json) -> Sample:
        try:
            return Sample(**stored)
        except TypeError as error:
            raise StoreError(f"The store {self._journal.store.location} is damaged: a sample is not whole.") from error
