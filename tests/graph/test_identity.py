"""Different values have different keys, and the same value has the same key in any process."""

import dataclasses
import datetime
import enum
import functools
import io
import os
import pickle
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path, PurePosixPath

import numpy as np
import pytest
from hypothesis import given, strategies as st
from pydantic import BaseModel

from thoughtdag.analysis.formats import read_reply
from thoughtdag.graph.identity import NotPlain, identity
from thoughtdag.graph.values import digest


class Plain:
    def __init__(self, held):
        self.held = held

    def method(self):
        return self.held


class Slotted:
    __slots__ = ("held",)

    def __init__(self, held):
        self.held = held


@dataclasses.dataclass
class Record:
    held: object


class Model(BaseModel):
    held: object


class Colour(enum.StrEnum):
    RED = "red"


def key(value):
    return digest(identity(value))


def closure(held):
    return lambda: held


scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(max_size=3),
    st.binary(max_size=3),
    st.dates(),
    st.datetimes(),
    st.timedeltas(),
    st.decimals(allow_nan=False),
    st.fractions(),
    st.uuids(),
)
values = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.lists(inner, max_size=3).map(tuple),
        st.frozensets(scalars, max_size=3),
        st.dictionaries(scalars, inner, max_size=3),
        inner.map(Record),
    ),
    max_leaves=6,
)


@given(st.lists(values, min_size=2, max_size=12))
def test_different_values_have_different_keys(some):
    by_key = {}
    for value in some:
        assert by_key.setdefault(key(value), value) == value


def test_look_alikes_have_different_keys():
    long, other = np.zeros(5000), np.zeros(5000)
    other[2500] = 1
    alike = [
        1,
        1.0,
        True,
        "1",
        b"1",
        [1],
        (1,),
        {1},
        {1: 1},
        {"1": 1},
        ["list", [1]],
        ["tuple", [1]],
        "red",
        Colour.RED,
    ]
    alike += [long, other, long.reshape(50, 100), long.astype("int64"), 10**5000, 10**5000 + 1, float("inf"), "inf"]
    alike += [datetime.date(2020, 1, 1), "2020-01-01", PurePosixPath("red"), {"held": 1}, min, max, closure, key]
    for held in (1, 2):
        alike += [Plain(held), Slotted(held), Record(held), Model(held=held)]
        alike += [functools.partial(max, held), functools.partial(max, key=held), read_reply(f"1 + 1 = {held}")]
    assert len(set(map(key, alike))) == len(alike)
    assert [key(np.int64(3)), key(np.False_)] == [key(3), key(False)]


def test_the_same_value_has_the_same_key_in_another_process():
    drawn = [set("abcdefgh"), np.arange(9), {frozenset("xyz"): 10**5000}]
    given(st.lists(values.filter(lambda value: "Record" not in repr(value))))(lambda some: drawn.extend(some))()
    Path("values").write_bytes(pickle.dumps(drawn))
    script = (
        "import pickle; from thoughtdag.graph.identity import identity; from thoughtdag.graph.values import digest\n"
        "print(*(digest(identity(value)) for value in pickle.load(open('values', 'rb'))))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True
    )
    assert printed.split() == list(map(key, drawn))


@pytest.mark.parametrize(
    "make", [object, threading.Lock, lambda: sqlite3.connect(":memory:"), lambda: iter([1]), io.StringIO]
)
def test_anything_else_is_not_plain(make):
    for value in (make(), [Plain(make())], functools.partial(max, make())):
        with pytest.raises(NotPlain):
            identity(value)


@pytest.mark.parametrize(
    ("function", "said"), [(closure(1), "a lambda"), (Plain(1).method, "a method"), ([].append, "a method")]
)
def test_a_function_that_holds_something_is_not_plain(function, said):
    with pytest.raises(NotPlain, match=said):
        identity(function)


def test_cycles_and_depth_end():
    ring, deep = Plain(None), []
    ring.held = [ring]
    for _ in range(5000):
        deep = [deep]
    for value in (ring, deep):
        with pytest.raises(NotPlain, match="holds itself or is nested"):
            identity(value)
