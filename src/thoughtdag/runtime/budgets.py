"""Limits on the requests, tokens and dollars of a run, or of all the runs of a session."""

import asyncio
from collections.abc import Callable

from thoughtdag.errors import Paused
from thoughtdag.models.base import ChatRequest
from thoughtdag.models.prices import Price, TokenCounts
from thoughtdag.runtime.settings import Settings
from thoughtdag.runtime.usage import Usage
from thoughtdag.strings import money

_TYPICAL_REPLY_TOKENS = 256


class Budget:
    """The limits of one run or session. Requests in flight count by an estimate, so a fan-out cannot jump a limit."""

    def __init__(self, owner: str, settings: Settings, spent: Callable[[], Usage]) -> None:
        self.counts_dollars = settings.max_dollars is not None
        self._owner, self._limits, self._spent = owner, settings, spent
        self._in_flight = Usage()
        self._settled = asyncio.Event()

    @classmethod
    def of(cls, owner: str, settings: Settings, spent: Callable[[], Usage]) -> "list[Budget]":
        """A list of one budget, or an empty list if the settings have no limit."""
        limits = settings.max_requests, settings.max_tokens, settings.max_dollars
        return [cls(owner, settings, spent)] if any(limit is not None for limit in limits) else []

    def check(self, price: Price | None) -> None:
        """Raise Paused if the budget is spent."""
        spent, limits = self._spent(), self._limits
        if limits.max_tokens is not None and spent.tokens >= limits.max_tokens:
            raise self._pause(f"spent {spent.tokens:,} tokens, and its budget is {limits.max_tokens:,}", "tokens")
        if limits.max_dollars is not None and (dollars := _dollars(spent, price)) >= limits.max_dollars:
            amount = money(dollars) if spent.dollars is not None else f"about {money(dollars)} at this model's price"
            raise self._pause(f"spent {amount}, and its budget is {money(limits.max_dollars)}", "dollars")
        if limits.max_requests is not None and spent.requests + self._in_flight.requests >= limits.max_requests:
            raise self._pause(f"used its budget of requests ({limits.max_requests:,})", "requests")

    async def reserve(self, expected: Usage, price: Price | None) -> None:
        self.check(price)
        while self._may_run_out(price):
            self._settled.clear()
            await self._settled.wait()
            self.check(price)
        self._in_flight += expected

    def settle(self, expected: Usage) -> None:
        """End a reservation. Count what was truly spent before the next `await`."""
        self._in_flight -= expected
        self._settled.set()

    def _may_run_out(self, price: Price | None) -> bool:
        if not self._in_flight.requests:
            return False
        spent, tokens, dollars = self._spent(), self._limits.max_tokens, self._limits.max_dollars
        if tokens is not None and spent.tokens + self._in_flight.tokens >= tokens:
            return True
        return dollars is not None and _dollars(spent, price) + _dollars(self._in_flight, price) >= dollars

    def _pause(self, state: str, unit: str) -> Paused:
        return Paused(f"Paused: the {self._owner} has {state}. Raise --max-{unit} and run again to resume.")


def expected_usage(request: ChatRequest, n: int, price: Price | None) -> Usage:
    tokens = TokenCounts(request.estimate_tokens(), n * (request.max_tokens or _TYPICAL_REPLY_TOKENS))
    return Usage(1, n, tokens.input, tokens.output, dollars=price(tokens) if price else None)


def _dollars(spent: Usage, price: Price | None) -> float:
    """The dollars spent. Tokens whose price was unknown count at the price of the model that is about to be asked."""
    if spent.dollars is None and price:
        return price(TokenCounts(spent.input_tokens, spent.output_tokens, cached=spent.cached_tokens))
    return spent.dollars or 0.0
