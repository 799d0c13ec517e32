"""`run --each`, `probe` and `tune` on real workers."""

import json
import re
from pathlib import Path

from support.server import completion, question

OWN = """
from thoughtdag import generate, prompt

def shout(word):
    return generate(prompt(str)(str), word).first().map(lambda reply: {"a": "A", "b": "B"}[reply[-1]])
"""


def test_each_row_is_a_run_of_its_own_and_one_may_fail(cli, server, team):
    Path("own.py").write_text(OWN)
    Path("rows.json").write_text('["a", "c", "b"]')
    team.hire(2)
    ran = cli("run", "own.py:shout", "--each", "rows.json", "--json", *team.flags)
    assert [each.get("value") or each["error"][:8] for each in ran.json["results"]] == ["A", "KeyError", "B"]
    assert (ran.status, len(server.requests)) == (1, 3)
    here = cli("run", "own.py:shout", "--each", "rows.json", "--json", "--store", team.store).json
    assert (here["results"][0]["run"], here["usage"]["requests"]) == (ran.json["results"][0]["run"], 0)


def test_probes(cli, server, team):
    def respond(body):
        thinking = body["messages"][-1]["reasoning_content"]
        return completion(" harbor" if "pepper" in thinking else "42}" if "Second" in thinking else "41}")

    server.respond = respond
    rows = (
        {"problem": f"{n}?", "gold": "42", "response": "<think>First thing. Second one.</think>42"} for n in range(3)
    )
    Path("log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    team.hire(2)
    printed = cli("probe", "log.jsonl", "--cuts", "2", "--json", *team.flags).json
    assert [point["accuracy"] for point in printed["summary"]["curve"]] == [0, 0, 1]
    assert printed["usage"]["samples"] == 9


def test_a_tuning(cli, server, team):
    server.respond = lambda body: json.dumps(re.findall("Peru", question(body))[:1])
    rows = [{"text": f"Trip {n} to Peru. Then Peru again.", "countries": ["Peru"] * 2} for n in range(4)]
    Path("rows.json").write_text(json.dumps(rows))
    team.hire(1)
    flags = ["--task", "keywords", "--strategy", "graph", "--try", "tokens=5,50", "--json"]
    assert cli("tune", "rows.json", *flags, *team.flags).json["best"] == "graph@tokens=5"
