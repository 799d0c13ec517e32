"""The public surface, as it is found in the code: names, members, parameters, commands and tools."""

import dataclasses
import importlib
import inspect
import typing

import typer

from thoughtdag.analysis.audits.closeness import Shape
from thoughtdag.analysis.audits.problem_graph import ProblemGraph, SharedAnswer, SharedResult
from thoughtdag.analysis.audits.steps import StepAudit
from thoughtdag.analysis.audits.thinking import ThinkingAudit
from thoughtdag.analysis.readers.base import FileReport
from thoughtdag.analysis.stats.intervals import Estimate
from thoughtdag.analysis.stats.pairs import Pair
from thoughtdag.analysis.stats.probes import Fall, Probe, ProbedTrace
from thoughtdag.analysis.stats.rows import RowResult
from thoughtdag.analysis.stats.sharing import Sharing
from thoughtdag.analysis.stats.summary import AnalysisSummary, Summary
from thoughtdag.analysis.stats.thinking_summary import ThinkingSummary
from thoughtdag.auditing.comparison import System, TaskComparison
from thoughtdag.cli.app import app
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.graph.samples import Sample
from thoughtdag.plans.atoms import Atom, Binding
from thoughtdag.strategies.evals.reports import Difference, StrategyResult
from thoughtdag.strategies.evals.tune import Trial

MODULES = (
    "thoughtdag",
    "thoughtdag.graph",
    "thoughtdag.plans",
    "thoughtdag.processes",
    "thoughtdag.inbox",
    "thoughtdag.cluster",
)
INSIDE_RESULTS = (
    Summary,
    Sharing,
    ProblemGraph,
    SharedResult,
    SharedAnswer,
    ProbedTrace,
    Probe,
    Fall,
    Trial,
    StrategyResult,
    AnalysisSummary,
    TaskComparison,
    Estimate,
    Difference,
    Shape,
    Sample,
    Atom,
    Binding,
)
INSIDE_RESULTS += (System, Pair, FileReport, RowResult, StepAudit, ThinkingAudit, ThinkingSummary)
BUILT_BY_USERS = {"DiagramValidator", "Graph", "Trace", "Node", "Edge", "Step", "Listener", "Reward"}
BUILT_BY_USERS |= {"PlanFile", "Part", "Temporal", "Generation", "Grade", "Model", "Session", "ToolCall"}
ONLY = {
    "Prompt": {"name", "__call__"},
    "Plan": {"goal", "atoms", "bindings"},
    "Atom": {"id", "description", "status", "depends_on", "or_group", "claimed_by", "attempts", "last_failure"},
    "Process": {"title", "front_matter", "to_json"},
    "RowResult": {"id", "strategy", "sample", "answer", "gold", "correct", "outcome", "score", "errors"},
    "Temporal": {"address", "queue"},
}
"""The public members of the classes whose others are for the package's own use."""
INTERNAL = {"Status.latest", "ModelError.of_one_request", "EvalReport.to_stored", "Log.as_written"}
INTERNAL |= {
    f"TraceAudit.{name}"
    for name in ("checked", "fates", "may_have_suspect", "parting", "grader_named", "is_lost", "raise_if_grader_failed")
}
INTERNAL |= {"Comparison.matches", "Comparison.kept", "ThinkingAudit.counts", "ThinkingAudit.texts"}
INTERNAL |= {"ThinkingAudit.kinds", "ThinkingAudit.checked"}
INTERNAL |= {"ThinkingAudit.false_steps", "Result.again", "ProblemGraph.paths", "Fall.counted"}
INTERNAL |= {"Generation.step_lines", "Generation.findings", "ThinkingAudit.findings"}
SET_IN_INIT = {"ThoughtdagError": ["details"], "DiagramValidator": ["findings"], "PlanFile": ["path"]}
SET_IN_INIT |= {"Log": ["name", "path", "first"]}
_PROTOCOLS = ("__call__", "__iter__", "__len__", "__getitem__", "__contains__")
RUN_OPTIONS = [f"{name}=" for name in typing.get_type_hints(RunOptions)]


def parameters(function):
    """In Python's own notation, but with `name=` for any default, and with unpacked options written out."""
    listed = list(inspect.signature(function).parameters.values())
    words = {kind: [] for kind in type(inspect.Parameter.KEYWORD_ONLY)}
    for each in listed[1:] if listed and listed[0].name == "self" else listed:
        if each.annotation == "Unpack[RunOptions]":  # quoted where importing it would slow a command down
            words[each.KEYWORD_ONLY] += RUN_OPTIONS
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


def line(name, taken):
    return name if taken is None else f"{name}({', '.join(taken)})"
