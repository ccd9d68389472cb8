"""A help desk as a channel: its tickets come in, and approved replies go back to them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from triage_gateway.channels.base import (
    AnswerLostError,
    DeferredError,
    Send,
    UndeliverableError,
)
from triage_gateway.channels.help_desk.api import HelpDeskError, RejectedError
from triage_gateway.channels.help_desk.model import HelpDesk, HelpDeskTicket
from triage_gateway.channels.help_desk.state import HelpDeskState, TicketProgress
from triage_gateway.channels.help_desk.text import alphanumerics
from triage_schemas.delivery import Outbound
from triage_schemas.help_desk import origin_of
from triage_shared.runtime.key_values import StoreUnavailableError


@dataclass(frozen=True)
class HelpDeskChannel:
    desk: HelpDesk
    state: HelpDeskState
    loops: Sequence[Callable[[], Awaitable[None]]]  # Each runs until it is cancelled.
    stopping: asyncio.Event

    @property
    def via(self) -> str:
        return self.desk.name

    async def run(self) -> None:
        tasks = [asyncio.ensure_future(each()) for each in (*self.loops, self.stopping.wait)]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in ended:
                task.result()
        finally:
            # The Redis and HTTP clients can swallow a cancellation, so it is repeated.
            while running := [task for task in tasks if task.cancel()]:
                await asyncio.wait(running, timeout=0.1)

    @asynccontextmanager
    async def prepare(self, reply: Outbound, files: Sequence[bytes]) -> AsyncIterator[Send]:
        """Prepares a reply. An outage defers it, so that other channels are not held up."""
        origin = origin_of(reply.ticket_id)
        assert origin
        try:
            uploads = await self.desk.upload(reply, files)
            conversation = await self.desk.conversation(origin.number)
            await self._require_unchanged(conversation, reply)
            await self.state.record_own_reply(conversation.id, reply.text)
        except (HelpDeskError, StoreUnavailableError) as error:
            raise _not_sent(error) from None

        async def send() -> str:
            try:
                await self.desk.add_reply(conversation, reply, uploads)
            except HelpDeskError as error:
                if not error.in_doubt:
                    raise _not_sent(error) from None
                if not await self._has_arrived(conversation, reply):
                    raise AnswerLostError(f"{error}. Look at the ticket there.") from None
            return ""

        yield send

    async def _require_unchanged(self, conversation: HelpDeskTicket, reply: Outbound) -> None:
        """Refuses the reply if someone has written in the help desk since its approval."""
        name = self.desk.api.name
        if conversation.requester.address.lower() != reply.to.lower():
            raise UndeliverableError(f"In {name}, a reply would go to another address than this.")
        progress = await self.state.load(TicketProgress, conversation.id)
        unseen = any(e.id not in progress.ids for e in await self.state.by_others(conversation))
        if unseen or (progress.at and reply.released_at and progress.at > reply.released_at):
            raise UndeliverableError(f"Someone has written in {name} meanwhile. Read that first.")

    async def _has_arrived(self, before: HelpDeskTicket, reply: Outbound) -> bool:
        known = {entry.id for entry in before.entries}
        with suppress(HelpDeskError):
            entries = (await self.desk.conversation(before.id)).entries
            new = (e for e in entries if e.by_our_user and e.kind != "note" and e.id not in known)
            return any(
                alphanumerics(entry.text).startswith(alphanumerics(reply.text)) for entry in new
            )
        return False


def _not_sent(error: Exception) -> Exception:
    return (UndeliverableError if isinstance(error, RejectedError) else DeferredError)(f"{error}.")
