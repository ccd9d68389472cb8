"""A member of a consumer group: polls, follows rebalances, and reports its lag."""

import asyncio
from contextlib import suppress
from typing import Any

from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError

from triage_shared.kafka.bus import BusError
from triage_shared.kafka.codec import received
from triage_shared.kafka.offsets import COMMIT_SECONDS, Offsets
from triage_shared.kafka.worker import Batch, Job, StoppedError, Worker, WorkerContext
from triage_shared.telemetry.health import STARTING
from triage_shared.telemetry.metrics import CONSUMER_LAG, DEAD_LETTERS

_HANDOVER_SECONDS = 20  # This must be below the rebalance timeout.
_LAG_SECONDS = 2


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """A member asks for a batch only when the last one is done, so a backlog stays in Kafka."""

    def __init__(self, context: WorkerContext, job: Job) -> None:
        self._context = context
        self._job = job
        self._link = f"{job.group} on Kafka"
        self._busy = asyncio.Lock()
        self._current_batch: Batch = {}
        self._offsets: Offsets | None = None
        self._worker: Worker | None = None

    async def run(self) -> None:
        bus, health, job = self._context.bus, self._context.health, self._job
        for topic in job.topics:
            DEAD_LETTERS.labels(topic)
        health.beat(job.group)
        health.problem(self._link, "joining its group")
        health.clear(STARTING)
        async with bus.consumer(job.topics, job.group, self) as consumer:
            health.clear(self._link)
            self._offsets = offsets = Offsets(bus, job.group, consumer)
            watcher = asyncio.create_task(self._watch_lag(consumer))
            try:
                with suppress(StoppedError):
                    while not self._context.stopping.is_set():
                        await self._poll(consumer, offsets)
                await offsets.flush()
            finally:
                watcher.cancel()
                offsets.close()

    async def _poll(self, consumer: Any, offsets: Offsets) -> None:
        bus, job = self._context.bus, self._job
        wait = COMMIT_SECONDS if offsets.pending else 0.5
        try:
            fetched = await consumer.getmany(timeout_ms=wait * 1000, max_records=job.max_records)
        except (NoOffsetForPartitionError, OffsetOutOfRangeError) as error:
            async with self._busy:
                if await offsets.reposition(error):
                    self._context.gap_found.set()
            return
        except KafkaError as error:
            raise BusError(f"cannot read {', '.join(job.topics)}: {error}") from None
        self._context.health.beat(job.group)
        async with self._busy:
            self._current_batch = {
                part: [received(raw, bus.prefix) for raw in raws] for part, raws in fetched.items()
            }
            if self._current_batch:
                self._worker = self._worker or Worker(self._context, job, consumer, offsets)
                await self._worker.take(self._current_batch)
                self._current_batch = {}
            else:
                await offsets.flush()
            await offsets.skip_transaction_markers()

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        """Finishes and commits the current batch, so that the next owner need not repeat it."""
        if self._offsets:
            with suppress(TimeoutError, BusError):
                async with asyncio.timeout(_HANDOVER_SECONDS), self._busy:
                    await self._offsets.flush()

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._worker = None
        if self._offsets:
            self._offsets.placed.clear()

    async def _watch_lag(self, consumer: Any) -> None:
        """Reports lag. This also checks that Kafka answers, which an idle consumer would not
        notice.

        A long silence counts as a stall and ends the process, because the client forgets the
        bootstrap addresses and only a new process finds brokers that have moved.
        """
        bus, health = self._context.bus, self._context.health
        health.beat(self._link)
        while True:
            lag = dict.fromkeys(self._job.topics, 0)
            try:
                async with bus.deadline("answer", 3 * _LAG_SECONDS):
                    ends = await consumer.end_offsets(list(consumer.assignment()))
                    for part, end in ends.items():
                        if part in consumer.assignment():
                            held = self._current_batch.get(part)
                            at = held[0].offset if held else await consumer.position(part)
                            lag[part.topic.removeprefix(bus.prefix)] += max(0, end - at)
            except BusError as error:
                health.problem(self._link, str(error))
            else:
                health.beat(self._link)
                health.clear(self._link)
                for topic, waiting in lag.items():
                    CONSUMER_LAG.labels(self._job.group, topic).set(waiting)
            await asyncio.sleep(_LAG_SECONDS)
