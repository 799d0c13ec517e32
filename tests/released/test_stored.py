"""What each released version stored opens whole in this one. make.py says what is in a version's folder."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from released.make import calling, counting, looking_up, model, published
from support.scripted import Heard

from thoughtdag import audit, export, processes, runs, solve, view
from thoughtdag.plans import PlanFile

VERSIONS = sorted(path.parent for path in Path(__file__).parent.glob("*/store.db"))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def ids(request):
    """A copy of the version's files in the test's folder, and its runs' ids by name."""
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    published.clear()
    return json.loads(Path("runs.json").read_text())


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, ids):
    return "store.db" if request.param == "sqlite" else in_postgres(request.getfixturevalue("postgres"))


def in_postgres(url):
    """The same rows, in a database that has had only that version's migrations."""
    import psycopg

    from thoughtdag.engine.runtime.storage.postgres import MIGRATIONS

    with contextlib.closing(sqlite3.connect("store.db")) as old, psycopg.connect(url) as new:
        new.execute("CREATE SCHEMA thoughtdag; SET search_path = thoughtdag")
        new.execute("CREATE TABLE migrations (version INTEGER PRIMARY KEY)")
        for number, statements in enumerate(MIGRATIONS[: old.execute("PRAGMA user_version").fetchone()[0]], 1):
            new.execute(";".join([*statements, f"INSERT INTO migrations VALUES ({number})"]))
        for (table,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for row in old.execute(f"SELECT * FROM {table} ORDER BY rowid"):
                new.execute(f"INSERT INTO {table} OVERRIDING USER VALUE VALUES ({', '.join(['%s'] * len(row))})", row)
    return url


def holds(new, old):
    """A later version may add keys, and may lose none."""
    if isinstance(old, dict):
        return all(key == "version" or (key in new and holds(new[key], old[key])) for key in old)
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_the_first_release_is_kept():
    assert VERSIONS[0].name == "0.1"


def test_runs_are_listed_audited_and_drawn(ids, store):
    statuses = {id: "paused" if name == "paused" else "completed" for name, id in ids.items()} | {"notice": "waiting"}
    assert {info.run: info.status for info in runs(store)} == statuses
    cot, checked = audit(ids["eval"], store=store).traces
    assert (cot.trace.answer, cot.correct, checked.trace.answer, checked.correct) == ("15", False, "14", True)
    for id, shown in ((ids["eval"], "1/checked/1"), (ids["flow"], "Count the pears."), ("notice", "is-long")):
        assert shown in view(id, output="page.html", store=store).read_text(encoding="utf-8")


def test_nothing_recorded_is_paid_for_or_done_again(ids, store):
    done = counting("pears").run(model=model, store=store, offline=True)
    assert (done.run, done.usage.replayed, done.value, published) == (ids["flow"], 2, len(model("")), [])
    resumed = counting("plums").run(model=model, store=store)
    assert (resumed.run, resumed.usage.replayed, resumed.usage.samples) == (ids["paused"], 1, 1)


@pytest.mark.parametrize("ids", VERSIONS[:1], indirect=True, ids=["0.1"])
def test_a_run_of_a_strategy_whose_prompt_has_changed_is_kept(ids, store):
    heard, before = Heard(), json.loads(export(ids["solve"], store=store))
    solve("3 bags of 4 pears and 2 more?", model=model, store=store, listener=heard)
    (kept,) = runs(store, text="as stored before")
    assert kept.run in heard.notices[-1]
    assert json.loads(export(kept.run, store=store))["graph"] == before["graph"]


@pytest.mark.parametrize("ids", VERSIONS[1:], indirect=True, ids=lambda folder: folder.name)
def test_a_recorded_tool_is_not_called_again(ids, store):
    done = looking_up().run(model=calling, store=store, offline=True)
    assert (done.run, done.value, done.usage.replayed, published) == (ids["tools"], "There are 12.", 2, [])
    assert holds(json.loads(export(ids["tools"], store=store)), json.loads(Path("tools.json").read_text()))


def test_a_waiting_process_goes_on(store):
    assert [request.inputs for request in processes.inbox("editor", store=store)] == [{"draft": {"words": 80}}]
    processes.approve("notice", "review", by="editor", store=store)
    ended = processes.resume("notice", store=store)
    assert (ended.status, ended.nodes["shorten"]) == ("completed", "skipped")


@pytest.mark.parametrize("name", ["solve", "flow"])
def test_an_export_loses_nothing(ids, name):
    from thoughtdag.graph.records import Record

    old = json.loads(Path(f"{name}.json").read_text())
    assert holds(Record.from_json(old).to_json(), old)
    assert holds(json.loads(export(ids[name], store="store.db")), old)


def test_an_export_is_audited(ids):
    (audited,) = audit("solve.json").traces
    assert (audited.trace.answer, audited.refuted, audited.trace.steps()["1.1"].text) == ("14", ("1",), "3 * 4 = 12")


def test_a_plan_goes_on(ids):
    plan = PlanFile("plan.md")
    assert plan.show()["states"] == {"text": "resolved", "cdn": "failed", "vps": "ready"}
    assert plan.claim(by="builder")["context"]["failures"] == ["cdn failed: No quota"]
