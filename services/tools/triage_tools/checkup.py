"""Finds what would make every lookup fail, before any ticket meets it."""

import asyncio
import shutil
from collections.abc import Iterator
from contextlib import aclosing

from triage_shared.profile import Profile
from triage_shared.profile.documents import Place
from triage_shared.profile.references import Problems
from triage_tools.caller import Caller
from triage_tools.demo_records import DemoRecords
from triage_tools.failure import ToolFailureError
from triage_tools.settings import ToolSettings


def server_problems(profile: Profile, settings: ToolSettings) -> Problems:
    """Those that show without starting anything."""
    transport, folder = settings.transport(profile.config), profile.folder
    if transport == "stdio":
        program = profile.config.server.command[0]
        if not shutil.which(folder / program if "/" in program else program):
            yield ("server", "command"), f"`{program}` is no program that can be run from here"
    elif transport == "memory" and not (folder / "server.yaml").exists():
        yield ("lookups",), "they need a `server`, or a server.yaml for the demo one"


def _mismatches(profile: Profile, tools: dict[str, set[str] | None]) -> Iterator[tuple[Place, str]]:
    """`tools` gives each one's arguments, where it says which it takes."""
    for name, lookup in profile.config.lookups.items():
        if lookup.tool not in tools:
            yield ("lookups", name, "tool"), f"the server has only {', '.join(tools)}"
        elif (taken := tools[lookup.tool]) and not lookup.arguments.keys() <= taken:
            yield ("lookups", name, "arguments"), f"the tool takes {', '.join(sorted(taken))}"


async def tool_problems(
    profile: Profile, settings: ToolSettings, connect: bool
) -> list[tuple[Place, str]]:
    """Compares the lookups with the demo server's tools or, with `connect`, the real one's."""
    transport = settings.transport(profile.config)
    if problems := list(server_problems(profile, settings)):
        return problems
    if transport == "memory":
        demo = DemoRecords(profile.folder).tools
        return list(_mismatches(profile, {name: {*tool.arguments} for name, tool in demo.items()}))
    if transport == "none" or not connect:
        return []
    async with aclosing(Caller(profile, settings)) as caller:
        try:
            listed = await asyncio.wait_for(
                caller.connection.tools(), settings.mcp_patience or None
            )
        except ToolFailureError as failure:
            return [(("server",), failure.error.message)]
        except TimeoutError:
            return [(("server",), f"no answer in {settings.mcp_patience:g} s")]
    tools = {tool.name: set(tool.input_schema.get("properties", ())) or None for tool in listed}
    writers = {t.name for t in listed if t.annotations and t.annotations.read_only_hint is False}
    return [
        *_mismatches(profile, tools),
        *(
            (("lookups", name, "tool"), "the server says that this tool changes things")
            for name, lookup in profile.config.lookups.items()
            if lookup.tool in writers
        ),
    ]
