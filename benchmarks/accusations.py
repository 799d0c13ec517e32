"""Refutations in real traces, beside the verdicts that Gemini gave on the same steps.

uv run benchmarks/accusations.py DATA [--list]

DATA holds step-errors/reasoningflow-verdicts.jsonl and thinking/. With --list, each refutation is printed, to be read.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from thoughtdag import audit, check_steps

MODELS = ("DeepSeek-R1", "QwQ-32B", "gpt-oss-120b", "Qwen3-8B", "Gemma-4-probed")


def beside_gemini(path: Path, *, alone: bool, listed: bool) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    for number, record in enumerate(map(json.loads, path.read_text(encoding="utf-8").splitlines()), 1):
        steps = record["steps"]
        checks = check_steps(steps, None, record["problem"], alone=alone)
        for at, (check, verdict) in enumerate(zip(checks, record["verdicts"], strict=True)):
            if check.status == "refuted":
                verdicts[verdict or "not judged"] += 1
                if listed:
                    print(f"{number}:{at} [{verdict}] {check.witness}\n    {steps[at][-400:]!r}")
    return verdicts


def in_whole_replies(path: Path, *, listed: bool) -> Counter[str]:
    refuted: Counter[str] = Counter()
    for audited in audit(path).traces:
        for step in audited.steps:
            if step.status == "refuted":
                refuted[step.part] += 1
                if listed:
                    print(f"{audited.trace.id}:{step.id} {step.witness}\n    {step.text[-400:]!r}")
    return refuted


def main(data: str, *flags: str) -> None:
    listed = "--list" in flags
    for name, alone in (("as thinking", True), ("as replies", False)):
        found = beside_gemini(Path(data, "step-errors/reasoningflow-verdicts.jsonl"), alone=alone, listed=listed)
        print(f"Refuted {name}, by Gemini's verdict: {dict(found)}")
    for model in MODELS:
        print(f"Refuted in {model}: {dict(in_whole_replies(Path(data, 'thinking', f'{model}.jsonl'), listed=listed))}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
