"""Looks up a ticket's records over MCP; also the demo MCP server."""
