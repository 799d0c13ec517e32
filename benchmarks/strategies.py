"""What `checked` is worth: what its example, its recalculation and its further drafts each add, and a vote's equal.

uv run benchmarks/strategies.py gsm8k.jsonl [--limit 100] [--model local:HuggingFaceTB/SmolLM3-3B --effort none]

All rows but the first share their drafts. The replies in recorded/ are replayed, so the published figures take no
model. `--seed 1` draws new ones, which takes hours, and resumes. `--keep` adds the store's replies to recorded/,
and `--offline` leaves out the rows that are not recorded.
"""

import argparse
import contextlib
import math
import re
from dataclasses import dataclass, replace

import recordings

from thoughtdag import Paused, evaluate
from thoughtdag.analysis.stats.intervals import SHARE, Mean
from thoughtdag.engine.models import DEFAULT_MODEL

CHECKED, NO_CHECKS, ONE_CHECKED = "checked", "checked@checks=none", "checked@n=1"
NO_EXAMPLE, ONE_DRAFT = "cot", "cot@examples=true"


@dataclass(frozen=True)
class Measured:
    """One strategy's grades, and its mean tokens for a problem."""

    grades: list[bool]
    read: float
    written: float
    samples: float
    verified: int
    verified_but_wrong: int

    @property
    def tokens(self) -> float:
        return self.read + self.written


def vote(n: int) -> str:
    return f"vote@n={n}@examples=true"


def measure(strategy: str, flags: argparse.Namespace) -> Measured:
    options = {name: getattr(flags, name) for name in ("limit", "model", "effort", "store", "seed", "offline")}
    report = evaluate(flags.data, [strategy], **options)
    (result,), count = report.results, len(report.rows)
    cost, grades = result.cost, [bool(row.correct) for row in report.rows]
    print(f"{strategy}: run {report.run}, {report.usage.samples} new samples in {report.seconds:.0f} s", flush=True)
    means = (total / count for total in (cost.input_tokens, cost.output_tokens, cost.samples))
    return Measured(grades, *means, result.verified, result.verified_but_wrong)


def percent(grades: list[bool]) -> str:
    share = Mean.of(list(map(float, grades))).estimate(SHARE)
    assert share is not None
    return f"{100 * share.value:.0f} ({100 * share.low:.0f} to {100 * share.high:.0f})"


def main(flags: argparse.Namespace) -> None:
    # `checked` goes first, so that its requests, and so its tokens, are what it would have had alone.
    found = {name: measure(name, flags) for name in (CHECKED, vote(2), ONE_DRAFT, ONE_CHECKED)}
    # Alone, a vote or one draft reads the prompt once. Its shared samples hold parts of other requests' prompts.
    prompt, share = found[vote(2)].read, found[ONE_DRAFT].read
    found[ONE_CHECKED] = replace(found[ONE_CHECKED], read=found[ONE_CHECKED].read - share + prompt)
    found[ONE_DRAFT] = replace(found[ONE_DRAFT], read=prompt)
    per_draft = found.pop(vote(2)).written / 2
    on_output = max(2, math.ceil(found[CHECKED].written / per_draft))
    on_all = max(2, math.ceil((found[CHECKED].tokens - prompt) / per_draft))
    with contextlib.suppress(Paused):
        found[NO_CHECKS] = measure(NO_CHECKS, flags)
        for n in sorted({on_output, on_all}):
            found[vote(n)] = replace(measure(vote(n), flags), read=prompt)
        found[NO_EXAMPLE] = measure(NO_EXAMPLE, flags)

    print(f"\n{'':26} {'right, %':>16}  tokens in    out  samples  verified, yet wrong")
    for name in dict.fromkeys([NO_EXAMPLE, ONE_DRAFT, ONE_CHECKED, vote(on_output), vote(on_all), NO_CHECKS, CHECKED]):
        if (each := found.get(name)) is None:
            print(f"{name:26} {'not recorded':>16}")
            continue
        print(
            f"{name:26} {percent(each.grades):>16}  {each.read:9.0f} {each.written:6.0f}"
            f" {each.samples:8.1f}  {each.verified_but_wrong} of {each.verified}"
        )
    print(f"\n{'points, paired':50}{'':18} won  lost      p")
    for what, better, baseline in (
        ("the example and its instruction", ONE_DRAFT, NO_EXAMPLE),
        ("repair of one draft", ONE_CHECKED, ONE_DRAFT),
        ("further drafts", CHECKED, ONE_CHECKED),
        ("repair, under the same rule for stopping", CHECKED, NO_CHECKS),
        (f"checked over a vote of {on_output}, matched on output", CHECKED, vote(on_output)),
        (f"checked over a vote of {on_all}, matched on all tokens", CHECKED, vote(on_all)),
    ):
        if not found.keys() >= {better, baseline}:
            continue
        gaps = [float(b - a) for a, b in zip(found[baseline].grades, found[better].grades, strict=True)]
        gap = Mean.of(gaps).tested(widest=1)
        assert gap is not None
        points = f"{100 * gap.difference:+.0f} ({100 * gap.low:+.0f} to {100 * gap.high:+.0f})"
        print(f"{what:50}{points:>18} {gaps.count(1):3} {gaps.count(-1):5} {gap.p:6.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--limit", type=int, default=100)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--effort")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--store")
    parser.add_argument("--keep", action="store_true")
    parser.add_argument("--offline", action="store_true")
    given = parser.parse_args()
    name = "gsm8k-" + re.split("[:/]", given.model)[-1]
    given.store = given.store or f".thoughtdag/{name}.db"
    recordings.restore(name, given.store)
    try:
        main(given)
    finally:
        if given.keep:
            recordings.keep(name, given.store)
