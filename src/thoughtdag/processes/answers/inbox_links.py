"""Signed, expiring links into the web inbox. The key and the inbox's address are kept in the store."""

import contextlib
import hashlib
import hmac
import json
import os
import secrets
import time
from typing import Any
from urllib.parse import urlencode, urlsplit

from thoughtdag.engine.runtime.storage.store import Entry, Store, StoreChoice, open_store
from thoughtdag.errors import InputError, Refused, needing_extra
from thoughtdag.graph import codec
from thoughtdag.graph.usage import Usage
from thoughtdag.graph.values import digest
from thoughtdag.processes.answers.approvers import checked_name
from thoughtdag.processes.answers.requests import Request
from thoughtdag.processes.durations import seconds
from thoughtdag.processes.queries import Clock

HOST, PORT = "127.0.0.1", 8321
LIFETIME = "7d"

_FORMAT = {"format": "thoughtdag.inbox", "version": 1}
_NO_RUN = ""


def link(
    name: str,
    *,
    expires: str = LIFETIME,
    url: str | None = None,
    revoke: bool = False,
    store: StoreChoice = None,
    clock: Clock = time.time,
) -> str:
    """Make a person's signed link to the web inbox. Whoever has it can answer in their name.

    Args:
        name: The person, as `approvers` and `owner` name them.
        expires: How long it works, as in `48h`.
        url: The inbox's address. By default, where it was last served for this store.
        revoke: Void all earlier links of this person.
        store, clock: As for `status`.

    Returns:
        The link's URL.

    Raises:
        InputError: The name is empty, `expires` or `url` is malformed, or the `inbox` extra is not installed.
        Refused: The name is a template.

    Example:
        >>> processes.link("finance-lead", expires="48h", url="https://inbox.example.com")
        'https://inbox.example.com/inbox/WyJmaW5hbmNl...'
    """
    try:
        until = clock() + seconds(expires)
    except ValueError as error:
        raise InputError(f"--expires: {error}.") from None
    name, url = checked_name(name, "The name"), url and checked_address(url)
    with contextlib.closing(open_store(store)) as opened:
        links = Links(opened)
        if revoke:
            links.revoke(name)
        return f"{url or links.address}/inbox/{links.token(name, until)}"


def checked_address(url: str) -> str:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not (parts.query or parts.fragment):
            return url.rstrip("/")
    raise InputError(f"--url must be an address such as https://inbox.example.com, not {url!r}.")


class Links:
    def __init__(self, store: Store) -> None:
        with needing_extra("inbox", "A link into the web inbox"):
            from itsdangerous import Signer

        self._store = store
        key = self._key() + os.environ.get("THOUGHTDAG_INBOX_SECRET", "")
        self._signer = Signer(key, salt="thoughtdag.inbox", key_derivation="hmac", digest_method=hashlib.sha256)

    @property
    def address(self) -> str:
        return self._setting("address") or f"http://{HOST}:{PORT}"

    @address.setter
    def address(self, url: str) -> None:
        self._store.save_result(_NO_RUN, "address", _FORMAT | {"value": url})

    def token(self, name: str, until: float) -> str:
        from itsdangerous import base64_encode

        claim = json.dumps([name, round(until, 3), self._generation(name)], separators=(",", ":"))
        return self._signer.sign(base64_encode(claim)).decode()

    def for_request(self, request: Request, now: float) -> dict[str, str]:
        """For each of its people, a link to its page, which lasts at least until its deadline."""
        until = max(now + seconds(LIFETIME), request.deadline or 0)
        page = f"task?{urlencode({'run': request.run, 'node': request.node})}"
        return {name: f"{self.address}/inbox/{self.token(name, until)}/{page}" for name in request.who}

    def for_people(self, people: list[str], now: float) -> dict[str, str]:
        return {name: f"{self.address}/inbox/{self.token(name, now + seconds(LIFETIME))}" for name in people}

    def holder(self, token: str, now: float) -> str:
        """The name of the link's owner. Raises Refused if it is invalid, expired or revoked."""
        from itsdangerous import base64_decode

        # Compared as text: base64 has several spellings of one signature.
        claim = (given := token.encode(errors="replace")).partition(b".")[0]
        if not hmac.compare_digest(self._signer.sign(claim), given):
            raise Refused("This link is not valid. Check that all of it was copied, or ask for a new one.")
        name, until, generation = json.loads(base64_decode(claim))
        if now >= until:
            raise Refused("This link has expired. Ask for a new one.")
        if generation != self._generation(name):
            raise Refused("This link was revoked. Ask for a new one.")
        return str(name)

    def revoke(self, name: str) -> None:
        self._store.save_result(_NO_RUN, _person(name), _FORMAT | {"value": self._generation(name) + 1})

    def _generation(self, name: str) -> int:
        return self._setting(_person(name)) or 0

    def _setting(self, name: str) -> Any:
        return (stored := self._store.result(_NO_RUN, name)) and _value(stored)

    def _key(self) -> str:
        entry = Entry(digest("inbox", "key"), "inbox key", _FORMAT | {"value": secrets.token_urlsafe(32)})
        stored = self._store.read([entry.key]) or self._store.write(_NO_RUN, [entry], Usage()).values
        return str(_value(stored[entry.key]))


def _person(name: str) -> str:
    return f"links/{digest(name.casefold())}"


def _value(stored: Any) -> Any:
    codec.check_format(stored, "thoughtdag.inbox", 1)
    return stored["value"]
