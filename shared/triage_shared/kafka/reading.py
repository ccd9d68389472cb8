"""Reads topics outside any group, for commands that look but do not consume."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from triage_shared.errors import UndecodableError
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.codec import received
from triage_shared.runtime.records import Record


class Reader:
    def __init__(self, bus: Bus, consumer: Any) -> None:
        self._bus = bus
        self._consumer = consumer

    async def poll(self, wait: float = 0.2) -> list[Record]:
        """Returns the records that arrive within `wait` seconds, except those whose blob was
        erased.
        """
        async with self._bus.deadline("give records"):
            fetched = await self._consumer.getmany(timeout_ms=wait * 1000, max_records=500)
        records = []
        for raws in fetched.values():
            for raw in raws:
                with suppress(UndecodableError):
                    records.append(await self._bus.fetch_value(received(raw, self._bus.prefix)))
        return records


@asynccontextmanager
async def follow(bus: Bus, names: Sequence[str]) -> AsyncIterator[Reader]:
    """Yields a reader of the records that are published from now on."""
    async with bus.consumer(names) as consumer:
        async with bus.deadline("give offsets"):
            for part, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
                consumer.seek(part, end)
        yield Reader(bus, consumer)


async def scan(bus: Bus, names: Sequence[str]) -> AsyncIterator[Record]:
    """Yields every record that the topics hold now, in order only within each partition."""
    async with bus.consumer(names) as consumer:
        reader = Reader(bus, consumer)
        async with bus.deadline("give offsets"):
            ends = await consumer.end_offsets(list(consumer.assignment()))
        while ends:
            records: list[Record] = []
            async with bus.deadline("give records"):
                while ends and not records:
                    ends = {p: end for p, end in ends.items() if await consumer.position(p) < end}
                    records = await reader.poll() if ends else []
            for record in records:
                yield record
