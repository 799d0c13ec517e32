"""The shell commands of a plan: an atom's worker, an atom's check, and whether a command can be run at all."""

import json
import re
import sys
from pathlib import Path

from thoughtdag.engine.runtime.subprocesses import in_shell, run_command
from thoughtdag.plans.atoms import Atom
from thoughtdag.plans.execution.worker_results import CONTRACT, TRY_LATER, Failed, Later, WorkerReply, read_reply
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.results import Claim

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


async def work_by_command(command: str, seconds: float, state_file: Path, plan: Plan, claim: Claim) -> WorkerReply:
    # The claim goes to standard input, so that its text is never read by a shell.
    fed = json.dumps({**claim, "contract": CONTRACT}).encode() + b"\n"
    names = {"THOUGHTDAG_ATOM": claim["atom_id"], "THOUGHTDAG_STATE_FILE": str(state_file)}
    try:
        finished = await run_command(in_shell(command), stdin=fed, timeout=seconds, environment=names)
    except OSError as error:
        return Failed(f"the worker could not be started: {error.strerror}")
    if finished.status == TRY_LATER and not finished.ended_for:
        return Later(finished.last_words)
    if finished.status or finished.ended_for:
        return Failed(f"the worker {finished.describe(seconds)}")
    try:
        return read_reply(finished.stdout.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n"))
    except ValueError as error:
        return Failed(f"the worker's output cannot be used: {error}")
