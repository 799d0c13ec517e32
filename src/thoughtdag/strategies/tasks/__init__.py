"""The four tasks of Graph of Thoughts (Besta et al., AAAI 2024), for inputs of any size."""

from collections.abc import Callable
from typing import Any

from thoughtdag.engine.flows.thoughts import Thought
from thoughtdag.errors import InputError
from thoughtdag.strategies.registry import Builder, built, configured, find_plugin, split_settings
from thoughtdag.strategies.tasks.base import BenchmarkTask
from thoughtdag.strategies.tasks.intersect import Intersection
from thoughtdag.strategies.tasks.keywords import Keywords
from thoughtdag.strategies.tasks.merge import Merging
from thoughtdag.strategies.tasks.sort import Sorting

TASKS: dict[str, BenchmarkTask[Any, Any]] = {
    task.name: task for task in (Sorting(), Intersection(), Keywords(), Merging())
}
MATH = "math"
"""Not one of these: problems in words, which have strategies of their own."""
STRATEGIES = ("graph", "direct", "cot", "tree")


def find_task(name: str) -> BenchmarkTask[Any, Any]:
    if name not in TASKS:
        raise InputError(f"Unknown task {name!r}. Choose from math, {', '.join(TASKS)}.")
    return TASKS[name]


def task_strategy(task: BenchmarkTask[Any, Any], choice: str | Builder) -> Callable[[Thought[Any]], Thought[Any]]:
    if callable(choice):
        build = choice
    else:
        name, settings = split_settings(choice)
        build = configured(
            choice, getattr(task, name) if name in STRATEGIES else find_plugin(name, STRATEGIES), settings
        )
    return lambda input: built(build, input)
