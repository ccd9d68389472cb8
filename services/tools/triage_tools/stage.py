"""The lookup stages."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from triage_schemas import topics
from triage_schemas.base import Reason
from triage_schemas.ticket import Ticket
from triage_shared.profile import Profile
from triage_shared.profile.scope import Scope
from triage_shared.runtime.stages import Output, Step, failed
from triage_tools.caller import Caller
from triage_tools.checks import server_problems
from triage_tools.failure import ToolFailureError
from triage_tools.lookups import look_up
from triage_tools.settings import ToolSettings


def _rescue(ticket: Ticket, reason: Reason) -> Output:
    return Output(topics.EVIDENCE, failed(ticket, reason))


@asynccontextmanager
async def open_steps(
    profile: Profile, tools: ToolSettings, caller: Caller
) -> AsyncIterator[dict[str, Step[Any]]]:
    transport = tools.transport(profile.config)
    profile.reject(server_problems(profile, tools))

    def step(urgent: bool) -> Step[Ticket]:
        async def run(ticket: Ticket) -> Output:
            receipts = await look_up(caller, Scope(profile, ticket), urgent)
            return Output(topics.EVIDENCE, ticket.model_copy(update={"receipts": receipts}))

        return Step(run, _rescue, prepare=caller.prepare)

    if transport == "stdio":
        # If it fails, each ticket's receipt will say why.
        with suppress(TimeoutError, ToolFailureError):
            await asyncio.wait_for(caller.connection.client(), tools.mcp_patience)
    yield {"lookup": step(urgent=False), "lookup-urgent": step(urgent=True)}
