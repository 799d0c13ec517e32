"""Run one attempt at a step (a tool, a command or a model), and run the `notify` command."""

import asyncio
import contextlib
import functools
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from thoughtdag.common.redaction import redacted
from thoughtdag.common.strings import shorten
from thoughtdag.common.threads import in_thread
from thoughtdag.engine.runtime.runs import Run
from thoughtdag.engine.runtime.subprocesses import Finished, run_command
from thoughtdag.errors import InputError, LeaseError, Paused, StoreError, ThoughtdagError
from thoughtdag.graph import Json
from thoughtdag.processes.answers.inbox_links import Links
from thoughtdag.processes.answers.requests import Request, files_in
from thoughtdag.processes.document.references import reads_at
from thoughtdag.processes.durations import seconds
from thoughtdag.processes.elements import CommandStep, Decision, Element, ModelStep, ToolStep
from thoughtdag.processes.execution.tool_functions import TIMED_OUT, Toolbox, call_tool, packed
from thoughtdag.processes.expressions import ExpressionError
from thoughtdag.processes.numbers import as_written, dumps, json_or_text, with_spellings
from thoughtdag.processes.schemas import Mismatch, Schema
from thoughtdag.processes.state import RunState
from thoughtdag.processes.templates import fill, fill_text

_NOTIFY_SECONDS = 60.0
_STARTUP_SECONDS = 60.0
_TOOL_HOST = (sys.executable, "-P", "-c", "from thoughtdag.processes.execution.tool_functions import serve; serve()")


class StepError(Exception):
    """An attempt has failed."""


def most_at_once() -> int:
    """How many steps may run at once, given that a running command keeps a few files open."""
    files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else -1
    return 256 if files < 0 else max(4, min(256, files // 8))


class Worker:
    def __init__(self, run: Run, state: RunState, tools: Toolbox) -> None:
        self._run, self._state, self._tools = run, state, tools

    async def attempt(self, element: Element) -> Json:
        """The step's output. Raises StepError, or Paused at a model's budget."""
        limit = seconds(element.timeout) if element.timeout else None
        try:
            return await self._perform(element, limit)
        except TimeoutError:
            raise StepError(f"timed out after {element.timeout}") from None
        except Mismatch as error:
            raise StepError(f"its output is not of the declared type: {error}") from None
        except (Paused, StoreError, LeaseError):
            raise
        except (ExpressionError, ThoughtdagError) as error:
            raise StepError(redacted(str(error))) from error

    async def notify(self, event: str, request: Request, now: float) -> None:
        links = await in_thread(lambda: self._links(request, now))
        message = {"event": event, "gate": request.node, "links": links} | request.to_json()
        facts = {name: message[name] or "" for name in ("event", "run", "gate", "kind", "deadline")}
        facts |= {"approvers": ",".join(request.who), "link": next(iter(links.values())) if len(links) == 1 else ""}
        await send_notice(self._state, facts, message)

    def _links(self, request: Request, now: float) -> dict[str, str]:
        with contextlib.suppress(InputError):  # without the extra there is no inbox to link to
            return Links(self._run.journal.store).for_request(request, now)
        return {}

    async def _perform(self, element: Element, limit: float | None) -> Json:
        state, id, schema = self._state, element.id, element.output
        names, offered = state.names(id), state.offered(id)
        await in_thread(lambda: self._check_files(element))
        facts = {"run": state.run, "step": id} | {name: offered[name] for name in offered if name != "previous"}
        match element.work:
            case CommandStep(arguments):
                finished = await command_of(self._state, [fill_text(each, names) for each in arguments], facts, limit)
                printed = _check(finished).removesuffix("\n").removesuffix("\r")
                return schema.checked(schema.from_text(printed)) if schema else json_or_text(printed)
            case ToolStep(name, inputs):
                reply = await self._tool(name, fill(inputs, names), offered, limit)
                if "error" in reply:
                    raise StepError(reply["error"])
                return schema.checked(reply["output"]) if schema else reply["output"]
            case ModelStep() | Decision() as work:
                from thoughtdag.processes.execution.model_steps import ask

                text, context = fill_text(work.prompt or "", names), state.process.guidance_for(id)
                if state.start.version > 1:
                    context = [fill_text(each, names) for each in context]
                schema = schema or (Schema() if id in self._structured else None)
                async with asyncio.timeout(limit):
                    return await ask(self._run, id, state.nodes[id], work, text, context, schema)
        raise AssertionError(f"{id} has nothing to attempt")

    def _check_files(self, element: Element) -> None:
        """A step never reads a file that is not as it was recorded."""
        state = self._state
        for step in reads_at(state.process, element).steps & state.outputs.keys():
            for file in files_in(state, step, state.outputs[step]):
                if Path(file.path).exists():  # The step may need only its name, or may run on another machine.
                    file.open().close()

    @functools.cached_property
    def _structured(self) -> set[str]:
        """The steps of whose output the document takes a field, so that a model's reply there must be JSON."""
        process = self._state.process
        return {id for element in process.nodes.values() for id in reads_at(process, element).structured}

    async def _tool(self, name: str, inputs: Json, offered: Json, limit: float | None) -> Json:
        if limit is None or self._tools.given:
            async with asyncio.timeout(limit):
                return await call_tool(self._tools.find(name), inputs, offered)
        order = {"file": self._tools.file, "name": name, "inputs": inputs, "offered": offered, "seconds": limit}
        finished = await command_of(self._state, _TOOL_HOST, {}, limit + _STARTUP_SECONDS, packed(order))
        if finished.status == TIMED_OUT:
            raise TimeoutError
        reply = json_or_text(_check(finished))
        if not isinstance(reply, list):
            raise StepError("the tool ended its process without returning")
        return with_spellings(*reply)


async def command_of(
    state: RunState, arguments: Sequence[str], facts: Mapping[str, Json], limit: float | None, fed: Json = None
) -> Finished:
    environment = {f"THOUGHTDAG_{name.upper()}": as_written(value).replace("\0", "") for name, value in facts.items()}
    stdin = b"" if fed is None else f"{dumps(fed)}\n".encode()
    try:
        finished = await run_command(
            arguments, stdin=stdin, timeout=limit, folder=Path(state.start.folder), environment=environment
        )
    except (OSError, ValueError) as error:
        culprit = getattr(error, "filename", None) or arguments[0]
        raise StepError(f"cannot start {shorten(culprit)}: {getattr(error, 'strerror', error)}") from error
    if finished.ended_for == "timeout":
        raise TimeoutError
    return finished


def _check(finished: Finished) -> str:
    """A command's output, if it succeeded."""
    if finished.ended_for or finished.status:
        raise StepError(f"the command {finished.describe()}")
    return finished.stdout.decode(errors="replace")


async def send_notice(state: RunState, facts: Mapping[str, Json], message: Json) -> None:
    """Run the `notify` command. Raises StepError."""
    try:
        _check(await command_of(state, state.start.notify, facts, _NOTIFY_SECONDS, message))
    except TimeoutError:
        raise StepError(f"it did not end within {_NOTIFY_SECONDS:g} s") from None
