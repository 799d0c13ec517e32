"""`thoughtdag plan` and its subcommands: create, edit and run an AND/OR plan."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thoughtdag.cli import plan_output
from thoughtdag.cli.options import AsJson, text_or_input, with_run_flags
from thoughtdag.cli.output import print_json, show, tell
from thoughtdag.cli.plan_options import Force, Holder, Id, Reason, StateFile, listed, plan_at
from thoughtdag.cli.plan_output import tell_change
from thoughtdag.cli.typer_app import App, example
from thoughtdag.common.strings import counted

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions

app = App()

_STATUS = {"completed": 0, "failed": 1, "paused": 3}


@app.callback(epilog=example('plan init --goal "Ship the release" --check "make test"'))
def plan() -> None:
    """Work through a plan with people and agents. A plan is a graph of small tasks, called atoms."""


@app.with_example('plan init --goal "Ship the release" --check "make test"')
def init(
    goal: Annotated[str, typer.Option(metavar="TEXT", help="What the plan is for.")],
    check: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="A command that succeeds when the goal is met.")
    ] = None,
    intent: Annotated[str, typer.Option(metavar="TEXT", help="Why it is wanted.")] = "",
    deliverables: Annotated[str, typer.Option(metavar="TEXT", help="What is to be handed over.")] = "",
    done: Annotated[str, typer.Option(metavar="TEXT", help="The definition of done, in words.")] = "",
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Start a plan with no atoms."""
    plan = plan_at(state_file)
    change = plan.init(text_or_input(goal), check, intent=intent, deliverables=deliverables, done=done)
    if as_json:
        print_json({**change, "state_file": str(plan.path)})
    else:
        show(f"Started {plan.path}. Add an atom with `thoughtdag plan add ID --description TEXT`.")


@app.with_example('plan add publish --description "Upload the site" --depends-on build,test')
def add(
    id: Id,
    description: Annotated[str, typer.Option(metavar="TEXT", help="What to do; - reads standard input.")],
    depends_on: Annotated[str, typer.Option(metavar="A,B", help="The atoms that must be resolved first.")] = "",
    or_group: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Atoms in one group are alternatives: only one must succeed.")
    ] = None,
    check: Annotated[
        str, typer.Option(metavar="COMMAND", help="A command that must succeed before the atom is resolved.")
    ] = "",
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Add an atom."""
    change = plan_at(state_file).add(id, text_or_input(description), listed(depends_on), or_group, check=check)
    tell_change(f"Added {id}.", change, as_json)


@app.with_example('plan decompose build --children css,js --descriptions "Styles|||Scripts" --reason size')
def decompose(
    id: Id,
    children: Annotated[str, typer.Option(metavar="A,B", help="The new atoms' ids.")],
    descriptions: Annotated[str, typer.Option(metavar="a|||b", help="One for each child, with ||| between them.")],
    reason: Reason,
    or_group: Annotated[str, typer.Option(metavar="GROUP", help="Make the children alternatives.")] = "",
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Split an atom into children. It resolves by itself when they have."""
    from thoughtdag.errors import Refused
    from thoughtdag.plans import Part

    ids, texts = listed(children), [text.strip() for text in text_or_input(descriptions).split("|||")]
    if len(ids) != len(texts):
        counts = f"--children gives {counted(len(ids), 'id')}, and --descriptions {counted(len(texts), 'description')}"
        raise Refused(f"{counts}. Put commas between ids, and ||| between descriptions.")
    parts = [Part(child, text, or_group=or_group) for child, text in zip(ids, texts, strict=True)]
    tell_change(f"Split {id} into {', '.join(ids)}.", plan_at(state_file).decompose(id, parts, reason), as_json)


@app.with_example("plan ready --json")
def ready(state_file: StateFile = None, as_json: AsJson = False) -> None:
    """List the atoms that can be worked on now."""
    from thoughtdag.plans.results import FINISHED, ready_report

    plan = plan_at(state_file).read()
    report = ready_report(plan)
    if as_json:
        print_json({key: value for key, value in report.items() if value is not None})
        return
    plan_output.tell_ready(plan, report["ready"])
    if report["stopped"]:
        tell(f"The plan is stopped: {report['stopped']}.")
    elif not report["ready"]:
        tell(FINISHED if "finished" in report else "No atom is ready.")


@app.with_example("plan claim --by builder --json")
def claim(
    id: Annotated[str | None, typer.Argument(metavar="ID", help="Default: the first that is ready.")] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who takes it. Default: your user name.")] = None,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Take a ready atom, so that nobody else does. This prints what you need to work on it."""
    (print_json if as_json else plan_output.tell_claim)(plan_at(state_file).claim(id, by))


@app.with_example('plan resolve build --summary "14 pages" --artifacts public/index.html')
def resolve(
    id: Id,
    summary: Annotated[str, typer.Option(metavar="TEXT", help="What later atoms need; - reads standard input.")],
    artifacts: Annotated[str, typer.Option(metavar="a,b", help="The files that it made.")] = "",
    by: Holder = None,
    force: Force = False,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Record that an atom is done. If it has a check, that is run first."""
    change = plan_at(state_file).resolve(id, text_or_input(summary), listed(artifacts), by=by, force=force)
    tell_change(f"Resolved {id}.", change, as_json)


@app.with_example('plan fail use-cdn --reason "The account has no quota"')
def fail(
    id: Id,
    reason: Reason,
    by: Holder = None,
    force: Force = False,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Record a failed attempt. The plan falls back to an alternative, if there is one."""
    tell_change(f"Failed {id}.", plan_at(state_file).fail(id, text_or_input(reason), by=by, force=force), as_json)


@app.with_example('plan release build --note "The styles are done"')
def release(
    id: Id,
    note: Annotated[str, typer.Option(metavar="TEXT", help="A note for the next worker; - reads standard input.")] = "",
    by: Holder = None,
    force: Force = False,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Give a claim back, without counting a failure."""
    tell_change(
        f"Released {id}.", plan_at(state_file).release(id, by=by, note=text_or_input(note), force=force), as_json
    )


@app.with_example("plan edit publish --depends-on build,test")
def edit(
    id: Id,
    description: Annotated[str | None, typer.Option(metavar="TEXT", help="What to do; - reads standard input.")] = None,
    depends_on: Annotated[str | None, typer.Option(metavar="A,B", help='All its dependencies; "" for none.')] = None,
    check: Annotated[str | None, typer.Option(metavar="COMMAND", help='Its own check; "" for none.')] = None,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Correct an atom's description, dependencies or check."""
    needs = None if depends_on is None else listed(depends_on)
    change = plan_at(state_file).edit(id, description and text_or_input(description), needs, check=check)
    tell_change(f"Edited {id}.", change, as_json)


@app.with_example("plan drop use-cdn")
def drop(id: Id, state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Remove an atom that nothing depends on, with its children."""
    tell_change(f"Dropped {id}.", plan_at(state_file).drop(id), as_json)


@app.with_example('plan reopen build --reason "Two pages are missing"')
def reopen(id: Id, reason: Reason, state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Make a resolved atom pending again. So is all the work that depended on it."""
    tell_change(f"Reopened {id}.", plan_at(state_file).reopen(id, text_or_input(reason)), as_json)


@app.with_example('plan switch hosting use-cdn --reason "The quota was raised"')
def switch(
    group: Annotated[str, typer.Argument(metavar="GROUP", help="The OR group.")],
    id: Id,
    reason: Reason,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Select another alternative. Work that depended on the old one is reopened."""
    tell_change(f"Selected {id} in {group}.", plan_at(state_file).switch(group, id, reason), as_json)


@app.with_example("plan show", name="show")
def show_plan(
    id: Annotated[str | None, typer.Argument(metavar="ID", help="Show this atom alone, in full.")] = None,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Draw the plan, or show one atom in full."""
    if as_json:
        print_json(plan_at(state_file).show(id))
        return
    if id is not None:
        plan_output.tell_atom(plan_at(state_file).show(id))
        return
    from thoughtdag.views.terminal.plans import PlanView

    show(PlanView(plan_at(state_file).read()))


@app.with_example("plan shrink")
def shrink(state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Show the open atoms, and summaries of the finished ones."""
    (print_json if as_json else plan_output.tell_remainder)(plan_at(state_file).shrink())


@app.with_example("plan validate --state-file plan.md")
def validate(state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Check the state file after an edit by hand. No command is run."""
    plan = plan_at(state_file)
    found = plan.validate()
    if as_json:
        print_json({"success": found["valid"], **found})
    else:
        show(*(f"Error: {error}" for error in found["errors"]), *(f"Warning: {each}" for each in found["warnings"]))
        if unread := found.get("unread_keys"):
            show(f"Kept, with no effect: {', '.join(unread)}.")
        show(f"{plan.path} is {'valid' if found['valid'] else 'not valid'}.")
    raise typer.Exit(0 if found["valid"] else 1)


@app.with_example("plan verify")
@with_run_flags
def verify(options: "RunOptions", state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Check whether the goal is met. This runs the commands that the file names."""
    from thoughtdag.cli.progress import watched

    with watched(options) as watching:
        result = plan_at(state_file).verify(**watching)
    if as_json:
        print_json({"success": result.passed, "passed": result.passed, "checks": result.to_json()["checks"]})
    else:
        plan_output.tell_checks(result)
        show(f"The base case {'passes' if result.passed else 'fails'}.")
    raise typer.Exit(0 if result.passed else 1)


@app.with_example('plan run --exec "python worker.py"')
@with_run_flags
def run(
    options: "RunOptions",
    command: Annotated[
        str | None,
        typer.Option(
            "--exec",
            metavar="COMMAND",
            help="The worker, which gets each claim as JSON on standard input, and --timeout seconds (default 1800) "
            "for it. Default: the model.",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Atoms at once. Default: the file's max_parallel_agents.")
    ] = None,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Have a worker do each atom, then check the goal. Running again resumes."""
    from thoughtdag.cli.progress import watched

    started = time.monotonic()
    with watched(options) as watching:
        outcome = plan_at(state_file).run(command, workers=workers, report=tell, **watching)
    if as_json:
        print_json(outcome.to_json())
    else:
        plan_output.tell_outcome(outcome, time.monotonic() - started)
    raise typer.Exit(_STATUS[outcome.ending])


@app.with_example('plan stop --reason "The goal has changed"')
def stop(reason: Reason = "a stop was requested", state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Allow no new claims. A run lets its workers finish, and ends."""
    tell_change("No atom can be claimed until `thoughtdag plan resume`.", plan_at(state_file).stop(reason), as_json)


@app.with_example("plan resume")
def resume(state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Restart a stopped plan."""
    tell_change("Atoms can be claimed.", plan_at(state_file).resume(), as_json)


@app.with_example("plan skill -o .claude/skills/thoughtdag-plan")
def skill(
    folder: Annotated[Path, typer.Option("-o", "--output", metavar="FOLDER", help="Where to write SKILL.md.")],
    as_json: AsJson = False,
) -> None:
    """Write a skill that teaches a coding agent to work a plan."""
    from importlib.resources import files

    from thoughtdag.errors import InputError, Refused

    text, path = (files("thoughtdag.plans") / "SKILL.md").read_bytes(), folder / "SKILL.md"
    try:
        if path.exists() and path.read_bytes() != text:
            raise Refused(f"{path} exists, with other contents. Delete it, or give another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    if as_json:
        print_json({"success": True, "path": str(path)})
    else:
        show(f"Wrote {path}.")
