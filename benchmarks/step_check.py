"""The step check on solutions whose first wrong step people have labelled.

uv run benchmarks/step_check.py DATA

DATA holds step-errors/ and thinking/.
A solution is judged by its first refuted step: that finds the error only if it is the
labelled step, and accuses the solution if that is labelled clean. The checks were developed on two thirds of the
problems. The other third, chosen by a hash of the problem, is reported apart;
docs/checks.md says how far it was kept out of the work.
"""

import json
import statistics
import sys
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from thoughtdag.analysis.maths import check_steps

PROCESS_BENCH = ("gsm8k", "math", "olympiadbench", "omnimath")
CLEAN = -1
F1_AIM, SPEED_AIM = 31.5, 100


@dataclass(frozen=True)
class Outcome:
    label: int
    first_refuted: int
    held_out: bool


@dataclass(frozen=True)
class Score:
    found: int
    errors: int
    accused: int
    clean: int

    @classmethod
    def of(cls, outcomes: list[Outcome]) -> "Score":
        wrong = [each.first_refuted == each.label for each in outcomes if each.label != CLEAN]
        right = [each.first_refuted != CLEAN for each in outcomes if each.label == CLEAN]
        return cls(sum(wrong), len(wrong), sum(right), len(right))

    @property
    def f1(self) -> float:
        """ProcessBench's own: the harmonic mean of the accuracy on wrong solutions and on clean ones."""
        return 100 * statistics.harmonic_mean([self.found / self.errors, 1 - self.accused / self.clean])

    def __str__(self) -> str:
        found = f"{self.found}/{self.errors} ({self.found / self.errors:.1%})"
        return f"found {found:18} accused {self.accused}/{self.clean} ({self.accused / self.clean:.1%})"


def records(path: Path) -> Iterator[tuple[str, list[str], int]]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        yield from ((record["problem"], record["steps"], record["label"]) for record in json.loads(text))
        return
    for record in map(json.loads, text.splitlines()):
        if record["mistake_index"] is not None:
            yield record["input"], record["steps"], record["mistake_index"]
        elif str(record["answer"]).strip() == str(record["target"]).strip():
            yield record["input"], record["steps"], CLEAN


def judged(path: Path) -> list[Outcome]:
    outcomes = []
    for problem, steps, label in records(path):
        checks = check_steps(steps, None, problem)
        first = next((position for position, check in enumerate(checks) if check.status == "refuted"), CLEAN)
        outcomes.append(Outcome(label, first, held_out=zlib.crc32(problem.encode()) % 3 == 0))
    return outcomes


def report(name: str, *files: list[Outcome]) -> Score:
    for part, wanted in (("development", {False}), ("held out", {True}), ("all", {False, True})):
        chosen = [[outcome for outcome in file if outcome.held_out in wanted] for file in files]
        score = Score.of([outcome for file in chosen for outcome in file])
        f1 = f"  mean F1 {statistics.mean(Score.of(file).f1 for file in chosen):.1f}" if len(files) > 1 else ""
        print(f"{name:18} {part:12} {score}{f1}")
    return score


def report_thinking(folder: Path) -> None:
    """On the files that come split into steps."""
    lines = [line for path in folder.glob("graphs-*.jsonl") for line in path.read_text(encoding="utf-8").splitlines()]
    traces = list(map(json.loads, lines))
    start = time.process_time()
    checks = [check for trace in traces for check in check_steps(trace["steps"], None, trace["problem"], alone=True)]
    speed = sum(len(step) for trace in traces for step in trace["steps"]) / (time.process_time() - start)
    refuted = sum(check.status == "refuted" for check in checks)
    print(f"thinking: {refuted} of {len(checks)} steps refuted, {speed:,.0f} characters a CPU second (aim: 300,000)")


def main(data: str) -> int:
    folder = Path(data, "step-errors")
    check_steps(["√2 > 1"])  # imports are not timed
    start = time.process_time()
    files = [judged(folder / f"processbench-{name}.json") for name in PROCESS_BENCH]
    speed = sum(map(len, files)) / (time.process_time() - start)
    process = report("ProcessBench", *files)
    for name, file in zip(PROCESS_BENCH, files, strict=True):
        print(f"  {name:29} {Score.of(file)}  F1 {Score.of(file).f1:.1f}")
    mr = report("MR-GSM8K", judged(folder / "mr-gsm8k.json"))
    big = report("BIG-Bench Mistake", judged(folder / "bigbench-mistake-arithmetic.jsonl"))
    print(f"{speed:.0f} ProcessBench solutions a CPU second (aims: {SPEED_AIM}, and a mean F1 above {F1_AIM})")
    report_thinking(Path(data, "thinking"))
    within = all(
        score.found >= least * score.errors and score.accused <= most
        for score, least, most in ((process, 0.10, 0.02 * process.clean), (mr, 0.22, 0.02 * mr.clean), (big, 0.92, 2))
    )
    print(f"{'within' if within else 'OUTSIDE'} the limits")
    return int(not within)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
