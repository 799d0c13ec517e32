"""How long pages take to build and to open in Chromium, and how large they are.

uv run benchmarks/view.py DATA [WORD]

DATA holds dag-math/parc.jsonl and thinking/*.jsonl. With WORD, only the cases whose names hold it are run.
A report repeats its traces, with other digits in each copy, so that no cache helps.
Building is the whole command, in one fresh process. All times are CPU.
"""

import itertools
import json
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from thoughtdag.analysis.thinking.steps import split_steps
from thoughtdag.inputs.think_tags import split_thinking

MOST_TIMES_AUDIT, MOST_SECONDS_FOR_A_GRAPH, MOST_SECONDS_TO_ANSWER = 3, 10, 2
MOST_SECONDS_TO_OPEN_THINKING = 1
THINKERS = ("DeepSeek-R1", "QwQ-32B", "gpt-oss-120b", "Qwen3-8B")


def graph(size: int, reach: int) -> Iterator[dict[str, Any]]:
    """Each step uses two of the `reach` steps before it."""
    chance = random.Random(0)
    steps = [
        {
            "step_id": id,
            "node": rf"So far we have $\frac{{{2 * id}}}{{2}} + 1 = {id + 1}$ of them.",
            "direct_dependent_steps": sorted(chance.sample(range(max(1, id - reach), id), min(2, id - 1))),
        }
        for id in range(1, size + 1)
    ]
    yield {"steps": steps}


def rows_of(*paths: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


def copies(rows: list[dict[str, Any]], size: int) -> Iterator[tuple[dict[str, Any], dict[int, int]]]:
    """Each with the digits to swap in it."""
    for number, row in zip(range(size), itertools.cycle(rows)):
        copy = number // len(rows)
        digits = str.maketrans("123456789", "".join(random.Random(copy).sample("123456789", 9))) if copy else {}
        yield row | {"sample_id": copy}, digits


def report(data: Path, size: int) -> Iterator[dict[str, Any]]:
    for row, digits in copies(rows_of(data / "dag-math/parc.jsonl"), size):
        yield row | {"steps": [step | {"node": step["node"].translate(digits)} for step in row["steps"]]}


def thinking_report(data: Path, size: int) -> Iterator[dict[str, Any]]:
    for row, digits in copies(rows_of(*(data / f"thinking/{name}.jsonl" for name in THINKERS)), size):
        yield row | {name: str(row[name]).translate(digits) for name in ("problem", "gold", "response")}


def long_thinking(data: Path, size: int) -> Iterator[dict[str, Any]]:
    """Several of DeepSeek-R1's thinkings, one after another."""
    rows = rows_of(data / "thinking/DeepSeek-R1.jsonl")
    steps = split_steps("\n\n".join(split_thinking(row["response"]).thinking for row in rows))
    yield rows[0] | {"response": f"<think>{''.join(steps[:size])}</think>The answer is 1."}


def cpu_of(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run(
        [sys.executable, "-m", "thoughtdag", *map(str, arguments), "--jobs=1"], capture_output=True, text=True
    )
    assert ran.returncode == 0 or (arguments[0] == "audit" and ran.stdout), ran.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def in_browser(browser: Browser, file: Path) -> tuple[float, float]:
    """The CPU of the page's thread until it is painted, and from a click on its last node or row until that is."""
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_until(selector: str) -> float:
        page.wait_for_selector(selector, state="attached")
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    page.goto(file.as_uri())
    opened = busy_until(".card, .open, .step")
    page.evaluate("[...document.querySelectorAll('.card, .open, .mark')].at(-1).click()")
    answered = busy_until(".details h2, .thinking")
    page.close()
    return opened, answered - opened


def main(data: Path, word: str = "") -> int:
    cases = {
        "600 nodes, near parents": graph(600, 20),
        "600 nodes, any parents": graph(600, 600),
        "20,000 nodes": graph(20_000, 20),
        "1,000 steps of thinking": long_thinking(data, 1000),
        "3,000 traces": report(data, 3000),
        "5,000 thinking traces": thinking_report(data, 5000),
    }
    passed = True
    print(f"{'':24}{'view':>10}{'audit':>12}{'size':>10}{'opens':>9}{'a click':>9}")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser.new_page().close()
        source, page = Path(folder, "traces.jsonl"), Path(folder, "page.html")
        for name, records in ((name, records) for name, records in cases.items() if word in name):
            source.write_text("".join(json.dumps(record) + "\n" for record in records))
            built, audited = cpu_of("view", source, "-o", page), cpu_of("audit", source, "--summary")
            opens, answers = in_browser(browser, page)
            size = page.stat().st_size / 1e6
            print(f"{name:24}{built:8.1f} s{audited:10.1f} s{size:7.2f} MB{opens:7.2f} s{answers:7.2f} s", flush=True)
            passed &= built <= max(MOST_SECONDS_FOR_A_GRAPH, MOST_TIMES_AUDIT * audited)
            passed &= max(opens, answers) <= MOST_SECONDS_TO_ANSWER
            passed &= "steps of thinking" not in name or opens <= MOST_SECONDS_TO_OPEN_THINKING
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]) if len(sys.argv) in (2, 3) else __doc__)
