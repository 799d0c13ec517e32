"""The time of a whole `solve` on the embedded models, with its start, beside that of another checkout.

uv run benchmarks/first_answer.py [--seeds 5] [--against CHECKOUT]

The weights must be cached, and the machine quiet. The seed decides how many drafts are needed, so the spread is wide.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

PROBLEM = (
    "A hall has 17 rows of 23 seats and a balcony with 14 rows of 19 seats. 138 seats are reserved. "
    "How many seats are not reserved?"
)
ANSWER = "519"
LARGER = ("--model", "local:HuggingFaceTB/SmolLM3-3B", "--effort", "none")


def measure(name: str, checkout: Path, seeds: int, *flags: str) -> float:
    times, right, tokens = [], 0, 0
    for seed in range(seeds):
        command = ["-m", "thoughtdag", "solve", PROBLEM, "--json", "--store", ":memory:", "--seed", str(seed), *flags]
        environment, started = os.environ | {"PYTHONPATH": str(checkout / "src")}, time.monotonic()
        solved = json.loads(subprocess.run([sys.executable, *command], env=environment, capture_output=True).stdout)
        times.append(time.monotonic() - started)
        right += solved["answer"] == ANSWER
        tokens += solved["usage"]["input_tokens"] + solved["usage"]["output_tokens"]
    median, each = statistics.median(times), " ".join(f"{seconds:.0f}" for seconds in times)
    print(f"{name:20} {median:5.1f} s ({each}); {right} of {seeds} right; {tokens / seeds:.0f} tokens", flush=True)
    return median


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--against", type=Path)
    given, here = parser.parse_args(), Path(__file__).parents[1]
    ours = measure("the default", here, given.seeds)
    if given.against:
        print(f"ratio {ours / measure(given.against.name, given.against, given.seeds):.2f}")
    measure("one draft, repaired", here, given.seeds, "--strategy", "checked@n=1")
    measure("SmolLM3-3B", here, given.seeds, *LARGER)
