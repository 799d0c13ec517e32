"""Run a shell command as an atom's worker. It gets the claim on standard input, never on its command line."""

import json
from pathlib import Path

from thoughtdag.engine.runtime.subprocesses import in_shell, run_command
from thoughtdag.plans.execution.worker_results import CONTRACT, TRY_LATER, Failed, Later, WorkerReply, read_reply
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.results import Claim


async def work_by_command(command: str, seconds: float, state_file: Path, plan: Plan, claim: Claim) -> WorkerReply:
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
