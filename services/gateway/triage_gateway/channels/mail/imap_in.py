"""Polls a mailbox and changes nothing in it, so people may go on reading it.

The stored progress moves past a message only once Kafka has it.
"""

import asyncio
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice, takewhile

import structlog
from imap_tools.errors import MailboxFolderSelectError
from pydantic import BaseModel

from triage_gateway.channels.mail.imap_client import IMAP_ERRORS, Fetched, ImapClient
from triage_gateway.channels.mail.imap_seen import SeenMessages
from triage_gateway.intake import Intake, NotStoredError
from triage_gateway.settings import GatewaySettings
from triage_shared.errors import UndecodableError
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.arrivals import digest
from triage_shared.runtime.key_values import KeyValues, StoreUnavailableError

log = structlog.get_logger()

_STARTING = "imap-start"
_PRUNE_SECONDS = 24 * 3600
_BATCH, _BATCH_BYTES = 100, 8_000_000


class ImapProgress(BaseModel):
    """Every message up to the UID `last` has been taken, except those still listed in `owed`."""

    began: datetime
    validity: int
    last: int
    owed: deque[int]


class ImapPoller:
    def __init__(
        self, intake: Intake, store: KeyValues, options: GatewaySettings, runtime: Runtime
    ) -> None:
        self._intake = intake
        self._store = store
        self._options = options
        self._tls = options.client_tls()
        self._runtime = runtime
        self._mailbox: ImapClient | None = None
        self._failed: set[int] = set()
        place = f"{options.imap_host}/{options.imap_username}/{options.imap_folder}"
        self._progress_key = f"imap:{digest(place.encode())}"
        self._seen = SeenMessages(store, digest(place.encode())[:6])
        self._prune_at = 0.0

    async def run(self) -> None:
        """Polls until the service stops. A failure shows in readiness until a poll succeeds."""
        self._runtime.health.problem(_STARTING, "the mailbox has not been opened yet")
        while not self._runtime.stopping.is_set():
            try:
                await self._poll()
            except (NotStoredError, StoreUnavailableError, *IMAP_ERRORS) as error:
                self._runtime.health.problem("imap", _explain(error))
                self._disconnect()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._options.imap_poll_seconds):
                    await self._runtime.stopping.wait()
        self._disconnect()

    def _disconnect(self) -> None:
        if self._mailbox:
            self._mailbox.close()
        self._mailbox = None

    async def _poll(self) -> None:
        mailbox = self._mailbox or await asyncio.to_thread(ImapClient, self._options, self._tls)
        self._mailbox = mailbox
        progress = await self._resume(mailbox)
        lowest = min(progress.owed, default=progress.last + 1)
        present = await asyncio.to_thread(mailbox.after, lowest - 1)
        kept = set(present)
        self._failed &= kept
        progress.owed = deque(uid for uid in progress.owed if uid in kept)
        progress.owed += [uid for uid in present if uid > progress.last]
        progress.last = max([progress.last, *present])
        self._runtime.health.clear(_STARTING)
        await self._save(progress)
        if progress.owed:
            try:
                await self._collect(mailbox, progress.validity, progress.owed)
            finally:
                await self._save(progress)
        if progress.owed and not self._runtime.stopping.is_set():
            detail = f"the server withholds {len(progress.owed)} message(s)"
            self._runtime.health.problem("imap", detail)
        else:
            self._runtime.health.clear("imap")
        if time.monotonic() >= self._prune_at:
            await self._prune(mailbox, progress)

    async def _prune(self, mailbox: ImapClient, progress: ImapProgress) -> None:
        present = set(await asyncio.to_thread(mailbox.after, 0))

        def is_in_folder(validity: int, uid: int) -> bool:
            # Another replica may have taken a newer message since this poll began.
            return validity == progress.validity and (uid in present or uid > progress.last)

        await self._seen.prune(is_in_folder)
        self._prune_at = time.monotonic() + _PRUNE_SECONDS

    async def _collect(self, mailbox: ImapClient, validity: int, owed: deque[int]) -> None:
        """Takes the pending messages. One that fails moves to the back, and is retried alone."""
        left = len(owed)
        while left and not self._runtime.stopping.is_set():
            batch = await self._next_batch(mailbox, list(islice(owed, min(left, _BATCH))))
            self._failed.update(batch)
            owed.rotate(-len(batch))
            left -= len(batch)
            fetched = await asyncio.to_thread(mailbox.fetch, batch)
            await self._take(validity, fetched)
            self._failed.difference_update(fetched)
            tried = [owed.pop() for _ in batch]
            owed += [uid for uid in reversed(tried) if uid not in fetched]

    async def _next_batch(self, mailbox: ImapClient, uids: list[int]) -> list[int]:
        """Returns the first UID, and as many after it as fit in memory together."""
        batchable = list(takewhile(lambda uid: uid not in self._failed, uids))
        if len(batchable) < 2:
            return uids[:1]
        # If asking for sizes fails, the next poll tries this message alone.
        self._failed.add(uids[0])
        sizes = await asyncio.to_thread(mailbox.sizes, batchable)
        totals = accumulate(sizes.get(uid, _BATCH_BYTES) for uid in batchable)
        return uids[: max(sum(total <= _BATCH_BYTES for total in totals), 1)]

    async def _resume(self, mailbox: ImapClient) -> ImapProgress:
        """Loads the progress, or starts anew if this is the first poll or UIDVALIDITY changed.

        A first poll skips read mail. A restart skips only the read mail from before the first poll.
        """
        validity = await asyncio.to_thread(mailbox.examine)
        stored = await self._store.get(self._progress_key)
        before = ImapProgress.model_validate_json(stored) if stored else None
        if before and before.validity == validity:
            return before
        began = before.began if before else datetime.now(UTC)
        # The extra day allows for the server's time zone.
        day = (began - timedelta(days=1)).date() if before else None
        present = await asyncio.to_thread(mailbox.after, 0)
        owed = deque(sorted(set(present) - await asyncio.to_thread(mailbox.read_before, day)))
        log.info("imap_scan", first=not before, messages=len(owed))
        return ImapProgress(began=began, validity=validity, last=max(present, default=0), owed=owed)

    async def _save(self, progress: ImapProgress) -> None:
        value = progress.model_dump_json().encode()
        # An idle poll must not write to the journal.
        if value != await self._store.get(self._progress_key):
            await self._store.put(self._progress_key, value)

    async def _take(self, validity: int, messages: dict[int, Fetched]) -> None:
        """Publishes the new messages and records those that Kafka has. Raises if any failed."""
        if not messages:
            return
        uids = await asyncio.to_thread(
            lambda: {digest(message.content): uid for uid, message in messages.items()}
        )
        new = await self._seen.unseen(list(uids))
        sending = (self._publish(messages[uids[key]]) for key in new)
        errors = await asyncio.gather(*sending, return_exceptions=True)
        failed = {key for key, error in zip(new, errors, strict=True) if error}
        await self._seen.add(validity, {key: uid for key, uid in uids.items() if key not in failed})
        if error := next(filter(None, errors), None):
            raise error

    async def _publish(self, message: Fetched) -> None:
        trusted = "imap" in self._options.trusted_sources
        with suppress(UndecodableError):  # An empty message is skipped.
            await self._intake.take(
                "imap", message.content, trusted=trusted, received_at=message.received_at
            )


def _explain(error: Exception) -> str:
    """Describes an error without the mail server's own words, which may hold an address."""
    if isinstance(error, MailboxFolderSelectError):
        return "the server cannot open TRIAGE_IMAP_FOLDER"
    if isinstance(error, (OSError, NotStoredError, StoreUnavailableError)):
        return f"cannot poll: {error}"
    return f"the server refused a command or hung up ({type(error).__name__})"
