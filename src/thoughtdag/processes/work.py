"""One attempt at a step: a tool, a command or a model. And the command that is told of gates."""

import asyncio
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from thoughtdag.errors import LeaseError, Paused, StoreError, ThoughtdagError
from thoughtdag.graph import Json
from thoughtdag.graph.labels import as_text
from thoughtdag.graph.values import digest
from thoughtdag.processes.durations import seconds
from thoughtdag.processes.elements import Command, Decision, Element, Question, Tool
from thoughtdag.processes.expressions import ExpressionError
from thoughtdag.processes.reports import Request
from thoughtdag.processes.state import RunState
from thoughtdag.processes.templates import fill, fill_text
from thoughtdag.processes.tools import TIMED_OUT, Toolbox, call_tool
from thoughtdag.runtime.commands import Finished, run_command
from thoughtdag.runtime.runs import Run
from thoughtdag.text import json_or_text, shorten

OFFERED = ("idempotency_key", "attempt", "revision", "comment", "previous")
"""What a step is told about itself."""
_NOTIFY_SECONDS = 60.0
_STARTUP_SECONDS = 60.0
_TOOL_HOST = (sys.executable, "-P", "-c", "from thoughtdag.processes.tools import serve; serve()")


class StepError(Exception):
    """An attempt has failed."""


def most_at_once() -> int:
    """A running command keeps a few files open."""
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
        except (Paused, StoreError, LeaseError):
            raise
        except (ExpressionError, ThoughtdagError) as error:
            raise StepError(str(error)) from error

    async def notify(self, event: str, request: Request) -> None:
        message = {"event": event, "gate": request.node} | request.to_json()
        told = {name: message[name] or "" for name in ("event", "run", "gate", "deadline")}
        told["approvers"] = ",".join(request.who)
        try:
            _check(await self._command(self._state.start.notify, told, _NOTIFY_SECONDS, message))
        except TimeoutError:
            raise StepError(f"it did not end within {_NOTIFY_SECONDS:g} s") from None

    async def _perform(self, element: Element, limit: float | None) -> Json:
        state, id = self._state, element.id
        node = state.nodes[id]
        key = digest(state.start.nonce, id, node.revision)
        offered = dict(zip(OFFERED, (key, node.attempt, node.revision, node.comment, node.previous), strict=True))
        names = state.names(**offered)
        told = {"run": state.run, "step": id} | {name: offered[name] for name in OFFERED if name != "previous"}
        match element.work:
            case Command(arguments):
                finished = await self._command([fill_text(each, names) for each in arguments], told, limit)
                return json_or_text(_check(finished).removesuffix("\n").removesuffix("\r"))
            case Tool(name, inputs):
                reply = await self._tool(name, fill(inputs, names), offered, limit)
                if "error" in reply:
                    raise StepError(reply["error"])
                return reply["output"]
            case Question() | Decision() as work:
                from thoughtdag.processes.asking import ask

                text = fill_text(work.prompt or "", names)
                async with asyncio.timeout(limit):
                    return await ask(self._run, id, node, work, text, state.process.guidance_for(id))
        raise AssertionError(f"{id} has nothing to attempt")

    async def _tool(self, name: str, inputs: Json, offered: Json, limit: float | None) -> Json:
        if limit is None or self._tools.given:
            async with asyncio.timeout(limit):
                return await call_tool(self._tools.find(name), inputs, offered)
        order = {"file": self._tools.file, "name": name, "inputs": inputs, "offered": offered, "seconds": limit}
        finished = await self._command(_TOOL_HOST, {}, limit + _STARTUP_SECONDS, order)
        if finished.status == TIMED_OUT:
            raise TimeoutError
        reply = json_or_text(_check(finished))
        return reply if isinstance(reply, dict) else {"error": "the tool ended its process without returning"}

    async def _command(
        self, arguments: Sequence[str], told: Mapping[str, Json], limit: float | None, fed: Json = None
    ) -> Finished:
        environment = {f"THOUGHTDAG_{name.upper()}": as_text(value).replace("\0", "") for name, value in told.items()}
        stdin = b"" if fed is None else f"{json.dumps(fed)}\n".encode()
        try:
            finished = await run_command(
                arguments, stdin=stdin, timeout=limit, folder=Path(self._state.start.folder), environment=environment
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
