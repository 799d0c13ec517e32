"""The exit status says what happened, whoever is reading the output."""

import csv
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.places import ROOT

FLOWS = """
from thoughtdag import generate, given, prompt

def fail(value):
    raise BrokenPipeError("the mail server hung up")

broken = given(1).map(fail)
chatty = given(1).map(lambda _: print("noise\\n" * 50_000)).map(lambda _: open("done", "w").close() or "x" * 200_000)
asking = generate(prompt(str)(lambda: "x"))
"""


@pytest.fixture(autouse=True)
def flows(isolated, monkeypatch):
    Path("flows.py").write_text(FLOWS)
    monkeypatch.setenv("THOUGHTDAG_MODEL", "openai:unused")


def unread(*arguments):
    """The command's status when nobody reads either of its outputs."""
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        return subprocess.run([sys.executable, "-m", "thoughtdag", *arguments], stdout=pipe, stderr=pipe).returncode


def test_a_users_own_broken_pipe_is_a_failure(cli):
    ran = cli("run", "flows.py:broken")
    assert (ran.status, "BrokenPipeError: the mail server hung up" in ran.err) == (1, True)


def test_a_closed_output_skips_no_work():
    assert (unread("run", "flows.py:chatty"), Path("done").exists()) == (0, True)


def test_a_closed_output_hides_no_bad_status_and_loses_no_file():
    Path("log.jsonl").write_text('{"problem": "Add.", "solution": "1 + 1 = 3\\nThe answer is 3."}\n' * 3)
    assert unread("audit", "log.jsonl", "--csv", "out.csv") == 1
    assert len(list(csv.DictReader(Path("out.csv").read_text().splitlines()))) == 3


@pytest.mark.parametrize("flag", [["--store", "my runs.db"], ["--store=my runs.db"]])
def test_the_hint_at_a_pause_can_be_pasted(cli, flag):
    paused = cli("run", "flows.py:asking", "--offline", *flag)
    hint = shlex.split(paused.err.partition("come: thoughtdag ")[2])
    assert (paused.status, hint[0], hint[2:]) == (3, "view", ["--store", "my runs.db"])


def test_a_hint_never_repeats_a_password():
    from thoughtdag.cli.output import store_flag

    assert store_flag("postgresql://ann:secret@db/runs") == store_flag("postgresql://db/?password=x") == " --store URL"
    assert store_flag("postgresql://ann@db:5432/runs") == " --store postgresql://ann@db:5432/runs"


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX permissions")
@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
def test_a_read_only_store_is_listed_and_left_as_it_is(folder_mode):
    script = """
import os, sys, psutil
from thoughtdag import runs
runs(":memory:")
if os.geteuid() == 0:  # root ignores permissions
    os.seteuid(65534)
print(len(runs(sys.argv[1])))
"""
    with tempfile.TemporaryDirectory() as folder:
        store = Path(shutil.copy(ROOT / "tests/released/0.1/store.db", folder))
        before = store.read_bytes()
        store.chmod(0o444)
        store.parent.chmod(folder_mode)
        ran = subprocess.run([sys.executable, "-c", script, store], capture_output=True, text=True)
        store.parent.chmod(0o700)
        assert (ran.stdout, store.read_bytes(), list(store.parent.iterdir())) == ("5\n", before, [store]), ran.stderr
