"""The Kafka topic that holds a journal's entries."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete

from triage_desk.storage.journal.entries import Entry
from triage_shared.kafka.bus import LARGEST_VALUE, Bus
from triage_shared.runtime.records import Record

_FORMAT = "v1"


class Part(NamedTuple):
    """One record of the topic. An entry too large for one takes several, in order."""

    offset: int
    entry: Entry
    place: int
    parts: int

    @property
    def last(self) -> bool:
        return self.place == self.parts - 1


class JournalTopic:
    """The journal's topic, which has one partition. Each call may raise `BusError`."""

    def __init__(self, bus: Bus, name: str, consumer: Any) -> None:
        self._bus, self._name, self._consumer = bus, name, consumer
        self._partition = TopicPartition(bus.prefix + name, 0)
        # While a fetch waits for records, no other request gets an answer.
        consumer.pause(*consumer.assignment())

    async def first_offset(self) -> int:
        async with self._bus.deadline("give offsets"):
            return int((await self._consumer.beginning_offsets([self._partition]))[self._partition])

    async def end_offset(self) -> int:
        async with self._bus.deadline("give offsets"):
            return int((await self._consumer.end_offsets([self._partition]))[self._partition])

    async def append(self, entries: Sequence[Entry]) -> list[int]:
        """Returns the offset of each record."""
        records = []
        for entry in entries:
            starts = range(0, len(entry.commands), LARGEST_VALUE)
            for place, start in enumerate(starts):
                key = " ".join(map(str, (_FORMAT, *entry[:4], place, len(starts))))
                value = entry.commands[start : start + LARGEST_VALUE]
                records.append(Record(self._name, value, key.encode()))
        return await self._bus.publish(records, partition=0)

    async def fetch(self, offset: int) -> tuple[list[Part], int]:
        """Returns some parts from `offset`, which must be before the end, and the next offset."""
        consumer = self._consumer
        consumer.seek(self._partition, offset)
        consumer.resume(self._partition)
        try:
            async with self._bus.deadline("give records"):
                while not (fetched := await consumer.getmany(timeout_ms=500)):
                    pass
        finally:
            consumer.pause(self._partition)
        records = fetched[self._partition]
        return [part for raw in records if (part := _part(raw))], records[-1].offset + 1

    async def delete_before(self, offset: int) -> None:
        async with self._bus.deadline(f"delete the old records of {self._partition.topic}"):
            await self._bus.admin.delete_records({self._partition: RecordsToDelete(offset)})


def _part(raw: Any) -> Part | None:
    """Parses a record, or returns None if another program put it on the topic."""
    try:
        version, name, number, previous, kind, place, parts = (raw.key or b"").decode().split()
        entry = Entry(name, int(number), previous, kind, raw.value)
        return Part(raw.offset, entry, int(place), int(parts)) if version == _FORMAT else None
    except ValueError:
        return None


@asynccontextmanager
async def open_topic(bus: Bus, name: str) -> AsyncIterator[JournalTopic]:
    async with bus.consumer([name]) as consumer:
        yield JournalTopic(bus, name, consumer)
