"""How often the 95% intervals hold the true value, on simulated evaluations of 10, 30 and 300 problems.

uv run benchmarks/coverage_of_intervals.py
"""

import sys
from collections.abc import Callable

import numpy as np

from thoughtdag.analysis.stats.intervals import SHARE, Mean

TRIALS, SIZES, LEAST = 2000, (10, 30, 300), 0.935
RANDOM = np.random.default_rng(0)


def shares(problems: int, samples: int, easy: float = 0.7) -> np.ndarray:
    """Problems differ in how hard they are."""
    return RANDOM.binomial(samples, RANDOM.beta(easy, 1 - easy, problems)) / samples


def differences(problems: int, samples: int, gain: float) -> np.ndarray:
    """The second system mends this share of the first one's chance of a wrong answer."""
    first = RANDOM.beta(0.6, 0.4, problems)
    return (RANDOM.binomial(samples, first + gain * (1 - first)) - RANDOM.binomial(samples, first)) / samples


def by_passage(problems: int) -> np.ndarray:
    return RANDOM.binomial(1, RANDOM.beta(0.7, 0.3, (problems // 5, 1)), (problems // 5, 5))


# Each case draws a row of values for each cluster, and has its true mean and whether it is a difference.
CASES: dict[str, tuple[Callable[[int], np.ndarray], float, bool]] = {
    "pass@1 of 70%, one sample": (lambda n: shares(n, 1), 0.7, False),
    "pass@1 of 95%, one sample": (lambda n: shares(n, 1, 0.95), 0.95, False),
    "pass@1 of 70%, 8 samples": (lambda n: shares(n, 8), 0.7, False),
    "pass@1 of 70%, 5 questions a passage": (by_passage, 0.7, False),
    "no difference, one sample": (lambda n: differences(n, 1, 0), 0, True),
    "10 points, one sample": (lambda n: differences(n, 1, 0.25), 0.1, True),
    "no difference, 8 samples": (lambda n: differences(n, 8, 0), 0, True),
    "10 points, 8 samples": (lambda n: differences(n, 8, 0.25), 0.1, True),
    "0.05 in a numeric score": (lambda n: RANDOM.normal(0.05, 0.1, n).round(2), 0.05, True),
}


def holds(values: np.ndarray, truth: float, is_paired: bool) -> bool:
    mean = Mean()
    for cluster in values.reshape(len(values), -1).tolist():
        mean.add(cluster)
    found = mean.tested(1) if is_paired else mean.estimate(SHARE)
    assert found is not None
    return found.low <= truth <= found.high


def main() -> int:
    least = 1.0
    print(f"{'problems':40}", *(f"{size:6}" for size in SIZES))
    for name, (draw, truth, is_paired) in CASES.items():
        found = [sum(holds(draw(size), truth, is_paired) for _ in range(TRIALS)) / TRIALS for size in SIZES]
        print(f"{name:40}", *(f"{each:6.1%}" for each in found))
        least = min(least, *found)
    return int(least < LEAST)


if __name__ == "__main__":
    sys.exit(main())
