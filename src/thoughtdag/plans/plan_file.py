"""`PlanFile`: the public interface to a plan, with one method for each operation on its state file."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from thoughtdag.errors import InputError, Refused
from thoughtdag.plans import briefings, readiness, rules
from thoughtdag.plans.atoms import Atom, Part
from thoughtdag.plans.claimants import as_holder, is_anothers, user_name
from thoughtdag.plans.plan import Plan
from thoughtdag.plans.results import Change, Checked, Claim, Finished, Outcome, Validation, change_between
from thoughtdag.plans.storage import file_access
from thoughtdag.plans.storage.document import new_file
from thoughtdag.plans.storage.state_file import StateFile, now

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions


class PlanFile:
    """A plan on disk: an AND/OR graph of small tasks, called atoms, that people and agents work through.

    Any number of threads and processes may share the file, and each call reads its current state. A change that
    breaks the plan's rules raises `Refused`, and an unreadable file `InputError`. Neither changes anything.

    Args:
        path: The state file. By default $THOUGHTDAG_STATE_FILE, or `.claude/aot-loop-state.md` where that exists,
            or `aot-state.md`.

    Example:
        >>> plan = PlanFile("site.md")
        >>> _ = plan.init("Publish the site"), plan.add("text", "Write the text")
        >>> _ = plan.add("publish", "Upload the pages", depends_on=["text"])
        >>> plan.resolve("text", "Three pages are written")["ready"]
        ['publish']
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = Path(path).expanduser() if path else file_access.default_path()
        self._file = StateFile(self.path)

    def init(
        self, goal: str, check: str | None = None, *, intent: str = "", deliverables: str = "", done: str = ""
    ) -> Change:
        """Create the file, with a goal and no atoms.

        Args:
            goal: What the plan is for.
            check: The base case: a shell command that succeeds when the goal is met.
            intent: Why it is wanted. Each claim carries this and the next two.
            deliverables: What is to be handed over.
            done: The definition of done, in words.

        Returns:
            An empty change.

        Raises:
            Refused: The file exists and is not empty.
            InputError: The goal is empty.

        Example:
            >>> PlanFile("site.md").init("Publish the site", "test -e public/index.html")["success"]
            True
        """
        if not goal.strip():
            raise InputError("The goal is empty. Say what the plan is for.")
        self._file.create(new_file(goal, check, intent, deliverables, done))
        return change_between(Plan(), Plan())

    def add(
        self, id: str, description: str, depends_on: Iterable[str] = (), or_group: str | None = None, *, check: str = ""
    ) -> Change:
        """Add an atom.

        Args:
            id: Its name, unique in the plan.
            description: The task.
            depends_on: The atoms that must be resolved first.
            or_group: The OR group in which it is one alternative. A group's first alternative is selected.
            check: A shell command that must succeed before the atom is resolved.

        Returns:
            The change, with `atom_id` and `depends_on`.

        Raises:
            Refused: The id is invalid or taken, a dependency is unknown, or there would be a cycle.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site")
            >>> plan.add("text", "Write the text")["ready"]
            ['text']
        """
        needs = _listed(depends_on)

        def rule(plan: Plan) -> Plan:
            added = rules.add(plan, id, description, needs, or_group or "", now())
            return rules.with_check(added, id, check.strip())

        return {**self._change(rule), "atom_id": id, "depends_on": needs}

    def decompose(self, id: str, parts: Sequence[Part], reason: str = "") -> Change:
        """Split an atom into smaller ones. It resolves automatically once they have.

        Args:
            id: An atom that is not resolved. Any claim on it ends.
            parts: Its children, which inherit its dependencies.
            reason: Why it is split, for the record.

        Returns:
            The change, with `parent`, `children` and `inherited_deps`.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site"), plan.add("text", "Write the text")
            >>> plan.decompose("text", [Part("home", "The home page"), Part("faq", "The FAQ")])["ready"]
            ['home', 'faq']
        """
        old, new = self._file.update(lambda plan: rules.decompose(plan, id, parts, reason, now()))
        children, inherited = [part.id for part in parts], list(new.atoms[id].depends_on)
        return {**change_between(old, new), "parent": id, "children": children, "inherited_deps": inherited}

    def claim(self, id: str | None = None, by: str | None = None) -> Claim:
        """Reserve a ready atom, so that nobody else works on it. Of several callers at once, one succeeds.

        Args:
            id: The atom. By default, the first that is ready.
            by: The claimant's name. By default, the login name.

        Returns:
            The atom's id, and the context needed to work on it.

        Raises:
            Refused: The atom is claimed or not ready, no atom is ready, or the plan is stopped or finished.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site"), plan.add("text", "Write the text")
            >>> plan.claim(by="ana")["atom_id"]
            'text'
        """
        old, new = self._file.update(lambda plan: rules.claim(plan, id or _first_ready(plan), by or user_name(), now()))
        id = id or _first_ready(old)
        return {"success": True, "atom_id": id, "context": briefings.context(new, id)}

    def resolve(
        self, id: str, summary: str, artifacts: Iterable[str] = (), *, by: str | None = None, force: bool = False
    ) -> Change:
        """Mark an atom as done, and record its result. If the atom has a check, that is run first and must succeed.

        Args:
            id: An atom that is ready or claimed.
            summary: The result, which the atoms that depend on it receive.
            artifacts: The paths of the files that were made.
            by: The caller's name, by default the login name. Someone else's claim makes the call fail.
            force: End someone else's claim instead. This does not skip the check.

        Returns:
            The change. Its `resolved` includes the parents that this completes.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site"), plan.add("text", "Write the text")
            >>> plan.resolve("text", "One page is written", ["index.html"])["resolved"]
            ['text']
        """

        def rule(plan: Plan, name: str) -> Plan:
            return rules.credit(rules.resolve(plan, id, summary, _listed(artifacts), now()), id, name, now())

        # The check may be slow, so it runs outside the lock, and only for a change that would be accepted.
        if (atom := (plan := self.read()).atom(id)).check_command:
            as_holder(plan, id, by, force, rule)
            _require_check(atom)
        return self._finish(id, by, force, rule)

    def fail(self, id: str, reason: str, *, by: str | None = None, force: bool = False) -> Change:
        """Record a failed attempt at an atom.

        Inside an alternative, the whole alternative fails and the next is selected. Any other atom becomes ready
        again, and its third failure stops the plan.

        Args:
            id: The atom.
            reason: What went wrong. Whoever tries next receives it.
            by, force: As for `resolve`.

        Returns:
            The change. Its `switched` has any new selection.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site")
            >>> _ = plan.add("cdn", "Use a CDN", or_group="host"), plan.add("vps", "Rent a server", or_group="host")
            >>> plan.fail("cdn", "Too costly")["switched"]
            {'host': 'vps'}
        """
        return self._finish(id, by, force, lambda plan, _: rules.fail(plan, id, reason, now()))

    def release(self, id: str, *, by: str | None = None, note: str = "", force: bool = False) -> Change:
        """Give up a claim, without counting a failure.

        Args:
            id: A claimed atom.
            by, force: As for `resolve`.
            note: A message for whoever claims the atom next.

        Returns:
            The change.
        """
        return self._finish(id, by, force, lambda plan, name: rules.release(plan, id, note, name, now()))

    def edit(
        self,
        id: str,
        description: str | None = None,
        depends_on: Iterable[str] | None = None,
        *,
        check: str | None = None,
    ) -> Change:
        """Change an atom's description, dependencies or check. The history keeps the old ones.

        Args:
            id: The atom.
            description: Its new description, or None to keep it.
            depends_on: All its dependencies, or None to keep them. Its descendants gain and lose them with it.
            check: Its new check, "" for none, or None to keep it.

        Returns:
            The change, with `atom_id` and `depends_on`.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site"), plan.add("text", "Write it"), plan.add("publish", "Upload it")
            >>> plan.edit("publish", depends_on=["text"])["ready"]
            ['text']
        """
        from thoughtdag.plans.corrections import edit

        if description is None and depends_on is None and check is None:
            raise InputError(f"Give {id!r} a new description, new dependencies or a new check.")
        needs = None if depends_on is None else _listed(depends_on)

        def rule(plan: Plan) -> Plan:
            checked = plan if check is None else rules.with_check(plan, id, check.strip(), now())
            return edit(checked, id, description, needs, now())

        old, new = self._file.update(rule)
        atom, change = new.atoms[id], change_between(old, new)
        if needs is not None and (kept := [each for each in atom.depends_on if each not in needs]):
            change["warnings"].append(f"{id!r} also depends on {', '.join(kept)}, as its parent does.")
        if atom.status == "in_progress" and atom != old.atoms[id]:
            change["warnings"].append(f"{atom.claimed_by or 'Someone'} is working on {id!r} as it was before.")
        return {**change, "atom_id": id, "depends_on": list(atom.depends_on)}

    def drop(self, id: str) -> Change:
        """Remove an atom and its descendants. The history keeps their descriptions and results.

        Args:
            id: An atom that is not claimed, and on which none depends. If it is one of several alternatives, the
                atoms that depend on it go on waiting for its group.

        Returns:
            The change, with the removed ids in `dropped`.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site"), plan.add("logo", "Draw a logo")
            >>> plan.drop("logo")["dropped"]
            ['logo']
        """
        from thoughtdag.plans.corrections import drop

        old, new = self._file.update(lambda plan: drop(plan, id, now()))
        return {**change_between(old, new), "atom_id": id, "dropped": list(old.shape.subtree(id))}

    def reopen(self, id: str, reason: str) -> Change:
        """Make a resolved atom pending again, with its descendants and all that depended on it.

        Args:
            id: The atom.
            reason: What is wrong. Whoever claims one of these atoms next gets it, with the earlier result.

        Returns:
            The change, with those atoms in `reopened`.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site"), plan.add("text", "Write it"), plan.resolve("text", "Written")
            >>> plan.reopen("text", "The prices are last year's")["reopened"]
            ['text']
        """
        from thoughtdag.plans.corrections import reopen

        return {**self._change(lambda plan: reopen(plan, id, reason, now())), "atom_id": id}

    def switch(self, group: str, choice: str, reason: str = "") -> Change:
        """Select another alternative in an OR group, and reopen the work that depended on the old one.

        Args:
            group: The group's name.
            choice: The alternative to select, which may be one that failed.
            reason: Why, for the record.

        Returns:
            The change, with `or_group` and `selected`.
        """
        change = self._change(lambda plan: rules.switch(plan, group, choice, reason, now()))
        return {**change, "or_group": group, "selected": choice}

    def stop(self, reason: str = "a stop was requested") -> Change:
        """Allow no new claims until `resume`. A run in progress lets its workers finish, and ends.

        Args:
            reason: Why. Anyone who tries to claim sees it.

        Returns:
            The change, with the reason in `stopped`.
        """
        return self._change(lambda plan: rules.stop(plan, reason))

    def resume(self) -> Change:
        """Allow claims again in a stopped plan. Refused while a needed OR group has no alternative left."""
        return self._change(rules.resume)

    def read(self) -> Plan:
        """A snapshot of the plan. Changing it does not change the file."""
        return self._file.document().plan.draft()

    def ready(self) -> list[str]:
        """The ids of the atoms that can be worked on now, in the file's order."""
        return readiness.ready(self.read())

    def show(self, id: str | None = None) -> dict[str, Any]:
        """The plan, or one atom, as JSON. Nothing in it is cut short.

        Args:
            id: An atom. By default, the whole plan.

        Returns:
            The file's sections, with each atom's state under `states`. For one atom, its fields with its `state`,
            `summary`, `artifacts` and `history`.
        """
        document = self._file.document()
        if id is None:
            return document.sections() | {"states": readiness.states(document.plan)}
        return briefings.all_about(document.plan, id)

    def shrink(self) -> briefings.Remainder:
        """The remaining problem: the `goal`, the open `atoms`, and the results so far in `bindings`."""
        return briefings.shrink(self.read())

    def validate(self) -> Validation:
        """Check the file: `valid`, `errors` and `warnings`. Raises `InputError` only if it is not a plan at all."""
        from thoughtdag.plans.validation import validate

        return validate(self._file)

    def verify(self, **options: "Unpack[RunOptions]") -> Checked:
        """Check whether the goal is met, by running the checks of the base case. The file is not changed.

        A plan without a base case passes if it has atoms, and all that it needs are resolved.

        Args:
            options: The options of a run. The model judges checks of the types `assertion` and `quality`.

        Returns:
            The overall result, with each check's result in `checks`.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Publish the site", check="test -e public/index.html")
            >>> plan.verify().passed
            False
        """
        from thoughtdag.common.threads import run_sync

        return run_sync(self.averify(**options))

    async def averify(self, **options: "Unpack[RunOptions]") -> Checked:
        """The async form of `verify`.

        Args:
            options: As for `verify`.

        Returns:
            The overall result.
        """
        from thoughtdag.plans.execution.verification import verify_alone

        return await verify_alone(self._file.real_path, self._file.document(), options)

    def run(
        self,
        command: str | None = None,
        *,
        workers: int | None = None,
        report: Callable[[str], object] | None = None,
        **options: "Unpack[RunOptions]",
    ) -> Outcome:
        """Have a command or the model work on each atom as it becomes ready, then check the base case.

        Calling it again resumes the work.

        Args:
            command: A shell command that gets a `Claim` as JSON on standard input, and prints the result. Without
                one, the model does the work.
            workers: How many atoms to work on at once. By default, the file's `max_parallel_agents`.
            report: Called with a line of text for each event, such as an atom starting or failing.
            options: The options of a run. With a command, `timeout` is the limit on one atom.

        Returns:
            How the run ended, and why.

        Raises:
            InputError: The command cannot be run, or the base case is malformed.
            Paused: The model's budget is spent.

        Example:
            >>> plan = PlanFile("site.md")
            >>> _ = plan.init("Name the site"), plan.add("name", "Think of a name")
            >>> plan.run(model=lambda text: "Daily Bread").plan.bindings["name"].summary
            'Daily Bread'
        """
        from thoughtdag.common.threads import run_sync

        return run_sync(self.arun(command, workers=workers, report=report, **options))

    async def arun(
        self,
        command: str | None = None,
        *,
        workers: int | None = None,
        report: Callable[[str], object] | None = None,
        **options: "Unpack[RunOptions]",
    ) -> Outcome:
        """The async form of `run`.

        Args:
            command, workers, report, options: As for `run`.

        Returns:
            How the run ended, and why.
        """
        from thoughtdag.plans.execution.runner import run_plan

        return await run_plan(self._file, command, workers, report, options)

    def _change(self, rule: Callable[[Plan], Plan]) -> Change:
        return change_between(*self._file.update(rule))

    def _finish(self, id: str, by: str | None, force: bool, rule: Callable[[Plan, str], Plan]) -> Change:
        old, new = self._file.update(lambda plan: as_holder(plan, id, by, force, rule))
        atom = old.atoms[id]
        warnings = [f"This ended the claim of {atom.claimed_by} on {id!r}."] if is_anothers(atom, by) else []
        return {**change_between(old, new), "atom_id": id, "warnings": warnings}


def _require_check(atom: Atom) -> None:
    from thoughtdag.common.threads import run_sync
    from thoughtdag.plans.execution.shell import why_check_fails

    if why := run_sync(why_check_fails(atom)):
        raise Refused(f"{atom.id!r} is not resolved: {why}")


def _first_ready(plan: Plan) -> str:
    if readiness.is_finished(plan) and not readiness.why_stopped(plan):
        raise Finished
    rules.require_running(plan)
    states = readiness.states(plan)
    if first := next((id for id, state in states.items() if state == "ready"), None):
        return first
    busy = [id for id, state in states.items() if state == "in progress"]
    raise Refused("No atom is ready. " + (f"In progress: {', '.join(busy)}." if busy else "None is in progress."))


def _listed(names: Iterable[str]) -> list[str]:
    """A lone string is one name, not its letters."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))
