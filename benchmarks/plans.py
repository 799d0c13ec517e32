"""How quickly `plan ready` answers, how the cost of `plan run` grows, and how close it comes to the critical path.

uv run benchmarks/plans.py
"""

import math
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLAN = [str(Path(sys.executable).with_name("thoughtdag")), "plan"]
IMPORTS = [sys.executable, "-c", "import typer, filelock, yaml"]
REPEATS, SEEDS, RUN_ATOMS = 11, 3, 40
START_LIMIT, GROWTH_LIMIT, PATH_LIMIT = 2, 12, 1.1
SPLIT = """printf '{"children": [{"id": "%s.x", "description": "Part"}]}' $THOUGHTDAG_ATOM"""
SHAPES = {
    "independent": (lambda n: "depends_on: []", 3, "echo done"),
    "chain": (lambda n: f"depends_on: [{f'a{n - 1}' if n else ''}]", 1, "echo done"),
    "pairs whose first choice fails": (
        lambda n: f"or_group: g{n // 2}",
        3,
        "case $THOUGHTDAG_ATOM in *[02468]) exit 1;; esac",
    ),
    "every tenth is split": (lambda n: "depends_on: []", 3, f"case $THOUGHTDAG_ATOM in *0) {SPLIT};; esac"),
}


def write_plan(path: Path, atoms: int, seed: int = 0, resolved: int = 0) -> list[list[int]]:
    """A random graph, in which each atom depends on up to three earlier ones."""
    choose = random.Random(seed)
    needs = [choose.sample(range(n), min(n, choose.randint(0, 3))) for n in range(atoms)]
    lines = ["---", "objective:", "  goal: Measure", "  constraints:", f"    max_parallel_agents: {atoms}", "atoms:"]
    for n, earlier in enumerate(needs):
        lines += [f"  - id: a{n}", f"    description: Do task number {n}, and say what came of it"]
        lines += [f"    status: {'resolved' if n < resolved else 'pending'}"]
        lines += [f"    depends_on: [{', '.join(f'a{each}' for each in earlier)}]"]
    lines += ["bindings:", *(f"  a{n}:\n    summary: Task {n} is done\n    artifacts: []" for n in range(resolved))]
    path.write_text("\n".join([*lines, "---", ""]))
    return needs


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, cwd=folder)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ready(folder: Path) -> bool:
    commands = {"imports": IMPORTS}
    for atoms in (50, 500, 5000):
        write_plan(folder / f"{atoms}.md", atoms, resolved=atoms // 3)
        commands[f"{atoms} atoms"] = [*PLAN, "ready", "--state-file", f"{atoms}.md"]
    rounds = [{name: timed(command, folder) for name, command in commands.items()} for _ in range(REPEATS)]
    wall, cpu = ({name: statistics.median(r[name][n] for r in rounds) for name in commands} for n in (0, 1))
    for name in commands:
        print(f"{name:>10}: {wall[name]:.3f} s, {cpu[name]:.3f} s of CPU")
    within = True
    for slow, quick, limit in (("50 atoms", "imports", START_LIMIT), ("5000 atoms", "500 atoms", GROWTH_LIMIT)):
        print(f"{slow} / {quick}: {wall[slow] / wall[quick]:.2f}, in CPU {cpu[slow] / cpu[quick]:.2f} (limit {limit})")
        within &= wall[slow] / wall[quick] <= limit
    return within


def growth(folder: Path, shape: str) -> bool:
    """Ten times the atoms, worked by an instant command. The CPU is that of the run and its workers."""
    entry, at_once, worker = SHAPES[shape]
    cpu = []
    for atoms in (50, 500):
        limits = f"{{max_parallel_agents: {at_once}, max_iterations: 9999, max_stall_count: 9999}}"
        entries = "".join(f"  - {{id: a{n}, description: Task {n}, {entry(n)}}}\n" for n in range(atoms))
        (folder / "growth.md").write_text(f"objective: {{constraints: {limits}}}\natoms:\n{entries}")
        cpu.append(timed([*PLAN, "run", "--state-file", "growth.md", "--exec", worker], folder)[1])
    print(
        f"{shape}: {cpu[1]:.2f} s of CPU for 500 / {cpu[0]:.2f} s for 50: {cpu[1] / cpu[0]:.1f} (limit {GROWTH_LIMIT})"
    )
    return cpu[1] / cpu[0] <= GROWTH_LIMIT


def run(folder: Path, seed: int) -> bool:
    """The whole command is timed, with its start."""
    choose, ends = random.Random(seed), []
    for n, earlier in enumerate(write_plan(folder / "run.md", RUN_ATOMS, seed)):
        seconds = round(choose.lognormvariate(math.log(1), 0.5), 3)
        (folder / f"a{n}").write_text(f"{seconds}\n")
        ends.append(seconds + max((ends[each] for each in earlier), default=0))
    worker = 'read -r seconds < "$THOUGHTDAG_ATOM"; exec sleep "$seconds"'
    wall, _ = timed([*PLAN, "run", "--state-file", "run.md", "--exec", worker], folder)
    print(f"run {seed}: {wall:.2f} s / critical path {max(ends):.2f} s: {wall / max(ends):.3f} (limit {PATH_LIMIT})")
    return wall / max(ends) <= PATH_LIMIT


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        place = Path(folder)
        within = [ready(place), *(growth(place, shape) for shape in SHAPES), *(run(place, n) for n in range(SEEDS))]
        return int(not all(within))


if __name__ == "__main__":
    sys.exit(main())
