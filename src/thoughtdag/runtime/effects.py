"""Keys for side effects: the same for the same call in any process, and never that of another call.

Calls are grouped by their name, scope, arguments and constants. Nearly always a group has one call, which stays the
same call when its code is edited or its state changes. Where it has several, code and state tell them apart. The
journal notes both for each call, before the call is made.
"""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.bytecode import code_digest, code_in_file
from thoughtdag.graph.identity import identity
from thoughtdag.graph.traits import Traits, traits_of
from thoughtdag.graph.values import digest, released_json
from thoughtdag.models.function import name_of
from thoughtdag.runtime.journal import Journal
from thoughtdag.runtime.storage.store import Entry
from thoughtdag.threads import in_thread

_ADVICE = "Give each its own scope=, or pass what differs as a plain value with given()."
_MOST_REMEMBERED = 1024

_recent: dict[tuple[str, str], Traits] = {}
"""By store and key. They keep their holders alive, or a new object could take an old one's address."""
_remembering = threading.Lock()


@dataclass
class Call:
    """One call of a function with side effects, as it stood before it was made."""

    name: str
    group: str
    released_key: str
    """Version 0.1's key, which identified a function by its name and an object by its JSON form."""
    is_plain: bool
    """Whether that key identifies the call fully."""
    code: list[str]
    state: str
    traits: Traits

    @classmethod
    def of(cls, function: Callable[..., Any], values: list[Any], place: tuple[Json, ...], own: Traits) -> "Call":
        """`own` has the function's traits from before any effect of the run had changed them."""
        name = getattr(function, "__qualname__", name_of(function))
        now, shown = traits_of(function, tuple(values)), released_json(values)

        def parts(earlier: dict[str, str], later: dict[str, str]) -> dict[str, str]:
            return earlier | {path: part for path, part in later.items() if path.startswith("[")}

        # What has no identity is only ever merged with another of its class, and never with one that looks different.
        looks = shown if len(now.resources) > len(own.resources) else None
        return cls(
            name,
            digest("calls", *place, name, parts(own.constants, now.constants), looks),
            digest("effect", *place, name, shown),
            not (own.constants or own.state or "<lambda>" in name) and identity(values, _unknown) == identity(shown),
            [code_digest(code) for code in own.code],
            digest(parts(own.settings, now.settings), parts(own.state, now.state)),
            now,
        )

    @classmethod
    def of_tool(cls, function: Callable[..., Any], place: tuple[Json, ...], own: Traits) -> "Call":
        """`place` names the sample that asks for the call, and so stands for its arguments too."""
        name = getattr(function, "__qualname__", name_of(function))
        group, code = digest("calls", *place, name, own.constants), [code_digest(code) for code in own.code]
        return cls(name, group, group, False, code, digest(own.settings, own.state), own)

    def repeats(self, other: "Call") -> bool:
        """Whether it is the same call, for two of one group in one process."""
        ours, theirs = self.traits, other.traits
        if self.code != other.code:
            return False
        if self.state == other.state:
            return _are_same(ours.resources, theirs.resources) or _are_same(ours.holders, theirs.holders)
        return _are_same(ours.holders, theirs.holders) and ours.settings == theirs.settings


@dataclass
class _Group:
    noted: list[Json] = field(default_factory=list)
    """The code, the state and the key of each call that the journal knows."""
    taken: dict[str, Call] = field(default_factory=dict)
    """This invocation's calls, by their keys."""
    has_guess: bool = False


class Effects:
    """Assigns keys to the side effects of one invocation of a run."""

    def __init__(self, journal: Journal, notice: Callable[[str], None], *, inherited: bool) -> None:
        self._journal, self._notice, self._inherited = journal, notice, inherited
        self._groups: dict[str, _Group] = {}
        self._expected: set[tuple[str, str]] = set()
        self._adopted: dict[str, Call] = {}
        self._tools: dict[int, tuple[object, Traits]] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def expect(self, function: Callable[..., Any]) -> Traits:
        """Register a function before it is called, so that its record is not matched to another as an edit."""
        traits = traits_of(function)
        self._expected.add((digest([code_digest(code) for code in traits.code]), digest(traits.settings, traits.state)))
        return traits

    async def traits_of_tool(self, function: Callable[..., Any]) -> Traits:
        """A tool's traits from before its first call. They are read once, since a tool may hold a whole index."""
        async with self.lock(f"tool {id(function)}"):
            if id(function) not in self._tools:
                self._tools[id(function)] = function, await in_thread(lambda: self.expect(function))
        return self._tools[id(function)][1]

    def lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    async def key_of(self, call: Call) -> str:
        """The key under which the call is recorded, or is to be. Raises InputError if it may be another's."""
        async with self.lock(call.group):
            group = self._groups.setdefault(call.group, _Group())
            if known := next((key for key, other in group.taken.items() if call.repeats(other)), None):
                return known
            if any((other.code, other.state) == (call.code, call.state) for other in group.taken.values()):
                raise _ambiguous_call(call)
            await self._read(call.group, group)
            if (key := self._match(call, group)) is None:
                await self._journal.hold()
                await self._read(call.group, group)  # the last holder may have noted it since
                key = self._match(call, group) or await self._note(call, group)
            group.taken[key] = call
            _remember((self._journal.store.location, key), call.traits)
            return key

    def check_released(self, call: Call) -> None:
        """Refuse a record of version 0.1 that two different calls could own."""
        other = self._adopted.setdefault(call.released_key, call)
        if other.group != call.group or not call.repeats(other):
            raise InputError(
                f"thoughtdag 0.1 recorded one result for several different calls of {call.name} in this run, and "
                "made only one of them. Check which took effect; then run the others with another scope=, seed or "
                "store, which starts a new run."
            )

    async def _read(self, name: str, group: _Group) -> None:
        while found := await self._journal.read([f"{name}.{len(group.noted)}"]):
            group.noted += found.values()

    def _match(self, call: Call, group: _Group) -> str | None:
        for noted in group.noted:
            if (noted["code"], noted["state"]) == (call.code, call.state):
                if noted["key"] in group.taken:
                    raise _ambiguous_call(call)
                return str(noted["key"])
        free = [noted for noted in group.noted if noted["key"] not in group.taken]
        free = [noted for noted in free if (digest(noted["code"]), noted["state"]) not in self._expected]
        free = [
            noted for noted in free if not _was_another_call((self._journal.store.location, noted["key"]), call.traits)
        ]
        same_code = [noted for noted in free if noted["code"] == call.code]
        candidates = same_code or [noted for noted in free if not self._is_still_in_source(noted["code"], call)]
        # Where only their state tells calls apart, a new state may be an old call's or a new call.
        go_by_state = bool(same_code) and sum(noted["code"] == call.code for noted in group.noted) > 1
        if len(candidates) > 1 or go_by_state or (group.has_guess and not candidates):
            raise _ambiguous_call(call)
        if not candidates:
            return None
        group.has_guess = True
        self._notice(
            f"{call.name} was called in this run before its {'state' if same_code else 'code'} changed, "
            "so it counts as the same call. If it is another, give it its own scope=."
        )
        return str(candidates[0]["key"])

    def _is_still_in_source(self, code: list[str], call: Call) -> bool:
        """Whether recorded code still exists. Then it is another function of the same name, not this one edited."""
        written = frozenset().union(*(code_in_file(each.co_filename) for each in call.traits.code))
        return set(code) <= written.union(call.code) or any(digest(code) == known for known, _ in self._expected)

    async def _note(self, call: Call, group: _Group) -> str:
        key, old = digest(call.group, call.code, call.state) if group.noted else call.group, call.released_key
        owner = f"{old}.owner"
        async with self.lock(owner):
            found, entries = await self._journal.read([old, owner]), []
            if old in found and (owner not in found or old in self._adopted):
                self.check_released(call)
            # The old key is kept where it can be: it is also the idempotency key of a call that a crash cut short.
            if owner not in found and (old in found or self._inherited or call.is_plain):
                key, entries = old, [Entry(owner, "call", call.group)]
                if old in found and not call.is_plain:
                    self._notice(f"Taking what thoughtdag 0.1 recorded for {call.name} as the result of this call.")
            noted = {"code": call.code, "state": call.state, "key": key}
            await self._journal.write([*entries, Entry(f"{call.group}.{len(group.noted)}", "call", noted)])
        group.noted.append(noted)
        return key


def _remember(call: tuple[str, str], traits: Traits) -> None:
    if traits.contents:
        with _remembering:
            _recent[call] = traits
            if len(_recent) > _MOST_REMEMBERED:
                del _recent[next(iter(_recent))]


def _was_another_call(call: tuple[str, str], traits: Traits) -> bool:
    """Whether this process made that call with other objects and other contents, as in a loop over rows."""
    then = _recent.get(call)
    return bool(then and then.contents != traits.contents and not _are_same(then.holders, traits.holders))


def _unknown(resource: object) -> Json:
    return None


def _are_same(ours: list[object], theirs: list[object]) -> bool:
    return list(map(id, ours)) == list(map(id, theirs))


def _ambiguous_call(call: Call) -> InputError:
    return InputError(
        f"Two calls of {call.name} in this run cannot be told apart from one process to the next. {_ADVICE}"
    )
