"""Flows whose keys were made in other ways. `0.1-keys/` and `0.2-keys/` are what those versions stored for them:

PYTHONPATH=SOURCE_OF_0.2/src python3.11 tests/released/keys.py 0.2
"""

import contextlib
import functools
import json
import socket
import sqlite3
import sys
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from thoughtdag import Paused, flow, gather, generate, given, perform, prompt
from thoughtdag.strategies.atoms import atoms

done = []


def model(text):
    if "Think step by step" in text:
        return "The answer is 4."
    done.append(text)
    return '{"name": 1}' if done == ["Who?"] else '{"name": "Ann"}'


model.model_name = "fixture"


class Person(BaseModel):
    name: str


class Customer:
    def __init__(self, name):
        self.name = name

    def mail(self):
        return send(self.name)


def send(what):
    done.append(what)
    return what


def greet(person) -> Person:
    return send(Person(name=person.name))


def crash(person, idempotency_key):
    raise ConnectionError(idempotency_key)


def asking(text, **options):
    return prompt(str, **options)(lambda *parents: text)


def edited(word):
    @flow
    def two_steps(topic):
        return generate(asking(word), perform(send, generate(asking("First"), topic).first())).first()

    return two_steps(given("edited"))


def paused():
    return generate(asking("Second"), generate(asking("Once")).first()).first()


def unnamed(text):
    return "unnamed"


UNAMBIGUOUS = {
    "lambda": lambda **key: perform(lambda: send("lambda"), **key),
    "partial": lambda: perform(functools.partial(send, "partial")),
    "method": lambda **key: perform(Customer("method").mail, **key),
    "instance": lambda: perform(Customer.mail, given(Customer("instance"))),
    "opaque": lambda **key: perform(lambda connection: send("opaque"), given(sqlite3.connect(":memory:")), **key),
    "numpy": lambda **key: perform(lambda *values: send("numpy"), given(np.int64(3)), given(np.arange(3)), **key),
    "arguments": lambda: gather(*(perform(send, given(name)) for name in "ab")),
    "retried": lambda: perform(greet, generate(prompt(Person)(lambda: "Who?")).first()),
    "whole temperature": lambda: generate(asking("Cold", temperature=0), scope="int"),
    "float temperature": lambda: generate(asking("Cold", temperature=0.0), scope="float"),
    "edited": lambda: edited("Before"),
}
AMBIGUOUS = {
    "partials": lambda: gather(*(perform(functools.partial(send, name)) for name in "ab")),
    "instances": lambda: gather(*(perform(Customer.mail, given(name).map(Customer)) for name in "ab")),
}
OTHERS = {
    "crashed": lambda: perform(crash, given(Person(name="Ann"))),
    "paused": paused,
    "atoms": lambda: atoms(given("What is 2 + 2?")),
}


def posted():
    return perform(send, generate(asking("Draft")).first())


def main():
    folder = Path(__file__).with_name(f"{sys.argv[1]}-keys")
    socket.gethostname = lambda: "host"  # nothing of the machine that made them
    made = {}
    for name, build in (UNAMBIGUOUS | AMBIGUOUS | OTHERS).items():
        done.clear()
        try:
            made[name] = (
                build().run(model=model, store=folder / "keys.db", max_requests=1 if name == "paused" else None).run
            )
        except Paused as pause:
            made[name] = pause.details["run"]
        except ConnectionError as error:
            made[name] = str(error)
    made["unnamed"] = posted().run(model=unnamed, store=folder / "keys.db").run
    (folder / "runs.json").write_text(json.dumps(made, indent=2) + "\n")
    with contextlib.closing(sqlite3.connect(folder / "keys.db")) as database:
        database.execute("VACUUM")


if __name__ == "__main__":
    main()
