import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.waiting import eventually, is_alive

from thoughtdag.engine.runtime.subprocesses import run_command

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses a POSIX shell")


def run(script, **options):
    return asyncio.run(run_command(["sh", "-c", script], **options))


def test_input_output_and_status():
    finished = run('cat; echo "$WORD" >&2; exit 3', stdin=b"fed", environment={"WORD": "$(no)"})
    assert (finished.status, finished.stdout, finished.stderr, finished.ended_for) == (3, b"fed", b"$(no)\n", None)


@pytest.mark.parametrize(("then", "ended_for"), [("", None), ("wait", "timeout"), ("yes >&2", "output")])
def test_no_child_outlives_the_command(then, ended_for):
    finished = run(f"sleep 600 & echo $!; {then}", timeout=1 if ended_for == "timeout" else 60)
    assert finished.ended_for == ended_for
    eventually(lambda: not is_alive(int(finished.stdout)))


def test_no_child_outlives_a_runner_that_is_killed():
    script = """
import asyncio
from thoughtdag.engine.runtime.subprocesses import run_command
asyncio.run(run_command(["sh", "-c", "sleep 0.2; sleep 600 & echo $! > new; mv new pid; wait"]))
"""
    with subprocess.Popen([sys.executable, "-c", script]) as runner:
        eventually(Path("pid").exists)
        runner.kill()
    eventually(lambda: not is_alive(int(Path("pid").read_text())))


def test_a_missing_program_is_an_os_error():
    with pytest.raises(FileNotFoundError):
        asyncio.run(run_command(["no-such-program"]))
