"""Each side effect happens once, and never gets another's result."""

import asyncio
import datetime
import functools
import sqlite3
import threading
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from pydantic import BaseModel, Field
from support.scripted import Heard

from thoughtdag import InputError, gather, generate, given, perform, prompt, run_file
from thoughtdag.runtime import effects

done = []


@pytest.fixture(autouse=True)
def nothing_done():
    done.clear()


def send(what):
    done.append(what)
    return what


def run(*thoughts, **options):
    return gather(*thoughts).run(model=str, **options).value


class Customer:
    def __init__(self, name):
        self.name, self.mailed = name, 0

    def mail(self):
        self.mailed += 1
        return send(self.name)


class Mailer:
    def __init__(self, name):
        self.name, self.session, self.sent = name, uuid.uuid4().hex, []
        self.connection = sqlite3.connect(":memory:")

    def mail(self):
        self.sent.append(self.session)
        return send(self.name)


def to_customer(customer):
    return send(customer.name)


def with_middle(name):
    array = np.zeros(5000)
    array[2500] = ord(name)
    return array


def closure(name):
    return lambda: send(name)


CALLS = {
    "plain instances": lambda name: perform(to_customer, given(Customer(name))),
    "arrays": lambda name: perform(lambda array: send(chr(int(array.sum()))), given(with_middle(name))),
    "partials": lambda name: perform(functools.partial(send, name)),
    "partials of lists": lambda name: perform(functools.partial(lambda names: send(names[0]), names=[name])),
    "closures": lambda name: perform(closure(name)),
    "thoughts": lambda name: given([name]).each().for_each(lambda item: perform(lambda: send(item.value))),
    "defaults": lambda name: perform(lambda name=name: send(name)),
    "methods": lambda name: perform(Customer(name).mail),
    "lambdas": lambda name: perform({"a": lambda: send("a"), "b": lambda: send("b"), "c": lambda: send("c")}[name]),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_different_calls_are_each_made_once(call):
    for _ in range(2):
        assert run(*map(call, "abc")) == list("abc")
    assert sorted(done) == list("abc")


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_later_run_does_not_get_an_earlier_ones_result(call):
    assert [run(call(name)) for name in "abab"] == [["a"], ["b"]] * 2
    assert done == ["a", "b"]


def test_closures_over_different_rows_are_told_apart_in_any_order():
    def calls(names):
        return [perform((lambda row: lambda: send(row["to"]))({"to": name})) for name in names]

    assert [run(*calls(names)) for names in ("abc", "cba")] == [list("abc"), list("cba")]
    assert run(*calls("abd")) == list("abd")
    effects._recent.clear()  # as in another process, where e may be c, changed
    with pytest.raises(InputError, match="cannot be told apart"):
        run(*calls("abe"))
    assert sorted(done) == list("abcd")


def test_an_object_with_a_connection_resumes_whatever_its_state():
    first, heard = Mailer("a"), Heard()
    assert [run(perform(each.mail), listener=heard) for each in (first, first, Mailer("a"))] == [["a"]] * 3
    assert done == ["a"]
    assert "counts as the same call" in heard.notices[0]


def test_state_that_calls_change_does_not_make_them_other_calls():
    calls, count, customer = [], 0, Customer("a")

    def counted(item):
        nonlocal count
        count += 1

    def logged(log, item):
        log.append(item)

    def flag(customer):
        customer.flagged = send(True)

    functions = [lambda item: calls.append(item), counted, functools.partial(logged, calls), calls.append]
    for _ in range(2):
        each = [perform(function, given(item)) for function in functions for item in (1, 2)]
        run(*each, perform(customer.mail), perform(flag, given(customer)))
    assert (len(calls), count, len(done)) == (6, 2, 2)


def test_an_opaque_argument_works_alone():
    for _ in range(2):
        run(perform(lambda lock: send("a"), given(threading.Lock())))
    assert done == ["a"]


def test_two_that_cannot_be_told_apart_are_refused_until_they_have_scopes():
    def use(connection):
        return send("used")

    one, other = (given(sqlite3.connect(":memory:")) for _ in range(2))
    with pytest.raises(InputError, match=r"use in this run cannot be told apart.*scope="):
        run(perform(use, one), perform(use, other))
    assert run(perform(use, one, scope="1"), perform(use, other, scope="2")) == ["used"] * 2


def test_two_whose_state_has_changed_are_refused_rather_than_swapped():
    for _ in range(2):
        assert run(perform(Mailer("a").mail), perform(Mailer("b").mail)) == ["a", "b"]
    assert run(perform(Mailer("c").mail), perform(Mailer("c").mail)) == ["c", "c"]  # each has its own session
    with pytest.raises(InputError, match="cannot be told apart"):
        run(perform(Mailer("c").mail), perform(Mailer("c").mail))
    assert len(done) == 4


@pytest.mark.parametrize("function", ["post", "lambda: note('VERSION')", "Poster().post"])
def test_editing_a_function_does_not_repeat_its_effect(function):
    source = f"""
from thoughtdag import gather, perform
def note(line):
    with open("log", "a") as log:
        print(line, file=log)
    return line
def post(*, retries=len('VERSION')):
    return note('VERSION')
class Poster:
    def post(self):
        return note('VERSION')
both = gather(perform({function}), perform(lambda: note("other")))
"""
    for version in ("first", "the second"):
        Path("flow.py").write_text(source.replace("VERSION", version))
        assert run_file("flow.py:both", model=str).value == ["first", "other"]
    assert sorted(Path("log").read_text().split()) == ["first", "other"]


class Ticket(BaseModel):
    title: str = Field(alias="Title")
    id: uuid.UUID = Field(default_factory=uuid.uuid4)
    made: datetime.datetime = Field(default_factory=datetime.datetime.now)


@dataclass
class Batch:
    tickets: list[Ticket]
    id: uuid.UUID = field(default_factory=uuid.uuid4)


def test_defaults_that_a_factory_makes_are_the_same_on_every_run():
    def file(batch, idempotency_key):
        return send([str(batch.id), str(batch.tickets[0].id), str(batch.tickets[0].made), idempotency_key])

    filed = perform(file, generate(prompt(Batch)(lambda: "x")).first())
    first, again = (filed.run(model=lambda text: '{"tickets": [{"Title": "a"}]}') for _ in range(2))
    assert (again.value, again.graph, len(done)) == (first.value, first.graph, 1)


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (Ticket, ticket := Ticket(Title="a"), ticket),
        ("list[Ticket] | None", [ticket], [ticket]),
        (tuple[bytes, set[int]], (b"\xff", {1}), (b"\xff", {1})),
        (None, np.int64(3), 3),
        (int, np.int64(3), 3),
        (bool, np.False_, False),
        (None, {"all": np.arange(2000)}, {"all": list(range(2000))}),
        pytest.param(None, [10**5000], [10**5000], id="huge"),
    ],
)
def test_a_result_has_its_type_the_first_time_and_on_replay(annotation, value, expected):
    def effect():
        done.append(1)
        return value

    effect.__annotations__ = {"return": annotation} if annotation else {}
    results = [perform(effect).run(model=str).value for _ in range(2)]
    assert (results, type(results[0]), len(done)) == ([expected] * 2, type(expected), 1)


def test_a_result_that_belies_its_annotation_is_kept_and_said():
    def effect() -> Ticket:
        return send("sorry")

    heard = Heard()
    assert [run(perform(effect), listener=heard) for _ in range(2)] == [["sorry"]] * 2
    assert (done, "does not fit" in heard.notices[0]) == (["sorry"], True)


def test_retries_keep_the_idempotency_key_and_stop_at_their_limit():
    def flaky(idempotency_key):
        if len(send(idempotency_key) and done) < 4:
            raise ConnectionError("down")
        return "up"

    with pytest.raises(ConnectionError):
        run(perform(flaky, tries=3, backoff=0, retry_on=KeyError))
    with pytest.raises(ConnectionError):
        run(perform(flaky, tries=2, backoff=0))
    assert len(done) == 3
    assert run(perform(flaky, tries=2, backoff=0)) == ["up"]
    assert (len(done), len(set(done))) == (4, 1)


def test_a_timeout_cancels_an_async_call_and_tries_again():
    async def slow():
        if len(send("try") and done) == 1:
            await asyncio.Event().wait()
        return "done"

    assert run(perform(slow, timeout=0.05, tries=2, backoff=0)) == ["done"]


def test_a_thread_that_timed_out_is_not_doubled():
    release = threading.Event()
    with pytest.raises(TimeoutError, match=r"within 0\.3 s. It may yet take effect"):
        run(perform(lambda: send("try") and release.wait(20), timeout=0.3, tries=3, backoff=0))
    release.set()
    assert done == ["try"]


@pytest.mark.parametrize("policy", [{"timeout": 0}, {"tries": 0}, {"backoff": -1}, {"retry_on": "error"}])
def test_a_bad_policy_is_refused(policy):
    with pytest.raises(InputError, match=next(iter(policy))):
        perform(send, **policy)


class Account:
    def __init__(self, n, token="first", tags=()):
        self.number, self._lock = n, threading.Lock()
        self.token, self.tags, self.opened = token, tags, time.monotonic_ns()

    def charge(self):
        with self._lock:
            return [self.number, self.token, list(self.tags), self.opened > 0]


def test_objects_with_a_lock_are_told_apart_by_what_they_were_given():
    assert [perform(Account(n).charge).run(model=str).value[0] for n in (4, 5, 4)] == [4, 5, 4]
    assert [perform(Account.charge, given(Account(n))).run(model=str).value[0] for n in (4, 5)] == [4, 5]
    assert perform(Account(4, token="renewed").charge).run(model=str).value[1] == "first"


def test_a_loop_over_rows_makes_each_call_although_its_runs_look_alike():
    def sender(row):
        return lambda: row["to"]

    assert [perform(sender({"to": to})).run(model=str).value for to in "abca"] == list("abca")
    assert [perform(Account(1, tags=[tag]).charge).run(model=str).value[2] for tag in "xy"] == [["x"], ["y"]]


def test_a_dict_that_was_changed_in_place_leaves_the_call_the_same():
    flags = {"mode": "first"}
    goal = perform(lambda: flags["mode"])
    goal.run(model=str)
    flags["mode"] = "second"
    assert goal.run(model=str).value == "first"
