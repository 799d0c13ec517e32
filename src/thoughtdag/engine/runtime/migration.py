"""The keys of thoughtdag 0.1 and 0.2. Nothing here is used for a run that those versions did not begin.

Samples of named models have kept their keys. Side effects have not: an old record is given only to a call that the old
key described in full. Any other call is refused while an old record is left that might be its own.
"""

import dis
import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

from thoughtdag.common.threads import in_thread
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.runtime.journal import Journal
from thoughtdag.engine.runtime.storage.sql import OLD_RUN
from thoughtdag.engine.runtime.storage.store import Entry, Store
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.identity import SCALARS, NotPlain, identity
from thoughtdag.graph.usage import Usage
from thoughtdag.graph.values import digest, is_array, released_json, to_json, unwrapped

_families: WeakKeyDictionary[Store, dict[str, list[str]]] = WeakKeyDictionary()


def is_old(store: Store, run: str) -> bool:
    """Whether an earlier version began this run."""
    return bool(store.read([OLD_RUN + run]))


def has_old_runs(store: Store) -> bool:
    return bool(store.read([OLD_RUN]))


def names_nodes_by_content(store: Store, family: str) -> bool:
    """Version 0.1 did, and a repair's key has the id of the node that it repairs."""
    key = digest("definition", family)
    return bool(store.read([key]).get(key, {"inherited": True})["inherited"])


def family_of(store: Store, run: str) -> str:
    """Version 0.2 began another run of the same family for each edit of a flow."""
    key = digest("definition", run)
    return str(store.read([key]).get(key, {}).get("family", run))


def _runs_of(store: Store, family: str) -> list[str]:
    """A family's old runs, latest first."""
    if store not in _families:
        found = defaultdict(list)
        for info in store.runs():
            if is_old(store, info.run):
                found[family_of(store, info.run)].append(info.run)
        _families[store] = found
    return _families[store][family]


def latest_run(store: Store, family: str) -> str:
    """The old run that a flow resumes. Whether the flow has been edited since is not known."""
    key = digest("resumed run", family)
    if not (chosen := store.read([key])):
        latest = Entry(key, "definition", _runs_of(store, family)[0])
        chosen = dict(store.write(family, [latest], Usage()).values)
    return str(chosen[key])


def keep_if_replaced(store: Store, run: str, name: str, result: Json) -> str | None:
    """Copy an old run to a new id, if this result lacks replies that the stored one has. Returns a new copy's id."""
    stored, copy = store.result(run, name), digest("before an edit", run, length=len(run))
    if not stored or stored.get("samples", {}).keys() <= result.get("samples", {}).keys() or store.run(copy):
        return None
    info = store.run(run)
    assert info is not None
    results = list(store.results(run))
    for each in results:
        store.save_result(copy, *each)
    store.begin(replace(info, run=copy, title=f"{info.title} (as stored before)"))
    store.set_status(copy, "completed" if stored.get("outputs") else "interrupted")
    return copy


def unnamed_identity(function: Callable[..., Any]) -> str:
    """What stood for an unnamed function in a run's id. It finds the run's side effects, and never its replies."""
    return f"function:{name_of(function)}#{digest(_fingerprint(function), length=12)}"


def _fingerprint(function: object) -> Json:
    if isinstance(function, functools.partial):
        return [_fingerprint(function.func), _constants(*function.args, *function.keywords.values())]
    if inspect.ismethod(function):
        function = function.__func__
    if not inspect.isfunction(function):
        return getattr(function, "__qualname__", type(function).__qualname__)
    code = function.__code__
    counters = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_DEREF"}
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    captured = [cell.cell_contents for name, cell in cells if name not in counters and "empty" not in repr(cell)[-8:]]
    return [function.__qualname__, _code(code), _constants(*captured, *(function.__defaults__ or ()))]


def _code(code: CodeType) -> Json:
    constants = [_code(each) if isinstance(each, CodeType) else released_json(each) for each in code.co_consts]
    return [code.co_code.hex(), list(code.co_names), constants]


def _constants(*values: object) -> Json:
    return [released_json(value) for value in values if isinstance(value, str | int | float | tuple | frozenset)]


@dataclass(frozen=True)
class OldCall:
    """What the old keys of a call were made from."""

    function: Callable[..., Any]
    place: tuple[Json, ...]
    values: Sequence[object] | None
    """None for a tool, whose place stands for its arguments."""

    @property
    def name(self) -> str:
        return getattr(self.function, "__qualname__", name_of(self.function))

    def group(self, family: str) -> str | None:
        """Version 0.2's name for it, or None if that left out a part of the call."""
        function, parts = self.function, {f"[{at}]": value for at, value in enumerate(self.values or ())}
        if isinstance(function, functools.partial):
            bound = [*enumerate(function.args), *function.keywords.items()]
            function, parts = function.func, parts | {f"({at})": value for at, value in bound}
        if not _holds_nothing(function) or not _is_made_of(list(parts.values()), arrays=True):
            return None
        try:
            constants = {place: digest(identity(value), length=16) for place, value in parts.items()}
        except NotPlain:
            return None
        if inspect.isbuiltin(function) or isinstance(function, type):
            owner = getattr(function, "__self__", None)
            constants[".self"] = digest(owner and ["module", owner.__name__], length=16)
        return digest("calls", family, *self.place, self.name, constants, *([] if self.values is None else [None]))

    def first_key(self, family: str) -> str:
        """Version 0.1's key, which has only the function's name and its arguments as JSON."""
        return digest("effect", family, *self.place, self.name, released_json(self.values))

    def fits_first_key(self) -> bool:
        return not isinstance(self.function, functools.partial) and _is_made_of(self.values, arrays=False)


def _holds_nothing(function: Any) -> bool:
    if inspect.isfunction(function):
        return not function.__closure__ and function.__name__ != "<lambda>"
    return isinstance(function, type) or inspect.ismodule(getattr(function, "__self__", None))


def _is_made_of(value: object, *, arrays: bool) -> bool:
    """Whether it is containers and records of scalars, and perhaps of arrays."""
    leaves: list[object] = []
    to_json(value, leaves.append)
    return all(isinstance(unwrapped(leaf), SCALARS) or (arrays and is_array(leaf)) for leaf in leaves)


class OldEffects:
    """The side effects that an old family of runs recorded. Each belongs to the first call that matches it."""

    def __init__(self, journal: Journal, family: str) -> None:
        self._journal, self._store, self._family = journal, journal.store, family

    async def key_of(self, call: OldCall, new_key: str) -> str:
        """The old key of this call, or `new_key` if it was never made. Raises InputError if that is not known."""
        return await in_thread(lambda: self._key_of(call, new_key))

    def _key_of(self, call: OldCall, new_key: str) -> str:
        if self._read(new_key) is not None:
            return new_key
        key, is_certain = self._match(call)
        if key is None:
            if not is_certain and self._has_unmatched():
                raise self._refusal(call)
            return new_key
        taken = Entry(f"{key}.taken", "call", new_key)
        if self._store.write(self._journal.run, [taken], Usage()).values[taken.key] != new_key:
            raise self._refusal(call)
        is_failure = call.values is None and "error" in (self._read(key) or {})
        return new_key if is_failure else key

    def _match(self, call: OldCall) -> tuple[str | None, bool]:
        """The call's old key, if it has one; and whether a call without one is certainly new."""
        if (group := call.group(self._family)) is None:
            return None, False
        if noted := self._read(f"{group}.0"):
            is_alone = self._read(f"{group}.1") is None
            return (noted["key"] if is_alone else None), False
        first = call.first_key(self._family)
        is_of_first_version = call.values is not None and names_nodes_by_content(self._store, self._family)
        if is_of_first_version and self._read(f"{first}.owner") is None:
            if call.fits_first_key():
                return first, True  # also if nothing is recorded: a call that a crash cut short keeps its key
            return None, not self._store.read([first])
        # Version 0.2 left out a partial's list or dict if the function seemed to change it.
        return None, not isinstance(call.function, functools.partial)

    def _has_unmatched(self) -> bool:
        runs = _runs_of(self._store, self._family)
        made = [entry.key for run in runs for entry in self._store.entries(run, "effect")]
        return len(self._store.read([f"{key}.taken" for key in made])) < len(made)

    def _read(self, key: str) -> Json:
        return self._store.read([key]).get(key)

    def _refusal(self, call: OldCall) -> InputError:
        return InputError(
            f"An earlier version of thoughtdag recorded side effects in run {self._family}, and its record does not "
            f"say whether this call of {name_of(call.function)} is one of them. Check whether it took effect. To make "
            "it, give another seed or store, which starts a new run and makes all of its side effects anew."
        )
