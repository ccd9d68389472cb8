"""`triage mcp`."""

from typing import Annotated

import typer

from triage_cli.options import ProfileOption


def register(app: typer.Typer) -> None:
    app.command()(mcp)


def mcp(
    profile: ProfileOption,
    http: Annotated[
        bool, typer.Option("--http", help="Streamable HTTP at /mcp, in place of stdio.")
    ] = False,
    host: str = "127.0.0.1",
    port: int = 8765,
) -> None:
    """Serve a profile's demo records as MCP tools."""
    import asyncio

    from triage_cli.profiles import open_profile
    from triage_shared.errors import UserError
    from triage_tools.demo_records import DemoRecords
    from triage_tools.demo_server import demo_server, http_app, serve_stdio
    from triage_tools.settings import ToolSettings

    business = open_profile(profile)
    server = demo_server(business.config.name, DemoRecords(business.folder))
    if not http:
        return asyncio.run(serve_stdio(server))
    if not (token := ToolSettings().mcp_token):
        raise UserError("set TRIAGE_MCP_TOKEN to the bearer token that callers must give")
    import uvicorn

    uvicorn.run(http_app(server, host, token), host=host, port=port, log_level="warning")
