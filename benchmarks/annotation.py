"""The parents that `annotate` finds, against PARC's links, beside "each step depends on the one before".

uv run benchmarks/annotation.py DATA_FOLDER [MODEL]

The steps are kept as PARC has them, so that links can be compared. Run it again to resume.
"""

import itertools
import sys
from pathlib import Path

from thoughtdag import Trace, annotate
from thoughtdag.readers.sources import read_traces

SOLUTIONS = 20
Link = tuple[str, int, int]


def links(trace: Trace) -> set[Link]:
    positions = {id: position for position, id in enumerate(trace.steps())}
    return {(trace.id, positions[parent], positions[child]) for parent, child, _ in trace.graph.edges()}


def report(name: str, found: set[Link], published: set[Link]) -> None:
    right = len(found & published)
    precision, recall, f1 = (
        right / max(1, len(found)),
        right / len(published),
        2 * right / (len(found) + len(published)),
    )
    print(f"{name:16} precision {precision:.2f}  recall {recall:.2f}  F1 {f1:.2f}")


def main(folder: str, model: str | None = None) -> None:
    file = Path(folder, "dag-math", "parc.jsonl")
    traces = list(itertools.islice(read_traces(file), SOLUTIONS))
    published = set().union(*map(links, traces))
    made = annotate(file, keep_steps=True, limit=SOLUTIONS, model=model)
    print(f"{len(published)} links in {SOLUTIONS} solutions; {len(made.failures)} failed, and count as having no links")
    report("annotate", set().union(*map(links, made.traces)), published)
    report("the one before", {(t.id, n - 1, n) for t in traces for n in range(1, len(t.graph))}, published)


if __name__ == "__main__":
    main(*sys.argv[1:])
