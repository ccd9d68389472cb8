"""The draft stage."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from triage_drafter.templates import Reply
from triage_schemas import topics
from triage_schemas.base import Reason
from triage_schemas.ticket import Ticket
from triage_shared.profile import Profile
from triage_shared.scope import Scope
from triage_shared.settings import Settings
from triage_shared.stages import Output, Step, failed


def _rescue(ticket: Ticket, reason: Reason) -> Output:
    return Output(topics.WRITTEN, failed(ticket, reason))


@asynccontextmanager
async def open_steps(profile: Profile, settings: Settings) -> AsyncIterator[dict[str, Step[Any]]]:
    def write(ticket: Ticket) -> Output:
        assert ticket.verdict
        reply = Reply(Scope(profile, ticket), ticket.verdict)
        written = {"facts": tuple(reply.facts.values()), "drafts": (reply.draft(),)}
        return Output(topics.WRITTEN, ticket.model_copy(update=written))

    yield {"draft": Step(write, _rescue)}
