"""A side effect's result, retries and timeout. test_identity.py has what makes two calls the same call."""

import asyncio
import datetime
import threading
import uuid
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from pydantic import BaseModel, Field
from support.scripted import Heard

from thoughtdag import InputError, Model, gather, generate, perform, prompt, run_file

done = []


@pytest.fixture(autouse=True)
def nothing_done():
    done.clear()


def send(what):
    done.append(what)
    return what


def run(*thoughts, **options):
    return gather(*thoughts).run(model=Model(str, name="unused"), **options).value


@pytest.mark.parametrize("function", ["post", "lambda: note('VERSION')", "Poster().post"])
def test_editing_a_function_does_not_repeat_its_effect(function):
    source = f"""
from thoughtdag import gather, perform
def note(line):
    with open("log", "a") as log:
        print(line, file=log)
    return line
def post():
    return note('VERSION')
class Poster:
    def post(self):
        return note('VERSION')
both = gather(perform({function}, key="ours"), perform(lambda: note("other"), key="theirs"))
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

    model = Model(lambda text: '{"tickets": [{"Title": "a"}]}', name="fixed")
    filed = perform(file, generate(prompt(Batch)(lambda: "x")).first())
    first, again = (filed.run(model=model) for _ in range(2))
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
    results = [perform(effect, key=1).run(model=str).value for _ in range(2)]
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
        run(perform(lambda: send("try") and release.wait(20), key=1, timeout=0.3, tries=3, backoff=0))
    release.set()
    assert done == ["try"]


@pytest.mark.parametrize("policy", [{"timeout": 0}, {"tries": 0}, {"backoff": -1}, {"retry_on": "error"}])
def test_a_bad_policy_is_refused(policy):
    with pytest.raises(InputError, match=next(iter(policy))):
        perform(send, **policy)
