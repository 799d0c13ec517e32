"""The keyword arguments of the functions that start or advance a run."""

from collections.abc import Mapping, Sequence
from typing import Any

from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.processes.execution.tool_functions import ToolChoice
from thoughtdag.processes.queries import Clock


class ProcessOptions(RunOptions, total=False):
    """The options of any run, and these."""

    tools: ToolChoice
    """A Python file, which the run remembers, or functions by name, which each call must be given again."""
    clock: Clock


class StartOptions(ProcessOptions, total=False):
    run_id: str | None
    notify: str | Sequence[str] | None
    """A command that is run whenever somebody has to act."""


def settings_of(options: Mapping[str, Any]) -> Settings:
    own = StartOptions.__optional_keys__ - RunOptions.__optional_keys__
    return Settings(**{name: value for name, value in options.items() if name not in own})
