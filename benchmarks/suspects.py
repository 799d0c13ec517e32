"""The suspect step, on GSM8K solutions whose first wrong step people have labelled.

uv run benchmarks/suspects.py DATA [--fit]

DATA holds step-errors/, problems/ and answers/. Each solution is given the reference solution of its problem. The
earliest refuted or suspect step must be the labelled one, and a solution with the right answer gets no suspect.
`--fit` prints the weights for thinking/suspects/ranking.py, fitted on two thirds of the problems. The other third,
chosen by a hash of the problem, is reported apart.
"""

import json
import math
import re
import sys
import time
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from thoughtdag.graders import compare_answers
from thoughtdag.maths import StepCheck, check_steps
from thoughtdag.thinking.suspects.departures import References, departures
from thoughtdag.thinking.suspects.ranking import signs, suspect_step

SETS = {"MR-GSM8K": "mr-gsm8k.json", "ProcessBench, GSM8K": "processbench-gsm8k.json"}
CLEAN = -1
LEAST_FOUND, MOST_GROWTH = 0.5, 15
PENALTY, ROUNDS, RATE = 2.0, 1500, 0.004


@dataclass(frozen=True)
class Solution:
    problem: str
    steps: list[str]
    label: int
    reference: str
    checks: list[StepCheck]
    is_right: bool

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.problem.encode()) % 3 == 0

    def blamed(self, *, suspects: bool) -> int:
        found = [index for index, check in enumerate(self.checks) if check.status == "refuted"]
        if suspects and (suspect := suspect_step(self.steps, [self.reference], self.problem, checks=self.checks)):
            found.append(suspect.index)
        return min(found, default=CLEAN)


def solutions(data: Path, name: str) -> list[Solution]:
    references: dict[str, str] = {}
    for file, field in (("answers/gsm8k-model-solutions.jsonl", "ground_truth"), ("problems/gsm8k.jsonl", "answer")):
        rows = map(json.loads, (data / file).read_text(encoding="utf-8").splitlines())
        references |= {re.sub(r"\W", "", row["question"]).lower(): row[field] for row in rows}
    found = []
    for record in json.loads((data / "step-errors" / name).read_text(encoding="utf-8")):
        problem, steps = record["problem"], record["steps"]
        reference = references[re.sub(r"\W", "", problem).lower()]
        is_right = compare_answers(reference, "\n".join(steps)) is True
        found.append(Solution(problem, steps, record["label"], reference, check_steps(steps, None, problem), is_right))
    return found


def fitted(wrong: list[Solution]) -> dict[str, float]:
    """A conditional logit: each solution chooses one of its steps."""
    choices = []
    for each in wrong:
        right = References([each.reference], each.problem)
        if each.label in (table := signs(each.steps, each.checks, departures(each.steps, right), right)):
            choices.append((table[each.label], list(table.values())))
    weights = dict.fromkeys(choices[0][0], 0.0)
    for _ in range(ROUNDS):
        slope = Counter({name: -PENALTY * weight for name, weight in weights.items()})
        for chosen, rows in choices:
            odds = [math.exp(sum(weights[name] * value for name, value in row.items())) for row in rows]
            slope.update(chosen)
            for row, own in zip(rows, odds, strict=True):
                slope.subtract({name: value * own / sum(odds) for name, value in row.items() if value})
        weights = {name: weight + RATE * slope[name] for name, weight in weights.items()}
    return {name: round(weight, 2) for name, weight in weights.items()}


def share(hits: list[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.1%})"


def report(name: str, found: list[Solution]) -> bool:
    wrong, clean = ([each for each in found if (each.label == CLEAN) == wanted] for wanted in (False, True))
    hits = [each.blamed(suspects=not each.is_right) == each.label for each in wrong]
    print(name)
    for part, wanted in (("development", {False}), ("held out", {True}), ("all", {False, True})):
        print(f"  {part:12} {share([hit for hit, each in zip(hits, wrong, strict=True) if each.held_out in wanted])}")
    print(f"  the check alone {share([each.blamed(suspects=False) == each.label for each in wrong])}")
    print(
        f"  with suspects for right answers too {share([each.blamed(suspects=True) == each.label for each in wrong])},"
        f" accusing {share([each.blamed(suspects=True) != CLEAN for each in clean])} of clean solutions"
    )
    return sum(hits) >= LEAST_FOUND * len(hits)


def seconds(length: int) -> float:
    steps = [f"Then {n} * 3 + 7 = {3 * n + 7}." for n in range(length)]
    start = time.process_time()
    suspect_step(steps, [" ".join(f"So {n} * 5 = {5 * n}." for n in range(length))], "")
    return time.process_time() - start


def main(data: str, *options: str) -> int:
    sets = {name: solutions(Path(data), file) for name, file in SETS.items()}
    if "--fit" in options:
        wrong = [each for found in sets.values() for each in found if each.label != CLEAN and not each.is_right]
        print(json.dumps(fitted([each for each in wrong if not each.held_out]), indent=4))
        return 0
    reached = [report(name, found) for name, found in sets.items()]
    growth = seconds(10_000) / seconds(1000)
    print(f"ten times the steps take {growth:.1f} times as long")
    within = all(reached) and growth <= MOST_GROWTH
    print(f"{'within' if within else 'OUTSIDE'} the limits")
    return int(not within)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
