"""What every store must do."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from thoughtdag import LeaseError, Usage
from thoughtdag.engine.runtime.storage.store import Entry, RunInfo, open_store, this_process


@pytest.fixture(params=["sqlite", "postgres"])
def location(request):
    return request.getfixturevalue("postgres") if request.param == "postgres" else "store.db"


@pytest.fixture
def store(location):
    with contextlib.closing(open_store(location)) as opened:
        opened.begin(RunInfo("run", "flow", "a title"))
        yield opened


def test_the_first_write_stands_and_spending_adds_up(store):
    store.write("run", [Entry("key", "sample", {"text": "first \0 \ud800"})], Usage(1, 1, 10, 5))
    written = store.write("run", [Entry("key", "sample", "second"), Entry("new", "sample", None)], Usage(1, 2, 1, 1))
    assert written.values == store.read(["key", "new", "absent"]) == {"key": {"text": "first \0 \ud800"}, "new": None}
    assert written.spent == store.runs()[0].spent == Usage(2, 3, 11, 6)


def test_entries_and_results_come_in_order_over_many_pages(store):
    store.write("run", [Entry(f"key {-n}", "log", n) for n in range(250)] + [Entry("other", "sample", 0)], Usage())
    for n in reversed(range(120)):
        store.save_result("run", f"{n:03}", n)
    store.save_result("run", "000", "replaced")
    assert [entry.value for entry in store.entries("run", "log")] == list(range(250))
    assert [value for _, value in store.results("run")] == ["replaced", *range(1, 120)]
    assert (store.result("run", "007"), store.result("run", "absent")) == (7, None)


def test_runs_are_found_by_prefix_and_begin_again(store):
    store.set_status("run", "failed", "why")
    assert [(info.status, info.error) for info in store.runs("ru")] == [("failed", "why")]
    assert store.runs("%") == []
    assert store.begin(RunInfo("run", "flow", "a title")).error is None


def test_a_lease_excludes_others_until_it_is_let_go(store):
    lease = store.acquire("run", this_process(), 60)
    with pytest.raises(LeaseError, match="is held by"):
        store.acquire("run", "elsewhere:1", 60)
    store.renew(lease, 0)
    assert store.acquire("run", "elsewhere:1", 60).epoch == lease.epoch + 1


def test_a_holder_that_was_replaced_cannot_write(store):
    old = store.acquire("run", "elsewhere:1", 0.01)
    time.sleep(0.05)
    store.acquire("run", "elsewhere:2", 60)
    for write in (
        lambda: store.write("run", [Entry("key", "effect", 1)], Usage(), old),
        lambda: store.set_status("run", "completed", lease=old),
        lambda: store.save_result("run", "main", 1, old),
        lambda: store.renew(old, 60),
        lambda: store.confirm(old),
    ):
        with pytest.raises(LeaseError, match="taken over"):
            write()
    assert (store.read(["key"]), store.runs()[0].status) == ({}, "running")


def test_parts_are_held_apart_and_a_later_turn_takes_over_at_once(store):
    first, other = store.acquire("run", "a:1", 60, "one", turn=10), store.acquire("run", "a:1", 60, "two", turn=10)
    second = store.acquire("run", "b:1", 60, "one", turn=11)
    for late in (lambda: store.confirm(first), lambda: store.acquire("run", "a:1", 60, "one", turn=10)):
        with pytest.raises(LeaseError, match="taken over"):
            late()
    store.write("run", [], Usage(1), other)
    assert store.confirm(second) == Usage(1)


def test_a_turn_does_not_take_a_run_from_a_runner_outside_the_queue(store):
    store.acquire("run", "elsewhere:1", 60)
    with pytest.raises(LeaseError, match="is held by"):
        store.acquire("run", "a:1", 60, turn=10)


def test_a_rival_does_not_change_the_status_of_a_run_that_is_held(store):
    store.acquire("run", this_process(), 60)
    assert store.begin(RunInfo("run", "flow", "a title", runner="rival:1")).runner == this_process()


def test_news_lasts_until_it_is_cleared_as_seen(store):
    store.write("run", [Entry("a", "log", 1)], Usage(), store.acquire("run", "a:1", 60, turn=1))
    assert store.news("flow") == {}
    store.write("run", [Entry("b", "log", 1)], Usage())
    seen = store.news("flow")["run"]
    store.clear_news("run", seen)
    assert store.news("flow") == {}
    store.write("run", [Entry("c", "log", 1)], Usage())
    store.clear_news("run", seen)
    assert list(store.news("flow")) == ["run"]


def test_several_processes_create_a_store_at_once(location):
    script = """
import sys
from thoughtdag.graph import usage
from thoughtdag.engine.runtime.storage import sqlite, store
if "://" in sys.argv[1]:
    import thoughtdag.engine.runtime.storage.postgres
print(flush=True)
sys.stdin.read()
print(store.open_store(sys.argv[1]).write("run", [store.Entry("key", "log", id(sys))], usage.Usage()).values)
"""
    command = [sys.executable, "-c", script, location]
    racers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(6)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    assert len({racer.stdout.read() for racer in racers}) == 1
    assert [racer.wait() for racer in racers] == [0] * 6


def test_a_store_that_another_process_creates_meanwhile_is_not_read_only(monkeypatch):
    def access(path, mode, **options):
        allowed = real_access(path, mode, **options)
        Path("new.db").touch()
        return allowed

    real_access = os.access
    monkeypatch.setattr(os, "access", access)
    with contextlib.closing(open_store("new.db")) as store:
        store.write("run", [Entry("key", "sample", 1)], Usage())
        assert store.read(["key"]) == {"key": 1}
