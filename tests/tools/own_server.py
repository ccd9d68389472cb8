"""A business's own MCP server, with ordinary one-lookup tools, written as its owner would."""

import os

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("own")


@server.tool()
def find_customer(email: str) -> dict[str, str] | None:
    if email == "crash@example.test":
        os._exit(1)
    known = {"id": "C-1", "email": "ana@example.test", "name": "Ana Lima"}
    return known if email.startswith("ana") else None


@server.tool()
def get_order(order_id: str) -> dict:
    if order_id == "LF-000000":
        return {"weather": "fine"}
    if order_id == "LF-500500":
        raise ToolError("the database is locked")
    if order_id != "LF-100234":
        raise ToolError(f"Order {order_id} not found")
    return {"id": order_id, "customer_id": "C-1"}


if __name__ == "__main__":
    server.run()
