"""What the commands that talk to Kafka share."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from triage_shared.kafka.bus import Bus
from triage_shared.kafka.connection import open_bus
from triage_shared.settings import Settings

Result = TypeVar("Result")


def with_bus(work: Callable[[Bus], Awaitable[Result]], patient: bool = False) -> Result:
    """The client logs every retry. What it cannot overcome comes out as one `BusError`."""

    async def run() -> Result:
        async with open_bus(Settings(), patient=patient) as bus:
            return await work(bus)

    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    return asyncio.run(run())
