"""Evals on real workers, a real Temporal and a real PostgreSQL."""

import contextlib
import json
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from support.server import error, question
from support.waiting import eventually

from thoughtdag import runs
from thoughtdag.engine.runtime.storage.store import open_store

CALLS_A_PROBLEM = 3
OWN = """
from thoughtdag import generate, prompt

def chain(problem):
    thought = problem
    for step in range(3):
        thought = generate(prompt(str)(str), thought).first()
    return thought
"""


def answer(body):
    """Three calls in a row take problem N to the answer N + 3, or to a wrong one for every third N."""
    words = question(body).split()
    problem, value = int(words[1]), int(words[-1])
    return f"Problem {problem} : the answer is {value + 1 + (problem % 3 == 0)}"


def arguments(problems=12):
    Path("own.py").write_text(OWN)
    rows = [{"question": f"Problem {n} starts at {n}", "answer": n + 3} for n in range(problems)]
    Path("data.json").write_text(json.dumps(rows))
    return ["eval", "data.json", "--strategy", "own.py:chain", "--json"]


def submit(team, *more):
    command = [sys.executable, "-m", "thoughtdag", *arguments(), *team.flags, *more]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def outcome(report):
    return [{key: result[key] for key in ("pass_at_1", "cost", "problems", "failed")} for result in report["results"]]


def recorded(team):
    """The replies that are in the journal."""
    with contextlib.closing(open_store(team.store)) as store:
        return {entry.value["text"] for info in store.runs() for entry in store.entries(info.run, "sample")}


class Gate:
    """Lets so many requests through, and holds the rest until it is opened."""

    def __init__(self, server, after):
        self.opened, self.held = threading.Event(), 0
        server.requests.clear()

        def respond(body):
            if len(server.requests) > after and not self.opened.is_set():
                self.held += 1
                self.opened.wait(120)
            return answer(body)

        server.respond = respond


def kill_a_worker(cluster, workers, gate):
    workers[0].process.kill()
    gate.opened.set()


def restart(service, gate):
    service.stop()
    gate.opened.set()
    time.sleep(1)
    service.start().wait_until_ready()


@pytest.mark.parametrize(
    ("fault", "most_repeats"),
    [
        (kill_a_worker, 2),
        (lambda cluster, workers, gate: restart(cluster.postgres, gate), 0),
        (lambda cluster, workers, gate: restart(cluster.temporal, gate), 4),
    ],
    ids=["a worker is killed", "PostgreSQL restarts", "Temporal restarts"],
)
def test_an_eval_outlives_a_fault(cli, server, team, fault, most_repeats):
    server.respond = answer
    local = cli(*arguments()).json
    assert local["results"][0]["pass_at_1"] == pytest.approx(2 / 3)
    gate, workers = Gate(server, after=10), team.hire(2)
    submitter = submit(team)
    eventually(lambda: gate.held == 4)
    safe, asked = recorded(team), len(server.requests)

    fault(team.cluster, workers, gate)

    assert outcome(json.loads(submitter.communicate(timeout=180)[0])) == outcome(local)
    assert len(safe) >= 8
    assert [body for body in server.requests[asked:] if answer(body) in safe] == []
    assert len(server.requests) - 12 * CALLS_A_PROBLEM <= most_repeats  # only what was in flight


def test_a_worker_that_was_paused_and_replaced_makes_no_call_and_no_write(cli, server, team, monkeypatch):
    server.respond = answer
    local, gate = cli(*arguments()).json, Gate(server, after=4)
    monkeypatch.setenv("OPENAI_API_KEY", "the-sleepers-key")
    (sleeper,) = team.hire()
    monkeypatch.setenv("OPENAI_API_KEY", "the-others-key")
    submitter = submit(team)
    eventually(lambda: gate.held == 2)
    sleeper.process.send_signal(signal.SIGSTOP)
    gate.opened.set()
    team.hire()
    assert outcome(json.loads(submitter.communicate(timeout=180)[0])) == outcome(local)

    def everything():
        with contextlib.closing(open_store(team.store)) as store:
            return store.runs(), list(store.results(store.runs()[0].run)), len(server.requests)

    before = everything()
    sleeper.process.send_signal(signal.SIGCONT)
    sleeper.stop()  # it first lets its activities come to their end
    assert sleeper.process.returncode == 0
    assert everything() == before
    assert Counter(headers["Authorization"] for headers in server.headers)["Bearer the-sleepers-key"] == 6


def test_the_submitter_may_leave_and_attach_again(cli, server, team):
    gate = Gate(server, after=10)
    team.hire()
    submitter = submit(team)
    eventually(lambda: gate.held)
    submitter.kill()
    submitter.communicate()
    assert [info.status for info in runs(team.store)] == ["running"]
    again = submit(team)
    gate.opened.set()
    report = json.loads(again.communicate(timeout=120)[0])
    assert (report["results"][0]["problems"], len(server.requests)) == (12, 12 * CALLS_A_PROBLEM)
    assert cli("audit", report["run"], "--store", team.store, "--json").json["summary"]["traces"] == 12


def test_a_budget_holds_across_workers_and_can_be_raised(cli, server, team):
    server.respond = answer
    team.hire(2)
    paused = cli(*arguments(), *team.flags, "--max-requests", 10)
    assert (paused.status, paused.json["status"]) == (3, "paused")
    assert 10 <= len(server.requests) <= 10 + 4
    spent = len(server.requests)
    usage = cli(*arguments(), *team.flags).json["usage"]
    assert (usage["requests"], usage["replayed"]) == (12 * CALLS_A_PROBLEM - spent, spent)


def test_a_bad_key_stops_the_run_and_neither_keys_nor_text_reach_temporal(cli, server, team, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "only-the-worker-knows")
    team.hire()
    monkeypatch.delenv("OPENAI_API_KEY")
    server.script(error(401, "Wrong key: only-the-worker-knows"))
    ran = cli(*arguments(40), *team.flags)
    assert (ran.status, "Wrong key: [hidden]" in ran.json["error"]) == (1, True)
    assert len(server.requests) <= 4
    show = ["temporal", "workflow", "show", "--address", team.cluster.address, "--detailed"]
    history = subprocess.check_output([*show, "-w", f"{team.queue}/{ran.json['run']}"], text=True)
    assert ran.json["run"] in history
    assert [word for word in ("Wrong key", "starts at", "only-the-worker") if word in history] == []


def test_an_eval_stops_when_every_problem_fails(cli, server, team):
    team.hire(2)
    server.script(error(400, "No such deployment"))
    for problems in (6, 300):
        server.requests.clear()
        ran = cli(*arguments(problems), *team.flags)
        assert (ran.status, ran.json["status"]) == (1, "failed")
        assert "Every attempt at the last" in ran.json["error"]
        assert len(server.requests) < 100


def test_mistakes_are_named(cli, team, monkeypatch):
    assert "postgresql://" in cli(*arguments(), "--temporal", team.cluster.address).json["error"]
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "elsewhere")
    assert "elsewhere" in cli(*arguments(), *team.flags).json["error"]
    monkeypatch.delenv("TEMPORAL_NAMESPACE")
    monkeypatch.setenv("TEMPORAL_API_KEY", "a-temporal-key")  # which turns TLS on, and the dev server has none
    refused = cli(*arguments(), *team.flags).json["error"]
    assert "Cannot use Temporal" in refused
    assert "a-temporal-key" not in refused
    wrong = cli("runs", "--store", team.store.replace("thoughtdag:", "thoughtdag:not-the-password"))
    assert (wrong.status, "authentication failed" in wrong.err, "not-the-password" in wrong.err) == (2, True, False)
