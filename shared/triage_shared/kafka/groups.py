"""What the cluster knows of each consumer group."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from triage_shared.kafka.bus import Bus
from triage_shared.kafka.layout import GROUPS, TOPICS, Group
from triage_shared.kafka.offsets import committed_offsets


class GroupState(NamedTuple):
    group: Group
    members: int
    stable: bool
    lag: int


class Groups:
    """Queries groups through a consumer that fetches nothing. Each call may raise `BusError`."""

    def __init__(self, bus: Bus, consumer: Any) -> None:
        self._bus = bus
        self._consumer = consumer
        self._partitions = list(consumer.assignment())
        consumer.pause(*self._partitions)

    async def states(self) -> list[GroupState]:
        """Returns each group's state, upstream first, so that no moving record is missed."""
        return [
            GroupState(
                group, *await self._members(group), await self.unread(group, await self.ends(group))
            )
            for group in GROUPS
        ]

    async def ends(self, group: Group) -> dict[TopicPartition, int]:
        """Returns the end offset of each partition that the group reads."""
        names = {self._bus.prefix + name for name in group.reads}
        partitions = [part for part in self._partitions if part.topic in names]
        async with self._bus.deadline("give offsets"):
            return dict(await self._consumer.end_offsets(partitions))

    async def unread(self, group: Group, ends: Mapping[TopicPartition, int]) -> int:
        """Counts the records before `ends` that are still kept and not yet committed."""
        committed = await committed_offsets(self._bus, group.name)
        done = {part: committed.get(part, (0, ""))[0] for part in ends}
        behind = [part for part, end in ends.items() if done[part] < end]
        async with self._bus.deadline("give offsets"):
            firsts = await self._consumer.beginning_offsets(behind)
        return sum(max(0, ends[part] - max(firsts[part], done[part])) for part in behind)

    async def expired(self, group: Group) -> int:
        """Counts the records that Kafka deleted before the group had committed them."""
        committed = await committed_offsets(self._bus, group.name)
        parts = [part for part in self._partitions if part in committed]
        async with self._bus.deadline("give offsets"):
            firsts = await self._consumer.beginning_offsets(parts)
        return sum(max(0, firsts[part] - committed[part][0]) for part in parts)

    async def _members(self, group: Group) -> tuple[int, bool]:
        async with self._bus.deadline("describe its groups"):
            while True:
                with suppress(KafkaError):
                    [answer] = await self._bus.admin.describe_consumer_groups(
                        [self._bus.prefix + group.name]
                    )
                    [described] = answer.to_object()["groups"]
                    return len(described["members"]), described["state"] == "Stable"
                await asyncio.sleep(0.2)


@asynccontextmanager
async def watch_groups(bus: Bus) -> AsyncIterator[Groups]:
    async with bus.consumer(list(TOPICS)) as consumer:
        yield Groups(bus, consumer)
