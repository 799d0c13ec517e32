"""Ask a model each problem in a file, and write its replies as a log. This made the logs in examples/logs.

python examples/write_log.py local:HuggingFaceTB/SmolLM2-360M-Instruct examples/logs/problems.csv > 360m.jsonl

A number after the file asks each problem that many times.
"""

import csv
import json
import sys
from pathlib import Path

from thoughtdag import Pool, Session, Thought, generate, prompt


@prompt(str, temperature=0.6, tries=1)
def ask(question: str) -> str:
    return f'{question}\nThink step by step, and end with "The answer is" and the answer.'


def replies_to(question: Thought[str]) -> Pool[str]:
    return generate(ask, question, n=samples)


if __name__ == "__main__":
    model, problems, *more = sys.argv[1:]
    samples = int(more[0]) if more else 1
    rows = list(csv.DictReader(Path(problems).read_text(encoding="utf-8").splitlines()))
    with Session(model=model) as session:
        results = session.map(replies_to, [row["question"] for row in rows])
    for row, result in zip(rows, results, strict=True):
        record = row | {"model": model.rpartition("/")[2]}
        if isinstance(result, Exception):
            print(json.dumps(record | {"response": "", "error": str(result)}, ensure_ascii=False))
            continue
        for sample in result.samples.values():
            thinking = f"<think>\n{sample.reasoning}\n</think>\n" if sample.reasoning else ""
            reply = {"response": thinking + sample.text, "finish_reason": "length" if sample.cut_off else "stop"}
            print(json.dumps(record | reply, ensure_ascii=False))
