"""Opens the bus, or a service's runtime, in the test's own process."""

import asyncio
from contextlib import asynccontextmanager

from triage_shared.kafka import connection
from triage_shared.kafka.runtime import Runtime
from triage_shared.kafka.settings import KafkaSettings
from triage_shared.runtime.blobs import Blobs
from triage_shared.telemetry.health import Health
from triage_shared.telemetry.settings import TelemetrySettings


def open_bus(settings, kafka=None, **options):
    return connection.open_bus(settings, kafka or KafkaSettings(), Blobs(settings), **options)


@asynccontextmanager
async def open_runtime(settings, service, kafka=None):
    health = Health(TelemetrySettings().stall_seconds)
    async with open_bus(settings, kafka, client=f"triage-{service}", patient=True) as bus:
        yield Runtime(bus, health, asyncio.Event(), asyncio.Lock())
