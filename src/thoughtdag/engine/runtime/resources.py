"""The resources that runs share: the store, a budget, and each model's client, concurrency limit and price."""

import asyncio
import contextlib
import functools
import gc
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from weakref import WeakValueDictionary

from thoughtdag.common.threads import in_thread
from thoughtdag.engine.models import ModelChoice, find_model, model_name, open_model
from thoughtdag.engine.models.base import ModelClient
from thoughtdag.engine.models.model import Model
from thoughtdag.engine.models.prices import Price, own_price
from thoughtdag.engine.runtime.budgets import Budget, ReplySizes
from thoughtdag.engine.runtime.options import ANY_MODEL, Options
from thoughtdag.engine.runtime.slots import Slots
from thoughtdag.engine.runtime.storage.store import Store, open_store
from thoughtdag.graph.usage import Usage


class Endpoint:
    """One model's client, concurrency limit and price, shared by the runs that use it."""

    def __init__(self, client: ModelClient, slots: Slots, sizes: ReplySizes, price: Sequence[float] | None) -> None:
        self.client, self.slots, self.sizes = client, slots, sizes
        self._given = price
        self._list_price: Price | None = None
        self._is_priced = self._is_started = False
        self._preparing = asyncio.Lock()

    def own_price(self, prices: Mapping[str, Sequence[float]]) -> Price | None:
        """The user's price for it, if there is one: its own, or else one of a run's `prices`."""
        names = self.client.name, self.client.name.partition(":")[2], ANY_MODEL
        amounts = self._given or next((prices[name] for name in names if name in prices), None)
        return own_price(amounts) if amounts else None

    async def list_price(self) -> Price | None:
        if not self._is_priced:
            async with self._preparing:
                if not self._is_priced:
                    self._list_price, self._is_priced = await self.client.list_price(), True
        return self._list_price

    async def start(self, *, for_session: bool) -> None:
        async with self._preparing:
            if not self._is_started:
                await self.client.start()
                self._is_started = True
                if for_session:
                    _exempt_from_collection(type(self.client))


class Resources:
    """The store and endpoints of a session, a worker or a lone run. They belong to the loop that made them."""

    def __init__(self, settings: Options, *, shares_budget: bool = False) -> None:
        self.loop = asyncio.get_running_loop()
        self.spent = Usage()
        """What all its runs have spent in this invocation."""
        self.budgets = Budget.of("session", settings, lambda: self._earlier + self.spent) if shares_budget else []
        self._settings = settings
        self._store: Store | None = None
        self._earlier, self._counted = Usage(), set[str]()
        self._find_by_name = functools.cache(find_model)  # or each run would load a model's file again
        self._endpoints: dict[Hashable, Endpoint] = {}
        self._usual: Endpoint | None = None
        self._sizes: defaultdict[str, ReplySizes] = defaultdict(ReplySizes)
        self._slots: WeakValueDictionary[Hashable, Slots] = WeakValueDictionary()
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def store(self) -> Store:
        async with self.lock("store"):
            if self._store is None:
                self._store = await in_thread(lambda: open_store(self._settings.store))
            return self._store

    def endpoint(self, choice: ModelChoice) -> Endpoint:
        """A model's endpoint. A run's own function gets a new one, since it may be a closure, but shares its limit."""
        if choice is not self._settings.model:
            return self._find_endpoint(choice)
        self._usual = self._usual or self._find_endpoint(choice)
        return self._usual

    def _find_endpoint(self, choice: ModelChoice) -> Endpoint:
        name = None if isinstance(choice, Model) else model_name(choice)
        model = self._find_by_name(name) if name else find_model(choice)
        key = (
            model.source,
            model.name,
            model.base_url,
            model.api_key,
            model.concurrency,
            model.price and tuple(model.price),
        )
        if not callable(model.source) and key in self._endpoints:
            return self._endpoints[key]
        client = open_model(model, self._settings.listener)
        limit = model.concurrency or self._settings.concurrency or client.concurrency
        slots = self._slots.setdefault((client.identity, limit), Slots(limit))
        endpoint = Endpoint(client, slots, self._sizes[client.identity], model.price)
        return endpoint if callable(model.source) else self._endpoints.setdefault(key, endpoint)

    def lock(self, name: Hashable) -> asyncio.Lock:
        return self._locks.get(name) or self._locks.setdefault(name, asyncio.Lock())

    def opening(self) -> contextlib.AbstractAsyncContextManager[object]:
        """Under a budget, runs open one at a time, and a first request waits for those in line to be counted."""
        return self.lock("opening") if self.budgets else contextlib.nullcontext()

    async def count_earlier(self, run: str) -> None:
        """Add what a run spent in earlier invocations to the session's budget."""
        if self.budgets and run not in self._counted:
            self._counted.add(run)
            store = await self.store()
            if info := await in_thread(lambda: store.run(run)):
                self._earlier += info.spent

    async def aclose(self) -> None:
        with contextlib.closing(self._store) if self._store else contextlib.nullcontext():
            for endpoint in self._endpoints.values():
                await endpoint.client.close()


@functools.cache
def _exempt_from_collection(kind: type) -> None:
    """Freeze the garbage collector's objects, once for each kind of client.

    A client's library brings so many that a full collection, which stops every thread, would hold the caller's loop
    for a tenth of a second.
    """
    gc.freeze()
