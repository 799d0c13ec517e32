"""Side effects: what makes two calls the same call, and making each call once."""

import asyncio
import functools
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from thoughtdag.common.threads import in_thread
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.runtime.journal import Journal
from thoughtdag.engine.runtime.migration import OldCall, OldEffects
from thoughtdag.engine.runtime.run_versions import HOW_TO_NAME, RunVersion
from thoughtdag.engine.runtime.storage.store import Entry
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.identity import NotPlain, identity
from thoughtdag.graph.values import digest


@dataclass(frozen=True)
class Keyed:
    """A function with side effects, and the user's key for whatever it holds or gets that is not plain."""

    function: Callable[..., Any]
    key: object
    usage: str
    """The line that gives it a key, for the message that asks for one."""

    def identity(self) -> str:
        """A digest of the function's name, its key and the plain values that are bound to it."""
        try:
            key = identity(self.key)
        except NotPlain as found:
            raise InputError(f"A key is a plain value, such as a text or a number, and not {found}.") from None
        return digest(self._identity_of(self.function, "it is or holds"), key)

    def identity_of_arguments(self, values: Sequence[object]) -> Json:
        return self._identity_of(list(values), "an argument is or holds")

    def _identity_of(self, value: object, subject: str) -> Json:
        try:
            return identity(value, lenient=self.key is not None)
        except NotPlain as found:
            raise InputError(
                f"{name_of(self.function)} needs a key: {subject} {found}, so one call of it cannot be told from "
                f"another. Write {self.usage}, with a value that says whose call it is, such as the user's id."
            ) from None


@dataclass(frozen=True)
class Call:
    """One call of a function with side effects."""

    function: Callable[..., Any]
    key: str
    site: Json
    """What the call is, apart from all that a model's reply can have changed."""
    old: OldCall


@dataclass
class _Site:
    earlier: set[str] = field(default_factory=set)
    """The keys of the calls that earlier runs made here."""
    count: int = 0


class Effects:
    """Makes or replays the side effects of one invocation of a run. A family of runs shares its effects."""

    def __init__(self, journal: Journal, version: RunVersion, notice: Callable[[str], None]) -> None:
        self.unnamed_model: str | None = None
        """Set once the run has asked a model with no name, whose replies may differ from an earlier run's."""
        self.timings: dict[str, tuple[float, float]] = {}
        """When each call started, and how many seconds it took, by its key."""
        self._journal, self._version, self._notice = journal, version, notice
        self._old = OldEffects(journal, version.old_family) if version.old_family else None
        self._code: dict[str, object] = {}
        self._tools: dict[int, tuple[Keyed, str]] = {}
        self._sites: dict[str, _Site] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def key(self, *parts: Json) -> str:
        return digest("side effect", self._version.family, *parts)

    def lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    async def identity_of_tool(self, tool: Keyed) -> str:
        """Read once in a run, since a tool may hold a whole index."""
        async with self.lock(f"tool {id(tool)}"):
            if id(tool) not in self._tools:
                self._tools[id(tool)] = tool, await in_thread(tool.identity)
        return self._tools[id(tool)][1]

    async def once(self, call: Call, make: Callable[[str], Awaitable[Json]]) -> tuple[str, Json]:
        """The call's key and its recorded result. If none is recorded, `make` gets the key and gives the result."""
        journal = self._journal
        self._check_code(call)
        async with self.lock(call.key):
            key = await self._old.key_of(call.old, call.key) if self._old else call.key
            if not (recorded := await journal.read([key])):
                await journal.hold(notice=self._notice)
                recorded = await journal.read([key])  # the last holder may have made it while we waited
            if recorded:
                if timing := (await journal.read([f"{key}.time"])).get(f"{key}.time"):
                    self.timings[key] = timing[0], timing[1]
                return key, recorded[key]
            site = await self._checked_site(call) if self.unnamed_model else None
            started = time.time()
            entries = [Entry(key, "side effect", await make(key))]
            self.timings[key] = started, time.time() - started
            entries.append(Entry(f"{key}.time", "timing", self.timings[key]))
            if site:
                entries.append(Entry(f"{site}.{self._sites[site].count}", "site", call.key))
                self._sites[site].count += 1
            return key, (await journal.write(entries))[key]

    async def log_failure(self, key: str, reason: str) -> None:
        """Under a key of its own, so that it is never replayed."""
        await self._journal.write([Entry(uuid.uuid4().hex, "failure", {"call": key, "reason": reason})])

    def _check_code(self, call: Call) -> None:
        """Two lambdas in one function have one name, so one key must not serve both."""
        function = call.function
        while isinstance(function, functools.partial):
            function = function.func
        code = getattr(function, "__code__", None)
        if self._code.setdefault(call.key, code) != code:
            raise InputError(
                f"Two different functions named {name_of(function)} have the same key and arguments in this run. "
                "Give each a key of its own."
            )

    async def _checked_site(self, call: Call) -> str:
        """Refuse a call that may be an earlier one over again, with another reply of the model in its arguments."""
        name = self.key("site", self._version.definition, call.site)
        async with self.lock(name):
            if name not in self._sites:
                site = _Site()
                while found := await self._journal.read([f"{name}.{site.count}"]):
                    site.earlier.update(found.values())
                    site.count += 1
                self._sites[name] = site
        if not self._sites[name].earlier.issubset(self._code):
            raise InputError(
                f"An earlier run of this flow called {name_of(call.function)} with other arguments. The model "
                f"{self.unnamed_model} has no name, so it was asked again, and this call might repeat that one. "
                f"To make it all the same, give another seed. For runs that resume, {HOW_TO_NAME}; "
                "that too starts a new run."
            )
        return name
