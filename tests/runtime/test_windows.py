"""What differs on Windows, as far as it can be tried on any system."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from support.waiting import eventually

from thoughtdag.engine.runtime import subprocesses
from thoughtdag.engine.runtime.storage.store import has_ended, this_process


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(subprocesses, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("COMSPEC", r"C:\Windows\cmd.exe")


def test_backslashes_stay_in_a_path(windows):
    arguments = [r"C:\tools\x.exe", r"C:\My files\a.txt"]
    assert subprocesses.split_command(r'C:\tools\x.exe "C:\My files\a.txt"') == arguments
    assert subprocesses.split_command(subprocesses.join_command(*arguments)) == arguments


def test_cmd_gets_the_line_as_it_was_written(windows):
    assert subprocesses.in_shell('type "a b.txt" | sort') == r'"C:\Windows\cmd.exe" /d /s /c "type "a b.txt" | sort"'


def test_a_process_that_has_ended_is_noticed_before_it_is_reaped():
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as child:
        name = f"{this_process().rpartition(':')[0]}:{child.pid}"
        assert not has_ended(name)
        child.kill()
        eventually(lambda: has_ended(name))
    assert has_ended(name)
    assert not has_ended(f"elsewhere.invalid:{child.pid}")
