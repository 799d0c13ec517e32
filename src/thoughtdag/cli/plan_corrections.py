"""The `plan` subcommands that undo or correct: release, edit, drop, reopen and switch."""

from typing import Annotated

import typer

from thoughtdag.cli.options import AsJson, text_or_input
from thoughtdag.cli.plan_options import Force, Holder, Id, Reason, StateFile, listed, plan_at
from thoughtdag.cli.plan_output import tell_change


def release(
    id: Id,
    note: Annotated[str, typer.Option(metavar="TEXT", help="For whoever claims it next; - reads standard input.")] = "",
    by: Holder = None,
    force: Force = False,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Give a claim back, without counting a failure."""
    tell_change(
        f"Released {id}.", plan_at(state_file).release(id, by=by, note=text_or_input(note), force=force), as_json
    )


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


def drop(id: Id, state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Remove an atom that nothing depends on, with its children."""
    tell_change(f"Dropped {id}.", plan_at(state_file).drop(id), as_json)


def reopen(id: Id, reason: Reason, state_file: StateFile = None, as_json: AsJson = False) -> None:
    """Make a resolved atom pending again, with all that rested on it."""
    tell_change(f"Reopened {id}.", plan_at(state_file).reopen(id, text_or_input(reason)), as_json)


def switch(
    group: Annotated[str, typer.Argument(metavar="GROUP", help="The OR group.")],
    id: Id,
    reason: Reason,
    state_file: StateFile = None,
    as_json: AsJson = False,
) -> None:
    """Select another alternative, and reopen what rested on the old one."""
    tell_change(f"Selected {id} in {group}.", plan_at(state_file).switch(group, id, reason), as_json)
