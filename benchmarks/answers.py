"""The graders on public data, beside math-verify.

uv run --group benchmarks benchmarks/answers.py DATA [PAIRS.jsonl]

DATA holds answers/gsm8k-model-solutions.jsonl, answers/python-values.jsonl and logs/qwen-math/. PAIRS has lines of
{gold, answer, verdict}. An undecided verdict counts as "not correct".

On the logs, answers-labels.json says which reply is right wherever the two graders differ, or we differ from the
harness on multiple choice. It is model-labelled. A difference that it lacks is printed, and fails the benchmark.
"""

import json
import logging
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from math_verify import StringExtractionConfig, parse, verify

from thoughtdag.analysis.graders import compare_answers, grade

LEAST_SPEEDUP, LEAST_PYTHON_AGREEMENT, MOST_OF_ITS_FAULTS = 5, 0.99, 0.25
VERDICTS = {True: "equal", False: "unequal", None: "undecided"}
LABELS = json.loads(Path(__file__).with_name("answers-labels.json").read_text(encoding="utf-8"))
LETTERS = tuple("ABCDEFGHJK")
LETTER_READER = StringExtractionConfig(strings=LETTERS)


def records(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def with_math_verify(gold: str, answer: str) -> bool:
    return verify(parse(gold), parse(answer))


def with_math_verify_on_logs(gold: str, reply: str) -> bool:
    """With help where it needs it: delimiters, powers of ten in LaTeX, and its reader of strings for letters."""
    if gold in LETTERS and "boxed" not in reply:
        found = parse(re.sub(r"\(([A-K])\)|</?answer>", r" \1 ", reply.replace("<answer>", "answer:")), [LETTER_READER])
        return verify(parse(gold, [LETTER_READER]), found)
    gold = re.sub(r"\A([\d.]+)e(-?\d+)\Z", r"\1 \\times 10^{\2}", gold)
    return with_math_verify(f"${gold}$", reply)


def measure(check: Callable[[str, str], bool | None], pairs: list[tuple[str, str, bool]]) -> tuple[int, float]:
    check("e/2", "0.5")  # imports are not timed
    start = time.process_time()
    wrong = sum(bool(check(gold, answer)) != is_correct for gold, answer, is_correct in pairs)
    return wrong, time.process_time() - start


def gsm8k_passes(data: Path) -> bool:
    """Each grader gets the whole gold solution and the whole model solution."""
    pairs = [
        (record["ground_truth"], sample["solution"], sample["is_correct"])
        for record in records(data / "answers" / "gsm8k-model-solutions.jsonl")
        for sample in record.values()
        if isinstance(sample, dict)
    ]
    ours, theirs = measure(compare_answers, pairs), measure(with_math_verify, pairs)
    for name, (wrong, seconds) in (("thoughtdag", ours), ("math-verify", theirs)):
        print(f"GSM8K, {name}: {wrong} wrong of {len(pairs)}, {len(pairs) / seconds:,.0f} a CPU second")
    print(f"GSM8K: {theirs[1] / ours[1]:.1f} times the speed")
    return not ours[0] and theirs[1] >= LEAST_SPEEDUP * ours[1]


def python_passes(data: Path) -> bool:
    rows = records(data / "answers" / "python-values.jsonl")
    agreed = sum(grade(row["response"], row, "python").correct is row["is_correct"] for row in rows)
    print(f"Python values: {agreed} of {len(rows)} agree with running the code")
    return agreed >= LEAST_PYTHON_AGREEMENT * len(rows)


def logged_replies(folder: Path) -> Iterator[tuple[str, dict, str, bool]]:
    for path in sorted(folder.rglob("*.jsonl")):
        name = path.relative_to(folder).with_suffix("").as_posix()
        for record in records(path):
            row = {"gold": record["gt"], "problem": record["question"]}
            for sample, (reply, score) in enumerate(zip(record["code"], record["score"], strict=True)):
                yield f"{name}:{record['idx']}:{sample}", row, reply, score


def logs_pass(data: Path) -> bool:
    labels = {id: is_right for name, is_right in (("right", True), ("wrong", False)) for id in LABELS[name]}
    counts: Counter[str] = Counter()
    for id, row, reply, score in logged_replies(data / "logs" / "qwen-math"):
        verdict, theirs = grade(reply, row), with_math_verify_on_logs(row["gold"], reply)
        ours, is_aqua = bool(verdict.correct), "aqua" in id
        counts.update({"replies": 1, "undecided": verdict.correct is None, "AQuA": is_aqua})
        counts.update({"differ": ours != theirs, "AQuA, unlike the harness": is_aqua and ours != score})
        if ours == theirs and not (is_aqua and ours != score):
            continue
        if id not in labels:
            counts["unlabelled"] += 1
            print(f"unlabelled: {id} ours {ours}, gold {row['gold']!r}, answer {verdict.answer!r}, {reply[-70:]!r}")
        elif ours != theirs:
            loser = "thoughtdag" if ours != labels[id] else "math-verify"
            counts[f"{loser} wrong, {'choice' if verdict.grader == 'choice' else 'other'}"] += 1
            counts[f"{loser} wrong"] += 1
            counts[f"{loser} credits a wrong answer"] += not labels[id]
        counts["AQuA, thoughtdag wrong"] += is_aqua and ours != labels.get(id, ours)
    for name, count in sorted(counts.items()):
        print(f"qwen-math, {name}: {count}")
    is_ahead = counts["thoughtdag wrong"] <= MOST_OF_ITS_FAULTS * counts["math-verify wrong"]
    return is_ahead and not counts["unlabelled"] and not counts["AQuA, thoughtdag wrong"]


def hard_pairs_pass(path: Path) -> bool:
    def as_formula(text: str) -> str:
        return text if "boxed" in text or "Answer" in text else f"${text}$"

    cases = records(path)
    ours = [VERDICTS[compare_answers(case["gold"], case["answer"])] for case in cases]
    theirs = [VERDICTS[with_math_verify(as_formula(case["gold"]), as_formula(case["answer"]))] for case in cases]
    wrong = [
        sum(verdict not in case["verdict"].split(" or ") for verdict, case in zip(verdicts, cases, strict=True))
        for verdicts in (ours, theirs)
    ]
    print(f"{len(cases)} hard pairs: thoughtdag {wrong[0]} wrong, math-verify {wrong[1]} wrong")
    return not wrong[0]


def main(data: str, hard_pairs: str | None = None) -> int:
    logging.disable()  # math-verify logs each reply on which it times out
    passed = [check(Path(data)) for check in (gsm8k_passes, python_passes, logs_pass)]
    within = all(passed) & (not hard_pairs or hard_pairs_pass(Path(hard_pairs)))
    print(f"{'within' if within else 'OUTSIDE'} the limits")
    return int(not within)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
