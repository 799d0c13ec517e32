"""Build the MCP server, with its instructions and all its tools."""

from importlib.metadata import version

from mcp.server.mcpserver import MCPServer

from thoughtdag.mcp_server.audit_tools import offer_audit_tools
from thoughtdag.mcp_server.plan_tools import offer_plan_tools
from thoughtdag.mcp_server.process_tools import offer_process_tools
from thoughtdag.mcp_server.tools import StrictServer

_INSTRUCTIONS = """A plan is a graph of small tasks, atoms, in one file that several agents and people share.
Call plan_shrink to see what is left. Then repeat: plan_claim, do the work, and plan_resolve with a short summary.
If the atom is too large, plan_decompose it. If the approach does not work, plan_fail it.
To correct the plan, use plan_edit, plan_drop and plan_reopen, and not the file: others may be writing it.
When nothing is ready but atoms are in progress, other agents are at work: wait, and claim again.
When plan_claim says that the plan is finished, stop.
To check that the goal is met, run `thoughtdag plan verify` in a shell.
`audit` checks the mathematics in a solution. The process_ tools let you do the manual steps of a running process."""


def make_server(state_file: str | None = None, store: str | None = None, *, run_checks: bool = False) -> MCPServer:
    """`state_file` is the plan for calls that name none, and `store` holds the runs."""
    server = StrictServer("thoughtdag", instructions=_INSTRUCTIONS, version=version("thoughtdag"), log_level="WARNING")
    offer_plan_tools(server, state_file, run_checks)
    offer_audit_tools(server, store)
    offer_process_tools(server, store)
    return server
