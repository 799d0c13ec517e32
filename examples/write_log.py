"""Ask a model each problem in a file, and write its replies as a log. This made the logs in examples/logs.

python examples/write_log.py local:HuggingFaceTB/SmolLM2-360M-Instruct examples/logs/problems.csv > 360m.jsonl
"""

import csv
import json
import sys
from pathlib import Path

from thoughtdag import Session, Thought, generate, prompt


@prompt(str, temperature=0.6, tries=1)
def ask(question: str) -> str:
    return f'{question}\nThink step by step, and end with "The answer is" and the answer.'


def reply_to(question: Thought[str]) -> Thought[str]:
    return generate(ask, question).first()


if __name__ == "__main__":
    model, problems = sys.argv[1:]
    rows = list(csv.DictReader(Path(problems).read_text(encoding="utf-8").splitlines()))
    with Session(model=model) as session:
        results = session.map(reply_to, [row["question"] for row in rows])
    for row, result in zip(rows, results, strict=True):
        record = row | {"model": model.rpartition("/")[2]}
        if isinstance(result, Exception):
            record |= {"response": "", "error": str(result)}
        else:
            (sample,) = result.samples.values()
            thinking = f"<think>\n{sample.reasoning}\n</think>\n" if sample.reasoning else ""
            record |= {"response": thinking + sample.text}
        print(json.dumps(record, ensure_ascii=False))
