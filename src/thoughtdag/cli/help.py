"""The `--help` formatter. It fits a terminal of any width, and never wraps the example, so that it can be copied."""

import shutil
import textwrap
from collections.abc import Iterator
from typing import Any

_WIDEST = 100
_NARROW = 70
"""Below so many columns, each description goes under its name."""


def help_text(command: Any, context: Any) -> str:
    width = max(20, min(_WIDEST, shutil.get_terminal_size().columns - 1))
    parameters = [each for each in command.get_params(context) if not each.hidden]
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    sections = {"Arguments": [(each.metavar, each.help) for each in arguments], "Commands": [], "Options": []}
    for option in parameters:
        if option not in arguments:
            panel = option.rich_help_panel if isinstance(option.rich_help_panel, str) else "Options"
            sections.setdefault(panel, []).append((_spelling(option), _meaning(option)))
    if hasattr(command, "list_commands"):
        sections["Commands"] = [(n, command.get_command(context, n).help) for n in command.list_commands(context)]

    usage = [f"Usage: {context.command_path}", *["COMMAND"] * bool(sections["Commands"])]
    usage += [each.metavar if each.required else f"[{each.metavar}]" for each in arguments]
    usage += [_spelling(each) for each in parameters if each.required and each not in arguments]
    lines = [*_wrapped(" ".join([*usage, "[OPTIONS]"]), width, "", "    "), "", *_wrapped(command.help, width)]
    for title, rows in sections.items():
        lines += ["", f"{title}:", *_columns(rows, width)] if rows else []
    return "\n".join([*lines, "", command.epilog])


def _spelling(option: Any) -> str:
    return ", ".join(sorted(option.opts, key=len)) + ("" if option.is_flag else f" {option.metavar}")


def _meaning(option: Any) -> str:
    has_default = not option.is_flag and option.default not in (None, "")
    return f"{option.help} Default: {option.default}." if has_default else str(option.help)


def _columns(rows: list[tuple[str, str]], width: int) -> Iterator[str]:
    margin = 4 + max(len(name) for name, _ in rows)
    for name, meaning in rows:
        if width < _NARROW:
            yield from (f"  {name}", *_wrapped(meaning, width, " " * 6, " " * 6))
        else:
            yield from _wrapped(meaning, width, f"  {name}".ljust(margin), " " * margin)


def _wrapped(text: str, width: int, first: str = "", others: str = "") -> list[str]:
    return textwrap.wrap(text, width, initial_indent=first, subsequent_indent=others, break_on_hyphens=False)
