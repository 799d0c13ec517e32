"""Token prices: the user's own, or list prices from genai-prices, which needs no network."""

import contextlib
import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from thoughtdag.errors import InputError

# Nobody else can run these models, so a server that offers one passes the request on. Open weights have no one price.
_MAKERS = {"openai": r"gpt-(?!oss)|chatgpt|o\d", "anthropic": "claude", "google": "gemini", "x-ai": "grok"}


class TokenCounts(NamedTuple):
    """The tokens of one request. `input` includes the cached tokens, and `output` those of reasoning."""

    input: int = 0
    output: int = 0
    estimated: bool = False
    cached: int = 0
    reasoning: int = 0
    cache_written: int = 0


Price: TypeAlias = Callable[[TokenCounts], float]
"""From a request's tokens to dollars."""


def own_price(amounts: Sequence[float]) -> Price:
    """`amounts` are dollars for a million tokens: in, out and, if they cost less, cached."""
    are_amounts = isinstance(amounts, list | tuple) and all(isinstance(each, int | float) for each in amounts)
    if not are_amounts or len(amounts) not in (2, 3) or not all(0 <= each < math.inf for each in amounts):
        raise InputError(
            "A price is two amounts from zero up: for a million tokens in, and a million out. "
            "A third is for cached tokens."
        )
    read, written, cached, *_ = *amounts, amounts[0]
    return lambda used: ((used.input - used.cached) * read + used.cached * cached + used.output * written) / 1e6


def table_price(model: str, *, provider: str | None = None, url: str | None = None) -> Price | None:
    """The list price of a model, at the provider with this id in the table or at this address. It blocks."""
    if url and not url.startswith("https://"):  # the table has no such address, and is slow to load
        return None
    from genai_prices import Usage
    from genai_prices.data_snapshot import get_snapshot

    with contextlib.suppress(LookupError):
        seller, listed = get_snapshot().find_provider_model(model, None, provider, url)

        def price(used: TokenCounts) -> float:
            usage = Usage(
                input_tokens=used.input,
                output_tokens=used.output,
                cache_read_tokens=used.cached,
                cache_write_tokens=used.cache_written,
            )
            return float(listed.calc_price(usage, seller).total_price)

        return price if price(TokenCounts(1000, 1000)) or "free" in listed.id else None  # some entries have no prices
    return None


def makers_price(model: str) -> Price | None:
    """The list price of a closed model at its maker's, for a server that the table does not know. It blocks."""
    name = model.rpartition("/")[2].lower()
    maker = next((maker for maker, names in _MAKERS.items() if re.match(names, name)), None)
    return table_price(name, provider=maker) if maker else None
