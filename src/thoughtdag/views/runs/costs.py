"""The tokens and price of a run's samples, as text. An unknown price is never counted as zero."""

from collections.abc import Collection

from thoughtdag.common.strings import counted, money
from thoughtdag.graph.samples import Sample, cost_of
from thoughtdag.graph.usage import Usage, tokens_in_and_out


def describe_tokens(samples: Collection[Sample]) -> str:
    return _marked_if_estimated(tokens_in_and_out(cost_of(samples)), samples)


def _marked_if_estimated(figure: str, samples: Collection[Sample]) -> str:
    return f"about {figure}" if any(sample.estimated for sample in samples) else figure


def describe_price(samples: Collection[Sample]) -> str:
    prices = _prices(samples)
    if not prices:
        return "unknown"
    total = money(sum(prices))
    if unknown := len(samples) - len(prices):
        return f"at least {total}; unknown for {unknown:,} of {len(samples):,} samples"
    return _marked_if_estimated(total, samples)


def _prices(samples: Collection[Sample]) -> list[float]:
    return [sample.dollars for sample in samples if sample.dollars is not None]


def describe_spending(spent: Usage) -> str:
    """All that a run has paid for, as `runs` gives it. That includes replies that its graph does not use."""
    return f"{counted(spent.samples, 'sample')}, {tokens_in_and_out(spent)}"
