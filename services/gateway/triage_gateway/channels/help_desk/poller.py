"""Polls a help desk's tickets. The cursor moves past a message only once Kafka has it."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import groupby

from triage_gateway.channels.help_desk.api import HelpDeskDownError, HelpDeskError, RejectedError
from triage_gateway.channels.help_desk.model import (
    ChangedTicket,
    HelpDesk,
    HelpDeskComment,
    HelpDeskTicket,
    RemoteFile,
)
from triage_gateway.channels.help_desk.settings import HelpDeskSettings
from triage_gateway.channels.help_desk.state import HelpDeskState, TicketProgress
from triage_gateway.intake import Intake, NotStoredError
from triage_schemas import topics
from triage_schemas.help_desk import AgentReply, Origin
from triage_schemas.inbound import InboundAttachment, InboundTicket
from triage_shared.kafka.bus import BusError
from triage_shared.kafka.codec import record_of
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.key_values import StoreUnavailableError
from triage_shared.runtime.limits import Limits

_AT_ONCE = 4
# After this many tries, a ticket goes on without a file that cannot be downloaded.
_TRIES_FOR_FILES = 3
_VERDICTS = {"verified": "pass", "suspect": "fail"}


async def run_concurrently(jobs: Iterable[Callable[[], Awaitable[None]]]) -> None:
    """Runs a few jobs at a time. A failure stops new ones, and is raised once the rest end."""
    waiting, failures = iter(jobs), list[Exception]()

    async def work() -> None:
        while not failures and (job := next(waiting, None)):
            try:
                await job()
            except Exception as error:
                failures.append(error)

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
    if failures:
        raise failures[0]


@dataclass(frozen=True)
class TicketPoller:
    desk: HelpDesk
    state: HelpDeskState
    intake: Intake
    options: HelpDeskSettings
    runtime: Runtime
    limits: Limits

    async def run(self) -> None:
        """Polls until it is cancelled."""
        health, part = self.runtime.health, self.desk.name
        health.problem(f"{part}-start", f"{self.desk.api.name} has not answered yet")
        while True:
            try:
                # A replica that is not ready polls out of turn, to see if it has recovered.
                turn = await self.state.claim_poll(self.options.help_desk_poll_seconds)
                if turn or {part, f"{part}-start"} & health.problems().keys():
                    await self._poll()
            except (HelpDeskError, NotStoredError, BusError, StoreUnavailableError) as error:
                health.problem(part, str(error))
                health.clear(f"{part}-start")
            await asyncio.sleep(self.options.help_desk_poll_seconds)

    async def _poll(self) -> None:
        health, part = self.runtime.health, self.desk.name
        began, retries = await self.state.began(), await self.state.retries()
        since = began - timedelta(self.options.help_desk_backlog_days, minutes=2)
        failures: list[str] = []
        sync = partial(self._sync_ticket, began=began, failures=failures)
        while True:
            page = await self.desk.changes(await self.state.cursor(), since)
            health.clear(f"{part}-start")
            news = [each for each in page.changed if (each.solved_at or began) >= began]
            await run_concurrently(
                partial(sync, each, tries=0) for each in news if each.id not in retries
            )
            if page.cursor:
                await self.state.move_cursor(page.cursor)
            if page.is_last:
                break
        await run_concurrently(
            partial(sync, ChangedTicket(n, "", None), tries=t) for n, t in retries.items()
        )
        if failures and retries:
            health.problem(part, f"{len(failures)} ticket(s) cannot be read yet: {failures[0]}")
        else:
            health.clear(part)

    async def _sync_ticket(
        self, changed: ChangedTicket, tries: int, began: datetime, failures: list[str]
    ) -> None:
        """Takes a ticket's new messages. If that fails, it is retried at every later poll."""
        progress = await self.state.load(TicketProgress, changed.id)
        if changed.stamp and changed.stamp == progress.stamp:
            return
        try:
            conversation = await self.desk.conversation(changed.id)
            await self._take(conversation, progress, began, last_try=tries >= _TRIES_FOR_FILES)
            await self.state.save(progress.model_copy(update={"stamp": changed.stamp}), changed.id)
        except (HelpDeskDownError, NotStoredError, BusError, StoreUnavailableError):
            raise
        except Exception as error:
            if not (isinstance(error, RejectedError) and error.status == 404):  # It was deleted.
                cause = error if isinstance(error, HelpDeskError) else type(error).__name__
                failures.append(f"#{changed.id}: {cause}")
                return await self.state.retry_later(changed.id)
        if tries:
            await self.state.clear_retry(changed.id)

    async def _take(
        self,
        conversation: HelpDeskTicket,
        progress: TicketProgress,
        began: datetime,
        last_try: bool,
    ) -> None:
        origin = Origin(self.desk.name, conversation.id)
        entries = await self.state.by_others(conversation)
        if not progress.ids:
            progress.ids = _history(entries, began)
        new = [entry for entry in entries if entry.id not in progress.ids]
        for (kind, *_), run in groupby(new, lambda e: (e.kind, e.author, e.trust)):
            said = list(run)
            earlier = entries[: entries.index(said[0])]
            if kind == "customer":
                await self._take_message(origin, conversation.subject, earlier, said, last_try)
            elif answered := _answered(earlier):
                follows = tuple(origin.message_id(entry.id) for entry in answered)
                replies = [_agent_reply(origin, entry, follows) for entry in said]
                await self.runtime.bus.publish(
                    [record_of(topics.AGENT_REPLIES, r) for r in replies]
                )
            progress.ids, progress.at = [*progress.ids, *(e.id for e in said)], datetime.now(UTC)
            await self.state.save(progress, conversation.id)

    async def _take_message(
        self,
        origin: Origin,
        subject: str,
        earlier: Sequence[HelpDeskComment],
        said: Sequence[HelpDeskComment],
        last_try: bool,
    ) -> None:
        """Publishes consecutive unanswered messages as one request, which gets one note."""
        first, last = said[0], said[-1]
        name = "".join(c for c in first.author.name if c.isprintable() and c not in '"\\<>@')
        files = await self._attachments([file for e in said for file in e.files], last_try)
        ticket = InboundTicket.model_validate(
            {
                "id": origin.ticket_id,
                "case_ref": origin.ticket_id,
                "received_at": first.at,
                "from": f'"{name}" <{first.author.address}>',
                "sender_auth": _VERDICTS.get(first.trust),
                "sender_typed": first.trust == "typed",
                "subject": f"Re: {subject}" if earlier and subject else subject,
                "body": first.text or " ",
                "later_messages": [entry.text for entry in said[1:]],
                "attachments": files,
                "message_id": origin.message_id(last.id),
                "references": [origin.message_id(entry.id) for entry in earlier[-10:]],
            }
        )
        await self.intake.take(
            self.desk.name,
            ticket.model_dump_json().encode(),
            trusted=True,
            content_type="application/json",
            headers={topics.REQUEST_ID_HEADER: origin.request_id(last.id)},
        )

    async def _attachments(
        self, files: Sequence[RemoteFile], last_try: bool
    ) -> list[InboundAttachment]:
        """Downloads the files. An unavailable one is left empty, so it counts as unreadable."""
        found = []
        room = self.limits.max_message_bytes * 2 // 3  # Base64 adds a third.
        for file in files[: self.limits.max_attachments + 1]:
            try:
                content = await self.desk.download(file, room) if file.url else b""
            except HelpDeskError:
                if not last_try:
                    raise
                content = b""
            room -= len(content)
            encoded = base64.b64encode(content).decode()
            found.append(
                InboundAttachment(
                    filename=file.name, content_type=file.content_type, content_base64=encoded
                )
            )
        return found


def _history(entries: Sequence[HelpDeskComment], began: datetime) -> list[int]:
    """Returns the ids of the comments that agents had dealt with before polling began."""
    start = began.replace(microsecond=0)
    replies = [
        n for n, entry in enumerate(entries, 1) if entry.kind == "agent" and entry.at < start
    ]
    return [entry.id for entry in entries[: max(replies, default=0)]]


def _answered(earlier: Sequence[HelpDeskComment]) -> list[HelpDeskComment]:
    """Returns the customer's latest run of messages, which the next reply answers."""
    runs = [list(run) for kind, run in groupby(earlier, lambda e: e.kind) if kind == "customer"]
    return runs[-1][-20:] if runs else []


def _agent_reply(origin: Origin, entry: HelpDeskComment, follows: tuple[str, ...]) -> AgentReply:
    return AgentReply(
        ticket_id=origin.ticket_id,
        request_id=origin.request_id(entry.id),
        follows=follows,
        agent=entry.author.name,
        text=entry.text[:20_000],
        at=entry.at,
    )
