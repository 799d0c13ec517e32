"""Real runners: killed, cancelled, and side by side."""

import contextlib
import os
import random
import time
from collections import Counter
from pathlib import Path

import pytest
from support.documents import condition, flow, gate, saved, step
from support.forks import Forks
from support.places import ROOT
from support.waiting import eventually, is_alive

from thoughtdag import processes
from thoughtdag.engine.runtime.storage.store import open_store

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")]

TOOLS = """
import os, time

def note(run, name, attempt, revision, idempotency_key, fails=0):
    with open(f"{run}.log", "a") as log:
        log.write(f"{name} {revision} {attempt} {idempotency_key}\\n")
    time.sleep(0.005)
    if attempt <= fails:
        raise OSError("not yet")
    return f"{name} {revision}"
"""
NOTE = 'echo "$THOUGHTDAG_STEP $THOUGHTDAG_REVISION $THOUGHTDAG_ATTEMPT $THOUGHTDAG_IDEMPOTENCY_KEY" >> "$0.log"'


def noted(id, fails=0, **fields):
    return step(id, tool="note", inputMap={"run": "{{run}}", "name": id, "fails": fails}, **fields)


@pytest.fixture
def forks():
    with Forks("support.warm") as started:
        yield started


@pytest.fixture(autouse=True)
def importable_support(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), os.pathsep)


def calls(run):
    file = Path(f"{run}.log")
    return [tuple(line.split()) for line in file.read_text().splitlines()] if file.exists() else []


def test_killed_at_fifty_points(forks):
    Path("tools.py").write_text(TOOLS)
    file = saved(
        noted("a"),
        flow("f", "flaky", ["command", "b"], "c"),
        noted("flaky", fails=2, retry={"maxAttempts": 3, "firstRetryInterval": "10ms"}),
        step("command", run=["sh", "-c", NOTE, "{{run}}"]),
        *(noted("b"), condition("c", "size(run) > 0", "then", "else"), noted("then"), noted("else"), noted("draft")),
        gate("g", timeout="48h", onReject="revise"),
        noted("z"),
    )
    process = processes.compile(file)

    stretch_ends = []

    def kill(run, at, pause):
        runner = forks.command("process", "resume", run)
        with contextlib.closing(open_store(None)) as store:
            while 1 + len(list(store.entries(run, "process"))) < at:
                time.sleep(0.002)
        time.sleep(pause)
        forks.kill(runner)
        return processes.history(run), calls(run)

    def finish(run, kill_at=None, pause=0.0):
        """Returns the history as it stood after the kill, and the calls that had been made by then."""
        processes.create(process, {"run": run}, run_id=run, tools="tools.py")
        at_kill = None
        for stretch, answer in enumerate((processes.reject, processes.approve, None)):
            if kill_at and not at_kill and kill_at <= stretch_ends[stretch]:
                at_kill = kill(run, kill_at, pause)
            processes.resume(run)
            if not kill_at:
                stretch_ends.append(len(processes.history(run)))
            if answer:
                answer(run, "g", by="lead")
        return at_kill

    def story(run):
        return Counter(
            (event.node, event.event, event.details.get("attempt"))
            for event in processes.history(run)
            if event.event != "restarted"
        )

    finish("whole")
    whole, choose, cut_short = processes.status("whole"), random.Random(6), 0
    assert whole.status == "completed"
    for run in (f"run{number}" for number in range(50)):
        before, called = finish(run, choose.randrange(2, stretch_ends[-1]), choose.uniform(0, 0.004))
        status, history = processes.status(run), processes.history(run)
        assert (status.status, status.nodes, status.outputs) == (whole.status, whole.nodes, whole.outputs)
        assert history[: len(before)] == before  # with its deadlines and timers
        assert story(run) == story("whole")
        # Only an attempt that was under way at the kill is made twice, and with the same key.
        under_way = {id for id, last in {e.node: e.event for e in before}.items() if last == "started"}
        assert {call[0] for call in calls(run)[len(called) :] if call in called} <= under_way
        assert {call[:3] for call in calls(run)} == {call[:3] for call in calls("whole")}
        assert len({call[3] for call in calls(run)}) == len({call[:2] for call in calls(run)})
        cut_short += bool(under_way)
    assert cut_short >= 5, "the kills must land inside steps too"


SLEEPER = step("a", run=["sh", "-c", "[ -e child ] && exit; sleep 600 & echo $! > pid; mv pid child; wait"])


def child():
    eventually(Path("child").exists)
    return int(Path("child").read_text())


def test_a_killed_runner_leaves_no_processes_and_cron_takes_over(forks):
    runner = forks.command("process", "run", saved(SLEEPER), "--run-id", "r")
    sleeper = child()
    forks.kill(runner)
    assert [status.status for status in processes.resume_due()] == ["completed"]
    eventually(lambda: not is_alive(sleeper), 10)


def test_cancelling_stops_a_live_runner_and_its_step(forks):
    runner = forks.command("process", "run", saved(SLEEPER, step("b", run=["true"])), "--run-id", "r")
    sleeper = child()
    processes.cancel("r", by="lead")
    assert forks.wait(runner) == 1
    eventually(lambda: not is_alive(sleeper), 10)
    status = processes.resume("r", retry=True)
    assert (status.status, status.nodes) == ("cancelled", {"a": "failed", "b": "pending"})


def test_runners_that_wait_side_by_side_go_on_at_the_answer_and_do_each_step_once(forks):
    steps = [step(f"s{number}", run=["sh", "-c", NOTE, "r"]) for number in range(6)]
    processes.run(saved(gate("g", timeout="1h"), *steps), run_id="r")
    runners = [forks.command("process", "resume", "r", "--wait") for _ in range(3)]
    time.sleep(0.5)
    processes.approve("r", "g", by="lead")
    assert [forks.wait(runner) for runner in runners] == [0, 0, 0]
    assert [call[0] for call in calls("r")] == [f"s{number}" for number in range(6)]


def test_a_runner_that_waits_acts_on_deadlines():
    status = processes.run(saved(gate("g", timeout="50ms", escalateTo="head")), wait=True)
    assert [event.event for event in processes.history(status.run)][1:] == [
        *("opened", "expired", "escalated", "expired", "refused", "aborted")
    ]
