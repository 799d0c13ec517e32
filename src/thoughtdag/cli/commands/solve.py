"""`thoughtdag solve`: solve one problem or task with a strategy."""

import os
import re
from typing import TYPE_CHECKING, Annotated

import typer

import thoughtdag
from thoughtdag.cli.options import AsJson, TaskName, with_run_flags
from thoughtdag.cli.output import print_json, print_value, show, spending, tell
from thoughtdag.cli.trace_options import Checks
from thoughtdag.cli.typer_app import App
from thoughtdag.common.strings import counted
from thoughtdag.errors import InputError
from thoughtdag.inputs.encodings import read_text

if TYPE_CHECKING:
    from thoughtdag.engine.runtime.options import RunOptions
    from thoughtdag.strategies.solve import Solution

app = App()


@app.with_example('solve "A crate holds 4 rows of 6 jars. 5 break. How many are left?"')
@with_run_flags
def solve(
    options: "RunOptions",
    problem: Annotated[
        list[str],
        typer.Argument(
            metavar="PROBLEM",
            help="The problem in words, or a task's input; - reads standard input. A task also takes files.",
        ),
    ],
    strategy: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="checked (the default), direct, cot, vote, dag-math, tree, graph, diagram, atoms or FILE.py:NAME. "
            "For a task: graph (the default), direct, cot or tree.",
        ),
    ] = None,
    task: TaskName = "math",
    checks: Checks = None,
    as_json: AsJson = False,
) -> None:
    """Solve a problem, and show the reasoning as a checked graph."""
    from thoughtdag.cli.progress import watched

    if task != "math":
        if checks:
            raise InputError("--check is for the steps of a problem in words, and a task has none.")
        return _solve_task(options, task, problem, strategy or "graph", as_json)
    text = read_text("-") if problem == ["-"] else " ".join(problem)
    with watched(options, show_text=not as_json) as watching:
        solution = thoughtdag.solve(text, strategy or "checked", checks=checks or (), **watching)
    if as_json:
        print_json(solution.to_json())
    else:
        _show(solution)
    raise typer.Exit(0 if solution.stands else 1)


def _solve_task(options: "RunOptions", task: str, arguments: list[str], strategy: str, as_json: bool) -> None:
    from thoughtdag.cli.progress import watched
    from thoughtdag.strategies.tasks.solve import solve_task

    parts = [read_text(each) if task == "merge" or _names_a_file(each) else each for each in arguments]
    with watched(options) as watching:
        solution = solve_task(task, *parts, strategy=strategy, **watching)
    if as_json:
        print_json(solution.to_json())
    else:
        print_value(solution.answer)
        facts = [] if solution.errors is None else [counted(solution.errors, "error")]
        if solution.score is not None:
            facts.append(f"marked {solution.score:.1f} out of 10 by the model")
        tell(f"Run {solution.run}: {', '.join([*facts, spending(solution.usage, solution.seconds)])}")
    raise typer.Exit(1 if solution.errors else 0)


def _names_a_file(argument: str) -> bool:
    """One that looks like a file's name is taken for it, so that a slip in the name is an error and not the input."""
    return argument == "-" or os.path.isfile(argument) or bool(re.fullmatch(r"\S+\.[a-z]{2,4}", argument))  # noqa: PTH113


def _show(solution: "Solution") -> None:
    from thoughtdag.views.terminal.traces import TraceView, facts_about
    from thoughtdag.views.terminal.widgets import labelled

    spent = spending(solution.usage, solution.seconds, estimated=solution.estimated)
    facts = facts_about(solution.audit) | {"Spent": spent, "Run": solution.run}
    show(TraceView(solution.audit), "", labelled(facts))
