"""Real processes: killed, interrupted, and sharing one store."""

import contextlib
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from support.forks import Forks
from support.server import calling, completion, question, tool_results

from thoughtdag import runs
from thoughtdag.graph.values import digest
from thoughtdag.inputs.plugins import load_module

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")]

FLOW = """
import random
from thoughtdag import aggregate, flow, gather, generate, given, perform, prompt

@prompt(str)
def join(name, *parents):
    return " ".join([name, *parents])

def web():
    choose, nodes = random.Random(1), []
    for number in range(40):
        parents = choose.sample(nodes, min(len(nodes), choose.randint(0, 3)))
        pool = aggregate(join, given(f"node-{number}"), *parents, n=1 + number % 2)
        nodes.append(pool.score(lambda reply: int(reply, 16)).keep_best())
    return gather(*nodes)

def append(line):
    with open("log", "a") as log:
        print(line, file=log)

def effects():
    reply = generate(join, perform(append, given("first")).map(str)).first()
    return perform(append, reply)
"""


@pytest.fixture(autouse=True)
def flow_file(isolated):
    Path("flow.py").write_text(FLOW)


def answer(body):
    return [digest(question(body), index, length=8) for index in range(body.get("n", 1))]


def start(*arguments):
    command = [sys.executable, "-m", "thoughtdag", "run", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def recorded_replies(store):
    with contextlib.closing(sqlite3.connect(store)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return {
            json.loads(row[0])["text"] for row in database.execute("SELECT value FROM entries WHERE kind = 'sample'")
        }


def test_kill_9_at_50_seeded_points(server):
    web = load_module("flow.py").web
    server.respond = answer
    unbroken = web().run(store="unbroken.db")
    kept = []
    with Forks("openai", "aiohttp", "thoughtdag.engine.flows.flow_files") as forks:
        for seed in range(50):
            choose, store = random.Random(seed), f"{seed}.db"
            at_request, reached = choose.randint(1, 40), threading.Event()
            server.requests.clear()

            def respond(body, at_request=at_request, reached=reached):
                if len(server.requests) >= at_request:
                    reached.set()
                return answer(body)

            server.respond = respond
            child = forks.command("run", "flow.py:web", "--store", store, "--concurrency", "4")
            assert reached.wait(60)
            time.sleep(choose.random() / 200)
            forks.kill(child)

            recorded, asked = recorded_replies(store), len(server.requests)
            assert asked - len({question(b) for b in server.requests if answer(b)[0] in recorded}) <= 4
            resumed = web().run(store=store)
            assert (resumed.value, resumed.graph.to_json()) == (unbroken.value, unbroken.graph.to_json())
            assert [body for body in server.requests[asked:] if answer(body)[0] in recorded] == []
            assert resumed.usage.replayed == len(recorded)
            kept.append(len(recorded))
    assert len(set(kept)) > 15  # the points really are spread over the run


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_loses_nothing_recorded(server):
    stalled, release = threading.Event(), threading.Event()

    def respond(body):
        if len(server.requests) > 10:
            stalled.set()
            release.wait(60)
        return answer(body)

    server.respond = respond
    process = start("flow.py:web", "--concurrency", "1")
    assert stalled.wait(60)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=30)
    release.set()
    assert (process.returncode, errors) == (130, "Interrupted. What was recorded is kept; run again to resume.\n")
    assert [info.status for info in runs()] == ["interrupted"]
    assert load_module("flow.py").web().run().usage.requests == 30


def test_several_processes_create_and_share_one_store(server):
    server.respond = lambda body: [f"{random.getrandbits(32):x}" for _ in range(body.get("n", 1))]
    processes = [start("flow.py:web", "--json") for _ in range(4)]
    values = [json.loads(process.communicate(timeout=120)[0])["value"] for process in processes]
    assert values == [values[0]] * 4


def test_side_effects_have_one_holder_and_survive_its_death(server):
    asked, release = threading.Event(), threading.Event()
    server.respond = lambda body: (asked.set(), release.wait(60)) and "second"
    holder = start("flow.py:effects")
    assert asked.wait(60)

    server.respond = lambda body: "second"
    rival = start("flow.py:effects")
    assert any("Another process" in line for line in rival.stderr)
    assert Path("log").read_text() == "first\n"

    holder.kill()
    holder.communicate()
    release.set()
    rival.communicate(timeout=60)
    assert rival.returncode == 0
    for _ in range(2):
        load_module("flow.py").effects().run()
    assert Path("log").read_text() == "first\nsecond\n"


def test_two_commands_over_the_same_inputs_both_end_and_make_each_effect_once(server):
    Path("each.py").write_text(
        "import time\nfrom flow import append, generate, join, perform\n"
        "def slowly(line):\n    time.sleep(0.2)\n    append(line)\n"
        "def post(name):\n    return perform(slowly, generate(join, perform(slowly, name).map(str), name).first())"
    )
    Path("names.jsonl").write_text("".join(f'"{name}"\n' for name in "abcdef"))
    processes = [start("each.py:post", "--each", "names.jsonl") for _ in range(2)]
    errors = [process.communicate(timeout=120)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    lines = Path("log").read_text().splitlines()
    assert len(lines) == len(set(lines)) == 12


AGENTS = """
import random, time
from thoughtdag import gather, generate, given, prompt

def note(word: str, idempotency_key: str) -> str:
    with open("calls", "a") as log:
        print(idempotency_key, file=log)
    time.sleep(random.random() / 200)
    return word.upper()

@prompt(str, tools=[note])
def work(name):
    return name

agents = gather(*(generate(work, given(name)) for name in "abcd"))
"""


def test_kill_9_at_20_seeded_points_of_a_flow_with_tools(server):
    def converse(body):
        """Three turns of two calls each, and then a reply. Each turn has a text of its own."""
        told, text = tool_results(body), digest(body["messages"], length=8)
        words = [f"{body['messages'][0]['content']}{len(told) + n}" for n in range(2)]
        return calling(*(("note", {"word": word}) for word in words), text=text) if len(told) < 6 else completion(text)

    def effects_in(store):
        with contextlib.closing(sqlite3.connect(store)) as database:
            return {key for (key,) in database.execute("SELECT key FROM entries WHERE kind = 'side effect'")}

    Path("agents.py").write_text(AGENTS)
    agents, calls, server.respond = load_module("agents.py").agents, Path("calls"), converse
    unbroken, kept = agents.run(store="unbroken.db"), []
    keys = set(calls.read_text().split())
    assert (len(server.requests), len(keys)) == (16, 24)
    with Forks("openai", "aiohttp", "thoughtdag.engine.flows.flow_files") as forks:
        for seed in range(20):
            choose, store = random.Random(seed), f"{seed}.db"
            at_request, reached = choose.randint(1, 16), threading.Event()
            server.requests.clear()
            calls.write_text("")

            def respond(body, at_request=at_request, reached=reached):
                if len(server.requests) >= at_request:
                    reached.set()
                return converse(body)

            server.respond = respond
            child = forks.command("run", "agents.py:agents", "--store", store)
            assert reached.wait(60)
            time.sleep(choose.random() / 50)
            forks.kill(child)

            replies, effects, asked = recorded_replies(store), effects_in(store), len(server.requests)
            before = calls.read_text().split()
            resumed = agents.run(store=store)
            assert (resumed.value, resumed.graph) == (unbroken.value, unbroken.graph)
            assert replies.isdisjoint(digest(body["messages"], length=8) for body in server.requests[asked:])
            after = calls.read_text().split()[len(before) :]
            assert sorted(after) == sorted(keys - effects)  # and one that was cut short keeps its idempotency key
            kept.append(len(effects))
    assert len(set(kept)) > 6  # the points really are spread over the run
