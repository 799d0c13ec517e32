"""Real processes on one file."""

import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import pytest
from support.forks import Forks

from thoughtdag.plans import PlanFile

ADDER = """
import sys
from thoughtdag.plans import PlanFile
input()
for number in range(25):
    PlanFile().add(f"{sys.argv[1]}-{number}", "One line\\nand another")
"""

CORRECTOR = """
import sys
from thoughtdag.plans import PlanFile
plan = PlanFile()
for number in range(3):
    plan.add(id := f"{sys.argv[1]}-{number}", "Wrong")
    plan.edit(id, "Right")
    plan.claim(id)
    plan.release(id, note="Later")
    plan.resolve(id, "Done")
    plan.reopen(id, "Not so")
    if number < 2:
        plan.drop(id)
"""

# Each child says when it is about to sync its first write, and goes on writing until it is killed.
WRITERS = """
import os, sys, filelock
from thoughtdag.plans import PlanFile
sync = os.fsync
def first_sync(descriptor):
    os.fsync = sync
    print(os.getpid(), flush=True)
    sync(descriptor)
for line in sys.stdin:
    if child := os.fork():
        os.waitpid(child, 0)
        print("ended", flush=True)
    else:
        os.fsync, plan = first_sync, PlanFile()
        while True:
            plan.add(f"a{len(plan.ready())}", "x" * 200)
"""


@pytest.mark.slow
def test_eight_processes_add_25_atoms_each(plan):
    adders = [subprocess.Popen([sys.executable, "-c", ADDER, f"p{n}"], stdin=subprocess.PIPE) for n in range(8)]
    for adder in adders:
        adder.stdin.write(b"\n")
        adder.stdin.close()
    assert [adder.wait() for adder in adders] == [0] * 8
    assert sorted(plan.ready()) == sorted(f"p{n}-{number}" for n in range(8) for number in range(25))


def test_eight_processes_correct_one_plan(plan):
    writers = [subprocess.Popen([sys.executable, "-c", CORRECTOR, f"p{n}"]) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    now = plan.read()
    assert {id: atom.description for id, atom in now.atoms.items()} == {f"p{n}-2": "Right" for n in range(8)}
    expected = [
        (f"p{n}-{k}", event) for n in range(8) for k in range(3) for event in ("edited", "released", "reopened")
    ]
    expected += [(f"p{n}-{k}", "dropped") for n in range(8) for k in range(2)]
    assert sorted((event.atom, event.event) for event in now.history) == sorted(expected)


@pytest.mark.slow
def test_of_eight_claimers_one_wins(plan):
    plan.add("a", "Wanted")
    with Forks("thoughtdag.plans", "thoughtdag.cli.commands.plan", "filelock", "pydantic.type_adapter") as forks:
        with filelock.FileLock(".aot-state.md.lock"):
            claimers = [forks.command("plan", "claim", "a", "--by", n, "--json") for n in range(8)]
            time.sleep(2)  # for them to reach the lock, so that they really race
        statuses = [forks.wait(claimer) for claimer in claimers]
    assert sorted(statuses) == [0] + [1] * 7
    assert plan.read().atoms["a"].claimed_by == str(statuses.index(0))


def test_threads_that_share_one_object_each_get_their_own_atom(plan):
    for number in range(8):
        plan.add(f"a{number}", "Wanted")
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda n: plan.claim(by=str(n))["atom_id"], range(8)))) == 8


@pytest.mark.slow
def test_a_hundred_kills_during_writes(plan):
    chance, start, versions = random.Random(0), plan.path.read_bytes(), []
    whole = PlanFile("whole.md")
    whole.path.write_bytes(start)
    caught_before_the_rename = 0
    command = [sys.executable, "-c", WRITERS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        for round in range(100):
            plan.path.write_bytes(start)
            print(file=parent.stdin, flush=True)
            writer = int(parent.stdout.readline())
            time.sleep(chance.uniform(0, 0.01) * (round % 2))
            os.kill(writer, signal.SIGKILL)
            assert parent.stdout.readline() == "ended\n"
            caught_before_the_rename += Path(".aot-state.md.new").exists()
            while len(versions) <= (count := len(plan.ready())):
                versions.append(whole.path.read_bytes())
                whole.add(f"a{len(versions) - 1}", "x" * 200)
            assert plan.path.read_bytes() == versions[count]
            filelock.FileLock(".aot-state.md.lock").acquire(timeout=0).lock.release()
    assert caught_before_the_rename
