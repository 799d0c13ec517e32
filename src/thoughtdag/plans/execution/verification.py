"""Check a plan's base case. Commands run one at a time, in the file's order, since one may need another's output."""

import glob
import os
from pathlib import Path
from typing import TYPE_CHECKING

from thoughtdag.common.strings import counted
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.subprocesses import in_shell, run_command
from thoughtdag.plans.base_case import BaseCheck, Checklist, read_base_case
from thoughtdag.plans.execution.model_calls import Asker
from thoughtdag.plans.execution.shell import NOT_RUN, why_not_runnable
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.readiness import dead_ends, open_atoms
from thoughtdag.plans.results import Checked
from thoughtdag.plans.storage.document import Document

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions


async def verify_alone(path: Path, document: Document, options: "RunOptions") -> Checked:
    async with Asker(path, document.plan.goal, Settings(**options)) as asker:
        return await verify(document, asker)


async def verify(document: Document, asker: Asker) -> Checked:
    checklist = base_case_of(document)
    if checklist is None:
        only = _all_resolved(document.plan)
        return Checked("base case", "group", only.passed, checks=(only,))
    return await _check(checklist, document.plan, asker)


def base_case_of(document: Document) -> Checklist | None:
    with document.reading():
        return read_base_case(document.fields)


def _all_resolved(plan: Plan) -> Checked:
    """The default check, for a plan that has no base case."""
    left, stuck = open_atoms(plan), dead_ends(plan)
    if stuck:
        lack = f"the group {stuck[0]!r} has no choice left"
    elif left:
        lack = f"{counted(len(left), 'atom')} still open"
    else:
        lack = "" if plan.atoms else "the plan has no atoms"
    return Checked("Every atom is resolved", "atoms", not lack, lack)


async def _check(check: BaseCheck | Checklist, plan: Plan, asker: Asker) -> Checked:
    if isinstance(check, Checklist):
        results = tuple([await _check(entry, plan, asker) for entry in check.entries])
        passed = (all if check.type == "group" else any)(result.passed for result in results)
        return Checked(check.item, check.type, passed, checks=results)
    if check.type in ("command", "not_command"):
        return Checked(check.item, check.type, *await _run(check))
    if check.type in ("file", "not_file"):
        found = _find(check.value)
        evidence = f"{found} exists" if found else f"{check.value} does not exist"
        return Checked(check.item, check.type, bool(found) == (check.type == "file"), evidence)
    from thoughtdag.plans.execution.model_checks import judge

    return await judge(check, plan, asker)


async def _run(check: BaseCheck) -> tuple[bool, str]:
    """Run a command check. One that cannot start, times out or is killed fails, even as a `not_command`."""
    try:
        if check.type == "not_command" and (why := await why_not_runnable(check.value)):
            return False, f"could not be run: {why}"
        finished = await run_command(in_shell(check.value), timeout=check.timeout)
    except (OSError, ValueError) as error:
        return False, f"could not be run: {error}"
    decided = not finished.ended_for and finished.status not in NOT_RUN and not finished.signal_name
    return decided and (finished.status == 0) == (check.type == "command"), finished.describe(check.timeout)


def _find(pattern: str) -> str | None:
    """The path if it exists (it may hold brackets), or else its first match as a glob pattern."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111
    return pattern if os.path.exists(pattern) else next(glob.iglob(pattern, recursive=True), None)  # noqa: PTH110, PTH207
