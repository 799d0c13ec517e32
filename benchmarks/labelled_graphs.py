"""The labelled graphs that the models of thinking are fitted and measured on, and the measures."""

import json
import statistics
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SOURCES = ("human-labelled", "model-labelled", "PARC")


@dataclass(frozen=True, eq=False)
class Labelled:
    source: str
    problem: str
    steps: tuple[str, ...]
    kinds: Sequence[str]
    """Empty for PARC, which has none."""
    links: Sequence[tuple[int, int, str]]
    """Parent, child and label."""

    @property
    def edges(self) -> set[tuple[int, int]]:
        return {(parent, child) for parent, child, _ in self.links}

    @property
    def fold(self) -> int:
        """One of five, by problem. Fold 0 had no part in the choice of features and settings."""
        return zlib.crc32(self.problem.encode()) % 5


@dataclass(frozen=True)
class Predicted:
    graph: Labelled
    kinds: Sequence[str]
    parents: Sequence[tuple[int, ...]]

    @property
    def edges(self) -> set[tuple[int, int]]:
        return {(parent, child) for child, parents in enumerate(self.parents) for parent in parents}


def records(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def labelled_graphs(data: Path) -> list[Labelled]:
    graphs = [
        Labelled(source, record["problem"], tuple(record["steps"]), record["kinds"], record["links"])
        for source in SOURCES[:2]
        for record in records(data / "thinking" / f"graphs-{source}.jsonl")
    ]
    for record in records(data / "dag-math" / "parc.jsonl"):
        steps = record["steps"]
        places = {step["step_id"]: place for place, step in enumerate(steps)}
        links = [(places[id], at, "") for at, step in enumerate(steps) for id in step["direct_dependent_steps"] or ()]
        graphs.append(Labelled("PARC", record["problem_text"], tuple(step["node"] for step in steps), (), links))
    return [graph for graph in graphs if len(graph.steps) > 1]


def agreement(pairs: Sequence[tuple[set, set]]) -> tuple[float, float, float]:
    """Precision, recall and F1 over pairs of what was found and what was labelled."""
    both = sum(len(found & labelled) for found, labelled in pairs)
    found, labelled = (sum(map(len, sets)) for sets in zip(*pairs, strict=True))
    return both / max(found, 1), both / max(labelled, 1), 2 * both / max(found + labelled, 1)


def report(title: str, predictions: Sequence[Predicted]) -> None:
    print(f"{title}\n  {'':22} traces  kinds  parents F1  step before")
    groups = {source: [each for each in predictions if each.graph.source == source] for source in SOURCES}
    groups["  of those, AIME"] = [each for each in groups["model-labelled"] if "agree" not in each.graph.problem[:20]]
    for name in (*SOURCES[:2], "  of those, AIME", "PARC"):
        if len(group := groups[name]) < 2:
            continue
        right = [a == b for each in group for a, b in zip(each.kinds, each.graph.kinds, strict=False)]
        f1 = agreement([(each.edges, each.graph.edges) for each in group])[2]
        chains = [({(n - 1, n) for n in range(1, len(each.parents))}, each.graph.edges) for each in group]
        kinds = f"{statistics.mean(right):.1%}" if right else ""
        links = f"{f1:11.3f} {agreement(chains)[2]:12.3f}"
        print(f"  {name:22} {len(group):6} {kinds:>6} {links}")
