"""How close parallel steps come to their critical path, and how compiling grows with a document.

uv run benchmarks/processes.py
"""

import random
import sys
import tempfile
import time

from thoughtdag import processes
from thoughtdag.processes.expressions import _parse, reads_of

PATH_LIMIT = 1.1
GROWTH_LIMIT = 12
LANES, STEPS_A_LANE, SEEDS = 16, 4, 3
SMALL, LARGE, ROUNDS = 500, 5000, 3


def block(type: str, id: str, *lines: str) -> str:
    return "\n".join([f"```lagom.{type}", f"id: {id}", *lines, "```", "", ""])


def sleeping(seed: int, how: str) -> tuple[str, float]:
    """Lanes of uneven steps, so that running them in rounds would take far longer. And the longest lane."""
    choose = random.Random(seed)
    lanes = [{f"s{a}-{b}": round(choose.uniform(0.1, 1.5), 2) for b in range(STEPS_A_LANE)} for a in range(LANES)]
    steps = [block("step", id, how.replace("SECONDS", str(seconds))) for lane in lanes for id, seconds in lane.items()]
    fork = block("flow", "all", f"parallel: {[list(lane) for lane in lanes]}")
    return fork + "".join(steps), max(sum(lane.values()) for lane in lanes)


def over_critical_path(seed: int, how: str) -> float:
    """The whole of `run` is timed: creating the store and the run, and each write to the journal."""
    document, least = sleeping(seed, how)
    process = processes.compile_text(document)
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        status = processes.run(process, store=f"{folder}/runs.db", tools={"nap": lambda seconds: time.sleep(seconds)})
        taken = time.perf_counter() - started
    assert status.status == "completed", status.error
    return taken / least


def document_of(elements: int) -> str:
    """Every kind of element, ten at a time, with prose between."""
    return "".join(
        f"## Part {n}\n\nWhat this part is for.\n\n"
        + block("step", f"a{n}", "title: Prepare", 'run: [echo, "{{client.name}}"]', "retry: {maxAttempts: 3}")
        + block("flow", f"f{n}", f"parallel: [b{n}, c{n}]")
        + block("step", f"b{n}", "tool: work")
        + block("condition", f"c{n}", f"expression: size > {n}", f"thenBranch: d{n}", f"elseBranch: e{n}")
        + block("step", f"d{n}", "prompt: Write it.")
        + block("evidence", f"e{n}", "requires: [receipt]", 'owner: "{{steps.a0.clerk}}"')
        + block("approval_gate", f"g{n}", f"appliesTo: [b{n}, d{n}]", "timeout: 48h", "onReject: revise")
        + block("decision", f"h{n}", f"options: {{go: i{n}, stay: []}}")
        + block("step", f"i{n}")
        + block("policy_rule", f"r{n}", f"expression: size < {n}", f"appliesTo: i{n}")
        for n in range(elements // 10)
    )


def compile_seconds(elements: int, times: int) -> float:
    document, spent = document_of(elements), 0.0
    for _ in range(times):
        for cached in (_parse, reads_of):  # or the small document's expressions would be parsed only once
            cached.cache_clear()
        started = time.process_time()
        process = processes.compile_text(document)
        spent += time.process_time() - started
        assert len(process.nodes) == elements
    return spent / times


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:  # imports, and building the parsers
        processes.run(processes.compile_text(block("step", "warm", "run: [sleep, 0]")), store=f"{folder}/runs.db")
    compile_seconds(10, 1)

    worst = 0.0
    for name, how in (("commands", "run: [sleep, SECONDS]"), ("tools", "tool: nap\ninputMap: {seconds: SECONDS}")):
        ratios = [over_critical_path(seed, how) for seed in range(SEEDS)]
        print(f"{LANES * STEPS_A_LANE} sleeping {name}: {', '.join(f'{r:.3f}' for r in ratios)} of the critical path")
        worst = max(worst, *ratios)
    print(f"worst: {worst:.3f} (limit {PATH_LIMIT})")

    rounds = [(compile_seconds(SMALL, LARGE // SMALL), compile_seconds(LARGE, 1)) for _ in range(ROUNDS)]
    small, large = map(min, zip(*rounds, strict=True))
    print(f"compiling {SMALL:,} elements: {small:.2f} s of CPU; {LARGE:,}: {large:.2f} s")
    print(f"growth: {large / small:.1f} times (limit {GROWTH_LIMIT})")
    return int(worst > PATH_LIMIT or large / small > GROWTH_LIMIT)


if __name__ == "__main__":
    sys.exit(main())
