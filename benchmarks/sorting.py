"""Samples and errors in sorting 128 numbers, with early stopping and with the fixed shape. The model is simulated.

uv run benchmarks/sorting.py
"""

import json
import random
import re
import sys
from collections.abc import Awaitable, Callable

from thoughtdag import evaluate

SHAPES = ["graph@early=false", "graph"]
LISTS, MOST_SAMPLES = 50, 30


def simulated(error_rate: float) -> Callable[..., Awaitable[list[int]]]:
    """Sorts what it is given, and with this chance loses, repeats or misplaces each number."""

    async def model(text: str, seed: int) -> list[int]:
        lists = [json.loads(found) for found in re.findall(r"\[[\d, ]*\]", text)]
        wanted = sorted(number for each in lists[text.startswith("This attempt") :] for number in each)
        choose, written = random.Random(seed), []
        for number in wanted:
            slips = ([], [number, number], [choose.randrange(10)])
            written += choose.choice(slips) if choose.random() < error_rate else [number]
        return written

    return model


def main() -> int:
    within = True
    print("error rate   samples: fixed  early   errors: fixed  early   early minus fixed")
    for rate in (0.0, 0.01, 0.03, 0.1):
        report = evaluate("random:128", SHAPES, task="sort", limit=LISTS, model=simulated(rate), store=":memory:")
        (fixed, early), gap = report.results, report.differences[0]
        assert fixed.errors and early.errors and gap.metric == "mean_errors"
        print(
            f"{rate:10.0%}   {fixed.cost.samples / LISTS:14.1f} {early.cost.samples / LISTS:6.1f}"
            f"   {fixed.errors.value:13.2f} {early.errors.value:6.2f}"
            f"   {gap.value:+.2f} ({gap.low:+.2f} to {gap.high:+.2f})"
        )
        within &= gap.low <= 0 and (rate > 0 or early.cost.samples / LISTS <= MOST_SAMPLES)
    print("within the limits" if within else "OUTSIDE the limits")
    return int(not within)


if __name__ == "__main__":
    sys.exit(main())
