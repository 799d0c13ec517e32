"""Detect a shell command that cannot be run, without running it."""

import re
import sys

from thoughtdag.runtime.subprocesses import run_command

NOT_RUN = (9009,) if sys.platform == "win32" else (126, 127)
"""The shell's statuses for a command that it cannot find or start."""


async def why_not_runnable(command: str) -> str | None:
    """The reason (bad syntax, or a first word that names no program), or None."""
    if sys.platform == "win32":
        return None
    if (parsed := await run_command(["/bin/sh", "-n", "-c", command])).status:
        return parsed.last_words
    word = re.match(r"\s*([\w./+-]+)(?:$|\s+(?![\s(]))", command)
    if word and (await run_command(["/bin/sh", "-c", 'command -v -- "$1"', "sh", word[1]])).status:
        return f"{word[1]} was not found"
    return None
