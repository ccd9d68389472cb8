"""Hands a group's records to its handler, and finds the record that kills the process."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from aiokafka import TopicPartition

from triage_shared.errors import UndecodableError
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.offsets import CrashNote, Offsets
from triage_shared.runtime.pacing import Traffic
from triage_shared.runtime.records import Record
from triage_shared.telemetry.health import Health
from triage_shared.telemetry.metrics import CONSUMED

Handler = Callable[[list[Record]], Awaitable[None]]
Batch = Mapping[TopicPartition, list[Record]]

# After this many crashes at one offset, its record is tried alone, rescued, or dead-lettered.
ALONE, RESCUE, DEAD_LETTER = 1, 3, 5
_BATCH_BYTES = 16_000_000


class StoppedError(Exception):
    """The service was told to stop while it could not finish its batch."""


@dataclass(frozen=True)
class Job:
    group: str
    topics: Sequence[str]
    handler: Handler
    rescue: Handler | None = None
    retry_on: tuple[type[Exception], ...] = ()
    max_records: int = 256


@dataclass(frozen=True)
class WorkerContext:
    """What the workers of one process share."""

    bus: Bus
    health: Health
    stopping: asyncio.Event
    # Suspect records are tried one at a time, so that a crash blames only one.
    isolation: asyncio.Lock
    traffic: Traffic = field(default_factory=Traffic)
    gap_found: asyncio.Event = field(default_factory=asyncio.Event)


class Worker:
    """Handles batches during one assignment of partitions."""

    def __init__(self, context: WorkerContext, job: Job, consumer: Any, offsets: Offsets) -> None:
        self._context = context
        self._job = job
        self._consumer = consumer
        self._offsets = offsets
        self._notes: dict[TopicPartition, tuple[int, CrashNote]] | None = None
        self._inherited: dict[TopicPartition, int] = {}

    async def take(self, batch: Batch) -> None:
        """Handles every record or raises, so that no later commit can pass over one."""
        inherited = [part for part in batch if self._is_inherited(part, batch[part][0].offset)]
        if self._notes is None:
            self._notes = await self._offsets.notes()
        unsuspected: dict[TopicPartition, list[Record]] = {}
        for part, records in batch.items():
            noted_at, note = self._notes.get(part, (0, CrashNote()))
            suspects = [record for record in records if record.offset < note.until]
            for record in suspects:
                crashes = note.crashes if record.offset == noted_at else ALONE
                await self._try_alone(part, record, CrashNote(crashes, note.until))
            if rest := records[len(suspects) :]:
                unsuspected[part] = rest
        if unsuspected:
            notes = {
                part: CrashNote(0, unsuspected[part][-1].offset + 1)
                for part in inherited
                if part in unsuspected
            }
            await self._attempt(self._job.handler, unsuspected, notes)

    def _is_inherited(self, part: TopicPartition, offset: int) -> bool:
        """Returns whether the partition's previous owner may have been handling this record."""
        if part not in self._inherited:
            end = self._consumer.highwater(part) or 0
            self._inherited[part] = min(end, offset + 2 * self._job.max_records)
        return offset < self._inherited[part]

    async def _try_alone(self, part: TopicPartition, record: Record, note: CrashNote) -> None:
        handler = self._job.handler
        if note.crashes >= RESCUE:
            handler = (note.crashes < DEAD_LETTER and self._job.rescue) or self._dead_letter
        async with self._context.isolation:
            await self._attempt(handler, {part: [record]}, {part: note})

    async def _dead_letter(self, records: list[Record]) -> None:
        cause = f"it ended the {self._job.group} worker each time that it was tried"
        await self._context.bus.dead_letter([(record, cause) for record in records])

    async def _attempt(
        self, handler: Handler, batch: Batch, notes: Mapping[TopicPartition, CrashNote]
    ) -> None:
        """Commits a crash note if one is due, handles the records, and only then advances the
        offsets.
        """
        group, health = self._job.group, self._context.health
        records = [record for part in batch.values() for record in part]
        before = {part: (batch[part][0].offset, note) for part, note in notes.items()}
        during = {part: (at, CrashNote(n.crashes + 1, n.until)) for part, (at, n) in before.items()}
        pause = 0.1
        while True:
            if notes:
                await self._offsets.commit(during)
            try:
                await self._handle(handler, records)
                break
            except Exception as error:
                if notes:
                    # An exception is not a crash, so the count is restored.
                    await self._offsets.commit(before)
                if not isinstance(error, self._job.retry_on):
                    raise
                health.problem(group, f"retrying after {type(error).__name__}")
            health.beat(group)
            await asyncio.sleep(pause)
            pause = min(2 * pause, 2)
            if self._context.stopping.is_set():
                raise StoppedError
        health.clear(group)
        health.beat(group)
        CONSUMED.labels(group).inc(len(records))
        self._offsets.pending |= {part: done[-1].offset + 1 for part, done in batch.items()}
        await (self._offsets.flush() if notes else self._offsets.commit_in_background())

    async def _handle(self, handler: Handler, records: list[Record]) -> None:
        """Restores values from the blob store and calls the handler, in parts if they are large."""
        bus = self._context.bus
        ready: list[Record] = []
        size = 0
        for record in records:
            try:
                ready.append(await bus.fetch_value(record))
            except UndecodableError as error:
                await bus.dead_letter([(record, str(error))])
                continue
            size += len(ready[-1].value)
            if size > _BATCH_BYTES:
                await handler(ready)
                ready, size = [], 0
        if ready:
            await handler(ready)
