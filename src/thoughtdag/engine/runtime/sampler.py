"""`Sampler`: replays recorded samples, and requests and records the missing ones, within limits and budgets."""

import asyncio
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from thoughtdag.common.threads import together
from thoughtdag.engine.models.base import Adapted, ChatRequest, Reply, TryAgain
from thoughtdag.engine.models.prices import Price, TokenCounts
from thoughtdag.engine.runtime.budgets import Budget
from thoughtdag.engine.runtime.journal import Journal
from thoughtdag.engine.runtime.request_events import Emit, RequestProgress
from thoughtdag.engine.runtime.request_locks import RequestLocks
from thoughtdag.engine.runtime.resources import Endpoint, Resources
from thoughtdag.engine.runtime.retries import Backoff, will_wait
from thoughtdag.engine.runtime.run_versions import HOW_TO_NAME
from thoughtdag.engine.runtime.samples import question_key, repriced, respelled, sample_key, samples_of, server_seed
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.store import Entry
from thoughtdag.errors import GraphError, InputError, ModelError, Paused, StoreError
from thoughtdag.graph import Json
from thoughtdag.graph.samples import Sample, read_sample
from thoughtdag.graph.usage import Usage
from thoughtdag.graph.values import digest

FIRST_WAIT = 0.25
_MOST_ADAPTATIONS = 20


@dataclass(slots=True)
class Ledger:
    """The samples that one evaluation of a flow used, by key, and what it spent on them."""

    samples: dict[str, Sample] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)


@dataclass(slots=True)
class SampleOrder:
    """The samples that are wanted of one request, by index."""

    request: ChatRequest
    sent: ChatRequest
    """The request as it is sent, which a retry may have changed. The keys are made from `request`."""
    indices: Sequence[int]
    scope: tuple[str, ...]
    ledger: Ledger
    emit: Emit | None = None
    asked: set[str] = field(default_factory=set)
    """The keys for which a request went out, and has not failed."""


@dataclass(slots=True)
class _Call:
    order: SampleOrder
    keys: Sequence[str]
    reserved: list[tuple[Budget, Usage]] = field(default_factory=list)


class Sampler:
    """Gets samples from one model for one run.

    Cancelling `draw` drops its unsent requests. Those already sent are paid for, so they run on and are recorded.
    """

    def __init__(
        self, endpoint: Endpoint, journal: Journal, settings: Settings, resources: Resources, budgets: list[Budget]
    ) -> None:
        self.model, self.concurrency = endpoint.client, endpoint.slots.most
        self.usage = Usage()
        self.new_empty_keys: set[str] = set()
        """The keys of the empty samples that came in this invocation, and not from the journal."""
        self._endpoint, self._slots = endpoint, endpoint.slots
        self._journal, self._settings, self._resources, self._budgets = journal, settings, resources, budgets
        self._locks = RequestLocks(journal, self.model, settings)
        self._price = self._own_price = endpoint.own_price(settings.prices or {})
        self._announced = 0.0
        self._unnamed: dict[str, Json] | None = None if self.model.is_named else {}
        """What a model with no name has written. It is kept for this invocation alone, and not in the journal."""
        self._thinks = False
        self._in_flight: set[asyncio.Task[None]] = set()
        self._starting: asyncio.Task[None] | None = None

    async def draw(self, order: SampleOrder) -> list[str]:
        """Put the samples into the order's ledger, and return their keys."""
        ledger, indices = order.ledger, order.indices
        questions = self._questions(order.request, order.scope)
        keys = [sample_key(questions[0], index) for index in indices]
        # Whoever asks the same question second, in any run of the session, finds the first one's samples recorded.
        async with self._resources.lock((min(questions), order.sent.messages[-1].content)):
            await self._replay(keys, ledger)
            for question in questions[1:]:
                others = {
                    k: sample_key(question, i) for k, i in zip(keys, indices, strict=True) if k not in ledger.samples
                }
                await self._replay(list(others.values()), ledger)
                keys = [others[key] if others.get(key) in ledger.samples else key for key in keys]
            await self._fetch(order, keys)
        return keys

    async def thinks(self, effort: str | None) -> bool:
        """Whether the model thinks first: by the effort that is asked of it or, with none, by its replies so far."""
        if effort or self.model.thinks(effort):
            return self.model.thinks(effort)
        self._thinks = self._thinks or bool(await self._read([self._thinking_entry().key]))
        return self._thinks

    def adopt(self, samples: Mapping[str, Sample]) -> None:
        """Replay these samples of a run that the user has named, also if the model has no name."""
        if self._unnamed is not None:
            self._unnamed |= {key: sample.to_json() for key, sample in samples.items()}

    async def recorded(self, request: ChatRequest, indices: Sequence[int], scope: tuple[str, ...]) -> set[int]:
        """Which of these samples are recorded."""
        keys = {sample_key(question, index): index for question in self._questions(request, scope) for index in indices}
        return {keys[key] for key in await self._read(list(keys))}

    async def finish(self) -> None:
        """Wait for the requests in flight to be recorded."""
        if self._in_flight:
            await asyncio.wait(self._in_flight)

    async def close(self) -> None:
        """Drop whatever is still in flight."""
        tasks = [*self._in_flight, *filter(None, [self._starting])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._locks.close()

    def _questions(self, request: ChatRequest, scope: tuple[str, ...]) -> list[str]:
        forms = filter(None, [request, respelled(request)])
        return [question_key(self.model.identity, form, self._settings.seed, scope) for form in forms]

    async def _read(self, keys: Sequence[str]) -> dict[str, Json]:
        if self._unnamed is None:
            return await self._journal.read(keys)
        return {key: self._unnamed[key] for key in keys if key in self._unnamed}

    async def _replay(self, keys: Sequence[str], ledger: Ledger) -> bool:
        if recorded := await self._read([key for key in keys if key not in ledger.samples]):
            ledger.samples |= {key: self._decode(value) for key, value in recorded.items()}
            self._count(ledger, Usage(replayed=len(recorded)))
        return bool(recorded)

    async def _fetch(self, order: SampleOrder, keys: Sequence[str]) -> None:
        missing = [key for key in keys if key not in order.ledger.samples]
        if not missing:
            return
        if self._settings.offline and not self.model.is_named:
            raise InputError(f"{self.model.name} has no name, so none of its replies is recorded: {HOW_TO_NAME}.")
        if self._settings.offline:
            raise Paused("Paused: the journal lacks a sample that this run needs. Run again without --offline.")
        size = self.model.batch_size(len(missing))
        calls = [_Call(order, missing[at : at + size]) for at in range(0, len(missing), size)]
        await together(self._send_with_retries(call) for call in calls)

    async def _send_with_retries(self, call: _Call) -> None:
        """Make a call, retrying transient failures and requests that the client has adapted."""
        wanted = call.keys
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
        await self._fetch(call.order, wanted)  # those that the server or a budget left out

    def _announce(self, failure: TryAgain, wait: float, failures: int) -> None:
        if (failure.after or 0) >= 1:
            if (now := time.monotonic()) > self._announced:  # once for all the requests that wait together
                self._announced = now + wait - 0.5
                self._settings.listener.notice(f"{self.model.name}: {failure}; waiting {wait:,.0f} s, as it asks.")
        elif failures == 2:
            self._settings.listener.notice(f"{self.model.name}: {failure}; trying again.")

    async def _send(self, call: _Call) -> None:
        """One attempt, once there is room for it, unless the call has meanwhile proved too large or been made."""
        is_shared = await self._locks.take(call.keys[0], self._slots)
        try:
            is_too_large = len(call.keys) > self.model.batch_size(len(call.keys))
            if is_too_large or (is_shared and await self._replay(call.keys, call.order.ledger)):
                self._release(call)
                return
            await self._check_budgets()  # first, so that a spent budget loads no model
            await self._started()
            await self._journal.confirm()
            for budget in self._budgets:
                reserved = await budget.reserve(call.order.sent, len(call.keys), self._endpoint.sizes, self._price)
                call.reserved.append((budget, reserved))
                call.keys = call.keys[: reserved.samples]
        except BaseException:
            self._release(call)
            raise
        attempt = asyncio.create_task(self._attempt(call))
        self._in_flight.add(attempt)
        attempt.add_done_callback(self._forget_attempt)
        await asyncio.shield(attempt)

    async def _check_budgets(self) -> None:
        for budget in self._budgets:
            if budget.counts_dollars and not await self.price():
                raise InputError(
                    f"The price of {self.model.name} is unknown, so --max-dollars cannot be enforced. "
                    "Give it as --price IN,OUT, in dollars for a million tokens (in Python, prices=)."
                )
            await budget.wait_for_room(self._price)

    async def price(self) -> Price | None:
        self._price = self._own_price or await self._endpoint.list_price()
        return self._price

    def _settle(self, call: _Call) -> None:
        while call.reserved:
            budget, expected = call.reserved.pop()
            budget.settle(expected)

    def _release(self, call: _Call) -> None:
        self._settle(call)
        self._locks.release(call.keys[0])
        self._slots.release()

    def _forget_attempt(self, attempt: asyncio.Task[None]) -> None:
        self._in_flight.discard(attempt)
        if not attempt.cancelled():
            attempt.exception()  # whoever was waiting for it may have left

    async def _attempt(self, call: _Call) -> None:
        order, listener = call.order, self._settings.listener
        started, limits = time.time(), dict(self.model.limits)
        output = RequestProgress(listener, call.keys, order.emit, listener.streams)
        try:
            try:
                reply = await self._ask(call, output)
            except asyncio.CancelledError:
                stopped = Reply((), output.tokens_so_far(order.sent), TryAgain("the run was stopped"))
                self._journal.write_later([_failure_entry(call.keys, stopped, started)], self._spend(call, stopped))
                raise
            finally:
                self._settle(call)
            await self._record(call, reply, started, [] if self.model.limits == limits else [self._limits_entry()])
            if reply.failure and not reply.completions:
                raise reply.failure
        finally:
            # Only now: a crash must never find more unrecorded replies than the limit on concurrency.
            self._release(call)

    async def _started(self) -> None:
        if self._starting is None:
            self._starting = asyncio.create_task(self._start())
        if not self._starting.done():
            await asyncio.wait([self._starting])
        self._starting.result()

    async def _start(self) -> None:
        journal = self._journal
        for entry in await journal.look(lambda: list(journal.store.entries(journal.run, "limits"))):
            if entry.value["model"] == self.model.identity:
                self.model.limits |= entry.value["limits"]
        async with self._resources.opening():
            pass
        await self.price()
        await self._endpoint.start(for_session=self._settings.resources is not None)

    async def _ask(self, call: _Call, output: RequestProgress) -> Reply:
        order, seconds = call.order, self._settings.timeout or self.model.timeout
        sent_at = self._resources.loop.time()
        output.announce("started", [key for key in call.keys if key not in order.asked])
        order.asked.update(call.keys)
        try:
            ask = self.model.go_on if order.sent.continues else self.model.complete
            asking = ask(order.sent, len(call.keys), server_seed(call.keys[0]), output)
            reply = await (output.until_silent(asking, seconds) if seconds else asking)
            output.add_whole(reply.completions)
        except (TryAgain, ModelError, Adapted) as failure:
            is_billed = output.written or (isinstance(failure, TryAgain) and failure.aborted)
            reply = Reply((), output.tokens_so_far(order.sent) if is_billed else TokenCounts(), failure)
        finally:
            output.close()
        if reply.failure and not isinstance(reply.failure, Adapted):
            order.asked.difference_update(lost := call.keys[len(reply.completions) :])
            output.announce("failed", lost, str(reply.failure))
        if isinstance(reply.failure, TryAgain):
            after = reply.failure.after
            self._slots.overloaded(sent_at, after if after and will_wait(after, self._settings.patience) else None)
        elif reply.completions:
            self._slots.succeeded()
        return reply

    async def _record(self, call: _Call, reply: Reply, started: float, notes: list[Entry]) -> None:
        order = call.order
        samples = samples_of(reply, self.model.name, self._price, started, time.time() - started)
        entries = [Entry(key, "sample", sample.to_json()) for key, sample in zip(call.keys, samples, strict=False)]
        if self._budgets:
            self._endpoint.sizes.add(order.sent, reply.tokens, [sample.output_tokens for sample in samples])
        if reply.failure:
            notes = [_failure_entry(call.keys[len(samples) :], reply, started), *notes]
        has_thought = any(sample.reasoning or sample.reasoning_tokens for sample in samples)
        if has_thought and not (self._thinks or order.sent.effort or order.sent.extra_body):
            self._thinks = True
            notes = [*notes, self._thinking_entry()] if self.model.is_named else notes
        write = self._journal.write_alone if self._slots.is_alone else self._journal.write
        stored: Mapping[str, Json]
        if self._unnamed is None:
            stored = await write(entries + notes, self._spend(call, reply))
        else:
            await write(notes, self._spend(call, reply))
            stored = {entry.key: self._unnamed.setdefault(entry.key, entry.value) for entry in entries}
        # If another process recorded a key first, its sample stands.
        for entry, ours in zip(entries, samples, strict=True):
            if not ours.text.strip():
                self.new_empty_keys.add(entry.key)
            won = stored[entry.key] is entry.value
            order.ledger.samples[entry.key] = ours if won else self._decode(stored[entry.key])

    def _spend(self, call: _Call, reply: Reply) -> Usage:
        """Count one attempt in this invocation, and return what the journal is to add to the run."""
        tokens, samples = reply.tokens, len(reply.completions)
        dollars = self._price(tokens) if self._price else None
        spent = Usage(
            requests=1,
            samples=samples,
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cached_tokens=tokens.cached,
            reasoning_tokens=tokens.reasoning,
            dollars=dollars,
        )
        self._count(call.order.ledger, spent)
        return spent

    def _count(self, ledger: Ledger, usage: Usage) -> None:
        ledger.usage += usage
        self.usage += usage
        self._resources.spent += usage

    def _thinking_entry(self) -> Entry:
        return Entry(digest("thinks", self.model.identity), "thinks", True)

    def _limits_entry(self) -> Entry:
        value = {"model": self.model.identity, "limits": dict(self.model.limits)}
        return Entry(digest("limits", self._journal.run, value), "limits", value)

    def _decode(self, stored: Json) -> Sample:
        try:
            sample = read_sample(stored)
        except (TypeError, GraphError) as error:
            raise StoreError(f"The store {self._journal.store.location} is damaged: a sample is not whole.") from error
        return repriced(sample, self._own_price) if self._own_price else sample


def _failure_entry(keys: Sequence[str], reply: Reply, started: float) -> Entry:
    """Under a key of its own, so that it is never replayed."""
    return Entry(uuid.uuid4().hex, "failure", {"samples": list(keys), "reason": str(reply.failure), "at": started})
