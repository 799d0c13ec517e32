"""What is the same question, the same model and the same run, and what is another."""

import functools
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from support.forks import Forks
from support.scripted import Heard
from support.server import question
from support.waiting import eventually

from thoughtdag import Paused, evaluate, export, generate, given, perform, prompt, run_file, runs


@prompt(str)
def ask(topic):
    return topic


def test_a_set_is_printed_alike_in_every_process():
    script = """
from pydantic import BaseModel
from thoughtdag import generate, given, prompt
class Post(BaseModel):
    tags: set[str]
def model(text):
    return {"set": list("abcdefgh"), "post": {"tags": list("abcdefgh")}}.get(text, text)
model.model_name = "fixed"
tags = generate(prompt(set[str])(lambda: "set")).first()
post = generate(prompt(Post)(lambda: "post")).first()
show = prompt(str)(lambda *values: " ".join(map(str, values)))
result = generate(show, tags, tags.map("".join), post, given([set("wxyz")])).first().run(model=model)
print(result.usage.requests, result.value)
"""
    first, again = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, text=True)
        for seed in "12"
    )
    assert (first[0], again[0], again[1:]) == ("3", "0", first[1:])
    assert "{'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'} abcdefgh" in first


@pytest.mark.parametrize("spellings", [(0, 0.0), (1.0, 1), (np.float32(0.5), 0.5), (np.int64(0), 0.0)])
def test_a_temperature_is_the_same_however_it_is_written(server, spellings):
    first, again = (generate(prompt(str, temperature=each)(ask.render), given("x")).run() for each in spellings)
    assert (again.run, again.graph, len(server.requests)) == (first.run, first.graph, 1)


def test_numpy_scalars_serve_as_settings(server):
    first = generate(ask, given(np.str_("x")), n=np.int64(2)).run(seed=np.int64(3), concurrency=np.int32(2))
    assert generate(ask, given("x"), n=2).run(seed=3, offline=True).value == first.value


def test_an_integer_of_5000_digits_is_a_value(cli):
    huge = 10**4999
    assert perform(abs, given(-huge).map(lambda n: n - 1)).run(model=str).value - huge == 1
    assert generate(prompt(int)(lambda: "x")).first().run(model=lambda text: "1" + "0" * 4999).value // huge == 1
    Path("flow.py").write_text("def half(n):\n    return n.map(lambda n: n // 2)")
    assert cli("run", "flow.py:half", "--input", "2" * 5000, "--model", "openai:unused").out.strip() == "1" * 5000


PROMPTS = {
    "text": "@prompt(str)\ndef second(text):\n    return f'WORD {text}'",
    "system": "@prompt(str, system='WORD')\ndef second(text):\n    return text",
    "global": "TEXTS = {'a': 'WORD'}\n@prompt(str)\ndef second(text):\n    return TEXTS['a'] + text",
    "helper": "def opening():\n    return 'WORD'\n@prompt(str)\ndef second(text):\n    return opening() + text",
}
FLOW = """
from thoughtdag import flow, generate, given, perform, prompt
@prompt(str)
def first(topic):
    return topic
def note(text):
    with open("log", "a") as log:
        print(text, file=log)
    return text
def plain(topic):
    return generate(second, perform(note, generate(first, topic).first())).first()
delayed = flow(plain)
"""


@pytest.mark.parametrize("name", ["plain", "delayed"])
@pytest.mark.parametrize("source", PROMPTS.values(), ids=PROMPTS)
def test_an_edited_prompt_has_a_run_of_its_own_that_reuses_the_rest(server, source, name):
    results, heard = [], Heard()
    for word in ("Before", "Afterwards", "Before"):
        Path("flow.py").write_text(FLOW + source.replace("WORD", word))
        results.append(run_file(f"flow.py:{name}", "x", max_requests=2, listener=heard))
    before, after, back = results
    assert before.run == back.run != after.run
    assert [each.usage.requests for each in results] == [2, 1, 0]
    assert ("Afterwards" in export(before.run), "Afterwards" in export(after.run)) == (False, True)
    assert Path("log").read_text() == "reply to x\n"
    assert [after.run in notice and "is a new run" in notice for notice in heard.notices] == [True]


def test_an_edited_prompt_gives_an_eval_a_run_of_its_own(server):
    Path("data.csv").write_text("question,answer\nOne?,1\n")
    for word in ("Before", "Afterwards", "Before"):
        Path("flow.py").write_text(FLOW + PROMPTS["text"].replace("WORD", word))
        evaluate("data.csv", ["flow.py:plain"])
    assert len(runs()) == 2


def test_a_prompt_that_keeps_a_list_of_its_calls_still_resumes(server):
    seen = []
    noting = prompt(str)(lambda topic: seen.append(topic) or topic)
    for _ in range(2):
        with pytest.raises(Paused):
            generate(noting, generate(noting, given("x")).first()).run(max_requests=1)
    assert len(runs()) == len(server.requests) == 1


def test_a_prompt_is_stored_once_for_all_its_samples(server):
    server.script("ok")
    result = generate(ask, given(text := "ten chars " * 1000), n=1000).run(store="runs.db")
    assert Path("runs.db").stat().st_size < 1_500_000
    nodes = json.loads(export(result.run, store="runs.db"))["graph"]["nodes"]
    assert sum(node.get("messages") == [{"role": "user", "content": text}] for node in nodes) == 1000


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    return "runs.db" if request.param == "sqlite" else request.getfixturevalue("postgres")


def held(server, forks, store, count):
    """Start an eval whose first requests hang, and return its process and what lets them go."""
    Path("data.csv").write_text("question,answer\n" + "".join(f"What is {n}?,{n}\n" for n in range(12)))
    release = threading.Event()
    server.respond = lambda body: (len(server.requests) > count or release.wait(60)) and "The answer is 1."
    start = functools.partial(forks.command, "eval", "data.csv", "--strategy", "cot", "--store", store)
    first = start("--concurrency", count)
    eventually(lambda: len(server.requests) == count)
    second = start("--concurrency", 12)
    eventually(lambda: len(server.requests) >= 12)
    return first, second, release


@pytest.mark.skipif(os.name != "posix", reason="forks")
@pytest.mark.parametrize(("is_killed", "requests"), [(False, 12), (True, 14)])
@pytest.mark.slow
def test_a_call_in_flight_is_waited_for_while_its_process_lives(server, store, is_killed, requests):
    with Forks("openai", "aiohttp", "thoughtdag.strategies.evals.evaluate") as forks:
        first, second, release = held(server, forks, store, 2)
        if is_killed:
            forks.kill(first)
        release.set()
        assert forks.wait(second) == 0
        assert is_killed or forks.wait(first) == 0
    assert (len(server.requests), len(set(map(question, server.requests)))) == (requests, 12)
