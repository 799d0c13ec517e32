"""Grade code by its tests.

cd examples && thoughtdag eval functions.jsonl --strategy functions.py:write --grader functions.py:passes

The grader runs what a model wrote, with your rights. Use it in a container, or another sandbox.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from typing import Any

from thoughtdag import Thought, generate, prompt


@prompt(str)
def code(problem: str) -> str:
    return f"{problem}\nReply with the Python code only."


def write(problem: Thought[str]) -> Thought[str]:
    return generate(code, problem).first()


def passes(output: str, row: Mapping[str, Any]) -> bool:
    fenced = re.search(r"```(?:python)?\n(.*?)```", output, re.DOTALL)
    program = f"{fenced[1] if fenced else output}\n{row['tests']}\nprint('all passed')"
    with tempfile.TemporaryDirectory() as folder:
        try:
            command = [sys.executable, "-I", "-"]
            ran = subprocess.run(command, input=program, cwd=folder, capture_output=True, text=True, timeout=10)
        except subprocess.TimeoutExpired:
            return False
    return ran.stdout.endswith("all passed\n")
