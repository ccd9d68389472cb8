"""A group member's offsets. Only what was handled is ever committed.

A commit can carry a note, which is how a stateless worker remembers a crash: work that
may have killed an earlier process is noted before it starts, and the next commit clears the note.
"""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import structlog
from aiokafka import OffsetAndMetadata, TopicPartition
from aiokafka.errors import (
    CommitFailedError,
    GroupAuthorizationFailedError,
    IllegalStateError,
    KafkaError,
    NoOffsetForPartitionError,
)

from triage_shared.kafka.bus import Bus, BusError
from triage_shared.kafka.gaps import gap_of, report_gaps

log = structlog.get_logger()

COMMIT_SECONDS = 0.25
_NOTE = re.compile(r"v1 deaths=(\d+) until=(\d+)")


class HiddenGroupError(BusError):
    """The cluster's ACLs keep this login from seeing a group."""


class CrashNote(NamedTuple):
    """How many workers began at this offset and never finished, and where their batch ended."""

    crashes: int = 0
    until: int = 0

    def __str__(self) -> str:
        return f"v1 deaths={self.crashes} until={self.until}" if self.crashes else ""


class Offsets:
    def __init__(self, bus: Bus, group: str, consumer: Any) -> None:
        self._bus = bus
        self._group = group
        self._consumer = consumer
        self._committed_at = 0.0
        self._background: asyncio.Task[None] | None = None
        self._committed: dict[TopicPartition, int] = {}
        self.pending: dict[TopicPartition, int] = {}
        # `reposition` has moved these partitions since they were assigned.
        self.placed: set[TopicPartition] = set()

    async def reposition(self, error: KafkaError) -> bool:
        """Moves to the first record of each partition whose committed offset is missing or expired.

        The client's own reset would do so silently. Skipped records are first reported as a gap.
        Returns whether there was a gap.
        """
        consumer, wanted = self._consumer, error.args[0]
        if isinstance(error, NoOffsetForPartitionError):
            known = {*await committed_offsets(self._bus, self._group), *self.placed}
            wanted = dict.fromkeys({wanted, *consumer.assignment() - known})
        async with self._bus.deadline("give offsets"):
            firsts = await consumer.beginning_offsets(list(wanted))
        passed = {part: offset for part, offset in wanted.items() if firsts[part] > (offset or 0)}
        if passed:
            prefix = self._bus.prefix
            gaps = [
                gap_of(self._group, p.topic.removeprefix(prefix), p.partition, offset, firsts[p])
                for p, offset in passed.items()
            ]
            await report_gaps(self._bus, gaps)
            self.pending |= {part: firsts[part] for part in passed}
        for part in wanted:
            with suppress(IllegalStateError):  # The partition has a new owner.
                consumer.seek(part, firsts[part])
                self.placed.add(part)
        return bool(passed)

    async def skip_transaction_markers(self) -> None:
        """Advances past transaction markers, which would count as unread at a partition's end.

        Call this only when every fetched record has been handled.
        """
        consumer = self._consumer
        ends = {part: consumer.last_stable_offset(part) or 0 for part in consumer.assignment()}
        for part, end in ends.items():
            with suppress(IllegalStateError):  # The partition has a new owner.
                if end > self._committed.get(part, 0) and await consumer.position(part) == end:
                    self.pending[part] = end

    async def commit_in_background(self) -> None:
        """Starts a commit if one is due, so that the next batch does not wait for it.

        If that commit fails, a later call of this method, `flush` or `commit` raises its error.
        """
        if self._background and self._background.done():
            await self._finish_background()
        due = time.monotonic() >= self._committed_at + COMMIT_SECONDS
        if self.pending and due and not self._background:
            self._background = asyncio.create_task(self._send({}))

    async def flush(self) -> None:
        """Returns once everything that was handled is committed."""
        await self._finish_background()
        if self.pending:
            await self._send({})

    async def commit(self, noted: Mapping[TopicPartition, tuple[int, CrashNote]]) -> None:
        """Commits what is pending, and these offsets with their notes."""
        await self._finish_background()
        await self._send(noted)

    def close(self) -> None:
        if self._background:
            self._background.cancel()

    async def _finish_background(self) -> None:
        task, self._background = self._background, None
        if task:
            await task

    async def _send(self, noted: Mapping[TopicPartition, tuple[int, CrashNote]]) -> None:
        places = {part: (offset, CrashNote()) for part, offset in self.pending.items()} | dict(
            noted
        )
        self.pending = {}
        owned = self._consumer.assignment()
        offsets = {
            part: OffsetAndMetadata(offset, str(note))
            for part, (offset, note) in places.items()
            if part in owned
        }
        async with self._bus.deadline(f"take the offsets of {self._group}"):
            try:
                if offsets:
                    await self._consumer.commit(offsets)
                    self._committed |= {part: place.offset for part, place in offsets.items()}
            except (CommitFailedError, IllegalStateError):
                # The partitions' new owner repeats the work, which gives duplicates but no loss.
                log.warning("commit_overtaken", group=self._group)
        self._committed_at = time.monotonic()

    async def notes(self) -> dict[TopicPartition, tuple[int, CrashNote]]:
        """Returns the crash notes that earlier workers left, each with its offset."""
        committed = await committed_offsets(self._bus, self._group)
        return {
            part: (offset, CrashNote(int(found[1]), int(found[2])))
            for part, (offset, note) in committed.items()
            if (found := _NOTE.fullmatch(note or ""))
        }


async def committed_offsets(bus: Bus, group: str) -> dict[TopicPartition, tuple[int, str]]:
    """Returns each partition's committed offset and note.

    It retries until the deadline, because the admin client gives up on one dead broker.
    """
    name = bus.prefix + group
    async with bus.deadline(f"give the offsets of {group}"):
        while True:
            try:
                return dict(await bus.admin.list_consumer_group_offsets(name))
            except GroupAuthorizationFailedError:
                raise HiddenGroupError(f"this login may not describe the group {name}") from None
            except KafkaError:
                await asyncio.sleep(0.2)
