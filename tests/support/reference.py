"""docs/reference.md, made from the docstrings of the public surface."""

import inspect
import re
import textwrap
import typing

from support.places import ROOT
from support.surface import MODULES, RUN_OPTIONS, commands, flags, line, members, own_parameters, public_objects

PAGE = ROOT / "docs" / "reference.md"

_INTRODUCTION = """# Reference

This is the whole public surface, as `help()` shows it. A program that uses only what is listed here keeps working in
every later release; any other module or attribute may change. `name=` is optional, and `**options` are the
[options of a run](python.md#a-first-flow). A class is listed with arguments if it is for you to build.
The examples take the public names as imported. Types are in the code, and each command's `--help` explains its flags.
"""
_SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises|Example):\n", re.MULTILINE)


def sections(found):
    """A docstring's parts by their headings. The opening has none."""
    opening, *rest = _SECTION.split(inspect.cleandoc(found.__doc__ or ""))
    return {"": opening.strip()} | {name: textwrap.dedent(text).strip() for name, text in _pairs(rest)}


def _pairs(items):
    return zip(items[::2], items[1::2], strict=True)


def explained(found):
    """The arguments and attributes that a docstring lists."""
    listed = [keys for part in ("Args", "Attributes") for keys, _ in entries(sections(found).get(part, ""))]
    return {key.lstrip("*") for keys in listed for key in keys.split(", ")}


def entries(section):
    """The `name: text` items of a section, each on one line."""
    return [" ".join(item.split()).partition(": ")[::2] for item in re.split(r"\n(?=\S)", section) if item]


def page():
    parts, listed = [_INTRODUCTION], set()
    for module, objects in public_objects():
        parts.append(f"## {f'`{module}`' if module in MODULES else module.capitalize()}\n")
        if module not in MODULES:
            parts.append("These have no public name to import. Results hold them, and their members are public.\n")
        shown = {
            name: each
            for name, each in objects.items()
            if inspect.isfunction(each) or (inspect.isclass(each) and each is not typing.Any)
        }
        for name in sorted(shown, key=lambda name: (name[0].isupper(), name)):
            if shown[name] not in listed:
                parts += _entry(name, shown[name], set(shown.values()))
        listed |= set(shown.values())
        if aliases := [f"`{name}`" for name in objects if name not in shown]:
            parts.append(f"For annotations: {', '.join(aliases)}.\n")
    rows = [f"| `{path}` | {_flag_list(command)} |" for path, command in commands() if flags(command) != ["/", "*"]]
    parts.append("## Commands\n\n[Commands](commands.md) has what they share, such as the *run flags*.\n")
    parts.append("\n".join(["| command | arguments and flags |", "| --- | --- |", *rows, ""]))
    parts.append("The [strategies with their settings](strategies.md) and the [MCP tools](mcp.md) are public too.\n")
    return "\n".join(parts)


def _entry(name, found, beside):
    told, taken = sections(found), own_parameters(name, found)
    yield f"### {name}\n"
    yield f"{_spelled(name, taken)}\n\n{told['']}\n" if taken is not None else f"{told['']}\n"
    items = [f"- `{key}`: {text}" for part in ("Args", "Attributes") for key, text in entries(told.get(part, ""))]
    items += [f"- {part}: {' '.join(told[part].split())}" for part in ("Returns", "Yields") if part in told]
    items += [f"- Raises `{key}`: {text}" for key, text in entries(told.get("Raises", ""))]
    if inspect.isclass(found):
        bases = [base for base in found.__mro__[1:] if base in beside]
        for member, parameters in members(found, bases):
            if member not in explained(found):
                items.append(f"- {_spelled(member, parameters)}: {_summary(getattr(found, member, None))}")
        items += [f"- All that `{bases[0].__name__}` has."] if bases else []
    if items:
        yield "\n".join(items) + "\n"
    if "Example" in told:
        yield f"```pycon\n{told['Example']}\n```\n"


def _summary(member):
    return " ".join(sections(member)[""].partition("\n\n")[0].split())


def _spelled(name, taken):
    if taken and set(RUN_OPTIONS) <= set(taken):
        taken = [word for word in taken if word not in RUN_OPTIONS]
        taken = [*(taken[:-1] if taken[-1] == "*" else taken), "**options"]
    return f"`{line(name, taken)}`"


def _flag_list(command):
    words = [word.rstrip("=") for word in flags(command) if word not in ("/", "*")]
    shared = ["--concurrency", "--seed", "--max-requests", "--max-tokens", "--timeout", "--offline", "--store"]
    has_shared = set(shared) <= set(words)
    own = [f"`{word}`".replace("|", "\\|") for word in words if not (has_shared and word in shared)]
    return " ".join(own) + (" and the run flags" if has_shared else "")
