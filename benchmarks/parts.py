"""How the CPU time of `split` and `reduce` grows with the parts, and what an edit costs. The model is scripted.

uv run benchmarks/parts.py
"""

import random
import sys
import tempfile
import time
import zlib
from pathlib import Path

from thoughtdag import Model, generate, given, prompt, split

GROWTH_LIMIT, EDIT_LIMIT, EDITS = 12, 0.15, 20
MODEL = Model(lambda asked: str(zlib.crc32(asked.encode())), name="scripted")


@prompt(int)
def read(part: str) -> str:
    return f"Read: {part}"


@prompt(int)
def merge(values: list[int]) -> str:
    return f"Merge: {values}"


def paragraph(choose: random.Random) -> str:
    return " ".join(f"w{choose.randrange(10**5):05}" for _ in range(18)) + ".\n\n"


def run(paragraphs: list[str], store: Path) -> tuple[float, int]:
    """Seconds of CPU, and requests. A paragraph fills a part."""
    started = time.process_time()
    parts = split(given("".join(paragraphs)), tokens=40)
    result = parts.for_each(lambda part: generate(read, part).first()).reduce(merge).run(model=MODEL, store=store)
    return time.process_time() - started, result.usage.requests


def main(folder: Path) -> bool:
    choose = random.Random(0)
    text = [paragraph(choose) for _ in range(10_000)]
    _, first = run(text[:100], folder / "edits.db")
    costs = []
    for number in range(EDITS):
        at = choose.randrange(100)
        # Every other change is an insertion.
        edited = [*text[:at], paragraph(choose), *text[at + number % 2 : 100]]
        costs.append(run(edited, folder / "edits.db")[1])
    print(f"100 parts take {first} requests. An edit or an insertion takes {min(costs)} to {max(costs)}.")
    small, large = (run(text[:count], folder / f"{count}.db")[0] for count in (1000, 10_000))
    print(f"1,000 parts take {small:.1f} s of CPU, and 10,000 take {large:.1f} s: {large / small:.1f} times as much.")
    return large / small <= GROWTH_LIMIT and max(costs) <= EDIT_LIMIT * first


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(not main(Path(name)))
