"""Limits on the requests, tokens and dollars of a run, or of all the runs of a session."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass

from thoughtdag.common.strings import money
from thoughtdag.engine.models.base import ChatRequest
from thoughtdag.engine.models.prices import Price, TokenCounts
from thoughtdag.engine.runtime.options import Options
from thoughtdag.errors import Paused
from thoughtdag.graph.usage import Usage

_LONGEST_REPLY = 131_072
"""Tokens to reserve for a reply of which nothing is known."""
_TRUST = 2
"""How many replies in flight are taken to be like those seen so far, for each one that was seen."""


@dataclass
class ReplySizes:
    """What one model's replies have taken so far, from which a request's reservation is made."""

    seen: int = 0
    longest: int = 0
    input_ratio: float = 1.0
    """The most by which the server's count of a prompt has exceeded our estimate."""

    def add(self, request: ChatRequest, tokens: TokenCounts, replies: list[int]) -> None:
        self.seen += len(replies)
        self.longest = max([self.longest, *replies])
        self.input_ratio = max(self.input_ratio, tokens.input / max(1, request.estimate_tokens()))

    def most_for(self, request: ChatRequest, n: int, in_flight: int, price: Price | None) -> Usage:
        """What `n` replies may cost, beside so many others. Short replies come first, so a few prove little."""
        known = max(0, min(n, _TRUST * self.seen - in_flight))
        written = known * max(request.max_tokens or 0, self.longest) + (n - known) * max(self.longest, _LONGEST_REPLY)
        tokens = TokenCounts(math.ceil(request.estimate_tokens() * self.input_ratio), written)
        return Usage(1, n, tokens.input, tokens.output, dollars=price(tokens) if price else None)


class Budget:
    """The limits of one run or session. A reply is asked for only if all those in flight cannot use the budget up."""

    def __init__(self, owner: str, settings: Options, spent: Callable[[], Usage]) -> None:
        self.counts_dollars = settings.max_dollars is not None
        self._owner, self._limits, self._spent = owner, settings, spent
        self._in_flight = Usage()
        self._settled = asyncio.Event()

    @classmethod
    def of(cls, owner: str, settings: Options, spent: Callable[[], Usage]) -> "list[Budget]":
        """A list of one budget, or an empty list if the settings have no limit."""
        limits = settings.max_requests, settings.max_tokens, settings.max_dollars
        return [cls(owner, settings, spent)] if any(limit is not None for limit in limits) else []

    async def wait_for_room(self, price: Price | None) -> None:
        """Return when one more reply may be asked for. Raises Paused, once nothing is in flight, if none may."""
        while self._in_flight.requests and not self._has_room(Usage(), price):
            self._settled.clear()
            await self._settled.wait()
        spent, limits = self._spent(), self._limits
        if limits.max_tokens is not None and spent.tokens >= limits.max_tokens:
            raise self._pause(f"spent {spent.tokens:,} tokens, and its budget is {limits.max_tokens:,}", "tokens")
        if limits.max_dollars is not None and (dollars := _dollars(spent, price)) >= limits.max_dollars:
            amount = money(dollars) if spent.dollars is not None else f"about {money(dollars)} at this model's price"
            raise self._pause(f"spent {amount}, and its budget is {money(limits.max_dollars)}", "dollars")
        if limits.max_requests is not None and spent.requests >= limits.max_requests:
            raise self._pause(f"used its budget of requests ({limits.max_requests:,})", "requests")

    async def reserve(self, request: ChatRequest, wanted: int, sizes: ReplySizes, price: Price | None) -> Usage:
        """Reserve room for one request, whose `samples` may be fewer than were wanted."""
        await self.wait_for_room(price)

        def most_for(n: int) -> Usage:
            return sizes.most_for(request, n, self._in_flight.samples, price)

        # Only the last reply may pass the limit.
        n = 1
        while n < wanted and self._has_room(most_for(n), price):
            n += 1
        self._in_flight += (reserved := most_for(n))
        return reserved

    def settle(self, reserved: Usage) -> None:
        """End a reservation. Count what was truly spent before the next `await`."""
        self._in_flight -= reserved
        self._settled.set()

    def _has_room(self, more: Usage, price: Price | None) -> bool:
        spent, limits = self._spent(), self._limits
        amounts = (
            (spent.requests + self._in_flight.requests, limits.max_requests),
            (spent.tokens + self._in_flight.tokens + more.tokens, limits.max_tokens),
            (sum(_dollars(each, price) for each in (spent, self._in_flight, more)), limits.max_dollars),
        )
        return all(limit is None or amount < limit for amount, limit in amounts)

    def _pause(self, state: str, unit: str) -> Paused:
        return Paused(f"Paused: the {self._owner} has {state}. Raise --max-{unit} and run again to resume.")


def _dollars(spent: Usage, price: Price | None) -> float:
    """The dollars spent. Tokens whose price was unknown count at the price of the model that is about to be asked."""
    if spent.dollars is None and price:
        return price(TokenCounts(spent.input_tokens, spent.output_tokens, cached=spent.cached_tokens))
    return spent.dollars or 0.0
