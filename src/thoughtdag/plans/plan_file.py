"""Every operation on a plan, as one call on its state file."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from thoughtdag.errors import InputError, Refused
from thoughtdag.plans import readiness, rules
from thoughtdag.plans.claimants import overruled, own_name, user_name
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.records import Part
from thoughtdag.plans.results import Change, Checked, Claim, Outcome, Validation, change_between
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

    def init(
        self, goal: str, check: str | None = None, *, intent: str = "", deliverables: str = "", done: str = ""
    ) -> Change:
        """Start a plan with no atoms.

        Args:
            goal: What the plan is for.
            check: A shell command that succeeds when the goal is met.
            intent: Why it is wanted. This and the next two are for people, and for the AoT Loop plugin's agents.
            deliverables: What is to be handed over.
            done: The definition of done, in words.

        Example:
            >>> PlanFile("site.md").init("Publish the site", "test -e public/index.html")["success"]
            True
        """
        if not goal.strip():
            raise InputError("The goal is empty. Say what the plan is for.")
        self._file.create(new_file(goal, check, intent, deliverables, done))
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
        old, new = self._file.update(lambda plan: rules.claim(plan, id or _first_ready(plan), by or user_name(), now()))
        id = id or _first_ready(old)
        return {"success": True, "atom_id": id, "context": readiness.context(new, id)}

    def resolve(self, id: str, summary: str, artifacts: Iterable[str] = (), *, by: str | None = None) -> Change:
        """Record what an atom came to.

        If another has claimed it, that is refused with `by`. Without, it is a warning, and they get no credit.
        """

        def rule(plan: Plan, name: str) -> Plan:
            return rules.credit(rules.resolve(plan, id, summary, _listed(artifacts), now()), id, name, now())

        return self._finish(id, by, rule)

    def fail(self, id: str, reason: str, *, by: str | None = None) -> Change:
        """Record a failed attempt. In a choice, fall back to the next; elsewhere the third failure stops the plan."""
        return self._finish(id, by, lambda plan, _: rules.fail(plan, id, reason, now()))

    def release(self, id: str, *, by: str | None = None, note: str = "") -> Change:
        """Give a claim back, without counting a failure. Whoever claims the atom next gets the `note`."""
        return self._finish(id, by, lambda plan, name: rules.release(plan, id, note, name, now()))

    def edit(self, id: str, description: str | None = None, depends_on: Iterable[str] | None = None) -> Change:
        """Correct an atom. The history keeps what it was.

        Args:
            id: The atom.
            description: Its new description, or None to keep it.
            depends_on: All its dependencies, or None to keep them. Its descendants gain and lose them with it.

        Example:
            >>> plan.edit("publish", depends_on=["text", "host"])["depends_on"]
            ['text', 'host']
        """
        from thoughtdag.plans.corrections import edit

        if description is None and depends_on is None:
            raise InputError(f"Give {id!r} a new description, new dependencies, or both.")
        needs = None if depends_on is None else _listed(depends_on)
        old, new = self._file.update(lambda plan: edit(plan, id, description, needs, now()))
        atom, change = new.atoms[id], change_between(old, new)
        if needs is not None and (kept := [each for each in atom.depends_on if each not in needs]):
            change["warnings"].append(f"{id!r} also depends on {', '.join(kept)}, as its parent does.")
        if atom.status == "in_progress" and atom != old.atoms[id]:
            change["warnings"].append(f"{atom.claimed_by or 'Someone'} is working on {id!r} as it was before.")
        return {**change, "atom_id": id, "depends_on": list(atom.depends_on)}

    def drop(self, id: str) -> Change:
        """Remove an atom, with all under it. The history keeps their descriptions and results.

        Args:
            id: An atom that is not claimed, and on which none depends. Those on a choice go on waiting for its group.

        Example:
            >>> plan.drop("host")["dropped"]
            ['host', 'cdn', 'vps']
        """
        from thoughtdag.plans.corrections import drop

        old, new = self._file.update(lambda plan: drop(plan, id, now()))
        return {**change_between(old, new), "atom_id": id, "dropped": list(old.shape.subtree(id))}

    def reopen(self, id: str, reason: str) -> Change:
        """Make a resolved atom pending again, with its descendants and all that rested on it.

        Args:
            id: The atom.
            reason: What is wrong. Whoever claims one of these atoms next gets it, with the earlier result.

        Example:
            >>> plan.reopen("text", "The prices are last year's")["reopened"]
            ['text', 'publish']
        """
        from thoughtdag.plans.corrections import reopen

        return {**self._change(lambda plan: reopen(plan, id, reason, now())), "atom_id": id}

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
        return readiness.ready(self.read())

    def show(self) -> dict[str, Any]:
        """The file's sections as JSON, with each atom's state under `states`."""
        document = self._file.document()
        return document.sections() | {"states": readiness.states(document.plan)}

    def shrink(self) -> readiness.Remainder:
        """The open atoms, and the bindings that stand for the rest."""
        return readiness.shrink(self.read())

    def validate(self) -> Validation:
        """Errors and warnings. Raises InputError only if the file is not a plan at all."""
        from thoughtdag.plans.validation import validate

        return validate(self._file)

    def verify(self, **options: "Unpack[RunOptions]") -> Checked:
        """Check the base case, which runs its commands. The file is not changed."""
        from thoughtdag.threads import run_sync

        return run_sync(self.averify(**options))

    async def averify(self, **options: "Unpack[RunOptions]") -> Checked:
        """`verify`, on the current event loop."""
        from thoughtdag.plans.execution.verification import verify_alone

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
        from thoughtdag.plans.execution.runner import run_plan

        return await run_plan(self._file, command, report, options)

    def _change(self, rule: Callable[[Plan], Plan]) -> Change:
        return change_between(*self._file.update(rule))

    def _finish(self, id: str, by: str | None, rule: Callable[[Plan, str], Plan]) -> Change:
        """End a claim by a rule, which also gets the caller's name where that is known."""

        def as_holder(plan: Plan) -> Plan:
            rules.require_holder(plan, id, by)
            return rule(plan, by or own_name(plan.atoms[id]))

        old, new = self._file.update(as_holder)
        return {**change_between(old, new), "atom_id": id, "warnings": [] if by else overruled(old.atoms[id])}


def _first_ready(plan: Plan) -> str:
    rules.require_running(plan)
    states = readiness.states(plan)
    if first := next((id for id, state in states.items() if state == "ready"), None):
        return first
    busy = [id for id, state in states.items() if state == "in progress"]
    raise Refused("No atom is ready. " + (f"In progress: {', '.join(busy)}." if busy else "None is in progress."))


def _listed(names: Iterable[str]) -> list[str]:
    """A lone string is one name, not its letters."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))
