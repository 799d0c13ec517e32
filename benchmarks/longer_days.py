"""The flow of examples/refunds.py on days that are three times as long, with the size of a part that `tune` chose.

uv run benchmarks/longer_days.py [--keep]

Each day draws 108 notes from examples/notes.jsonl, and gives them new numbers. The replies in recorded/ are replayed.
`--seed 1` draws new ones, which takes an hour on 2 cores, and resumes. `--keep` adds the store's replies to recorded/.
"""

import argparse
import json
import random
from pathlib import Path

import recordings
from rich.console import Console

from thoughtdag import evaluate
from thoughtdag.views.terminal.evals import EvalView

EXAMPLES = Path(__file__).parents[1] / "examples"
FLOWS = EXAMPLES / "refunds.py"
NAME = "longer-days"
DAYS, NOTES = 8, 108


def labelled_notes() -> list[tuple[str, bool]]:
    """Each note without its number, and whether it asks for a refund."""
    found = []
    for line in (EXAMPLES / "notes.jsonl").read_text(encoding="utf-8").splitlines():
        day = json.loads(line)
        for note in day["notes"].splitlines():
            order, _, text = note.removeprefix("Order ").partition(": ")
            found.append((text, int(order) in day["gold"]))
    return found


def long_day(number: int, notes: list[tuple[str, bool]]) -> dict[str, object]:
    choice = random.Random(number)
    drawn = dict(zip(choice.sample(range(1000, 10000), NOTES), choice.sample(notes, NOTES), strict=True))
    return {
        "id": f"long-{number}",
        "problem": "\n".join(f"Order {order}: {text}" for order, (text, _) in drawn.items()),
        "gold": [order for order, (_, is_refund) in drawn.items() if is_refund],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--store", default=f".thoughtdag/{NAME}.db")
    parser.add_argument("--keep", action="store_true")
    flags = parser.parse_args()
    notes = labelled_notes()
    recordings.restore(NAME, flags.store)
    try:
        report = evaluate(
            [long_day(number, notes) for number in range(DAYS)],
            [f"{FLOWS}:at_once@n=2", f"{FLOWS}:at_once", f"{FLOWS}:in_parts@tokens=120"],
            grader=f"{FLOWS}:overlap",
            model="local:HuggingFaceTB/SmolLM3-3B",
            effort="none",
            max_output=1200,  # A line for each note takes about 760 tokens, which is over the example's cap.
            store=flags.store,
            seed=flags.seed,
        )
    finally:
        if flags.keep:
            recordings.keep(NAME, flags.store)
    Console(width=110).print(EvalView(report))
