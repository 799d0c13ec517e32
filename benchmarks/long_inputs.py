"""Whether the graph pays on long inputs: `tune` chooses its shape, and other rows compare it with the best of n.

uv run benchmarks/long_inputs.py countries DATA/got/countries.csv [--keep]
uv run benchmarks/long_inputs.py refunds examples/notes.jsonl [--keep]

The replies in recorded/ are replayed, so the published figures take no model. `--seed 1` draws new ones, which takes
up to an hour on 2 cores, and resumes. `--keep` adds the store's replies to recorded/.
"""

import argparse
from pathlib import Path

import recordings
from rich.console import Console

from thoughtdag import tune
from thoughtdag.views.terminal.tunings import tuning_parts

EXAMPLE = Path(__file__).parents[1] / "examples/refunds.py"
MEASUREMENTS = {
    "countries": {
        "model": "local:HuggingFaceTB/SmolLM3-3B",
        "effort": "none",
        "strategy": "graph",
        "settings": {"tokens": [50, 100, 200]},
        "task": "keywords",
        "limit": 23,
        "held_out": 20,
    },
    "refunds": {
        "model": "local:HuggingFaceTB/SmolLM3-3B",
        "effort": "none",
        "strategy": f"{EXAMPLE}:in_parts",
        "settings": {"tokens": [40, 120, 360]},
        "baseline": f"{EXAMPLE}:at_once",
        "grader": f"{EXAMPLE}:overlap",
        "fields": {"problem": "notes"},
        "held_out": 9,
    },
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=MEASUREMENTS)
    parser.add_argument("data")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--store")
    parser.add_argument("--keep", action="store_true")
    flags = parser.parse_args()
    name = f"long-inputs-{flags.which}"
    store = flags.store or f".thoughtdag/{name}.db"
    recordings.restore(name, store)
    try:
        tuning = tune(flags.data, **MEASUREMENTS[flags.which], store=store, seed=flags.seed)
    finally:
        if flags.keep:
            recordings.keep(name, store)
    Console(width=110).print(*tuning_parts(tuning), sep="\n")
