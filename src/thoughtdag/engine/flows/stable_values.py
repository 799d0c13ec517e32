"""Parsed replies that are the same in every process: sets get a fixed order, and factory defaults are recorded."""

import contextlib
import copy
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.runtime.journal import Journal
from thoughtdag.engine.runtime.storage.store import Entry
from thoughtdag.graph import Json, Trace
from thoughtdag.graph.identity import identity
from thoughtdag.graph.values import as_json, canonical, digest, is_model, is_record

_DEEPEST = 20
_EMPTY = (None, dataclasses.MISSING, list, dict, set, tuple, frozenset, str)


def _in_order(base: Any) -> Any:
    """A kind of set whose order does not change with the hash seed, as that of a set of strings does."""

    class Ordered(base):  # type: ignore[misc]
        def __iter__(self) -> Iterator[Any]:
            return iter(sorted(base.__iter__(self), key=lambda item: canonical(identity(item, lenient=True))))

        def __repr__(self) -> str:
            items = "{" + ", ".join(map(repr, self)) + "}" if self else ""
            return items if items and base is set else f"{base.__name__}({items})"

        def __reduce__(self) -> tuple[Any, ...]:
            return with_ordered_sets, (base(self),)

    Ordered.__name__ = Ordered.__qualname__ = base.__name__  # so that it has the identity of a plain set
    return Ordered


_ORDERED = {base: _in_order(base) for base in (set, frozenset)}


def with_ordered_sets(value: Any, depth: int = 0) -> Any:
    """The value itself or, if it holds a set that another process would print in another order, a copy."""
    kind = type(value)
    if kind is str or depth > _DEEPEST:
        return value
    if kind in _ORDERED:
        is_steady = len(value) < 2 or all(isinstance(item, int | float) for item in value)
        return value if is_steady else _ORDERED[kind](value)
    parts = _parts(value)
    changed = {key: new for key, old in parts.items() if (new := with_ordered_sets(old, depth + 1)) is not old}
    if not changed:
        return value
    if kind in (list, tuple, dict):
        return parts | changed if kind is dict else kind((parts | changed).values())
    value = copy.copy(value)
    for name, part in changed.items():
        object.__setattr__(value, name, part)
    return value


async def keep_defaults(value: object, sample: str, journal: Journal) -> None:
    """Record each field that a factory such as `uuid4` or `now` filled, and restore it when the reply is replayed."""
    fields = {digest("default", sample, *place): field for place, field in _factory_defaults(value, ())}
    if not fields:
        return
    stored = await journal.read(list(fields))
    made = {key: as_json(getattr(owner, name)) for key, (owner, name, _) in fields.items()}
    if missing := [Entry(key, "default", made[key]) for key in fields if key not in stored]:
        stored |= await journal.write(missing)
    for key, (owner, name, kind) in fields.items():
        if stored[key] != made[key]:
            from pydantic import PydanticUserError, TypeAdapter

            with contextlib.suppress(ValueError, PydanticUserError):  # its type has changed, or has no JSON form
                object.__setattr__(owner, name, TypeAdapter(kind).validate_python(stored[key]))


def _parts(value: Any) -> dict[Any, Any]:
    if type(value) in (list, tuple):
        return dict(enumerate(value))
    if type(value) is dict:
        return value
    if is_record(value) and not isinstance(value, Trace):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return vars(value) if is_model(value) else {}


def _factory_defaults(value: Any, path: tuple[Json, ...]) -> Iterator[tuple[tuple[Json, ...], tuple[object, str, Any]]]:
    factories: dict[str, tuple[Callable[..., Any], Any]] = {}
    if is_model(value):
        unset = {name: each for name, each in type(value).model_fields.items() if name not in value.model_fields_set}
        factories = {name: (field.default_factory, field.annotation) for name, field in unset.items()}
    elif is_record(value):
        for field in dataclasses.fields(value):
            factory: Any = getattr(field.default, "default_factory", field.default_factory)
            factories[field.name] = (factory, type(getattr(value, field.name, None)))
    if len(path) >= _DEEPEST:
        return
    for name, part in _parts(value).items():
        factory, kind = factories.get(name, (None, None))
        if factory in _EMPTY:
            yield from _factory_defaults(part, (*path, as_json(name)))
        else:
            # With its constants, so that editing `lambda: 5` takes effect.
            constants = getattr(getattr(factory, "__code__", None), "co_consts", ())
            literals = [as_json(each) for each in constants if isinstance(each, str | int | float)]
            yield (*path, name, type(value).__name__, name_of(factory), literals), (value, name, kind)
