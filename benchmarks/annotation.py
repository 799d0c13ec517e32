"""Whether a model is good enough for `annotate`: its parents against published links, beside "the step before".

uv run benchmarks/annotation.py DATA_FOLDER [--model NAME] [--effort none] [--limit N] [--short]

By default it labels the thinking in thinking/graphs-human-labelled.jsonl, whose links one of ReasoningFlow's
annotators made. `--short` takes PARC's short solutions. The steps are kept, so that links can be compared.
Run it again to resume.
"""

import argparse
import itertools
import json
import statistics
import tempfile
from pathlib import Path

from thoughtdag import Trace, annotate, read_traces

Link = tuple[int, int]
Labelled = tuple[str, list[str], set[Link]]


def links_of(trace: Trace) -> set[Link]:
    positions = {id: position for position, id in enumerate(trace.steps())}
    return {(positions[parent], positions[child]) for parent, child, _ in trace.graph.edges()}


def thinking(folder: Path) -> list[Labelled]:
    lines = (folder / "thinking/graphs-human-labelled.jsonl").read_text(encoding="utf-8").splitlines()
    rows = map(json.loads, lines)
    return [(row["problem"], row["steps"], {(parent, child) for parent, child, _ in row["links"]}) for row in rows]


def short_solutions(folder: Path) -> list[Labelled]:
    traces = itertools.islice(read_traces(folder / "dag-math/parc.jsonl"), 20)
    return [(trace.problem, [step.text for step in trace.steps().values()], links_of(trace)) for trace in traces]


def closeness(links: set[Link], steps: int) -> float:
    return len({parent for parent, _ in links} | {steps - 1}) / steps


def report(name: str, found: list[set[Link]], labelled: list[Labelled]) -> None:
    right = sum(len(ours & theirs) for ours, (_, _, theirs) in zip(found, labelled, strict=True))
    named, published = sum(map(len, found)), sum(len(links) for _, _, links in labelled)
    gap = statistics.fmean(
        abs(closeness(ours, len(steps)) - closeness(theirs, len(steps)))
        for ours, (_, steps, theirs) in zip(found, labelled, strict=True)
    )
    print(
        f"{name:16} precision {right / max(1, named):.2f}  recall {right / published:.2f}  "
        f"F1 {2 * right / (named + published):.2f}  closeness is off by {gap:.2f}"
    )


def main(flags: argparse.Namespace) -> None:
    labelled = (short_solutions if flags.short else thinking)(Path(flags.data))[: flags.limit]
    rows = ({"id": str(at), "problem": problem, "steps": steps} for at, (problem, steps, _) in enumerate(labelled))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "solutions.jsonl")
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        made = annotate(file, keep_steps=True, model=flags.model, effort=flags.effort)
    found = {trace.id: links_of(trace) for trace in made.traces}
    print(f"{len(labelled)} traces; {len(made.failures)} failed, and count as having no links")
    report("annotate", [found.get(str(at), set()) for at in range(len(labelled))], labelled)
    report("the step before", [set(itertools.pairwise(range(len(steps)))) for _, steps, _ in labelled], labelled)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model")
    parser.add_argument("--effort")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--short", action="store_true")
    main(parser.parse_args())
