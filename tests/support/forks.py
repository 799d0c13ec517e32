"""Real processes of the command that start at once, forked from one that has done the slow imports."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

_PARENT = """
import importlib, json, os, sys
from thoughtdag.cli import main
for module in sys.argv[1:]:
    importlib.import_module(module)
for line in sys.stdin:
    order = json.loads(line)
    if isinstance(order, int):
        print(os.waitstatus_to_exitcode(os.waitpid(order, 0)[1]), flush=True)
    elif child := os.fork():
        print(child, flush=True)
    else:
        os.chdir(order["folder"])
        os.environ.clear()
        os.environ.update(order["environment"])
        os.dup2(os.open(order["output"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
        main(order["arguments"])
"""


class Forks:
    def __init__(self, *preloaded):
        command = [sys.executable, "-c", _PARENT, *preloaded]
        self._parent = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def command(self, *arguments, to=os.devnull):
        """Start `thoughtdag ARGUMENTS` here, with its output going to a file, and return its process id."""
        order = {"folder": str(Path.cwd()), "environment": dict(os.environ), "output": to}
        return self._order(order | {"arguments": [str(argument) for argument in arguments]})

    def wait(self, child):
        return self._order(child)

    def kill(self, child):
        os.kill(child, signal.SIGKILL)  # it is not reaped until `wait`, so the id is still its own
        return self.wait(child)

    def _order(self, order):
        print(json.dumps(order), file=self._parent.stdin, flush=True)
        return int(self._parent.stdout.readline())

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self._parent.communicate()
