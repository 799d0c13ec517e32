"""Load and call the Python functions that `tool:` steps name."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from thoughtdag.common.strings import suggestion
from thoughtdag.common.threads import call, run_sync
from thoughtdag.engine.models.function import parameters_of
from thoughtdag.errors import InputError, describe_exception
from thoughtdag.graph import Json
from thoughtdag.inputs.plugins import load_module
from thoughtdag.processes.numbers import plain, spellings_in, with_spellings

ToolChoice: TypeAlias = str | os.PathLike[str] | Mapping[str, Callable[..., Any]] | None
ENTRY_POINTS = "thoughtdag.tools"
TIMED_OUT = 124
_TEXT = (str, str | None, "str", "str | None")


class Toolbox:
    def __init__(self, choice: ToolChoice) -> None:
        self.file = None if choice is None or isinstance(choice, Mapping) else os.path.abspath(choice)  # noqa: PTH100
        self.given = choice if isinstance(choice, Mapping) else {}
        self._functions = self.given
        if self.file:
            self._functions = {
                name: item for name, item in vars(load_module(self.file)).items() if callable(item) and name[0] != "_"
            }

    def find(self, name: str) -> Callable[..., Any]:
        from importlib.metadata import entry_points

        if function := self._functions.get(name) or self._functions.get(re.sub(r"[-.]", "_", name)):
            return function
        for entry in entry_points(group=ENTRY_POINTS, name=name):
            try:
                function = entry.load()
            except Exception as error:
                raise InputError(f"Cannot load the tool {name}: {describe_exception(error)}") from error
            return function  # type: ignore[no-any-return]
        where = f"in {self.file}" if self.file else "among those given" if self.given else "installed"
        advice = suggestion(name, self._functions) or " Pass --tools FILE.py, with a function of that name."
        raise InputError(f"There is no tool {name!r} {where}.{advice}")


async def call_tool(function: Callable[..., Any], inputs: dict[str, Json], offered: dict[str, Json]) -> Json:
    """Call a tool, and return its `output` or `error`. It gets those of `offered` that it has parameters for."""
    wanted = {name: offered[name] for name in parameters_of(function) if name in offered}
    try:
        # Copied, so that a tool cannot change the run's variables under the other steps.
        return {"output": plain(await call(function, **plain(wanted | _as_declared(function, inputs))))}
    except (Exception, SystemExit) as error:
        return {"error": describe_exception(error)}


def _as_declared(function: Callable[..., Any], inputs: dict[str, Json]) -> dict[str, Json]:
    """A parameter that is declared `str` gets `3.10` as that text, and any other as a number that prints so."""
    numbers = [name for name, value in inputs.items() if isinstance(value, int | float) and not isinstance(value, bool)]
    declared = getattr(function, "__annotations__", {})
    return inputs | {name: str(inputs[name]) for name in numbers if declared.get(name) in _TEXT}


def packed(value: Json) -> Json:
    """A value and its numbers' spellings, for a subprocess to restore with `with_spellings(*packed)`."""
    return [value, spellings_in(value)]


def serve() -> None:
    """The entry point of a subprocess that calls one tool. A thread could not be ended at its timeout."""
    order = with_spellings(*json.load(sys.stdin))
    with os.fdopen(os.dup(1), "w") as reply:
        os.dup2(2, 1)  # what the tool prints is not its result
        function = Toolbox(order["file"]).find(order["name"])
        # Timed from here, so that starting Python does not count against the step.
        threading.Timer(order["seconds"], os._exit, [TIMED_OUT]).start()
        json.dump(packed(run_sync(call_tool(function, order["inputs"], order["offered"]))), reply)
    sys.stdout.flush()
    os._exit(0)
