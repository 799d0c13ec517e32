"""The step and answer checks on text that is made to be expensive, in a thread, under a 1 GB cap; and on long chains.

uv run benchmarks/step_limits.py
"""

import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from thoughtdag.analysis.graders import compare_answers
from thoughtdag.analysis.maths import check_step, check_steps
from thoughtdag.analysis.thinking.fates import fates

MOST_SECONDS, MOST_BYTES, MOST_GROWTH = 2, 2**30, 12

EXPENSIVE = {
    "a tower of powers": "9^{9^{9^9}}",
    "a factorial": "(10^9)!",
    "a power of a sum": "(x+y+z+1)^{900}",
    "5,000 nested brackets": "(" * 5000 + "1 + 1" + ")" * 5000,
    "5,000 nested fractions": r"\frac{1}{" * 5000 + "2" + "}" * 5000,
    "a binomial": r"\binom{10^{12}}{10^{11}}",
    "nested sums": r"\sum_{a=1}^{1999}\sum_{b=1}^{1999}\sum_{c=1}^{1999} abc",
    "large fractions": " + ".join(rf"\frac{{1}}{{{n}^{{900}}}}" for n in range(2, 300)),
    "many roots": " + ".join(rf"\sin(\sqrt{{{n}}})" for n in range(2, 400)),
    "a number of a million digits": "7" * 10**6,
    "a chain of 10,000 sides": " = ".join(["x + 1", "x + 2"] * 5000),
    "4,000 equations": ". So ".join(f"x^2 = {n}" for n in range(4000)),
}


def timed(expression: str) -> tuple[float, bool]:
    start = time.thread_time()
    accepted = check_step(f"${expression} = 5$").status == "verified" or compare_answers("5", expression) is True
    return time.thread_time() - start, accepted


def thinking_seconds(length: int) -> float:
    """Every fourth step is false, and each false value is used again."""
    steps = [f"Then {n} * 7 = {7 * n + (n % 4 == 0)}, and {7 * n + 1} + 1 = {7 * n + 2}." for n in range(length)]
    start = time.process_time()
    checks = check_steps(steps, alone=True)
    assert sum(check.status == "refuted" for check in checks) == length // 4
    fates(steps, checks, "2")
    return time.process_time() - start


def chain_seconds(length: int) -> float:
    steps = ["x_0 = 0", *(f"x_{{{n}}} = x_{{{n - 1}}} + 1 = {n - 1} + 1 = {n}" for n in range(1, length))]
    start = time.process_time()
    assert check_steps(steps)[-1].status == "verified"
    return time.process_time() - start


def main() -> int:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    within = True
    with ThreadPoolExecutor(1) as thread:
        for name, (seconds, accepted) in zip(EXPENSIVE, thread.map(timed, EXPENSIVE.values()), strict=True):
            print(f"{name}: {seconds:.3f} s{', ACCEPTED' if accepted else ''}")
            within &= seconds <= MOST_SECONDS and not accepted
    short, long = chain_seconds(10_000), chain_seconds(100_000)
    print(f"a chain of 100,000 equations: {long:.0f} s, {long / short:.1f} times one of 10,000")
    within &= long <= MOST_GROWTH * short
    short, long = thinking_seconds(5000), thinking_seconds(50_000)
    print(f"50,000 steps of thinking, with fates: {long:.0f} s, {long / short:.1f} times 5,000")
    within &= long <= MOST_GROWTH * short
    print(f"{'within' if within else 'OUTSIDE'} the limits")
    return int(not within)


if __name__ == "__main__":
    sys.exit(main())
