"""The MCP server, which offers plans, audits and processes to agents. None of its tools runs a command."""
