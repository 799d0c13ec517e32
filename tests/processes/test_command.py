import json
import shutil
from pathlib import Path

import pytest
from support.documents import block, gate, saved, step
from support.places import ROOT, shared


@pytest.mark.parametrize("file", ["onboarding.lagom.md", "onboarding.dag.json"])
@pytest.mark.parametrize(("size", "last"), [("50000.5", "done"), ("50000", "skipped")])
def test_onboarding_runs_to_the_end_on_both_sides(cli, file, size, last):
    ran = cli("process", "run", shared(f"cases/{file}"), "--var", f"deal_size={size}", "--json")
    run, waits = ran.json["run"], []
    while ran.status == 3:
        waits.append(ran.json["waiting"])
        for id in waits[-1]:
            assert cli("process", "approve" if id == "mgr-approval" else "complete", run, id, "--by", "x").status == 0
        ran = cli("process", "resume", run, "--json")
    assert waits[:4] == [["qualify"], ["create-crm"], ["mgr-approval"], ["provision", "slack", "kickoff"]]
    assert (ran.status, ran.json["status"], ran.json["nodes"]["assign-csm"]) == (0, "completed", last)


def test_the_refund_example(cli):
    start = ("process", "run", ROOT / "examples/refund.lagom.md", "--tools", ROOT / "examples/refund_tools.py")
    too_much = cli(*start, "--var", "order=A-1002", "--var", "amount=60")
    assert (too_much.status, "within-price" in too_much.out, "--retry" in too_much.out) == (1, True, True)
    assert cli(*start, "--var", "order=A-1001", "--var", "amount=900", "--run-id", "r").status == 3
    assert "finance-lead" in cli("process", "inbox").out
    assert not Path("refunds").exists()
    assert cli("process", "approve", "r", "sign-off", "--by", "finance-lead", "--comment", "Fine.").status == 0
    assert [run["status"] for run in cli("process", "resume", "--due", "--json").json["runs"]] == ["completed"]
    assert [file.read_text() for file in Path("refunds").glob("payment-*")] == ["A-1001: 900.00 refunded\n"]
    (approval,) = [event for event in cli("process", "history", "r", "--json").json["events"] if event["by"]]
    assert (approval["event"], approval["by"], approval["comment"]) == ("approved", "finance-lead", "Fine.")


def test_the_notice_example_on_a_real_model(cli, small_model):
    variables = ("--var", "service=the billing portal", "--var", "day=Sunday")
    file = ROOT / "examples/notice.lagom.md"
    first = cli("process", "run", file, *variables, "--run-id", "r", "--model", small_model, "--json")
    assert first.json["waiting"] == ["review"]
    cli("process", "reject", "r", "review", "--by", "editor", "--comment", "Apologise for the trouble.")
    second = cli("process", "resume", "r", "--json").json
    assert (second["waiting"], second["usage"]["requests"] > 0) == (["review"], True)
    cli("process", "approve", "r", "review", "--by", "editor")
    assert cli("process", "resume", "r").status == 0
    assert Path("notice.txt").read_text(encoding="utf-8") == second["outputs"]["draft"] + "\n"


def test_each_run_is_new_unless_its_id_exists(cli):
    file = saved(step("a"))
    assert len({cli("process", "run", file, "--json").json["run"] for _ in range(2)}) == 2
    cli("process", "run", file, "--run-id", "order-12", "--var", "a.b=1", "--var", "a.c=NaN")
    again = cli("process", "run", saved(step("other")), "--run-id", "order-12", "--var", "a=2", "--json")
    assert (again.json["success"], "order-12" in again.json["error"]) == (False, True)
    assert cli("process", "status", "order-12", "--json").json["variables"] == {"a": {"b": 1, "c": "NaN"}}
    assert cli("process", "complete", "order-1", "a", "--by", "x").status == 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["approve", "r", "gg", "--by", "x"], 2, "no node 'gg'. Did you mean g?"),
        (["approve", "r", "g", "--by", "x"], 1, "has not reached it"),
        (["approve", "r", "d", "--by", "x"], 1, "not a gate"),
        (["complete", "r", "d", "--by", " ", "--output", "1"], 2, "--by is empty"),
        (["complete", "r", "d", "--by", "x", "--output", "three"], 2, "options of d are 1, two"),
        (["complete", "r", "g", "--by", "x", "--output", "{"], 2, "not JSON"),
        (["resume"], 2, "Give a run's id"),
        (["status", "absent"], 2, "no process run"),
        (["run", "p.lagom.md", "--var", "x"], 2, "NAME=VALUE"),
        (["run", "p.lagom.md", "--var", "steps=1"], 2, "cannot be called steps"),
        (["run", "p.lagom.md", "--tools", "absent.py"], 2, "no Python file"),
    ],
)
def test_mistakes(cli, arguments, status, message):
    cli("process", "run", saved(block("decision", "d", options=["1", "two"]), gate("g")), "--run-id", "r")
    ran = cli("process", *arguments, "--json")
    assert (ran.status, ran.json["success"]) == (status, False)
    assert message in ran.json["error"]


def test_what_a_tool_prints_stays_out_of_the_result(cli):
    Path("tools.py").write_text("print('loading')\ndef talk():\n    print('hello')\n    return 1\n")
    file = saved(step("a", tool="talk"), step("b", tool="talk", timeout="1m"))
    assert cli("process", "run", file, "--tools", "tools.py", "--json").json["outputs"] == {"a": 1, "b": 1}


def test_looking_executes_nothing_and_shows_text_as_text(cli):
    Path("tools.py").write_text("open('loaded', 'w')")
    file = saved(step("a", title="[red]x\x1b[2J"))
    cli("process", "run", file, "--tools", "tools.py", "--run-id", "r")
    Path("loaded").unlink()
    for arguments in (["status", "r"], ["inbox"], ["run", file, "--dry-run", "--tools", "tools.py"]):
        assert "[red]x\ufffd[2J" in cli("process", *arguments).out
    cli("process", "complete", "r", "a", "--by", "\x1b[2J", "--output", json.dumps("\x1b[2J"))
    assert "\x1b" not in cli("process", "history", "r").out
    assert cli("process", "cancel", "r", "--json").json["status"] == "cancelled"
    assert not Path("loaded").exists()


def test_an_approver_is_told_when_an_answer_has_not_been_acted_on(cli):
    cli("process", "run", saved(step("ask"), gate("review", approvers=["lead"])), "--run-id", "r")
    assert "resume" not in cli("process", "inbox", "--for", "lead").err
    assert "resume" not in cli("process", "approve", "r", "review", "--by", "lead").err
    cli("process", "complete", "r", "ask", "--by", "clerk")
    assert "thoughtdag process resume --due" in cli("process", "inbox", "--for", "lead").err
    assert "thoughtdag process resume r" in cli("process", "approve", "r", "review", "--by", "lead").err


def test_a_resumed_run_keeps_its_seed_unless_it_is_given_another(cli):
    Path("m.py").write_text("def model(text, seed):\n    return f'seed {seed}'\n")
    document = saved(step("ask"), step("write", prompt="Write."))
    cli("process", "run", document, "--run-id", "r", "--seed", 7, "--model", "m.py:model", "--store", "a/s.db")
    cli("process", "complete", "r", "ask", "--by", "clerk", "--store", "a/s.db")

    def written(*flags):
        copy = shutil.copytree("a", f"copy{flags}")
        return cli("process", "resume", "r", "--json", "--store", f"{copy}/s.db", *flags).json["outputs"]["write"]

    assert written() == written("--seed", 7) != written("--seed", 0)


def test_runs_are_listed_in_columns_whatever_their_ids(cli):
    for id in ("r", "a-long-name"):
        cli("process", "run", saved(step("ask")), "--run-id", id)
    assert {line.index("waiting") for line in cli("runs").out.splitlines()[::2]} == {len("a-long-name  ")}
