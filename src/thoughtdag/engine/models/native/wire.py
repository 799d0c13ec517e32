"""Watches one request on the wire, since pydantic-ai leaves settings out and hides pings without a word."""

import contextlib
import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2

from thoughtdag.engine.models.bodies import report_arrivals
from thoughtdag.graph import Json


@dataclass(frozen=True)
class _Watch:
    check: Callable[[dict[str, Json]], None]
    alive: Callable[[], None]


_watch = ContextVar[_Watch]("watch")


@contextlib.contextmanager
def watching(check: Callable[[dict[str, Json]], None], alive: Callable[[], None]) -> Iterator[None]:
    """`check` gets the body just before it is sent, and may raise to keep it back. `alive` hears of what comes."""
    token = _watch.set(_Watch(check, alive))
    try:
        yield
    finally:
        _watch.reset(token)


async def on_request(request: httpx2.Request) -> None:
    _watch.get().check(json.loads(request.content))


async def on_response(response: httpx2.Response) -> None:
    report_arrivals(response, _watch.get().alive)


def on_boto_request(request: Any, **_: object) -> None:
    _watch.get().check(json.loads(request.body))
