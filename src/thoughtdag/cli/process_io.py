"""Flag parsing and output for the `process` subcommands. A number keeps its spelling in both."""

from typing import TYPE_CHECKING, Any

from thoughtdag.cli.output import show, store_flag
from thoughtdag.errors import InputError

if TYPE_CHECKING:
    from thoughtdag.processes import Event, Status
    from thoughtdag.processes.elements import Element


def read_output(text: str, element: "Element | None") -> Any:
    """Parse `--output` as JSON. The name of an option needs no quotes."""
    from thoughtdag.processes.numbers import loads

    is_choice = element and (element.type == "decision" or (element.output and element.output.type == "choice"))
    try:
        return text if text in getattr(element and element.work, "options", ()) else loads(text)
    except ValueError as error:
        if is_choice:
            return text
        raise InputError(f"--output is not JSON: {error}. Text needs quotes, as in '\"text\"'.") from error


def read_variables(pairs: list[str] | None) -> dict[str, Any]:
    from thoughtdag.processes.numbers import json_or_text

    variables: dict[str, Any] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        *outer, last = path = name.strip().split(".")
        if not equals or not all(path):
            raise InputError(f"--var takes NAME=VALUE, not {pair!r}.")
        holder = variables
        for key in outer:
            if not isinstance(holder := holder.setdefault(key, {}), dict):
                raise InputError(f"--var {name} cannot be set, since {key} is not an object.")
        holder[last] = json_or_text(value)
    return variables


def show_status(status: "Status", store: object, as_json: bool) -> None:
    from thoughtdag.views.terminal.processes import status_view

    print_json(status.to_json()) if as_json else show(*status_view(status, store_flag(store)))


def show_answer(run: str, event: "Event", store: object, as_json: bool) -> None:
    from thoughtdag.engine.runtime.subprocesses import join_command

    if as_json:
        print_json({"success": True, "run": run} | event.to_json())
    else:
        show(
            f"{event.node}: {event.event} by {event.by}.",
            f"To go on: thoughtdag process resume {join_command(run)}{store_flag(store)}",
        )


def print_json(document: Any) -> None:
    from thoughtdag.processes.numbers import dumps

    print(dumps(document, indent=2))
