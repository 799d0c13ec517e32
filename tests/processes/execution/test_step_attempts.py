import asyncio
import json
import os
import sys
import threading
from pathlib import Path

import pytest
from support.documents import Desk, block, compiled, condition, flow, gate, rule, saved, step, work
from support.waiting import eventually, is_alive

from thoughtdag import InputError, LeaseError, Paused, processes, runs
from thoughtdag.engine.runtime.storage.store import open_store
from thoughtdag.graph.records import Record
from thoughtdag.processes.graphs import process_graph

posix = pytest.mark.skipif(os.name != "posix", reason="uses a POSIX shell")


def python(code, *arguments):
    return [sys.executable, "-Sc", code, *arguments]


@pytest.mark.parametrize(
    "value", ["$(touch made) `touch made`; touch made", 'it\'s "so" \\ *', "{{other}}", "", "a\nb"]
)
def test_a_value_reaches_a_command_as_one_unchanged_argument(cli, value):
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    file = saved(step("a", run=python(echo, "{{v}}", "<{{v}}>")), step("b", run=python(echo, "{{steps.a[0]}}")))
    ran = cli("process", "run", file, "--var", f"v={value}", "--var", "other=expanded", "--json")
    assert ran.json["outputs"] == {"a": [value, f"<{value}>"], "b": [value]}
    assert not Path("made").exists()


@posix
def test_arguments_stay_as_they_were_written():
    status = processes.run(compiled("```lagom.step\nid: a\nrun: [echo, 1.10, 007, true, 2026-01-01]\n```"))
    assert status.outputs["a"] == "1.10 007 true 2026-01-01"


def test_retries_back_off_under_one_key_and_their_timers_outlive_the_runner():
    calls = []

    def flaky(attempt, idempotency_key):
        calls.append((attempt, idempotency_key))
        if attempt < 6:
            raise ConnectionError("down")

    desk = Desk(flaky=flaky)
    retry = {"maxAttempts": 4, "firstRetryInterval": "1h", "backoffCoefficient": 3, "maxRetryInterval": "5h"}
    status = desk.run(step("a", tool="flaky", retry=retry))
    for attempts, hours in enumerate((1, 3, 5), 1):
        assert (status.status, status.wake_at) == ("waiting", desk.now + hours * 3600)
        desk.pass_hours(hours - 0.5)
        assert (desk.resume().status, len(calls)) == ("waiting", attempts)
        desk.pass_hours(0.5)
        status = desk.resume()
    assert (status.status, desk.resume().status) == ("failed", "failed")
    assert "ConnectionError: down" in status.error
    assert desk.resume(retry=True).wake_at == desk.now + 3600
    desk.pass_hours(1)
    assert desk.resume().status == "completed"
    assert calls == [(attempt, calls[0][1]) for attempt in range(1, 7)]


def test_after_a_failure_siblings_finish_and_nothing_new_starts():
    broken = [True]

    def fail():
        if broken:
            sys.exit("no")

    def slow():
        eventually(lambda: processes.status("r").nodes["bad"] == "failed")

    desk = Desk(fail=fail, slow=slow)
    lanes = flow("f", "bad", ["slow", "next"])
    status = desk.run(lanes, step("bad", tool="fail"), step("slow", tool="slow"), work("next"), work("z"))
    assert status.nodes == {"f": "done", "bad": "failed", "slow": "done", "next": "pending", "z": "pending"}
    assert runs()[0].status == "failed"
    broken.clear()
    assert (desk.resume(retry=True).status, desk.calls) == ("completed", ["next", "z"])
    assert desk.events("slow") == ["started", "done"]


def test_parallel_steps_are_under_way_together_and_none_waits_for_a_round():
    together = threading.Barrier(40)
    desk = Desk(meet=lambda: together.wait(30))
    ids = [f"s{number}" for number in range(40)]
    steps = [step(id, tool="meet") for id in ids]
    assert desk.run(flow("f", ["first", ids[0]], *ids[1:]), work("first"), *steps).status == "completed"


def test_a_gate_stays_watched_through_a_long_chain_beside_it():
    desk = Desk(approve=lambda: desk.answer("approve", "g"))
    ids = [f"r{number}" for number in range(30)]
    lane = [*(rule(id, "true") for id in ids), step("last", tool="approve")]
    assert desk.run(flow("f", "g", [*ids, "last"]), gate("g"), *lane).status == "completed"


def test_a_busy_runner_acts_on_answers_and_keeps_other_runners_out():
    def slow():
        eventually(lambda: processes.status("r").waiting)
        with pytest.raises(LeaseError):
            desk.resume()
        assert processes.resume_due(**desk.options) == []
        desk.answer("reject", "g", comment="again")
        eventually(lambda: processes.status("r").requests)
        desk.answer("approve", "g")
        eventually(lambda: "send" in desk.calls)

    desk = Desk(slow=slow)
    lane = (work("draft"), gate("g", onReject="revise"), work("send"))
    status = desk.run(flow("f", "slow", ["draft", "g", "send"]), step("slow", tool="slow"), *lane)
    assert (status.status, desk.calls) == ("completed", ["draft", "draft: again", "send"])


@posix
@pytest.mark.parametrize("how", [{"run": ["sh", "-c", "sleep 600 & echo $! > child; wait"]}, {"tool": "hang"}])
def test_a_timeout_ends_the_whole_process_group(how):
    Path("tools.py").write_text("import os\ndef hang():\n    os.system('sleep 600 & echo $! > child; wait')\n")
    status = processes.run(compiled(step("a", timeout="700ms", **how)), tools="tools.py")
    assert status.error == "a: timed out after 700ms."
    eventually(lambda: not is_alive(int(Path("child").read_text())), 10)


def test_a_tool_is_found_by_its_entry_point(monkeypatch, tmp_path):
    Path("extra-1.dist-info").mkdir()
    Path("extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    Path("extra-1.dist-info/entry_points.txt").write_text("[thoughtdag.tools]\ntext.title = string:capwords\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert processes.run(compiled(step("a", tool="text.title", inputMap={"s": "a b"}))).outputs == {"a": "A B"}


@pytest.mark.parametrize(
    ("element", "message"),
    [
        (step("a", tool="wrok"), "no tool 'wrok'.*Did you mean work"),
        (step("a", prompt="x", strategy="cto"), "Unknown str"),
    ],
)
def test_what_cannot_be_run_is_refused_before_anything_starts(element, message):
    with pytest.raises(InputError, match=message):
        Desk().run(work("first"), element)
    assert runs() == []


def test_an_undefined_name_fails_the_run_and_can_be_supplied():
    desk = Desk()
    status = desk.run(work("a"), condition("c", "size > limit", "b"), work("b"), variables={"limit": 5})
    assert (status.status, status.nodes["b"]) == ("failed", "pending")
    assert "size is not defined" in status.error
    with pytest.raises(InputError, match="already has limit"):
        desk.resume(retry=True, variables={"size": 5.5, "limit": 0})
    assert (desk.resume(retry=True, variables={"size": 5.5}).status, desk.calls) == ("completed", ["a", "b"])


def test_a_run_is_created_and_advanced_by_its_id_alone_wherever_the_document_goes(monkeypatch, tmp_path):
    Path("tools.py").write_text("def double(n):\n    return 2 * n\n")
    steps = step("a", tool="double", inputMap={"n": "{{n}}"}), step("b", run=python("open('here', 'w')"))
    file, store = saved(*steps, gate("g", timeout="1h")), tmp_path / "runs.db"
    id = processes.create(file, {"n": 2}, tools="tools.py", store=store)
    assert set(processes.status(id, store=store).nodes.values()) == {"pending"}
    Path(file).unlink()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    status = asyncio.run(processes.advance(id, store=store, clock=lambda: 100.0))
    assert (status.outputs["a"], status.wake_at, (tmp_path / "here").exists()) == (4, 3700.0, True)
    assert [node.content.state for node in process_graph(status)] == ["done", "done", "waiting"]


def test_a_bare_dag_runs():
    blocks = (
        condition("c", "x > 1", "d"),
        block("decision", "d", options={"a b": "a", "no": None}),
        step("a"),
        step("z"),
    )
    bare = processes.compile_text(json.dumps(compiled(*blocks).to_json()))
    assert processes.run(bare, {"x": 0}).waiting == ("z",)
    assert processes.run(bare, {"x": 2}, run_id="r").requests[0].options == ("a b", "no")
    assert Desk().then("complete", "d", output="a b").waiting == ("a",)


def test_a_model_gets_the_context_and_the_comment_and_its_reasoning_is_kept():
    seen = []

    def model(text, messages):
        seen.append(messages)
        return f"draft {len(seen)}"

    desk = Desk()
    desk.options["model"] = model
    context = block("skill", "s", text="Be brief."), block("instruction", "i", text="Not this.", appliesTo="g")
    desk.run(*context, step("draft", prompt="On {{topic}}."), gate("g", onReject="revise"), variables={"topic": "tea"})
    assert seen == [[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "On tea."}]]
    assert desk.then("reject", "g", comment="Warmer.").outputs["draft"] == "draft 2"
    assert all(part in seen[1][1]["content"] for part in ("On tea.", "draft 1", "Warmer."))
    assert [name for name, _ in open_store(None).results("r")] == [f"draft/revision-{n}/attempt-1" for n in (0, 1)]


def test_a_strategy_answers_and_a_model_decides():
    def model(text):
        return "large" if "Choose one of: small, large" in text else "6 * 7 = 42.\nThe answer is 42"

    decision = block("decision", "d", prompt="Is {{steps.sum}} large?", options={"small": "a", "large": "b"})
    status = Desk().run(step("sum", prompt="6 * 7?", strategy="cot"), decision, work("a"), work("b"), model=model)
    assert (status.outputs["sum"], status.nodes["a"], status.nodes["b"]) == ("42", "skipped", "done")
    assert Record.from_json(open_store(None).result("r", "sum/revision-0/attempt-1")).trace.answer == "42"


def test_a_retry_and_another_run_ask_the_model_anew():
    replies = iter(["", "", "", "one", "two"])
    process = compiled(step("a", prompt="Go.", retry={"maxAttempts": 2, "firstRetryInterval": "1ms"}))
    assert [processes.run(process, model=lambda _: next(replies)).outputs["a"] for _ in "12"] == ["one", "two"]


def test_a_budget_pauses_the_run_which_remembers_its_model(server, monkeypatch):
    with pytest.raises(Paused, match="process resume r"):
        processes.run(compiled(step("a", prompt="One."), step("b", prompt="Two.")), run_id="r", max_requests=1)
    assert processes.status("r").nodes == {"a": "done", "b": "waiting"}
    monkeypatch.setenv("THOUGHTDAG_MODEL", "another")
    status = processes.resume("r")
    assert (status.status, status.usage.requests) == ("completed", 1)


def test_a_dry_run_follows_the_variables_and_says_what_it_cannot_know():
    process = compiled(
        *(work("a"), condition("c", "x > 1", "big", "small"), work("big"), work("small")),
        *(condition("d", "steps.a == 1", "perhaps"), work("perhaps"), rule("cap", "x < 9"), work("z")),
    )
    preview = processes.dry_run(process, {"x": 2})
    assert preview.path == ["a", "c", "big", "d", "cap", "z"]
    assert (preview.nodes["small"], preview.nodes["perhaps"], preview.fails) == ("skipped", "maybe", False)
    assert list(processes.dry_run(process, {"x": 9}).nodes.values())[:2] == ["fails", "blocked"]
    assert "x is not defined" in processes.dry_run(process).errors["c"]
    assert list(Path().iterdir()) == []
