"""Prints a JSON line for each escalation, until Ctrl-C: `python human_queue.py`."""

import asyncio
import json
import os
from contextlib import suppress

from aiokafka import AIOKafkaConsumer

from triage_schemas import topics
from triage_schemas.decision import Decision

BOOTSTRAP = os.environ.get("TRIAGE_KAFKA_BOOTSTRAP", "127.0.0.1:9092")
PREFIX = os.environ.get("TRIAGE_TOPIC_PREFIX", "")


def notify(decision: Decision) -> None:
    """A decision can arrive twice: make this idempotent by `ticket_id` and `request_id`."""
    reasons = [reason.code for reason in decision.reasons]
    line = {"ticket_id": decision.ticket_id, "team": decision.team, "reasons": reasons}
    print(json.dumps(line), flush=True)


async def follow() -> None:
    async with AIOKafkaConsumer(
        PREFIX + topics.HUMAN_QUEUE,
        bootstrap_servers=BOOTSTRAP,
        group_id=PREFIX + "my-notifier",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    ) as consumer:
        async for record in consumer:
            if record.value:
                notify(Decision.model_validate_json(record.value))
            else:  # over 900 KB, which is rare: the `blob` header says where the value is
                blob = dict(record.headers)[topics.BLOB_HEADER].decode()
                print(json.dumps({"ticket_id": record.key.decode(), "blob": blob}), flush=True)
            await consumer.commit()  # after the work, so that a crash repeats it


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(follow())
