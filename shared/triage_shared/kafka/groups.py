"""What the cluster knows of each consumer group."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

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
    """Asks through a consumer that fetches nothing."""

    def __init__(self, bus: Bus, consumer: Any) -> None:
        self._bus = bus
        self._consumer = consumer
        self._partitions = list(consumer.assignment())
        consumer.pause(*self._partitions)

    async def states(self) -> list[GroupState]:
        async with self._bus.deadline("describe its groups"):
            # Commits first: a record that moves on meanwhile is then counted twice, not missed.
            commits = [await committed_offsets(self._bus, group.name) for group in GROUPS]
            firsts = await self._consumer.beginning_offsets(self._partitions)
            ends = await self._consumer.end_offsets(self._partitions)
            states = []
            for group, committed in zip(GROUPS, commits, strict=True):
                lag = sum(
                    max(0, end - max(firsts[part], committed.get(part, (0, ""))[0]))
                    for part, end in ends.items()
                    if part.topic.removeprefix(self._bus.prefix) in group.reads
                )
                states.append(GroupState(group, *await self._members(group), lag))
        return states

    async def _members(self, group: Group) -> tuple[int, bool]:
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
