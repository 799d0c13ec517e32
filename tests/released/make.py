"""Keep what this version stores, for every later one to open. Run it once for each release that changes a format.

PYTHONPATH=tests uv run python -m released.make 0.3

It runs as a module so that its functions have the names by which the tests import them.
The folders that it has made are never edited. The model is scripted: only the formats matter here.
"""

import contextlib
import json
import os
import socket
import sqlite3
import sys
from pathlib import Path

from thoughtdag import Paused, ToolCall, evaluate, export, generate, given, perform, processes, prompt, solve
from thoughtdag.plans import PlanFile

PROCESS = """
```lagom.step
id: draft
```

```lagom.approval_gate
id: review
approvers: [editor]
```

```lagom.condition
id: is-long
expression: steps.draft.words > limit
thenBranch: shorten
```

```lagom.step
id: shorten
```
"""


def model(text):
    return "3 * 4 = 13\n13 + 2 = 15\nThe answer is 15."


model.model_name = "fixture"


@prompt(str, system="Be brief.", temperature=0.5, max_tokens=50)
def ask(topic):
    return f"Count the {topic}."


def publish(text):
    published.append(text)
    return len(text)


published = []


def counting(topic):
    return perform(publish, generate(ask, given(topic), n=2).score(len).keep_best())


def stock(fruit: str) -> int:
    """How many there are."""
    published.append(fruit)
    return 12


def calling(text, messages):
    return "There are 12." if len(messages) > 1 else ToolCall("stock", {"fruit": "pears"})


calling.model_name = "fixture with tools"


def looking_up():
    return generate(prompt(str, tools=[stock])(str.upper), given("How many pears?")).first()


def main(version):
    folder = Path(__file__).with_name(version).resolve()
    folder.mkdir()
    os.chdir(folder)
    socket.gethostname = lambda: "host"  # nothing of the machine that made them
    options = {"store": folder / "store.db", "model": model}
    Path("problems.csv").write_text("question,answer\n3 bags of 4 pears and 2 more?,14\n")
    runs = {
        "solve": solve("3 bags of 4 pears and 2 more?", **options).run,
        "eval": evaluate("problems.csv", ["cot", "checked"], **options).run,
        "flow": counting("pears").run(**options).run,
        "tools": looking_up().run(store=options["store"], model=calling).run,
    }
    Path("problems.csv").unlink()
    try:
        counting("plums").run(max_requests=1, concurrency=1, **options)
    except Paused as pause:
        runs["paused"] = pause.details["run"]
    with contextlib.chdir("/"):
        processes.run(processes.compile_text(PROCESS), {"limit": 100}, run_id="notice", **options)
        processes.complete("notice", "draft", by="writer", output={"words": 80}, store=options["store"])
        processes.resume("notice", **options)
    for name in ("solve", "flow", "tools"):
        Path(f"{name}.json").write_text(export(runs[name], store=options["store"]))
    Path("runs.json").write_text(json.dumps(runs, indent=2) + "\n")

    plan = PlanFile("plan.md")
    plan.init("Publish the site")
    plan.add("text", "Write the pages")
    plan.add("cdn", "Host it on the CDN", or_group="hosting")
    plan.add("vps", "Host it on our server", or_group="hosting")
    plan.resolve("text", "4 pages", ["content/"])
    plan.fail("cdn", "No quota")
    for lock in (".plan.md.lock", "store.db-calls"):
        Path(lock).unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect("store.db")) as database:
        database.execute("VACUUM")


if __name__ == "__main__":
    main(*sys.argv[1:])
