"""How much of SmolLM3-3B's thinking on GSM8K could go at no loss, by `probe`.

uv run benchmarks/probe.py gsm8k.jsonl [--limit 20] [--keep]

The replies in recorded/ are replayed, so the published figures take no model. `--seed 1` draws new ones, which takes
about an hour on 2 cores, and resumes. `--keep` adds the store's replies to recorded/.
"""

import argparse
import itertools
import json
import statistics
from pathlib import Path

import recordings

from thoughtdag import Session, generate, probe, prompt

MODEL, NAME = "local:HuggingFaceTB/SmolLM3-3B", "probe-SmolLM3-3B"
LEAST_AGREEING = 0.9


@prompt(str, temperature=0.6, tries=1, max_tokens=2400, accepts_cut_off=True)
def ask(question: str) -> str:
    return f'{question}\nThink step by step, and end with "The answer is" and the answer.'


def reply_to(question):
    return generate(ask, question).first()


def write_log(rows: list[dict], log: Path, options: dict) -> None:
    with Session(**options) as session:
        results = session.map(reply_to, [row["question"] for row in rows])
    with log.open("w", encoding="utf-8") as file:
        for number, (row, result) in enumerate(zip(rows, results, strict=True), 1):
            (sample,) = result.samples.values()
            record = {"id": str(number), "problem": row["question"], "prompt": ask(row["question"]), "model": MODEL}
            record |= {"reasoning": sample.reasoning, "response": sample.text, "gold": row["answer"]}
            file.write(json.dumps(record | {"finish_reason": "length" if sample.cut_off else "stop"}) + "\n")


def main(flags: argparse.Namespace) -> int:
    options = {"model": MODEL, "store": flags.store, "seed": flags.seed}
    lines = Path(flags.data).read_text(encoding="utf-8").splitlines()
    log = Path(flags.store).with_suffix(".jsonl")
    write_log([json.loads(line) for line in itertools.islice(lines, flags.limit)], log, options)
    probing = probe(log, **options)
    for at, accuracy in probing.curve.items():
        print(f"{at:4.0%} of the thinking: {accuracy.value:4.0%} right ({accuracy.low:.0%} to {accuracy.high:.0%})")
    traces, usage = probing.traces, probing.usage
    agreeing = sum(bool(trace.agrees) for trace in traces)
    print(f"The traces themselves: {sum(bool(trace.correct) for trace in traces)} of {len(traces)} right")
    print(f"No loss from {probing.enough_at:.0%} on")
    print(f"Answers settle at {statistics.median(t.settled_at for t in traces if t.settled_at is not None):.0%}")
    print(f"Had the right answer and lost it: {sum(trace.lost_a_right_answer for trace in traces)}")
    print(f"The last probe gives the trace's own answer in {agreeing} of {len(traces)}")
    print(f"Run {probing.run}: {usage.input_tokens:,} new tokens in, of which {usage.cached_tokens:,} were cached")
    return int(agreeing < LEAST_AGREEING * flags.limit)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--store", default=f".thoughtdag/{NAME}.db")
    parser.add_argument("--keep", action="store_true")
    given = parser.parse_args()
    recordings.restore(NAME, given.store)
    try:
        raise SystemExit(main(given))
    finally:
        if given.keep:
            recordings.keep(NAME, given.store)
