"""The connection to Kafka: publishing, large values and dead letters."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeVar

import structlog
from aiokafka.errors import KafkaError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker

from triage_schemas import topics
from triage_schemas.dead_letter import DeadLetter
from triage_shared.errors import UndecodableError, UserError
from triage_shared.kafka.codec import Value, parse, record_of
from triage_shared.kafka.settings import KafkaSettings
from triage_shared.runtime.arrivals import digest
from triage_shared.runtime.blobs import Blobs
from triage_shared.runtime.records import Record
from triage_shared.runtime.settings import Settings
from triage_shared.telemetry.metrics import DEAD_LETTERS
from triage_shared.telemetry.traces import trace_headers

T = TypeVar("T")
log = structlog.get_logger()

LARGEST_VALUE = 900_000  # A broker refuses a record of 1 MiB.
_CLOSE_SECONDS = 3
_LONGEST_FIELD = 2000  # This limits a dead letter's cause, key and headers.


class BusError(UserError):
    """Kafka did not do what was asked. A record that was being published may still arrive."""


async def close(closing: Coroutine[Any, Any, None]) -> None:
    """Closes a client in its own task, with a time limit.

    Without its broker, a closing client may hang or raise `CancelledError`, which would hide the
    caller's own error.
    """
    task = asyncio.create_task(closing)
    await asyncio.wait([task], timeout=_CLOSE_SECONDS)
    task.cancel()


class Bus:
    """Publishes and consumes records. Callers name topics and groups without the prefix."""

    def __init__(
        self,
        broker: KafkaBroker,
        new_broker: Callable[[], KafkaBroker],
        settings: Settings,
        kafka: KafkaSettings,
        blobs: Blobs,
    ) -> None:
        self._broker = self._producer = broker
        self._new_broker, self._reconnecting = new_broker, asyncio.Lock()
        self._failed_producer: KafkaBroker | None = None
        self.blobs = blobs
        self.prefix = settings.topic_prefix
        self.settings = kafka

    @property
    def admin(self) -> Any:
        return self._broker.config.broker_config.admin_client

    @asynccontextmanager
    async def deadline(self, task: str, seconds: float | None = None) -> AsyncIterator[None]:
        """Raises `BusError` if the block fails or takes too long. The client alone retries for
        ever.
        """
        seconds = seconds or self.settings.kafka_deadline_seconds
        failure = f"Kafka at {self.settings.kafka_bootstrap} did not {task}"
        loop, half = asyncio.get_running_loop(), seconds / 2
        try:
            async with asyncio.timeout(None) as timeout:
                # The wait has two halves, so that a process that was suspended has time to finish.
                halfway = loop.call_later(half, lambda: timeout.reschedule(loop.time() + half))
                try:
                    yield
                finally:
                    halfway.cancel()
        except TimeoutError:
            raise BusError(f"{failure} within {seconds:g} s") from None
        except KafkaError as error:
            raise BusError(f"{failure}: {error}") from None

    async def publish(
        self, records: Sequence[Record], timeout: float | None = None, partition: int | None = None
    ) -> list[int]:
        """Returns the offsets, once every in-sync replica has every record.

        The broker sets the timestamps.
        """
        records = [
            await self._offload_value(record) if len(record.value) > LARGEST_VALUE else record
            for record in records
        ]
        traced = trace_headers()
        names = ", ".join(sorted({self.prefix + record.topic for record in records}))
        async with self.deadline(f"take records for {names}", timeout):
            producer = await self._working_producer()
            try:
                # Records are sent singly, because `publish_batch` sends all keys to one partition.
                sent = [
                    await producer.publish(
                        record.value,
                        self.prefix + record.topic,
                        key=record.key,
                        partition=partition,
                        headers=traced | record.headers,
                        no_confirm=True,
                    )
                    for record in records
                ]
                return [stored.offset for stored in await asyncio.gather(*sent)]
            except KafkaError:
                self._failed_producer = (
                    producer if producer is self._producer else self._failed_producer
                )
                raise

    async def _working_producer(self) -> KafkaBroker:
        """Replaces a producer whose batch failed, because Kafka refuses all its later batches."""
        async with self._reconnecting:
            if self._producer is self._failed_producer:
                await self.close_producer()
                self._producer = self._failed_producer = self._new_broker()
                await self._producer.connect()
                self._failed_producer = None
            return self._producer

    async def close_producer(self) -> None:
        # The first broker also serves the consumers, and `open_bus` closes it.
        if self._producer is not self._broker:
            await close(self._producer.stop())

    async def _offload_value(self, record: Record) -> Record:
        """Moves a large value to the blob store. It expires there, unless it is a ticket's
        original.
        """
        headers, until = dict(record.headers), None
        if record.topic != topics.INBOUND:
            until = (datetime.now(UTC) + timedelta(self.settings.kafka_retention_days + 1)).date()
            headers[topics.BLOB_UNTIL_HEADER] = until.isoformat()
        reference = await asyncio.to_thread(self.blobs.put, record.value, until=until)
        return replace(record, value=b"", headers=headers | {topics.BLOB_HEADER: reference})

    async def fetch_value(self, record: Record) -> Record:
        """Restores a value from the blob store. Raises `UndecodableError` if its blob is gone."""
        if topics.BLOB_HEADER not in record.headers:
            return record
        headers = dict(record.headers)
        reference, day = headers.pop(topics.BLOB_HEADER), headers.pop(topics.BLOB_UNTIL_HEADER, "")
        try:
            until = date.fromisoformat(day) if day else None
            value = await asyncio.to_thread(self.blobs.get, reference, until)
        except FileNotFoundError:
            raise UndecodableError("its value is not in the blob store") from None
        except (UserError, ValueError) as error:
            raise UndecodableError(str(error)) from None
        return replace(record, value=value, headers=headers)

    async def decode(
        self, batch: Sequence[Record], models: Mapping[str, type[Value]]
    ) -> list[tuple[Record, Value]]:
        """Returns the records that fit their topic's model. The others become dead letters."""
        return await self.parse_each(batch, lambda record: parse(models[record.topic], record))

    async def parse_each(
        self, batch: Sequence[Record], read: Callable[[Record], T]
    ) -> list[tuple[Record, T]]:
        """Pairs each record with the result of `read`. Undecodable records become dead letters."""
        good, bad = [], []
        for record in batch:
            try:
                good.append((record, read(record)))
            except UndecodableError as error:
                bad.append((record, str(error)))
        if bad:
            await self.dead_letter(bad)
        return good

    async def dead_letter(self, causes: Sequence[tuple[Record, str]]) -> None:
        letters = [await self._dead_letter_of(record, cause) for record, cause in causes]
        await self.publish([record_of(topics.DEAD_LETTER, letter) for letter in letters])
        for letter in letters:
            DEAD_LETTERS.labels(letter.topic).inc()
            # The cause may name a field that the publisher made up, so it stays out of the log.
            log.warning("dead_letter", request_id=letter.request_id, topic=letter.topic)

    async def _dead_letter_of(self, record: Record, cause: str) -> DeadLetter:
        place = f"{record.topic}/{record.partition}/{record.offset}"
        name = f"D-{digest(place.encode() + record.value)}"
        large = len(record.value) > LARGEST_VALUE // 2  # Base64 adds a third to the size.
        return DeadLetter(
            ticket_id=name,
            request_id=name,
            topic=record.topic,
            partition=record.partition,
            offset=record.offset,
            at=datetime.now(UTC),
            cause=cause[:_LONGEST_FIELD],
            key=record.key and record.key[:_LONGEST_FIELD],
            headers={
                name[:100]: value[:_LONGEST_FIELD]
                for name, value in list(record.headers.items())[:32]
            },
            value=b"" if large else record.value,
            blob=await asyncio.to_thread(self.blobs.put, record.value) if large else None,
        )

    @asynccontextmanager
    async def consumer(
        self, names: Sequence[str], group: str | None = None, listener: Any = None
    ) -> AsyncIterator[Any]:
        """Yields an aiokafka consumer that commits nothing by itself.

        It has no FastStream handler, whose loop parses headers strictly, swallows exceptions and
        commits positions where we need processed offsets.
        """
        session_ms = int(self.settings.kafka_session_seconds * 1000)
        subscriber = self._broker.subscriber(
            *(self.prefix + name for name in names),
            group_id=group and self.prefix + group,
            listener=listener,
            ack_policy=AckPolicy.MANUAL if group else AckPolicy.ACK_FIRST,
            # In a group, `Offsets.reposition` resets offsets, so that it can report a gap.
            auto_offset_reset="none" if group else "earliest",
            isolation_level="read_committed",
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(1000, session_ms // 4),
            rebalance_timeout_ms=30_000,
            max_poll_interval_ms=24 * 3600 * 1000,  # `Health.watch` ends a stuck worker instead.
            consumer_timeout_ms=1000,
            persistent=False,
        )
        try:
            async with self.deadline(f"admit a reader of {', '.join(names)}", 60):
                await subscriber.start()
            yield subscriber.consumer
        finally:
            await close(subscriber.stop())
