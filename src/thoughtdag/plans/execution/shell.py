"""The shell commands of a plan: whether one can be run at all, and whether an atom's check passes."""

import re
import sys

from thoughtdag.engine.runtime.subprocesses import in_shell, run_command
from thoughtdag.plans.atoms import Atom

WORKER_SECONDS = 1800.0
"""The default limit on one worker, and on one atom's check."""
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


async def why_check_fails(atom: Atom, seconds: float = WORKER_SECONDS) -> str | None:
    """Run the atom's own check. Returns the reason why it fails, or None."""
    try:
        finished = await run_command(in_shell(atom.check_command), timeout=seconds)
    except (OSError, ValueError) as error:
        return f"its check could not be run: {error}"
    if finished.status or finished.ended_for:
        return f"its check `{atom.check_command}` {finished.describe(seconds)}"
    return None
