"""The root command, and the one place where an error becomes a message and an exit status."""

import importlib
import itertools
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer

from thoughtdag import __version__
from thoughtdag.cli import commands
from thoughtdag.cli.output import ignoring_broken_pipe, print_json, store_flag, tell
from thoughtdag.cli.typer_app import CommandGroup, example
from thoughtdag.errors import Paused, ThoughtdagError, describe_exception

INTERRUPTED = 130
_FIRST = (
    *("audit", "compare", "view", "export", "probe", "annotate"),
    *("solve", "eval", "tune", "run", "runs", "why", "revise", "plan", "process", "mcp"),
)


class _Commands(CommandGroup):
    """Imports a command when it is named, so that each starts as quickly as it can."""

    def list_commands(self, ctx: Any) -> list[str]:
        names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
        return sorted(names, key=lambda name: _FIRST.index(name) if name in _FIRST else len(_FIRST))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.list_commands(ctx):
            self.commands = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}  # to suggest one
            return None
        command = typer.main.get_command(importlib.import_module(f"{commands.__name__}.{cmd_name}").app)
        command.name = cmd_name
        return command


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"thoughtdag {__version__}")
        raise typer.Exit


@app.callback(epilog=example('solve "A crate holds 4 rows of 6 jars. 5 break. How many are left?"'))
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A language model's reasoning as a graph that you can run, check and resume."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    sys.stdout, sys.stderr = ignoring_broken_pipe(sys.stdout), ignoring_broken_pipe(sys.stderr)
    try:
        status = _dispatch([*arguments, "--help"] if arguments in ([], ["plan"], ["process"]) else arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _fail(arguments, "Interrupted. What was recorded is kept; run again to resume.", INTERRUPTED)
    except ThoughtdagError as error:
        status = _fail(arguments, str(error), error.exit_status, error.details)
    except Exception as error:
        if hasattr(error, "format_message"):  # Typer's own usage errors
            command = getattr(getattr(error, "ctx", None), "command_path", "thoughtdag")
            status = _fail(arguments, f"{error.format_message()} See `{command} --help`.", 2)
        elif os.environ.get("THOUGHTDAG_DEBUG"):
            raise
        else:
            status = _fail(arguments, f"{describe_exception(error)}. THOUGHTDAG_DEBUG=1 shows the traceback.", 1)
    sys.exit(status)


def _dispatch(arguments: list[str]) -> int:
    command = typer.main.get_command(app)
    try:
        with command.make_context("thoughtdag", list(arguments)) as context:
            command.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    return 0


def _fail(arguments: list[str], message: str, status: int, details: dict[str, Any] | None = None) -> int:
    if "--json" in arguments:
        print_json({"success": False, "error": message, **(details or {})})
    else:
        tell(message if status > 2 else f"Error: {message}")
        if status == Paused.exit_status and (run := (details or {}).get("run")) and run not in message:
            tell(f"To see how far it has come: thoughtdag view {run}{store_flag(_store_in(arguments))}")
    return status


def _store_in(arguments: list[str]) -> str | None:
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--store=") else [word])]
    return next((value for flag, value in reversed(list(itertools.pairwise(words))) if flag == "--store"), None)
