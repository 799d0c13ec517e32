"""A worker's reply (resolved, split or failed), and the parser for its output."""

import json
import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from thoughtdag.plans.atoms import Part
from thoughtdag.plans.storage.unread_keys import meant_by

_BINARY = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Resolved:
    summary: str
    artifacts: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Split:
    parts: tuple[Part, ...]
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Failed:
    reason: str


Reply: TypeAlias = Resolved | Split | Failed


def read_reply(text: str) -> Reply:
    """Plain text is a summary, and so is JSON with none of our keys. Raises ValueError for garbage."""
    text = _text(text, "it").strip()
    if not text.startswith("{"):
        return Resolved(text)
    try:
        reply, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it starts like JSON, but is not: {error}") from error
    if text[end:] or reply.keys().isdisjoint(("summary", "artifacts", "children")):
        return Resolved(text)
    _require_spelling(reply, ("summary", "artifacts", "children", "reason"))
    if children := _list(reply, "children"):
        return Split(tuple(map(_part, children)), _field(reply, "reason") or _field(reply, "summary"))
    if reply.get("summary") is None and not reply.get("artifacts"):
        raise ValueError("its JSON gives no summary, artifacts or children")
    return Resolved(_field(reply, "summary"), _texts(reply, "artifacts"))


def _part(child: object) -> Part:
    if not isinstance(child, dict) or not child.get("id") or not child.get("description"):
        raise ValueError('each of its "children" needs an "id" and a "description"')
    _require_spelling(child, ("id", "description", "depends_on", "or_group"))
    return Part(
        _field(child, "id"), _field(child, "description"), _texts(child, "depends_on"), _field(child, "or_group")
    )


def _require_spelling(holder: dict[str, Any], known: tuple[str, ...]) -> None:
    for key, value in holder.items():
        if value and key not in known and (meant := meant_by(key, known)) and not holder.get(meant):
            raise ValueError(f'write its "{key}" as "{meant}"')


def _field(holder: dict[str, Any], key: str) -> str:
    return "" if holder.get(key) is None else _text(holder[key], f'its "{key}"')


def _texts(holder: dict[str, Any], key: str) -> tuple[str, ...]:
    return tuple(_text(each, f'an entry of its "{key}"') for each in _list(holder, key))


def _list(holder: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(holder.get(key), list | None):
        raise ValueError(f'its "{key}" is not a list')
    return holder.get(key) or []


def _text(value: object, what: str) -> str:
    if not isinstance(value, str) or _BINARY.search(value):
        raise ValueError(f"{what} is not text")
    return value
