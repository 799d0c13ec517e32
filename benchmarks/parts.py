"""The CPU of `split`, a call for each part and `reduce`, for 1,000 and 10,000 parts, with a scripted model.

uv run benchmarks/parts.py
"""

import gc
import sys
import time

from thoughtdag import Model, generate, given, prompt, split

MOST_GROWTH = 12


@prompt(str)
def note(part: str) -> str:
    return f"Note: {part}"


@prompt(str)
def merge(notes: list[str]) -> str:
    return "Merge: " + " | ".join(notes)


def seconds(parts: int) -> float:
    text = "".join(f"Ticket {number} says " + "this and that. " * 12 + "\n\n" for number in range(parts))
    goal = split(given(text), tokens=60).for_each(lambda part: generate(note, part).first()).reduce(merge)
    gc.collect()
    start = time.process_time()
    goal.run(model=Model(lambda text: str(hash(text)), name="hash"), store=":memory:")
    return time.process_time() - start


if __name__ == "__main__":
    seconds(100)
    few, many = (sorted(seconds(parts) for _ in range(3))[1] for parts in (1000, 10_000))
    print(f"1,000 parts: {few:.2f} s; 10,000 parts: {many:.2f} s; {many / few:.1f} times, in the median of three")
    sys.exit(many / few > MOST_GROWTH)
