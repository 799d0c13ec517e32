"""The MCP server: tools for agents. None of them runs a command."""
