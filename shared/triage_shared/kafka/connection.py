"""Opens the bus, and creates the topics that the cluster lacks."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiokafka.admin import NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from faststream.kafka import KafkaBroker

from triage_shared.kafka.bus import Bus, BusError, close
from triage_shared.kafka.layout import LASTING, TOPICS
from triage_shared.kafka.settings import KafkaSettings
from triage_shared.patches import tolerate_any_header_name
from triage_shared.runtime.blobs import Blobs
from triage_shared.runtime.settings import Settings


@asynccontextmanager
async def open_bus(
    settings: Settings,
    kafka: KafkaSettings,
    blobs: Blobs,
    *,
    client: str = "triage",
    patient: bool = False,
) -> AsyncIterator[Bus]:
    """Yields a connected bus. With `patient`, it retries a failed connection until the deadline."""
    tolerate_any_header_name()
    give_up = time.monotonic() + patient * kafka.kafka_deadline_seconds
    while True:
        broker = _broker(kafka, client)
        bus = Bus(broker, partial(_broker, kafka, client), settings, kafka, blobs)
        try:
            try:
                await _connect(broker, bus)
            except BusError:
                if time.monotonic() > give_up:
                    raise
            else:
                yield bus
                return
        finally:
            await bus.close_producer()
            await close(broker.stop())
        await asyncio.sleep(1)


def _broker(kafka: KafkaSettings, client: str) -> KafkaBroker:
    return KafkaBroker(
        kafka.servers,
        security=kafka.security(),
        client_id=client,
        acks="all",
        enable_idempotence=True,
        linger_ms=0,
        max_batch_size=256 * 1024,
        allow_auto_create_topics=False,
        apply_types=False,
        logger=None,
    )


async def _connect(broker: KafkaBroker, bus: Bus) -> None:
    async with bus.deadline("answer"):
        try:
            await broker.connect()
        except KafkaError:
            raise BusError(
                f"cannot connect to Kafka at {bus.settings.kafka_bootstrap}: start it (`make "
                "servers`), or check TRIAGE_KAFKA_BOOTSTRAP and the TLS and login settings"
            ) from None
    async with bus.deadline("create the topics"):
        await _create_topics(bus)


async def _create_topics(bus: Bus) -> None:
    """Creates only the missing topics, so a login that may not create any works if all exist."""
    lasting = {bus.prefix + name for name in LASTING}
    wanted = lasting | {bus.prefix + name for name in TOPICS}
    missing = wanted - set(await bus.admin.list_topics())
    if not missing:
        return
    kafka = bus.settings
    brokers = len((await bus.admin.describe_cluster())["brokers"])
    replicas = kafka.kafka_replication or min(3, brokers)
    configs = {
        "retention.ms": str(int(kafka.kafka_retention_days * 86_400_000)),
        "min.insync.replicas": str(max(1, replicas - 1)),
        # The broker compresses, because aiokafka would do it on the event loop.
        "compression.type": "lz4",
        # With the producer's timestamp, a backdated record could expire before it is read.
        "message.timestamp.type": "LogAppendTime",
    }
    # Kafka frees deleted records a segment at a time, so no segment may stay open for long.
    unlimited = configs | {"retention.ms": "-1", "retention.bytes": "-1", "segment.ms": "86400000"}
    response = await bus.admin.create_topics(
        [
            NewTopic(name, 1, replicas, None, unlimited)
            if name in lasting
            else NewTopic(name, kafka.kafka_partitions, replicas, None, configs)
            for name in missing
        ]
    )
    for name, code, message in response.topic_errors:
        if code and for_code(code) is not TopicAlreadyExistsError:
            raise BusError(f"Kafka did not create the topic {name}: {message}")
    # The brokers learn of new topics a moment after the controller has made them.
    while missing - set(await bus.admin.list_topics()):
        await asyncio.sleep(0.05)
