"""Formatting of a proportion and its confidence interval as a percentage, the same in every view."""

from thoughtdag.auditing.stats.metrics import Estimate


def percent(estimate: Estimate | None, decimals: int = 1) -> str:
    """`decimals` is for the interval. An unknown share is empty."""
    if estimate is None:
        return ""
    return f"{estimate.value:.1%} ({100 * estimate.low:.{decimals}f}–{100 * estimate.high:.{decimals}f})"
