"""The arguments that the `plan` commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from thoughtdag.plans import PlanFile

StateFile = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        help="Default: $THOUGHTDAG_STATE_FILE, or .claude/aot-loop-state.md if it exists, or aot-state.md.",
    ),
]
Id = Annotated[str, typer.Argument(metavar="ID", help="The atom.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the file.")]
Holder = Annotated[str | None, typer.Option(metavar="NAME", help="The name on your claim. Default: your user name.")]
Force = Annotated[bool, typer.Option("--force", help="End the claim even if it is someone else's.")]


def plan_at(state_file: str | None) -> "PlanFile":
    from thoughtdag.plans import PlanFile

    return PlanFile(state_file)


def listed(names: str) -> list[str]:
    return [each.strip() for each in names.split(",") if each.strip()]
