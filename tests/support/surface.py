"""The public surface, as it is found in the code.

uv run tests/support/surface.py

That writes docs/reference.md, and adds what is new to tests/released/surface.txt. It never takes a line away.
"""

import asyncio
import dataclasses
import functools
import importlib
import inspect
import re
import typing
from pathlib import Path

import typer

from thoughtdag.auditing.closeness import Shape
from thoughtdag.auditing.comparison import System
from thoughtdag.auditing.stats.metrics import Estimate, Scores
from thoughtdag.auditing.stats.paired_tests import Pair
from thoughtdag.auditing.stats.summary import Summary
from thoughtdag.auditing.stats.thinking_summary import ThinkingSummary
from thoughtdag.auditing.steps import StepAudit
from thoughtdag.auditing.thinking import ThinkingAudit
from thoughtdag.cli.app import app
from thoughtdag.evals.reports import Difference, RowResult, StrategyResult
from thoughtdag.mcp_server.server import make_server
from thoughtdag.plans.records import Atom, Binding
from thoughtdag.readers.base import FileReport
from thoughtdag.runtime.samples import Sample
from thoughtdag.runtime.settings import RunOptions
from thoughtdag.strategies.registry import BUILT_IN, built_in
from thoughtdag.strategies.tasks import STRATEGIES, TASKS

ROOT = Path(__file__).parents[2]
RELEASED, PAGE = ROOT / "tests" / "released" / "surface.txt", ROOT / "docs" / "reference.md"

MODULES = (
    "thoughtdag",
    "thoughtdag.graph",
    "thoughtdag.plans",
    "thoughtdag.processes",
    "thoughtdag.inbox",
    "thoughtdag.cluster",
)
INSIDE_RESULTS = (Summary, StrategyResult, Scores, Estimate, Difference, Shape, Sample, Atom, Binding)
INSIDE_RESULTS += (System, Pair, FileReport, RowResult, StepAudit, ThinkingAudit, ThinkingSummary)
BUILT_BY_USERS = {"DiagramValidator", "Graph", "Trace", "Node", "Edge", "Step", "Listener", "Reward"}
BUILT_BY_USERS |= {"PlanFile", "Part", "Temporal", "Generation", "Grade", "Model", "Session", "ToolCall"}
ONLY = {
    "Prompt": {"name", "__call__"},
    "Plan": {"goal", "atoms", "bindings"},
    "Atom": {"id", "description", "status", "depends_on", "or_group", "claimed_by", "attempts", "last_failure"},
    "Process": {"title", "front_matter", "to_json"},
    "Temporal": {"address", "queue"},
}
"""The public members of the classes whose others are for the package's own use."""
INTERNAL = {"Status.latest", "ModelError.of_one_request", "EvalReport.to_stored", "Log.as_written"}
INTERNAL |= {f"TraceAudit.{name}" for name in ("checked", "fates", "has_reference", "grader_named")}
INTERNAL |= {"Generation.step_lines", "Generation.findings", "ThinkingAudit.findings"}
SET_IN_INIT = {"ThoughtdagError": ["details"], "DiagramValidator": ["findings"], "PlanFile": ["path"]}
SET_IN_INIT |= {"Log": ["name", "path", "first"]}
_PROTOCOLS = ("__call__", "__iter__", "__len__", "__getitem__", "__contains__")
_RUN_OPTIONS = [f"{name}=" for name in typing.get_type_hints(RunOptions)]

_INTRODUCTION = """# Reference

This is the whole public surface. A program that uses only what is listed here keeps working in every later release;
any other module or attribute may change. `name=` is optional, and `**options` are the
[options of a run](python.md#a-first-flow). A class is listed with arguments if it is for you to build.
Types are in the code, and each command's `--help` explains its flags.
"""


def parameters(function):
    """In Python's own notation, but with `name=` for any default, and with unpacked options written out."""
    listed = list(inspect.signature(function).parameters.values())
    words = {kind: [] for kind in type(inspect.Parameter.KEYWORD_ONLY)}
    for each in listed[1:] if listed and listed[0].name == "self" else listed:
        if each.annotation == "Unpack[RunOptions]":  # quoted where importing it would slow a command down
            words[each.KEYWORD_ONLY] += _RUN_OPTIONS
        elif each.kind is each.VAR_KEYWORD and typing.get_origin(each.annotation) is typing.Unpack:
            words[each.KEYWORD_ONLY] += [f"{name}=" for name in typing.get_args(each.annotation)[0].__annotations__]
        else:
            stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
            words[each.kind].append(f"{stars}{each.name}{'=' * (each.default is not each.empty)}")
    by_place, either, rest, by_name, others = words.values()
    return [*by_place, *["/"] * bool(by_place), *either, *(rest or ["*"] * bool(by_name)), *by_name, *others]


def members(kind, inherited_from):
    """Each public member's name, with its parameters if it is a method."""
    names = [*SET_IN_INIT.get(kind.__name__, ())]
    if dataclasses.is_dataclass(kind):
        names += [field.name for field in dataclasses.fields(kind)]
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("thoughtdag") and base not in inherited_from:
            names += [*vars(base).get("__annotations__", ()), *vars(base)]
    for name in dict.fromkeys(names):
        is_public = (name[0] != "_" or name in _PROTOCOLS) and f"{kind.__name__}.{name}" not in INTERNAL
        if is_public and name in ONLY.get(kind.__name__, [name]):
            found = getattr(kind, name, None)
            yield name, parameters(found) if inspect.isfunction(found) or inspect.ismethod(found) else None


def public_objects():
    for name in MODULES:
        module = importlib.import_module(name)
        yield name, {each: getattr(module, each) for each in module.__all__}
    yield "inside results", {kind.__name__: kind for kind in INSIDE_RESULTS}


def own_parameters(name, found):
    is_callable = name in BUILT_BY_USERS or inspect.isfunction(found)
    return parameters(found) if is_callable else None


def commands(command=None, path="thoughtdag"):
    """Every command and group, with its name as it is typed."""
    command = command or typer.main.get_command(app)
    yield path, command
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from commands(command.get_command(None, name), f"{path} {name}")


def flags(command):
    shown = [each for each in command.params if not each.hidden]
    arguments = [each.metavar + "=" * (not each.required) for each in shown if each.param_type_name == "argument"]
    options = [each for each in shown if each.param_type_name == "option"]
    return [*arguments, "/", "*", *(name + "=" * (not each.required) for each in options for name in each.opts)]


def settings(strategy):
    return ["*", *(word for word in parameters(strategy) if word.endswith("="))]


@functools.cache
def surface():
    """Everything that is promised, by name: its parameters, or None where it is not called."""
    found = {}
    for module, objects in public_objects():
        for name, each in objects.items():
            found[f"{module}.{name}"] = own_parameters(name, each)
            if inspect.isclass(each):
                found |= {f"{module}.{name}.{member}": taken for member, taken in members(each, ())}
            if inspect.isclass(each) and issubclass(each, Exception):
                found |= {f"{module}.{name} is a {base.__name__}": None for base in each.__mro__[1:-3]}
    found |= {f"command {path}": flags(command) for path, command in commands()}
    found |= {f"strategy {name}": settings(built_in(name)) for name in BUILT_IN}
    found |= {f"task {t} {name}": settings(getattr(task, name)) for t, task in TASKS.items() for name in STRATEGIES}
    for tool in asyncio.run(make_server().list_tools()):
        required = tool.input_schema.get("required", ())
        found[f"mcp {tool.name}"] = ["*", *(n + "=" * (n not in required) for n in tool.input_schema["properties"])]
    return found


def line(name, taken):
    return name if taken is None else f"{name}({', '.join(taken)})"


def released():
    for text in RELEASED.read_text(encoding="utf-8").splitlines():
        name, called, taken = text.removesuffix(")").partition("(")
        yield name, [word for word in taken.split(", ") if word] if called else None


def broken(old, new):
    """Why a call that fitted the old parameters might not fit the new ones, or nothing."""
    (old_places, old_names, old_rest), (new_places, new_names, new_rest) = _calls(old), _calls(new)
    if lost := [*(old_names.keys() - new_names.keys()), *(old_rest - new_rest)]:
        return f"{lost[0]} is gone"
    for place, word in enumerate(old_places):
        name = word.rstrip("=")
        if place >= len(new_places) or (name in old_names and new_places[place].rstrip("=") != name):
            return f"{name} has moved"
    required = [sum(not word.endswith("=") for word in places) for places in (old_places, new_places)]
    demanded = [name for name, optional in new_names.items() if not optional and old_names.get(name, True)]
    demanded = [name for name in demanded if name not in new_places[: required[0]]]
    return "more is required" if required[1] > required[0] or demanded else ""


def _calls(words):
    """The parameters that go by place; whether each that goes by name is optional; and the stars that take more."""
    starred = next((at for at, word in enumerate(words) if word.startswith("*")), len(words))
    named = words[words.index("/") + 1 :] if "/" in words else words
    names = {word.rstrip("="): word.endswith("=") for word in named if not word.startswith("*")}
    rest = {word[: word.count("*")] for word in words if word.startswith("*") and word != "*"}
    return [word for word in words[:starred] if word != "/"], names, rest


def page():
    parts, listed = [_INTRODUCTION], set()
    for module, objects in public_objects():
        parts.append(f"## {f'`{module}`' if module in MODULES else module.capitalize()}\n")
        if module not in MODULES:
            parts.append("These have no public name to import. Results hold them, and their members are public.\n")
        functions = {name: each for name, each in objects.items() if inspect.isfunction(each)}
        rows = [f"| {_spelled(name, parameters(each))} | {_summary(each)} |" for name, each in functions.items()]
        parts += ["\n".join(["| function | |", "| --- | --- |", *rows, ""])] if rows else []
        classes = {name: each for name, each in objects.items() if inspect.isclass(each) and each is not typing.Any}
        rows = [_class_row(name, each, set(classes.values())) for name, each in classes.items() if each not in listed]
        parts.append("\n".join(["| class | | members |", "| --- | --- | --- |", *rows, ""]))
        listed |= set(classes.values())
        if aliases := [f"`{name}`" for name in objects if name not in functions | classes]:
            parts.append(f"For annotations: {', '.join(aliases)}.\n")
    rows = [f"| `{path}` | {_flag_list(command)} |" for path, command in commands() if flags(command) != ["/", "*"]]
    parts.append("## Commands\n\n[Commands](commands.md) has what they share, such as the *run flags*.\n")
    parts.append("\n".join(["| command | arguments and flags |", "| --- | --- |", *rows, ""]))
    parts.append("The [strategies with their settings](strategies.md) and the [MCP tools](mcp.md) are public too.\n")
    return "\n".join(parts)


def _class_row(name, kind, beside):
    bases = [base for base in kind.__mro__[1:] if base in beside and not dataclasses.is_dataclass(base)]
    built_from = [word.rstrip("=") for word in own_parameters(name, kind) or () if dataclasses.is_dataclass(kind)]
    own = ["its arguments"] * bool(built_from)
    own += [_spelled(member, taken) for member, taken in members(kind, bases) if member not in built_from]
    own += [f"those of `{bases[0].__name__}`"] if bases else []
    return f"| {_spelled(name, own_parameters(name, kind))} | {_summary(kind)} | {', '.join(own)} |"


def _spelled(name, taken):
    if taken and set(_RUN_OPTIONS) <= set(taken):
        taken = [word for word in taken if word not in _RUN_OPTIONS]
        taken = [*(taken[:-1] if taken[-1] == "*" else taken), "**options"]
    return f"`{line(name, taken)}`"


def _summary(found):
    text = " ".join((found.__doc__ or "").partition("\n\n")[0].split())
    assert text and not text.startswith(f"{found.__name__}("), f"{found.__name__} is public, and needs a docstring"
    return re.split(r"(?<=[a-z`)]\.) ", text)[0].replace("|", "\\|")


def _flag_list(command):
    words = [word.rstrip("=") for word in flags(command) if word not in ("/", "*")]
    shared = ["--concurrency", "--seed", "--max-requests", "--max-tokens", "--timeout", "--offline", "--store"]
    has_shared = set(shared) <= set(words)
    own = [f"`{word}`".replace("|", "\\|") for word in words if not (has_shared and word in shared)]
    return " ".join(own) + (" and the run flags" if has_shared else "")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    lines = {*RELEASED.read_text(encoding="utf-8").splitlines(), *(line(*each) for each in surface().items())}
    RELEASED.write_text("".join(f"{each}\n" for each in sorted(lines)), encoding="utf-8")
