"""The figures of docs/thinking.md: the splitter, the shipped models, episodes, answers and speed.

    python benchmarks/thinking.py DATA

DATA holds thinking/ and dag-math/. The shipped models were fitted on these graphs, so their figures here flatter them:
`fit_thinking.py DATA --cross-validate` gives those for unseen problems.
"""

import statistics
import sys
import time
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from labelled_graphs import SOURCES, Labelled, Predicted, agreement, labelled_graphs, records, report

from thoughtdag.analysis.graders import grade
from thoughtdag.analysis.thinking.answer_history import History, history_of
from thoughtdag.analysis.thinking.candidates import candidates_of
from thoughtdag.analysis.thinking.episodes import Episode, episodes_of, turn_of
from thoughtdag.analysis.thinking.kinds import kinds_of
from thoughtdag.analysis.thinking.parents import infer_parents
from thoughtdag.analysis.thinking.steps import split_steps
from thoughtdag.inputs.think_tags import split_thinking

MODELS = ("DeepSeek-R1", "QwQ-32B", "gpt-oss-120b", "Qwen3-8B")
LEAST_SPEED = 50_000
SPENT: Counter[str] = Counter()


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    SPENT[function.__name__] += time.process_time() - start
    return result


def analysed(thinking: str, row: dict, final: str | None) -> tuple[list[Episode], History]:
    steps = timed(split_steps, thinking)
    kinds = timed(kinds_of, steps)
    timed(infer_parents, steps, kinds)
    candidates = timed(candidates_of, steps, row, final)
    return timed(episodes_of, steps, kinds, candidates), timed(history_of, steps, candidates, row, final)


def cuts(steps: Sequence[str]) -> set[int]:
    """Counted without white space, which either neighbour may hold."""
    return set(accumulate(len("".join(step.split())) for step in steps[:-1]))


def report_boundaries(source: str, graphs: Sequence[Labelled]) -> None:
    precision, recall, _ = agreement([(cuts(split_steps("".join(g.steps))), cuts(g.steps)) for g in graphs])
    print(f"{source}\n  cuts between steps: precision {precision:.0%}, recall {recall:.0%}")
    counts: Counter[tuple[str, str, str]] = Counter()
    for graph in graphs:
        kinds = kinds_of(graph.steps)
        episodes = episodes_of(graph.steps, kinds, candidates_of(graph.steps, {"problem": graph.problem}, None))
        turns = [*map(turn_of, graph.steps, kinds)]
        for name, labels in (("check", {"verify"}), ("change", {"backtrack"}), ("either", {"verify", "backtrack"})):
            wanted = {"check", "change"} if name == "either" else {name}
            labelled = {child for _, child, label in graph.links if label.removeprefix("plan:") in labels}
            for level, found in (
                ("cue words", {step for step, turn in enumerate(turns) if turn in wanted}),
                ("episodes", {each.first for each in episodes if each.kind in wanted}),
            ):
                for side, these, those in (("found", found, labelled), ("labelled", labelled, found)):
                    counts[level, name, side] += len(these)
                    counts[level, name, f"{side} met"] += sum(not those.isdisjoint((n - 1, n, n + 1)) for n in these)
    for level, name in sorted({key[:2] for key in counts}):
        found, labelled = (
            f"{counts[level, name, f'{s} met']} of {counts[level, name, s]}" for s in ("found", "labelled")
        )
        print(f"  {level}, {name}: {found} found, and {labelled} labelled, are within a step of the other")


def report_traces(data: Path) -> str:
    """Returns all the thinking."""
    texts = []
    for model in MODELS:
        outlines, firsts, finals = [], [], 0
        for row in records(data / "thinking" / f"{model}.jsonl"):
            parts = split_thinking(row["response"], opened=True)
            final = grade(parts.reply, row).answer
            episodes, history = analysed(parts.thinking, row, final)
            texts.append(parts.thinking)
            outlines.append(len(episodes))
            finals += final is not None
            firsts += [] if history.first_at is None else [history.first_at]
        print(
            f"{model}: {statistics.median(outlines):.0f} episodes, at most {max(outlines)}; the final answer is found"
            f" in {len(firsts)} of {finals}, at a median of {statistics.median(firsts):.0%}"
        )
    return "\n\n".join(texts)


def speed(name: str, characters: int) -> float:
    shares = ", ".join(f"{function} {spent / SPENT.total():.0%}" for function, spent in SPENT.items())
    rate = characters / SPENT.total()
    print(f"{name}: {rate:,.0f} characters a CPU second ({shares})")
    SPENT.clear()
    return rate


def main(data: Path) -> int:
    graphs = labelled_graphs(data)
    predictions = [Predicted(g, kinds := kinds_of(g.steps), infer_parents(g.steps, kinds)) for g in graphs]
    report("The shipped models, on the graphs that they were fitted on", predictions)
    for source in SOURCES[:2]:
        report_boundaries(source, [graph for graph in graphs if graph.source == source])
    text = report_traces(data)
    rates = [speed("Trace by trace", len(text))]
    for length in (200_000, 2_000_000):
        analysed((text * 2)[:length], {"problem": "Find $m+n$.", "gold": "33"}, "33")
        rates.append(speed(f"One trace of {length:,}", length))
    short = [graph.steps for graph in graphs if graph.source == "PARC"]
    for steps in short:
        timed(infer_parents, steps, timed(kinds_of, steps))
    print(f"Kinds and parents of a short solution: {1000 * SPENT.total() / len(short):.1f} ms")
    return int(min(rates) < LEAST_SPEED)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
