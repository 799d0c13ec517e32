"""Every operation on a plan, as one call on its state file."""

import getpass
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from thoughtdag.errors import InputError, Refused
from thoughtdag.plans import progress, rules, validating
from thoughtdag.plans.answers import Change, Claim, Outcome, Validation, change_between
from thoughtdag.plans.checks import Checked
from thoughtdag.plans.model import Part, Plan
from thoughtdag.plans.storage import files
from thoughtdag.plans.storage.document import new_file
from thoughtdag.plans.storage.state_file import StateFile, now

if TYPE_CHECKING:
    from thoughtdag.runtime.settings import RunOptions


class PlanFile:
    """A plan on disk, which any number of threads and processes may share. Each call sees the file as it is then.

    A change that breaks the rules raises Refused, and an unreadable file InputError. Neither changes anything.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        """By default $THOUGHTDAG_STATE_FILE, or `.claude/aot-loop-state.md` where that exists, or `aot-state.md`."""
        self.path = Path(path).expanduser() if path else files.default_path()
        self._file = StateFile(self.path)

    def init(self, goal: str, check: str | None = None) -> Change:
        """Start a plan with no atoms. It is complete when the command `check` succeeds."""
        if not goal.strip():
            raise InputError("The goal is empty. Say what the plan is for.")
        self._file.create(new_file(goal, check))
        return change_between(Plan(), Plan())

    def add(self, id: str, description: str, depends_on: Iterable[str] = (), or_group: str | None = None) -> Change:
        """Add an atom. With `or_group` it is one of that group's alternatives, of which the first is selected."""
        needs = _listed(depends_on)
        change = self._change(lambda plan: rules.add(plan, id, description, needs, or_group or "", now()))
        return {**change, "atom_id": id, "depends_on": needs}

    def decompose(self, id: str, parts: Sequence[Part], reason: str = "") -> Change:
        """Split an atom. The parts inherit its dependencies, and it resolves by itself when they have."""
        old, new = self._file.update(lambda plan: rules.decompose(plan, id, parts, reason, now()))
        children, inherited = [part.id for part in parts], list(new.atoms[id].depends_on)
        return {**change_between(old, new), "parent": id, "children": children, "inherited_deps": inherited}

    def claim(self, id: str | None = None, by: str | None = None) -> Claim:
        """Take this atom, or the first that is ready. Of any number of claimers, one wins."""
        old, new = self._file.update(lambda plan: rules.claim(plan, id or _first_ready(plan), by or _user(), now()))
        id = id or _first_ready(old)
        return {"success": True, "atom_id": id, "context": progress.context(new, id)}

    def resolve(self, id: str, summary: str, artifacts: Iterable[str] = (), *, by: str | None = None) -> Change:
        """Record what an atom came to. With `by`, refuse if another has claimed it."""
        return self._finish(id, by, lambda plan: rules.resolve(plan, id, summary, _listed(artifacts)))

    def fail(self, id: str, reason: str, *, by: str | None = None) -> Change:
        """Record a failed attempt. In a choice, fall back to the next; elsewhere the third failure stops the plan."""
        return self._finish(id, by, lambda plan: rules.fail(plan, id, reason, now()))

    def release(self, id: str, *, by: str | None = None) -> Change:
        """Give a claim back, without counting a failure."""
        return self._finish(id, by, lambda plan: rules.release(plan, id))

    def switch(self, group: str, choice: str, reason: str = "") -> Change:
        """Select another choice, and reopen what rested on the old one."""
        change = self._change(lambda plan: rules.switch(plan, group, choice, reason, now()))
        return {**change, "or_group": group, "selected": choice}

    def stop(self, reason: str = "a stop was requested") -> Change:
        """Allow no new claims. A run lets its workers finish, and ends."""
        return self._change(lambda plan: rules.stop(plan, reason))

    def resume(self) -> Change:
        """Restart a stopped plan."""
        return self._change(rules.resume)

    def read(self) -> Plan:
        """The plan as it stands. Changing it changes nothing in the file."""
        return self._file.document().plan.draft()

    def ready(self) -> list[str]:
        """The atoms that can be worked on now, in the file's order."""
        return progress.ready(self.read())

    def show(self) -> dict[str, Any]:
        """The file's sections as JSON, with each atom's state under `states`."""
        document = self._file.document()
        return document.sections() | {"states": progress.states(document.plan)}

    def shrink(self) -> progress.Remainder:
        """The open atoms, and the bindings that stand for the rest."""
        return progress.shrink(self.read())

    def validate(self) -> Validation:
        """Errors and warnings. Raises InputError only if the file is not a plan at all."""
        return validating.validate(self._file)

    def verify(self, **options: "Unpack[RunOptions]") -> Checked:
        """Check the base case, which runs its commands. The file is not changed."""
        from thoughtdag.threads import run_sync

        return run_sync(self.averify(**options))

    async def averify(self, **options: "Unpack[RunOptions]") -> Checked:
        """`verify`, on the current event loop."""
        from thoughtdag.plans.working.verifying import verify_alone

        return await verify_alone(self._file.real_path, self._file.document(), options)

    def run(
        self,
        command: str | None = None,
        *,
        report: Callable[[str], object] | None = None,
        **options: "Unpack[RunOptions]",
    ) -> Outcome:
        """Work the plan with a shell command, or else with the model. Running again resumes.

        `report` gets a line for each thing that happens. For a command, `timeout` is the limit on one atom.
        """
        from thoughtdag.threads import run_sync

        return run_sync(self.arun(command, report=report, **options))

    async def arun(
        self,
        command: str | None = None,
        *,
        report: Callable[[str], object] | None = None,
        **options: "Unpack[RunOptions]",
    ) -> Outcome:
        """`run`, on the current event loop."""
        from thoughtdag.plans.working.running import run_plan

        return await run_plan(self._file, command, report, options)

    def _change(self, rule: Callable[[Plan], Plan]) -> Change:
        return change_between(*self._file.update(rule))

    def _finish(self, id: str, by: str | None, rule: Callable[[Plan], Plan]) -> Change:
        def as_holder(plan: Plan) -> Plan:
            rules.require_holder(plan, id, by)
            return rule(plan)

        return {**self._change(as_holder), "atom_id": id}


def _first_ready(plan: Plan) -> str:
    rules.require_running(plan)
    states = progress.states(plan)
    if first := next((id for id, state in states.items() if state == "ready"), None):
        return first
    busy = [id for id, state in states.items() if state == "in progress"]
    raise Refused("No atom is ready. " + (f"In progress: {', '.join(busy)}." if busy else "None is in progress."))


def _listed(names: Iterable[str]) -> list[str]:
    """A lone string is one name, not its letters."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "someone"
