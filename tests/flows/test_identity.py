"""What makes two calls the same call: each is made or refused, and none gets another's result."""

import functools
import json
import os
import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given as for_any, settings, strategies as st
from support.forks import Forks
from support.scripted import Heard, replying
from support.server import calling, tool_results

from thoughtdag import (
    InputError,
    Model,
    Session,
    Tool,
    ToolCall,
    evaluate,
    gather,
    generate,
    given,
    perform,
    prompt,
    run_file,
)
from thoughtdag.inputs.plugins import load

done = []


@pytest.fixture(autouse=True)
def nothing_done():
    done.clear()


def send(what):
    done.append(what)
    return what


def run(*thoughts, **options):
    return gather(*thoughts).run(model=Model(str, name="unused"), **options).value


HOLDERS = """
import dataclasses, functools, os, sqlite3
from thoughtdag import Tool, flow, generate, given, perform, prompt

def note(name):
    with open("log", "a") as log:
        print(name, file=log)
    return name

def closure(name):
    user = {"name": name}
    def fetch():
        return note(user["name"])
    return fetch

class Shelf:
    def __init__(self, author):
        self.author, self.connection = author, sqlite3.connect(":memory:")
    def fetch(self):
        return note(self.author)

class Mailer:
    def __init__(self, addresses):
        self.addresses = addresses
    def fetch(self):
        return note(self.addresses[0])

@dataclasses.dataclass
class Config:
    name: str

class Client:
    def __init__(self, config):
        self.config = config
    def __call__(self):
        return note(self.config.name)

def fetch(connection, name):
    return note(name)

KINDS = {
    "closure": closure,
    "connection": lambda name: Shelf(name).fetch,
    "list": lambda name: Mailer([name]).fetch,
    "dataclass": lambda name: Client(Config(name)),
    "partial": lambda name: functools.partial(fetch, sqlite3.connect(":memory:"), name),
}

def as_effect(function, key):
    return perform(function, key=key)

def as_tool(function, key):
    return generate(prompt(str, tools=[Tool(function, key=key)])(lambda: "Go.")).first()

def as_model(function, key):
    model = lambda text: function()
    model.model_name = key
    return generate(prompt(str)(lambda: "Go."), model=model).first()

def call(order: str):
    # The user is in no argument of the flow, so that only the callable can tell two runs apart.
    role, kind, is_keyed = order.split()
    name = open("user").read()
    return globals()["as_" + role](KINDS[kind](name), name if is_keyed == "True" else None)
"""


@pytest.fixture(scope="module")
def forks():
    if os.name != "posix":
        pytest.skip("forks")
    with Forks("openai", "aiohttp", "pydantic", "thoughtdag.engine.flows.flow_files") as started:
        yield started


@pytest.mark.parametrize("is_keyed", [False, True], ids=["no key", "key"])
@pytest.mark.parametrize("kind", ["closure", "connection", "list", "dataclass", "partial"])
@pytest.mark.parametrize("role", ["effect", "tool", "model"])
@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_callable_that_holds_a_user_is_called_for_that_user_or_refused(
    server, request, processes, role, kind, is_keyed
):
    Path("holders.py").write_text(HOLDERS)
    Path("log").touch()
    server.respond = lambda body: "".join(tool_results(body)) or calling((body["tools"][0]["function"]["name"], {}))
    order, build = f"{role} {kind} {is_keyed}", load("holders.py:call")

    def here(session):
        try:
            return session.run(build(order)).value
        except InputError as refusal:
            assert "key=...)" in str(refusal)
            return "refused"

    def elsewhere(session):
        forks = request.getfixturevalue("forks")
        status = forks.wait(forks.command("run", "holders.py:call", "--input", json.dumps(order), "--json", to="out"))
        said = json.loads(Path("out").read_text())
        return "refused" if status == 2 and "key=...)" in said["error"] else said["value"]

    got = []
    with Session() as session:
        for name in "aba":
            Path("user").write_text(name)
            got.append(here(session) if processes == 1 else elsewhere(session))
    made = "".join(Path("log").read_text().split())
    if is_keyed:
        assert (got, made) == (list("aba"), "ab")
    elif role == "model":
        assert (got, made) == (list("aba"), "aba")
    else:
        assert (got, made, server.requests) == (["refused"] * 3, "", [])


class Customer:
    def __init__(self, name):
        self.name = name

    def mail(self):
        return send(self.name)


def send_first(names):
    return send(names[0])


def send_sum(array):
    return send(int(array.sum()))


def send_over(connection, name):
    return send(name)


def with_default(name):
    def mail(to=name):
        return send(to)

    return mail


def in_the_middle(number):
    array = np.zeros(5000)
    array[2500] = number
    return array


PLAIN = {
    "argument": lambda n, key: perform(send, given(n), key=key),
    "instance": lambda n, key: perform(Customer.mail, given(Customer(n)), key=key),
    "array": lambda n, key: perform(send_sum, given(in_the_middle(n)), key=key),
    "partial": lambda n, key: perform(functools.partial(send, n), key=key),
    "partial of a list": lambda n, key: perform(functools.partial(send_first, names=[n]), key=key),
    "default": lambda n, key: perform(with_default(n), key=key),
}
NOT_PLAIN = {
    "lambda": lambda n, key: perform(lambda: send(n), key=key),
    "method": lambda n, key: perform(Customer(n).mail, key=key),
    "connection": lambda n, key: perform(send_over, given(sqlite3.connect(":memory:")), given(n), key=key),
}
calls = st.tuples(st.sampled_from([*PLAIN, *NOT_PLAIN]), st.integers(0, 2), st.booleans())


@settings(max_examples=40)
@for_any(st.lists(calls, min_size=2, max_size=6))
def test_any_calls_in_any_order_are_each_made_once_or_refused(orders):
    seen = set()
    with tempfile.TemporaryDirectory() as folder:
        for order in orders:
            kind, number, is_keyed = order
            done.clear()
            try:
                (value,) = run((PLAIN | NOT_PLAIN)[kind](number, number if is_keyed else None), store=f"{folder}/db")
            except InputError:
                assert (kind in NOT_PLAIN, is_keyed, done) == (True, False, [])
                continue
            assert kind in PLAIN or is_keyed
            assert (value, done) == (number, [] if order in seen else [number])
            seen.add(order)


def test_a_refusal_comes_before_anything_is_spent_and_shows_the_line_to_write(server):
    asked = generate(prompt(str)(lambda: "Go.")).first()
    with pytest.raises(InputError, match=r"mail needs a key.*Write perform\(mail, \.\.\., key=\.\.\.\)"):
        perform(Customer("a").mail, asked).run()
    with pytest.raises(InputError, match="send_over needs a key: an argument is or holds a Connection"):
        perform(send_over, given(sqlite3.connect(":memory:")), asked).run()
    with pytest.raises(InputError, match="A key is a plain value"):
        perform(send, asked, key=object()).run()
    assert server.requests == []


def test_a_key_adds_to_the_plain_arguments():
    mail = functools.partial(send_over, sqlite3.connect(":memory:"))
    for _ in range(2):
        assert run(*(perform(mail, given(name), key="ours") for name in "ab")) == ["a", "b"]
    assert sorted(done) == ["a", "b"]


def test_two_lambdas_with_one_key_are_refused():
    with pytest.raises(InputError, match="Two different functions"):
        run(perform(lambda: send("a"), key=1), perform(lambda: send("b"), key=1))


def test_functions_of_one_name_in_two_files_are_two_functions():
    for name in "ab":
        Path(f"{name}.py").write_text(f"import thoughtdag\ndef f():\n    return {name!r}\ngo = thoughtdag.perform(f)")
    assert [run_file(f"{name}.py:go", model=str).value for name in "ab"] == ["a", "b"]


def test_an_eval_asks_each_unnamed_model():
    chosen = {}

    def model(text):
        return f"The answer is {chosen['answer']}."

    Path("data.csv").write_text("question,answer\nOne?,1\n")
    scores = []
    for chosen["answer"] in (2, 1):
        scores.append(evaluate("data.csv", ["cot"], model=model).to_json()["results"][0]["pass_at_1"])
    assert scores == [0, 1]


def test_an_unnamed_model_is_asked_once_in_a_run_and_says_how_to_resume():
    model, heard = replying("a"), Heard()
    del model.model_name
    twice = gather(*(generate(prompt(str)(lambda: "Go.")).first() for _ in range(2)))
    for _ in range(2):
        twice.run(model=model, listener=heard)
    assert (len(model.asked), "model_name" in heard.notices[0]) == (2, True)


def test_an_unnamed_model_does_not_make_a_side_effect_happen_twice():
    def saying(word):
        return lambda text: word

    posted = perform(send, generate(prompt(str)(lambda: "Go.")).first())
    assert [posted.run(model=saying("draft")).value for _ in range(2)] == ["draft"] * 2
    with pytest.raises(InputError, match="might repeat"):
        posted.run(model=saying("another draft"))
    assert done == ["draft"]


def test_an_unnamed_model_does_not_make_a_tool_run_twice():
    def asking_for(word):
        return lambda text, messages: text if messages[-1]["role"] == "tool" else ToolCall("send", {"what": word})

    posted = generate(prompt(str, tools=[send])(lambda: "Go.")).first()
    assert [posted.run(model=asking_for("draft")).value for _ in range(2)] == ["draft"] * 2
    with pytest.raises(InputError, match="might repeat"):
        posted.run(model=asking_for("another draft"))
    assert done == ["draft"]


def test_a_tool_with_a_key_is_offered_under_its_own_name(server):
    server.script(calling(("mail", {})), "Sent.")
    generate(prompt(str, tools=[Tool(Customer("a").mail, key="secret id")])(lambda: "Go.")).run()
    assert (done, "secret id" in json.dumps(server.requests)) == (["a"], False)
