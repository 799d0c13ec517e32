"""What some samples took, in tokens and in money. A price that is not known is never taken for nothing."""

from collections.abc import Collection

from thoughtdag.runtime.samples import Sample


def tokens_told(samples: Collection[Sample]) -> str:
    def total(name: str) -> int:
        return sum(getattr(sample, name, None) or 0 for sample in samples)

    about = "about " * any(sample.estimated for sample in samples)
    cached, reasoning = total("cached_tokens"), total("reasoning_tokens")
    read = f"{total('input_tokens'):,} tokens in" + f" ({cached:,} cached)" * bool(cached)
    return f"{about}{read} and {total('output_tokens'):,} out" + f" ({reasoning:,} of thinking)" * bool(reasoning)


def money_told(samples: Collection[Sample]) -> str:
    prices = _prices(samples)
    if not prices:
        return "unknown"
    total = in_dollars(sum(prices))
    if unknown := len(samples) - len(prices):
        return f"at least {total}; unknown for {unknown:,} of {len(samples):,} samples"
    return "about " * any(sample.estimated for sample in samples) + total


def dollars_of(samples: Collection[Sample]) -> float | None:
    """None unless every sample has a price."""
    prices = _prices(samples)
    return sum(prices) if prices and len(prices) == len(samples) else None


def in_dollars(amount: float) -> str:
    """With two digits that count, however small it is."""
    decimals = next((places for places in range(2, 9) if amount * 10**places >= 10), 2 if amount == 0 else 9)
    return f"${amount:,.{decimals}f}"


def _prices(samples: Collection[Sample]) -> list[float]:
    return [price for sample in samples if (price := getattr(sample, "dollars", None)) is not None]
