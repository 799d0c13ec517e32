"""Each trouble with the store gets a message that names it, and damages nothing."""

import contextlib
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from thoughtdag import Model, Session, StoreError, generate, given, prompt, runs
from thoughtdag.engine.runtime.storage.sqlite import SqliteStore


@prompt(str)
def ask(topic):
    return topic


def run(topic="x", store="store.db", **options):
    return generate(ask, given(topic)).first().run(model=Model(str, name="echo"), store=store, **options)


def execute(statement):
    with contextlib.closing(sqlite3.connect("store.db", isolation_level=None)) as database:
        database.execute(statement)


def from_a_newer_version():
    run()
    execute("PRAGMA user_version = 99")


def overwritten():
    run()
    data = Path("store.db").read_bytes()
    Path("store.db").write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (from_a_newer_version, "newer version of thoughtdag"),
        (overwritten, "is damaged"),
        (lambda: Path("store.db").write_text("my notes\n" * 200), "is damaged, or is not a database"),
        (lambda: execute("CREATE TABLE recipes (name)"), "another program's database"),
    ],
)
def test_a_store_that_cannot_be_used_is_left_as_it_is(spoil, message):
    spoil()
    before = Path("store.db").read_bytes()
    with pytest.raises(StoreError, match=message):
        run()
    assert Path("store.db").read_bytes() == before


def test_a_store_in_an_impossible_place():
    Path("file").touch()
    with pytest.raises(StoreError, match="Cannot create the store"):
        run(store="file/store.db")
    with pytest.raises(StoreError, match="must be a file"):
        run(store=".")


def test_a_full_disk_loses_nothing_recorded(monkeypatch):
    run("early")
    connect = SqliteStore._connect

    def cramped(self):
        connection = connect(self)
        connection.execute("PRAGMA max_page_count = 1")  # no larger than it is
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(SqliteStore, "_connect", cramped)
        with pytest.raises(StoreError, match="the disk is full"):
            run("long " * 9000)
    assert run("early", offline=True).value == "early"
    assert run("long " * 9000).usage.samples == 1


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX permissions")
@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_store(folder_mode):
    script = """
import os, sys, encodings.idna
from thoughtdag import StoreError, given
given(0).run(model=str, store=":memory:")
if os.geteuid() == 0:  # root ignores permissions
    os.seteuid(65534)
try:
    given(1).run(model=str, store=sys.argv[1])
except StoreError as error:
    print(error)
"""
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store.db")
        run(store=store)
        before = store.read_bytes()
        store.chmod(0o444)
        store.parent.chmod(folder_mode)
        ran = subprocess.run([sys.executable, "-c", script, store], capture_output=True, text=True)
        store.parent.chmod(0o700)
        assert "read-only" in ran.stdout, ran.stderr
        assert store.read_bytes() == before


def test_listing_runs_creates_no_store():
    assert runs() == []
    assert list(Path().iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX permissions")
def test_a_new_store_is_private_and_stays_out_of_git():
    with Session(model=str) as session:
        session.run(given(1))
        files = [file for file in Path(".thoughtdag").iterdir() if file.name != ".gitignore" and file.stat().st_size]
        assert {file.stat().st_mode & 0o077 for file in files} == {0}
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""
