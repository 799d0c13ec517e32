"""The suspect step: on GSM8K solutions whose first wrong step people have labelled, and in real thinking.

uv run benchmarks/suspects.py DATA

DATA holds step-errors/, problems/, answers/ and thinking/. The earliest refuted or suspect step must be the labelled
one. The rule was chosen on two thirds of the problems. The other third, chosen by a hash, is reported apart.
"""

import json
import re
import sys
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path

from thoughtdag import audit

SETS = {"MR-GSM8K": "mr-gsm8k.json", "ProcessBench, GSM8K": "processbench-gsm8k.json"}
CLEAN = -1
LEAST_FOUND, LEAST_IN_THINKING = 0.48, 0.6


def key_of(problem: str) -> str:
    return re.sub(r"\W", "", problem).lower()


def lines_of(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def share(hits: list[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.1%})"


def blamed(records: list[dict], others: list[dict]) -> list[int]:
    """The position of each record's earliest refuted or suspect step. The others are only there to be counted in."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        log.write_text("".join(json.dumps(each) + "\n" for each in others + records), encoding="utf-8")
        audits = audit(log).traces[len(others) :]
    found = ([list(each.trace.steps()).index(id) for id in (*each.refuted, each.suspect) if id] for each in audits)
    return [min(positions, default=CLEAN) for positions in found]


def first_errors(data: Path) -> bool:
    solved = lines_of(data / "answers/gsm8k-model-solutions.jsonl")
    references = {key_of(row["question"]): row["ground_truth"].replace("\nA: ", "\n#### ") for row in solved}
    references |= {key_of(row["question"]): row["answer"] for row in lines_of(data / "problems/gsm8k.jsonl")}
    sets = {name: json.loads((data / "step-errors" / file).read_text(encoding="utf-8")) for name, file in SETS.items()}
    right = defaultdict(list)
    for row in solved:
        models = (each for each in row.values() if isinstance(each, dict) and each["is_correct"])
        right[key_of(row["question"])] += [each["solution"].splitlines() for each in models]
    for record in (each for records in sets.values() for each in records if each["label"] == CLEAN):
        right[key_of(record["problem"])].append(record["steps"])

    def row_of(problem: str, steps: list[str]) -> dict:
        return {"problem": problem, "steps": steps, "gold": references[key_of(problem)]}

    held_out = []
    for name, records in sets.items():
        wrong = [each for each in records if each["label"] != CLEAN]
        rows = [row_of(each["problem"], each["steps"]) for each in wrong]
        problems = dict.fromkeys(each["problem"] for each in wrong)
        samples = [row_of(problem, steps) for problem in problems for steps in right[key_of(problem)]]
        is_held_out = [zlib.crc32(each["problem"].encode()) % 3 == 0 for each in wrong]
        for against, others in (("the reference", []), ("the reference and right samples", samples)):
            hits = [step == each["label"] for step, each in zip(blamed(rows, others), wrong, strict=True)]
            parts = [[hit for hit, held in zip(hits, is_held_out, strict=True) if held == part] for part in (0, 1)]
            print(f"{name}, with {against}: development {share(parts[0])}, held out {share(parts[1])}")
            if not others:
                held_out += parts[1]
    print(f"Both, with the reference, held out: {share(held_out)}")
    return sum(held_out) >= LEAST_FOUND * len(held_out)


def in_thinking(data: Path) -> bool:
    """Of the wrong traces that think and have a right sibling, how many have their suspect in the thinking."""
    everything = []
    logs = [file for file in sorted((data / "thinking").glob("*.jsonl")) if not file.name.startswith("graphs")]
    for name, sources in (("thinking", logs), ("logs/reasoning-gym", [data / "logs/reasoning-gym"])):
        audits = audit(*sources, jobs=None).traces
        solved = {each.trace.problem for each in audits if each.correct}
        lost = [each for each in audits if each.thinking and each.outcome == "wrong" and each.trace.problem in solved]
        hits = [(each.suspect or "").startswith("t") for each in lost]
        inside = (each.parting for hit, each in zip(hits, lost, strict=True) if hit)
        by_result = sum(suspect.reason.startswith(("computes", "uses")) for suspect in inside)
        print(f"{name}: in the thinking {share(hits)}; {by_result} at a number, the rest at an answer")
        everything += hits
    return sum(everything) >= LEAST_IN_THINKING * len(everything)


def main(data: str) -> int:
    within = all([first_errors(Path(data)), in_thinking(Path(data))])
    print(f"{'within' if within else 'OUTSIDE'} the limits")
    return int(not within)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
