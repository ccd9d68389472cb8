"""Runs the draft stage."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from triage_drafter.model_draft import model_draft
from triage_drafter.templates import TemplateReply
from triage_schemas import topics
from triage_schemas.base import Reason
from triage_schemas.reply import Draft
from triage_schemas.ticket import Ticket
from triage_shared.profile import Profile
from triage_shared.profile.languages import ENGLISH
from triage_shared.profile.scope import Scope
from triage_shared.runtime.stages import Output, Step, failed

if TYPE_CHECKING:
    from triage_shared.reader.llm.client import LanguageModel


def _rescue(ticket: Ticket, reason: Reason) -> Output:
    return Output(topics.WRITTEN, failed(ticket, reason))


def _written(ticket: Ticket, reply: TemplateReply, better: Draft | None = None) -> Output:
    drafts = (better, reply.draft()) if better else (reply.draft(),)
    written = {"facts": tuple(reply.facts.values()), "drafts": drafts}
    return Output(topics.WRITTEN, ticket.model_copy(update=written))


@asynccontextmanager
async def open_steps(
    profile: Profile, model: "LanguageModel | None"
) -> AsyncIterator[dict[str, Step[Any]]]:
    def write(ticket: Ticket) -> Output:
        assert ticket.verdict
        return _written(ticket, TemplateReply(Scope(profile, ticket), ticket.verdict))

    async def write_with_model(ticket: Ticket) -> Output:
        assert model and ticket.verdict
        scope = Scope(profile, ticket)
        reply = TemplateReply(scope, ticket.verdict)
        if ticket.verdict.reasons or "injection" in scope.signals:
            return _written(ticket, reply)
        return _written(ticket, reply, await model_draft(model, reply, ticket))

    # The gate can check a rewording only in English, so other languages keep their templates.
    rewords = model and profile.config.language == ENGLISH
    yield {"draft": Step(write_with_model if rewords else write, _rescue)}
