"""Running a flow from a file, named as `FILE.py:NAME`, and binding JSON input to its parameters."""

import functools
import inspect
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, Unpack

from thoughtdag.common.strings import shorten
from thoughtdag.common.threads import in_thread, run_sync
from thoughtdag.engine.flows.evaluation import Job
from thoughtdag.engine.flows.operators import given
from thoughtdag.engine.flows.origins import Origin
from thoughtdag.engine.flows.running import Result, run_job, titled
from thoughtdag.engine.flows.thoughts import Pool, Thought, jobs_of
from thoughtdag.engine.runtime.options import RunOptions
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.errors import InputError
from thoughtdag.graph import Json
from thoughtdag.graph.codec import first_problem
from thoughtdag.graph.values import as_json, released_json
from thoughtdag.inputs.plugins import load

NO_INPUT: Any = object()


def run_file(reference: str, input: Json = NO_INPUT, **options: Unpack[RunOptions]) -> Result[Any]:
    """Load a flow from a Python file and run it, as `thoughtdag run` does.

    Args:
        reference: `FILE.py:NAME`, naming a thought or a function that returns one.
        input: The function's one argument, or a dict of its arguments by name. It is validated against their types.
        options: As for `Thought.run`.

    Returns:
        The flow's value, graph and cost.

    Raises:
        InputError: The flow cannot be loaded, or the input does not fit its parameters.

    Example:
        >>> run_file("examples/merge_sort.py:merge_sort", [3, 1, 2], model=lambda text: "[1, 2, 3]").value
        [1, 2, 3]
    """
    return run_sync(run_flow(load(reference), input, Settings(**options), reference, reference))


async def run_flow(flow: object, input: Any, settings: Settings, name: str, reference: str = "") -> Result[Any]:
    """Run a thought, or the thought that a function returns for the input. `reference` is its `FILE.py:NAME`."""
    goal, about = await goal_of(flow, input, name)
    shown = list(input.values()) if isinstance(input, dict) else [] if input is NO_INPUT else [input]
    origin = _origin(reference, input) if reference else None
    return await run_job(goal, settings, title=titled(name, as_json(shown)), about=about, origin=origin)


def _origin(reference: str, input: Any) -> Origin:
    file, _, function = reference.rpartition(":")
    return Origin(f"{Path(file).resolve()}:{function}", () if input is NO_INPUT else (as_json(input),))


async def goal_of(flow: object, input: Any, name: str) -> tuple[Job, Json]:
    """The flow's job for this input, and those of its arguments that are not thoughts."""
    if not callable(flow) and input is not NO_INPUT:
        raise InputError(f"{name} is not a function, so it takes no input.")
    thought, plain = flow, {}
    if callable(flow):
        bound = _bind(flow, input)
        thought = await in_thread(lambda: flow(*bound.args, **bound.kwargs))  # it may read files as it builds
        # The flow's shape shows its thought arguments, but the others may leave no sign in it.
        plain = {name: value for name, value in bound.arguments.items() if not isinstance(value, Thought)}
    if not isinstance(thought, Thought):
        raise InputError(f"{name} must be a flow, which returns a thought; it gave a {type(thought).__name__}.")
    return jobs_of(thought)[0], released_json(plain) or None


def accepts(function: Callable[..., Any], input: Json) -> bool:
    """Whether an input fits the function's parameters and their declared types."""
    try:
        _bind(function, input)
    except InputError:
        return False
    return True


def _bind(function: Callable[..., Any], input: Json) -> inspect.BoundArguments:
    signature = inspect.signature(function)
    parameters = signature.parameters
    required = [name for name, p in parameters.items() if p.default is p.empty and p.kind < p.VAR_POSITIONAL]
    if input is NO_INPUT:
        arguments = {}
    elif isinstance(input, dict) and set(required) <= set(input) <= set(parameters):
        arguments = input
    elif parameters and len(required) <= 1 and not isinstance(input, dict):
        arguments = {next(iter(parameters)): input}
    elif len(required) == 1:
        arguments = {required[0]: input}
    elif isinstance(input, list) and len(required) <= len(input) <= len(parameters):
        arguments = dict(zip(parameters, input, strict=False))
    else:
        raise InputError(f"--input must be a JSON object with the keys: {', '.join(parameters) or 'none'}.")
    if missing := [name for name in required if name not in arguments]:
        raise InputError(f"The flow needs --input, with a value for {', '.join(missing)}.")
    try:
        hints = typing.get_type_hints(function)
    except NameError:  # a name imported only for the type checker
        hints = {}
    bound = signature.bind_partial()
    for name, value in arguments.items():
        untyped = Thought if parameters[name].default is parameters[name].empty else Any
        try:
            bound.arguments[name] = _argument(name, value, hints.get(name, untyped))
        except InputError as error:
            if value is input and isinstance(input, dict) and name not in input:
                raise InputError(f"{error} It has no key {name}, only {shorten(', '.join(input), 80)}.") from error
            raise
    return bound


def _argument(name: str, value: Json, hint: Any) -> Any:
    from pydantic import PydanticUserError

    if isinstance(value, Thought):
        return value
    handle = typing.get_origin(hint) or hint
    if handle in (Thought, Pool):
        (held,) = typing.get_args(hint) or (Any,)
        hint = list[held] if handle is Pool else held  # type: ignore[valid-type]
    try:
        value = (_validator if isinstance(hint, type) else _validator.__wrapped__)(hint)(value)
    except PydanticUserError:
        pass  # a type that JSON cannot express is the flow's own affair
    except ValueError as error:
        raise InputError(f"The input does not fit the parameter {name}: {first_problem(error)}.") from error
    return given(value).each() if handle is Pool else given(value) if handle is Thought else value


@functools.lru_cache(maxsize=64)
def _validator(hint: Any) -> Callable[[Json], Any]:
    """Making one costs more than a small run, so those of plain classes are kept. Other hints may be unhashable."""
    from pydantic import TypeAdapter

    return TypeAdapter(hint).validate_python
