"""A group member's offsets. Only what was handled is ever committed.

A commit can carry a note, and that is how a stateless worker remembers that it died: work that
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
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError

from triage_shared.kafka.bus import Bus

log = structlog.get_logger()

COMMIT_SECONDS = 0.25
_NOTE = re.compile(r"v1 deaths=(\d+) until=(\d+)")


class Note(NamedTuple):
    """How many workers began at this offset and never finished, and where their batch ended."""

    deaths: int = 0
    until: int = 0

    def __str__(self) -> str:
        return f"v1 deaths={self.deaths} until={self.until}" if self.deaths else ""


class Offsets:
    def __init__(self, bus: Bus, group: str, consumer: Any) -> None:
        self._bus = bus
        self._group = group
        self._consumer = consumer
        self._committed_at = 0.0
        self.pending: dict[TopicPartition, int] = {}

    async def flush(self, *, when_due: bool = False) -> None:
        """A commit for each batch would cost as much as the batch when records come singly."""
        if self.pending and not (
            when_due and time.monotonic() < self._committed_at + COMMIT_SECONDS
        ):
            await self.commit({})

    async def commit(self, noted: Mapping[TopicPartition, tuple[int, Note]]) -> None:
        """Commit what is pending, and these offsets with their notes."""
        places = {part: (offset, Note()) for part, offset in self.pending.items()} | dict(noted)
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
            except (CommitFailedError, IllegalStateError):
                # The partitions have a new owner, which repeats the work: copies, never loss.
                log.warning("commit_overtaken", group=self._group)
        self._committed_at = time.monotonic()

    async def notes(self) -> dict[TopicPartition, tuple[int, Note]]:
        """The notes that earlier workers left, each with its offset."""
        async with self._bus.deadline(f"give the offsets of {self._group}"):
            committed = await committed_offsets(self._bus, self._group)
        return {
            part: (offset, Note(int(found[1]), int(found[2])))
            for part, (offset, note) in committed.items()
            if (found := _NOTE.fullmatch(note or ""))
        }


async def committed_offsets(bus: Bus, group: str) -> dict[TopicPartition, tuple[int, str]]:
    """Tries until it is cancelled, since the admin client gives up on one dead broker."""
    while True:
        with suppress(KafkaError):
            return dict(await bus.admin.list_consumer_group_offsets(bus.prefix + group))
        await asyncio.sleep(0.2)
