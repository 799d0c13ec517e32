"""What makes a run safe to leave alone: the worker's contract, checks, waiting, and the skill."""

import contextlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given, strategies as st

from thoughtdag import Refused
from thoughtdag.plans import Part, PlanFile
from thoughtdag.plans.execution import runner
from thoughtdag.plans.execution.worker_results import Failed, Resolved, Split, read_reply

RECIPE = Path(__file__).parents[3] / "examples/claude_worker.py"
DONE = '{"summary": "Made", "artifacts": ["a.py"]}'
MADE = Resolved("Made", ("a.py",))
SPLIT = {"children": [{"id": "x", "description": "X"}], "reason": "Size"}


def claude(**fields):
    usual = {"type": "result", "subtype": "success", "is_error": False, "num_turns": 3, "stop_reason": "end_turn"}
    return json.dumps(usual | {"session_id": "1", "usage": {}, "permission_denials": []} | fields)


@pytest.mark.parametrize(
    ("output", "reply"),
    [
        (f"Thinking...\n{json.dumps(SPLIT)}\n", Split((Part("x", "X"),), "Size")),
        (f'{{"level": "info"}}\n[1/2] Go\n{json.dumps(SPLIT, indent=2)}', Split((Part("x", "X"),), "Size")),
        (f"All done.\n\n```json\n{DONE}\n```", MADE),
        ('{"level": "info"}\nMade', Resolved('{"level": "info"}\nMade')),
        ('It now returns {"success": false} on a miss.', Resolved('It now returns {"success": false} on a miss.')),
        (claude(result=f"Finished.\n{DONE}"), MADE),
        (claude(result="Made"), Resolved("Made")),
        (claude(result="", structured_output=json.loads(DONE)), MADE),
        (f'{{"type": "system", "subtype": "init"}}\n{claude(result=DONE)}', MADE),
        (json.dumps({"response": DONE, "stats": {}}, indent=2), MADE),
    ],
)
def test_a_reply_is_read_behind_logs_and_inside_an_agents_wrapper(output, reply):
    assert read_reply(output) == reply


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ('{"success": false}', "says that it failed"),
        ('Trying\n{"success": false, "summary": "No access"}', "No access"),
        ('{"is_error": true}', "says that it failed"),
        (claude(is_error=True, result="API Error: 401"), "401"),
        (claude(is_error=True, subtype="error_max_turns"), "error_max_turns"),
        (claude(result='{"success": false, "reason": "No access"}'), "No access"),
        (json.dumps({"response": "", "error": {"message": "Quota"}}), "Quota"),
    ],
)
def test_a_worker_that_says_that_it_failed_has_failed(output, reason):
    reply = read_reply(output)
    assert isinstance(reply, Failed)
    assert reason in reply.reason


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        (f"{json.dumps(SPLIT)}\nBye", "must come last"),
        ('{"status": "failed"}', "gives no summary"),
        ('{"type": "turn.started"}\n{"type": "turn.completed", "usage": {}}', "gives no summary"),
        (claude(subtype="error_max_turns"), "gives no summary"),
        ('{"success": "false", "summary": "No"}', "neither true nor false"),
        ('{"sucess": false, "summary": "No"}', 'as "success"'),
        ("Log\n{'success': False}", "starts like JSON"),
        (f"[{claude(is_error=True)}]", "must be one object"),
    ],
)
def test_output_that_breaks_the_contract_is_refused(output, complaint):
    with pytest.raises(ValueError, match=complaint):
        read_reply(output)


@given(st.lists(st.sampled_from([DONE, '{"result": ', '"x"', "{", "}", "[", "]", "\n", "```", "log", "\\", "1"])))
def test_no_log_hides_a_failure(pieces):
    with contextlib.suppress(ValueError):
        assert isinstance(read_reply("".join(pieces) + '\n{"success": false}'), Failed)


def test_a_claim_has_the_purpose_and_the_contract_and_no_long_summary(cli):
    plan = PlanFile()
    plan.init("Open the shop", intent="Sell tea", done="An order arrives")
    plan.add("a", "A")
    plan.add("b", "B", ["a"])
    plan.resolve("a", "word " * 80_000 + "end")
    plan.run("cat > claim.json")
    claim = json.loads(text := Path("claim.json").read_text())
    assert (claim["context"]["intent"], claim["context"]["definition_of_done"]) == ("Sell tea", "An order arrives")
    assert len(text) < 4000
    assert '"success": false' in claim["contract"]
    assert "`plan show` with the id 'a'" in claim["context"]["bindings"]["a"]["summary"]
    assert cli("plan", "show", "a", "--json").json["summary"].endswith("word end")


def test_a_purpose_may_be_written_as_a_list(written):
    plan = written("objective:\n  deliverables: [A page, A form]\natoms:\n  - id: a\n")
    assert plan.claim()["context"]["deliverables"] == '["A page", "A form"]'


def test_an_atom_is_resolved_only_when_its_check_passes(plan):
    plan.add("a", "A", check="test -e made || { echo not there; exit 1; }")
    with pytest.raises(Refused, match="status 1: not there"):
        plan.resolve("a", "Done", force=True)
    outcome = plan.run("if grep -q 'status 1: not there'; then touch made; fi; echo Done")
    assert (outcome.ending, outcome.resolved, len(outcome.failures)) == ("completed", ("a",), 1)


@pytest.mark.parametrize(("maker", "started"), [("x", ["x"]), ("a", ["x", "a"])])
def test_splitting_an_atom_does_not_escape_its_check(plan, maker, started):
    plan.add("a", "A", check="test -e made")
    plan.decompose("a", [Part("x", "X")])
    outcome = plan.run(f"echo $THOUGHTDAG_ATOM | tee -a started; [ $THOUGHTDAG_ATOM != {maker} ] || touch made")
    assert (outcome.ending, Path("started").read_text().split()) == ("completed", started)
    assert plan.read().bindings["a"].summary == maker
    assert plan.reopen("x", "Wrong")["reopened"] == ["a", "x"]


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(runner, "FIRST_WAIT", 0.05)
    monkeypatch.setattr(runner, "LOOK_EVERY", 0.02)


def test_trying_later_costs_no_attempt(plan, short_waits):
    plan.add("first", "First", or_group="way")
    plan.add("second", "Second", or_group="way")
    outcome = plan.run('echo x >> tries; [ "$(wc -l < tries)" -gt 4 ] || exit 75; echo Done')
    first = plan.read().atoms["first"]
    assert (outcome.resolved, outcome.failures, first.attempts, first.iteration) == (("first",), (), 0, 1)


def test_a_worker_that_always_asks_for_time_pauses_the_run(plan, short_waits):
    plan.add("a", "A")
    plan.add("b", "B")
    outcome = plan.run('[ "$THOUGHTDAG_ATOM" = b ] || exit 75', timeout=1)
    assert (outcome.ending, outcome.resolved, outcome.failures, plan.ready()) == ("paused", ("b",), (), ["a"])
    assert plan.run("true").ending == "completed"


@pytest.mark.parametrize("workers", [1, 5])
def test_workers_is_how_many_work_at_once(plan, cli, workers):
    for id in "abcde":
        plan.add(id, id)
    together = f'until [ "$(grep -cx 1 changes)" -ge {workers} ]; do sleep 0.02; done; sleep 0.05'
    cli("plan", "run", "--workers", str(workers), "--exec", f"echo 1 >> changes; {together}; echo -1 >> changes")
    changes = list(map(int, Path("changes").read_text().split()))
    assert max(sum(changes[:n]) for n in range(len(changes))) == workers


def test_a_finished_plan_says_so(plan, cli):
    plan.add("a", "A")
    assert plan.resolve("a", "Done")["finished"]
    assert cli("plan", "ready", "--json").json == {"ready": [], "finished": True}
    claimed = cli("plan", "claim", "--json")
    assert (claimed.status, claimed.json["finished"]) == (1, True)
    assert "The plan is finished" in claimed.json["error"]


def test_the_recipe_waits_out_a_rate_limit(plan, short_waits, monkeypatch):
    Path("busy.json").write_text(claude(is_error=True, api_error_status=429, result="API Error: 429"))
    Path("done.json").write_text(claude(result=DONE))
    Path("claude").write_text("#!/bin/sh\n[ -e claim ] && exec cat done.json\ncat > claim; cat busy.json; exit 1\n")
    Path("claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    plan.add("a", "A")
    outcome = plan.run(f"{sys.executable} {RECIPE}")
    assert (outcome.failures, plan.read().bindings["a"].artifacts) == ((), ("a.py",))
    assert json.loads(Path("claim").read_text())["atom_id"] == "a"


@pytest.mark.slow
def test_the_skills_commands_work_a_plan_to_its_end(cli, monkeypatch):
    assert cli("plan", "skill", "-o", "skills/plan").status == 0
    text = (file := Path("skills/plan/SKILL.md")).read_text()
    assert set(yaml.safe_load(text.split("---")[1])) == {"name", "description"}
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    subprocess.run(["sh", "-ec", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))], check=True)
    assert PlanFile().show()["states"] == {"download": "failed"} | dict.fromkeys(
        ("copy", "load", "clean", "insert"), "resolved"
    )
    file.write_text("My own")
    assert (cli("plan", "skill", "-o", "skills/plan").status, file.read_text()) == (1, "My own")
