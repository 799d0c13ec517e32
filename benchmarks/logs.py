"""How reading grows with a log, and what `compare` costs.

uv run benchmarks/logs.py [DATA]

DATA is a folder with logs/qwen-math; without it, the figure for `compare` is left out.
"""

import json
import resource
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from audit_scale import MOST_CPU_GROWTH, MOST_MEMORY_GROWTH, measure

SAMPLES, MOST_SECONDS = 1_000, 3
PADDING = "We take the numbers from the problem, and add them with care. " * 30


def reply(n: int) -> str:
    return f"{PADDING}\n\n{n} + 7 = {n + 7}\n\nThe answer is {n + 7}."


def json_lines(path: Path, size: int) -> None:
    with path.open("w") as file:
        for n in range(size):
            record = {"idx": n, "question": f"{n} + 7?", "gt": n + 7, "code": [reply(n)], "score": [True]}
            file.write(json.dumps(record | {"pred": [str(n + 7)]}) + "\n")


def archive(path: Path, size: int) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as log:
        log.writestr("header.json", json.dumps({"status": "success", "eval": {"model": "m"}, "plan": {}}))
        for n in range(size):
            output = {"choices": [{"message": {"content": reply(n)}, "stop_reason": "stop"}]}
            sample = {"id": n, "epoch": 1, "input": f"{n} + 7?", "target": str(n + 7), "output": output}
            log.writestr(f"samples/{n}_epoch_1.json", json.dumps(sample))


def main(folder: Path) -> bool:
    met = True
    for ending, write in (("jsonl", json_lines), ("eval", archive)):
        runs = []
        for size in (SAMPLES, 10 * SAMPLES):
            write(path := folder / f"{size}.{ending}", size)
            runs.append(measure(path))
            assert runs[-1].summary["outcomes"]["correct"] == size
        cpu, memory = runs[1].cpu / runs[0].cpu, runs[1].megabytes / runs[0].megabytes
        print(f".{ending}, ten times the log: {cpu:.1f} times the CPU, {memory:.2f} times the memory ({runs[1]})")
        met &= cpu <= MOST_CPU_GROWTH and memory <= MOST_MEMORY_GROWTH
    if len(sys.argv) > 1:
        logs = [Path(sys.argv[1], "logs/qwen-math", name, "gsm8k.jsonl") for name in ("base", "tuned")]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-m", "thoughtdag", "compare", *logs], check=True, capture_output=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(f"compare on the two GSM8K logs: {seconds:.1f} s of CPU (the aim is under {MOST_SECONDS})")
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else 1)
