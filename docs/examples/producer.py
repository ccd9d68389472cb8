"""Publishes one ticket: `python producer.py T-1 ana@example.test "Where is LF-100234?"`."""

import asyncio
import os
import sys

from aiokafka import AIOKafkaProducer

from triage_schemas import topics
from triage_schemas.inbound import InboundTicket

BOOTSTRAP = os.environ.get("TRIAGE_KAFKA_BOOTSTRAP", "127.0.0.1:9092")
PREFIX = os.environ.get("TRIAGE_TOPIC_PREFIX", "")


async def publish(ticket_id: str, sender: str, body: str) -> None:
    ticket = InboundTicket.model_validate({"id": ticket_id, "from": sender, "body": body})
    async with AIOKafkaProducer(bootstrap_servers=BOOTSTRAP, enable_idempotence=True) as producer:
        # The ticket is accepted once this returns. If in doubt, send the same bytes again.
        await producer.send_and_wait(
            PREFIX + topics.INBOUND, ticket.model_dump_json().encode(), key=ticket_id.encode()
        )


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    asyncio.run(publish(*sys.argv[1:]))
