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

from thoughtdag import InputError
from thoughtdag.formats import read_reply
from thoughtdag.graph.identity import identity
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
    alike += [datetime.date(2020, 1, 1), "2020-01-01", PurePosixPath("red"), {"held": 1}, lambda: 1, lambda: 2]
    for held in (1, 2):
        alike += [Plain(held), Slotted(held), Record(held), Model(held=held), Plain(held).method, closure(held)]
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
def test_anything_else_is_refused_with_advice(make):
    for value in (make(), [Plain(make())], closure(make())):
        with pytest.raises(InputError, match=r"cannot be part of a key.*Pass what names it"):
            identity(value)


def test_cycles_and_depth_end():
    ring, deep = Plain(None), []
    ring.held = [ring]
    assert key(ring) != key(Plain([None]))
    for _ in range(5000):
        deep = [deep]
    with pytest.raises(InputError, match="nested"):
        identity(deep)
