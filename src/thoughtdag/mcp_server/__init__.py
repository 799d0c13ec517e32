"""The MCP server, which offers plans, audits and processes to agents. By default, no tool runs a command."""
