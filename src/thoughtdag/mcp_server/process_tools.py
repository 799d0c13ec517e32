"""The MCP tools for processes: list open requests and complete manual steps. None approves or runs anything."""

from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from pydantic import Field

from thoughtdag import processes
from thoughtdag.mcp_server.tools import Answer, tool

RunId = Annotated[str, Field(description="The run's id, as process_inbox gives it.")]


def offer_process_tools(server: MCPServer, store: str | None) -> None:
    @tool(server, reads_only=True)
    def process_inbox(
        who: Annotated[str, Field(description="Only what is for this name, or for anybody.")] = "",
    ) -> Answer:
        """List what waits for an answer in all process runs, soonest deadline first, with prose, variables and inputs.

        Answer a step, a decision or evidence with process_complete. An approval is for a person: no tool gives one.
        """
        return {"inbox": [request.to_json() for request in processes.inbox(who or None, store=store)]}

    @tool(server, reads_only=True)
    def process_status(run: RunId) -> Answer:
        """Get a process run's status, each node's state, the outputs so far, and what is waiting."""
        return dict(processes.status(run, store=store).to_json())

    @tool(server)
    def process_complete(
        run: RunId,
        step: Annotated[str, Field(description="The waiting node's id.")],
        by: Annotated[str, Field(description="Your name, for the run's history.")],
        output: Annotated[
            Any,
            Field(description="A result or evidence that fits the request's `schema`, or one of its `options`."),
        ] = None,
    ) -> Answer:
        """Record that you did a manual step, or answer a decision or evidence.

        A value of the wrong type is refused, and so is an answer from anybody but the request's `who`.
        To correct your own answer, call this again: that works until something has used it, or after a step failed.
        This only records it. The run goes on when its runner notices, or at `thoughtdag process resume RUN`.
        """
        event = processes.complete(run, step, by=by, output=output, store=store)
        return {"success": True, "run": run, **event.to_json()}
