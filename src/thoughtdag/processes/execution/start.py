"""Check a document, its variables and its tools, and record a new run."""

import contextlib
import os
import re
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from thoughtdag.common.strings import shorten
from thoughtdag.engine.models import model_name, open_model
from thoughtdag.engine.runtime.settings import Settings
from thoughtdag.engine.runtime.storage.sqlite import IN_MEMORY
from thoughtdag.engine.runtime.storage.store import RunInfo, open_store, store_location, this_process
from thoughtdag.engine.runtime.subprocesses import split_command
from thoughtdag.errors import InputError, Refused
from thoughtdag.graph import Json
from thoughtdag.graph.usage import Usage
from thoughtdag.processes import event_log
from thoughtdag.processes.definition import Process
from thoughtdag.processes.document import compiler
from thoughtdag.processes.event_log import Start
from thoughtdag.processes.execution.options import StartOptions, settings_of
from thoughtdag.processes.execution.preflight import check_runnable, check_tools, checked_variables, warnings_about
from thoughtdag.processes.execution.tool_functions import Toolbox
from thoughtdag.processes.state import find_state
from thoughtdag.processes.templates import fill_known


def create(
    document: Process | str | os.PathLike[str],
    variables: Mapping[str, Json] | None = None,
    **options: Unpack[StartOptions],
) -> str:
    """Check a process and record a new run of it, without running any step.

    Args:
        document, variables, options: As for `run`. If `run_id` names an existing run, that is left as it is.

    Returns:
        The run's id, for `resume` or `advance`.

    Raises:
        InputError: The document, a variable or a tool is invalid, or the store is in memory.

    Example:
        >>> run = processes.create("examples/expense.lagom.md", {"employee": "ana"})
        >>> processes.status(run).nodes["look-up"]
        'pending'
    """
    return begin(document, variables, options)[0]


def begin(
    document: Process | str | os.PathLike[str], variables: Mapping[str, Json] | None, options: StartOptions
) -> tuple[str, Toolbox | None]:
    """The run's id and, if it is new, the tools that were loaded to check it."""
    settings, given, id = settings_of(options), checked_variables(variables), options.get("run_id")
    if store_location(settings.store) == IN_MEMORY:
        raise InputError("A process must be resumable, so its store cannot be in memory. Give the path of a file.")
    process = document if isinstance(document, Process) else compiler.compile(document)
    if id is not None and _exists(id, process, given, settings):
        return id, None
    check_runnable(process)
    check_tools(process, tools := Toolbox(options.get("tools")))
    model = open_model(settings.model, settings.listener).name if process.asks_model else ""
    remembered = model_name(settings.model) if model else None
    notify, now = _arguments(options.get("notify")), options.get("clock", time.time)()
    start = Start(
        process=process,
        variables=given,
        at=now,
        nonce=uuid.uuid4().hex,
        folder=str(Path.cwd()),
        tools=tools.file,
        notify=notify,
        model=remembered,
        seed=settings.seed,
    )
    start = replace(start, reply_options=settings.reply_options)
    id = id or uuid.uuid4().hex[:12]
    with contextlib.closing(open_store(settings.store)) as store:
        store.begin(
            RunInfo(id, event_log.KIND, shorten(fill_known(process.title, given), 200), model, runner=this_process())
        )
        store.write(id, [event_log.start_entry(id, start)], Usage())
    for warning in warnings_about(process, given):
        settings.listener.notice(warning)
    return id, tools


def _exists(id: str, process: Process, variables: dict[str, Json], settings: Settings) -> bool:
    if not id.strip() or not id.isprintable():
        raise InputError("--run-id must be one line of text, and not empty.")
    with contextlib.closing(open_store(settings.store, create=False)) as store:
        if any(info.run == id and info.kind != event_log.KIND for info in store.runs(id)):
            raise InputError(f"Run {id} exists, and is not a process. Choose another --run-id.")
        state = find_state(store, id)
    if state is None:
        return False
    advice = f"Choose another --run-id, or go on with this one by `thoughtdag process resume {id}`."
    if added := [name for name in variables if name not in state.variables]:
        again = f"thoughtdag process resume {id} --retry --var {added[0]}=VALUE"
        raise Refused(f"Run {id} exists, and began without {', '.join(added)}. To add it to that run: `{again}`.")
    if changed := [name for name, value in variables.items() if (name, value) not in state.variables.items()]:
        raise Refused(f"Run {id} exists, and has another value of {', '.join(changed)}. {advice}")
    if _essence(process, state.start.version) != _essence(state.process, state.start.version):
        raise Refused(f"Run {id} exists, and began with another document. {advice}")
    return True


def _essence(process: Process, version: int) -> object:
    """What makes two documents the same, as far as a log of this version has recorded it."""
    if version == 1:
        return process.to_json(), [element.work for element in process.nodes.values()]
    elements = [replace(element, line=0) for element in process.nodes.values()]
    return elements, process.edges, process.guidance, process.front_matter, process.governed if version > 2 else None


def _arguments(command: str | Sequence[str] | None) -> tuple[str, ...]:
    try:
        arguments = tuple(split_command(command) if isinstance(command, str) else command or ())
    except ValueError as error:
        raise InputError(f"--notify cannot be split into arguments: {str(error).lower()}.") from error
    if any(re.search(r"\{\{ *\w[\w.-]* *\}\}", argument) for argument in arguments):
        raise InputError("--notify takes no {{template}}. The command gets the request as JSON on its standard input.")
    return arguments
