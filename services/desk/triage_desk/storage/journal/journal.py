"""Publishes a change log, and notices a Redis that lacks what was published."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import structlog

from triage_desk.storage.journal import scripts
from triage_desk.storage.journal.change_log import ChangeLog
from triage_desk.storage.journal.entries import BEGIN, END
from triage_desk.storage.journal.topic import JournalTopic, open_topic
from triage_desk.storage.redis_client import UNAVAILABLE, RedisBehindError, RefusingError
from triage_shared.kafka.bus import Bus, BusError
from triage_shared.kafka.worker import WorkerContext

log = structlog.get_logger()

_PART = "journal"
_POLL_SECONDS = 0.5


class Journal:
    """Copies Redis's changes to Kafka. Any number of replicas may run it.

    Calls raise `BusError`, or one of `UNAVAILABLE`.
    """

    def __init__(self, changes: ChangeLog, topic: JournalTopic, checkpoint_seconds: float) -> None:
        self.changes, self.topic = changes, topic
        self._checkpoint_seconds = checkpoint_seconds
        self._syncing = asyncio.Lock()
        self._published = 0

    async def sync(self) -> None:
        """Returns once the topic has every change made so far, and none that Redis lacks."""
        async with self._syncing:
            state = await self.changes.state()
            wanted = state.number
            while True:
                end = await self.topic.end_offset()
                if end < state.offset:
                    log.warning("journal_lost_its_end", records=state.offset - end)
                    await self.changes.rewind(state.offset, end)
                elif end > state.offset:
                    await self._compare(state.offset)
                elif state.published >= min(wanted, state.number):
                    self._published = state.published
                    return
                elif (published := await self._publish(end)) >= wanted:
                    self._published = published
                    return
                state = await self.changes.state()

    async def _publish(self, end: int) -> int:
        """Returns the last entry's number, or 0 if another writer's records must be read first."""
        if entries := await self.changes.queued():
            offsets = await self.topic.append(entries)
            alone = offsets == list(range(end, end + len(offsets)))
            if alone and await self.changes.confirm(end, end + len(offsets), entries):
                return entries[-1].number
        return 0

    async def _compare(self, offset: int) -> None:
        if (first := await self.topic.first_offset()) <= offset:
            parts, end = await self.topic.fetch(offset)
            await self.changes.confirm(offset, end, [part.entry for part in parts if part.last])
        elif not await self.changes.confirm(first, first, []):
            await self.changes.mark_behind()

    async def require_current(self) -> None:
        """Raises `RedisBehindError` if Redis lacks published changes, without asking Kafka."""
        published = self._published
        if (await self.changes.state()).published < published:
            raise RedisBehindError(scripts.BEHIND)

    @asynccontextmanager
    async def durable(self) -> AsyncIterator[None]:
        """Leaving the block without an error means that its changes would survive losing Redis."""
        with self.changes.markers() as markers:
            yield
        await self.sync()
        await self.require_held(markers)

    async def require_held(self, markers: Sequence[str]) -> None:
        """Raises if Redis was replaced before these commits were published, which `sync` cannot
        see.
        """
        if markers and await self.changes.redis.exists(*markers) < len(markers):
            raise RefusingError("Redis lost a change before the journal had it.")

    async def checkpoint(self) -> None:
        """Copies every key to the topic, and deletes the older records, erased text included."""
        if not (claim := await self.changes.claim_checkpoint()):
            return
        ended = None
        try:
            await self.sync()
            before = (await self.changes.state()).offset
            await self.changes.copy([], BEGIN)
            async for keys in self.changes.pages_of_keys():
                await self.changes.copy(keys)
                await self.sync()
            # Redis was replaced during the copy.
            if not await self.changes.holds_checkpoint(claim):
                return
            await self.changes.copy([], END)
            await self.sync()
            ended = int(time.time())
        finally:
            await self.changes.end_checkpoint(ended)
        log.info("journal_checkpoint")
        try:
            await self.topic.delete_before(before)
        except BusError as error:
            log.error("journal_not_trimmed", cause=str(error))

    async def check(self, context: WorkerContext, *, checkpoint: bool = False) -> None:
        """Syncs, and shows any trouble in the service's readiness."""
        try:
            await self.sync()
            copied_at = (await self.changes.state()).copied_at if checkpoint else time.time()
            if time.time() - copied_at > self._checkpoint_seconds:
                await self.checkpoint()
        except (BusError, RedisBehindError) as error:
            context.health.problem(_PART, str(error))
        except UNAVAILABLE as error:
            context.health.problem(_PART, f"Redis is unavailable: {type(error).__name__}")
        else:
            context.health.clear(_PART)

    async def run(self, context: WorkerContext) -> None:
        """Syncs and checkpoints until the service stops."""

        async def repeat() -> None:
            while not context.stopping.is_set():  # The Redis client can swallow a cancellation.
                await self.check(context, checkpoint=True)
                await asyncio.sleep(_POLL_SECONDS)

        async with asyncio.TaskGroup() as tasks:
            repeating = tasks.create_task(repeat())
            await context.stopping.wait()
            repeating.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                await self.check(context)


@asynccontextmanager
async def open_journal(bus: Bus, name: str, changes: ChangeLog) -> AsyncIterator[Journal]:
    """Opens a journal that checkpoints often enough to drop erased text within the retention."""
    async with open_topic(bus, name) as topic:
        yield Journal(changes, topic, bus.settings.kafka_retention_days * 86_400 / 2)
