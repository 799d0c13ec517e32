"""Helpers that register a function as an MCP tool, and a server that rejects unknown arguments."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool as Listed, ToolAnnotations

from thoughtdag.common.strings import suggestion
from thoughtdag.common.threads import in_thread
from thoughtdag.errors import InputError, ThoughtdagError

Answer = Mapping[str, Any]
Tool = Callable[..., Answer]


class StrictServer(MCPServer):
    """A server that refuses an argument which a tool does not have. The SDK's own would drop it."""

    async def list_tools(self) -> list[Listed]:
        closed = {"additionalProperties": False}
        tools = await super().list_tools()
        return [each.model_copy(update={"input_schema": each.input_schema | closed}) for each in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for each in await super().list_tools():
            known = each.input_schema["properties"]
            if each.name == name and (unknown := [key for key in arguments if key not in known]):
                raise ToolError(
                    f"{name} has no argument {', '.join(map(repr, unknown))}, so nothing was done."
                    f"{suggestion(unknown[0], known)} It takes: {', '.join(known)}."
                )
        return await super().call_tool(name, arguments, context)


def tool(server: MCPServer, *, reads_only: bool = False, undoes: bool = False) -> Callable[[Tool], None]:
    """Offer a function, described by its docstring. It runs in a thread, and our errors reach the agent as text."""

    def offer(function: Tool) -> None:
        @functools.wraps(function)
        async def call(**arguments: Any) -> dict[str, Any]:
            try:
                return dict(await in_thread(lambda: function(**arguments)))
            except ThoughtdagError as error:
                raise ToolError(str(error)) from error

        call.__signature__ = inspect.signature(function).replace(return_annotation=dict[str, Any])  # type: ignore[attr-defined]
        hints = ToolAnnotations(read_only_hint=reads_only, destructive_hint=undoes, open_world_hint=False)
        server.add_tool(call, description=inspect.getdoc(function), annotations=hints)

    return offer


def not_standard_input(path: str) -> str:
    """Refuse `-`, a pipe or a device as a path, since standard input carries the protocol."""
    if Path(path) == Path("-") or (Path(path).exists() and not Path(path).is_file() and not Path(path).is_dir()):
        raise InputError(f"{path} is not a file on disk. Give the path of one.")
    return path
