"""Publishes at a fixed rate and measures the services, for the Kafka benchmarks."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import psutil

from deploy.processes import Process, free_port
from deploy.servers import Servers
from deploy.services import Fleet
from triage_schemas import topics
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.connection import open_bus
from triage_shared.kafka.settings import KafkaSettings
from triage_shared.runtime.blobs import Blobs
from triage_shared.runtime.records import Record
from triage_shared.runtime.settings import Settings

_STUCK_SECONDS = 60


@asynccontextmanager
async def installation(servers: Servers, folder: Path) -> AsyncIterator[tuple[Bus, Fleet]]:
    """Yields fresh topics with the default partition count, and a fleet with nothing started."""
    env = servers.environment(folder / "data")
    del env["TRIAGE_KAFKA_PARTITIONS"]
    env |= {"TRIAGE_SMTP_PORT": str(free_port()), "TRIAGE_DESK_PORT": str(free_port())}
    settings = Settings(topic_prefix=env["TRIAGE_TOPIC_PREFIX"], data_dir=folder / "data")
    async with open_bus(
        settings, KafkaSettings(kafka_bootstrap=servers.kafka), Blobs(settings)
    ) as bus:
        with Fleet(folder, env) as fleet:
            try:
                yield bus, fleet
            finally:
                for service in fleet.services:
                    if not service.running():
                        print(f"{service.name} exited:\n{service.log()[-2000:]}", file=sys.stderr)


def records(tickets: Iterable[dict[str, Any]]) -> Iterator[Record]:
    for ticket in tickets:
        yield Record(topics.INBOUND, json.dumps(ticket).encode(), ticket["id"].encode())


async def publish_at(bus: Bus, batch: Iterable[Record], rate: float) -> dict[bytes | None, float]:
    """Returns when each record was due to be sent, so that a late publisher hides no delay."""
    due: dict[bytes | None, float] = {}
    start = time.time()
    async with asyncio.TaskGroup() as sends:
        for number, record in enumerate(batch):
            due[record.key] = start + number / rate
            await asyncio.sleep(due[record.key] - time.time())
            sends.create_task(bus.publish([record]))
    return due


async def decided(bus: Bus, count: int) -> None:
    """Waits until the decision topics hold this many records, without reading them."""
    async with bus.consumer(topics.DECISIONS) as consumer:
        partitions = list(consumer.assignment())
        consumer.pause(*partitions)
        seen, moved = 0, time.monotonic()
        while (now := sum((await consumer.end_offsets(partitions)).values())) < count:
            if now > seen:
                seen, moved = now, time.monotonic()
            if time.monotonic() - moved > _STUCK_SECONDS:
                raise SystemExit(f"stuck at {seen} of {count} decisions")
            await asyncio.sleep(0.1)


def process_tree(service: Process) -> list[psutil.Process]:
    """Returns a service's process, followed by its workers."""
    if not service.pid:
        raise SystemExit(f"{service.folder.name} is not running")
    process = psutil.Process(service.pid)
    return [process, *process.children(recursive=True)]


def megabytes(service: Process) -> float:
    return sum(process.memory_info().rss for process in process_tree(service)) / 1e6


def cpu_seconds(service: Process) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in process_tree(service))
