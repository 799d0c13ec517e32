"""The contract with a worker, and the parser that holds its output to it."""

import json
import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from thoughtdag.plans.atoms import Part
from thoughtdag.plans.storage.unread_keys import meant_by

TRY_LATER = 75
"""The exit status that sysexits.h calls EX_TEMPFAIL."""
CONTRACT = f"""Do the task in context.description, and no other.
Then end your output with one JSON object that starts a line:
- Done: {{"summary": "what later tasks must know, in a few sentences", "artifacts": ["each file that you made"]}}
- Too large: {{"children": [{{"id": "a-new-id", "description": "...", "depends_on": ["a-sibling"]}}], "reason": "..."}}
- Not done: {{"success": false, "reason": "what went wrong"}}
If context.check is a command, it must succeed before the task counts as done.
Exit with status 0. To be tried again later, as after a rate limit, exit with status {TRY_LATER}."""

_KEYS = ("summary", "artifacts", "children", "reason", "success", "is_error", "error")
_WRAPPERS = ("structured_output", "result", "response")
"""The keys under which Claude Code and Gemini CLI put the agent's last message."""
_OPENING = re.compile(r"""\A\{|^(?:\[\s*)?\{\s*["'}]""", re.MULTILINE)
_MOST_OBJECTS = 100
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


@dataclass(frozen=True, slots=True)
class Later:
    reason: str


WorkerReply: TypeAlias = Resolved | Split | Failed | Later


def read_reply(text: str) -> WorkerReply:
    """The reply in the JSON object that ends the text. Text without one is a summary.

    Raises ValueError for output that breaks the contract.
    """
    text = _text(text, "it").strip()
    openings = [found.start() for found in _OPENING.finditer(text)][-_MOST_OBJECTS:]
    end, followed = 0, []
    for start in openings:
        if start < end:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if start == openings[-1]:
                raise ValueError(f"it starts like JSON, but is not: {error}") from error
            continue
        if end == len(text) or text[end:].strip() == "```":
            return _from_json(value)
        followed.append(value)
    if any(isinstance(each, dict) and not each.keys().isdisjoint((*_KEYS, *_WRAPPERS)) for each in followed):
        raise ValueError("its JSON is followed by other text, and must come last")
    return Resolved(text)


def _from_json(reply: object) -> WorkerReply:
    if not isinstance(reply, dict):
        raise ValueError("its JSON is a list, and must be one object")
    if not _flag(reply, "success", True) or _flag(reply, "is_error", False) or reply.get("error"):
        said = next(
            (reply[key] for key in ("reason", "error", "errors", "summary", *_WRAPPERS, "subtype") if reply.get(key)),
            "",
        )
        words = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
        return Failed(f"the worker says that it failed: {_text(words, 'its reason')}".removesuffix(": "))
    _require_spelling(reply, _KEYS)
    if children := _list(reply, "children"):
        return Split(tuple(map(_part, children)), _field(reply, "reason") or _field(reply, "summary"))
    if reply.get("summary") is not None or reply.get("artifacts"):
        return Resolved(_field(reply, "summary"), _texts(reply, "artifacts"))
    if wrapped := next((reply[key] for key in _WRAPPERS if reply.get(key)), None):
        return read_reply(wrapped if isinstance(wrapped, str) else json.dumps(wrapped))
    raise ValueError("its JSON gives no summary, artifacts or children")


def _flag(holder: dict[str, Any], key: str, default: bool) -> bool:
    if not isinstance(flag := holder.get(key, default), bool):
        raise ValueError(f'its "{key}" is neither true nor false')
    return flag


def _part(child: object) -> Part:
    if not isinstance(child, dict) or not child.get("id") or not child.get("description"):
        raise ValueError('each of its "children" needs an "id" and a "description"')
    _require_spelling(child, ("id", "description", "depends_on", "or_group"))
    return Part(
        _field(child, "id"), _field(child, "description"), _texts(child, "depends_on"), _field(child, "or_group")
    )


def _require_spelling(holder: dict[str, Any], known: tuple[str, ...]) -> None:
    for key, value in holder.items():
        if (value or value is False) and key not in known and (meant := meant_by(key, known)) and not holder.get(meant):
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
