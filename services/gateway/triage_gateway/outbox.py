"""Sends each approved reply at most once, and tells the desk what became of it."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

import structlog

from triage_gateway.channels.base import (
    AnswerLostError,
    Channel,
    DeferredError,
    TransportDownError,
    UndeliverableError,
)
from triage_gateway.deliveries import GROUP, DeliveryStore
from triage_gateway.metrics import DELIVERIES
from triage_schemas import topics
from triage_schemas.delivery import Delivery, Outbound
from triage_schemas.help_desk import origin_of
from triage_shared.kafka.codec import record_of
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.blobs import Blobs
from triage_shared.runtime.records import Record
from triage_shared.telemetry.logs import ids_of
from triage_shared.telemetry.traces import record_span

log = structlog.get_logger()

_DEFERRED_HEADER = "deferred-since"  # Its value is in Unix seconds.
_INTERRUPTED = "The gateway stopped while sending, so the reply may or may not have gone."


@dataclass(frozen=True)
class Outbox:
    channels: Mapping[str | None, Channel]  # The key is a help desk's name, or None for mail.
    deliveries: DeliveryStore
    runtime: Runtime
    retry_seconds: float
    blobs: Blobs

    async def run(self) -> None:
        """Sends replies until the service stops. During an outage, they wait in Kafka."""
        await self.runtime.consume(
            GROUP, [topics.OUTBOX], self._handle, retry_on=(TransportDownError,), max_records=16
        )

    async def _handle(self, batch: list[Record]) -> None:
        bus, health = self.runtime.bus, self.runtime.health
        deferred = []
        for record, reply in await bus.decode(batch, {topics.OUTBOX: Outbound}):
            health.beat(GROUP)
            stamp = record.headers.get(_DEFERRED_HEADER, "")
            since = int(stamp) if stamp.isdecimal() and len(stamp) < 12 else int(time.time())
            with record_span("process", record):
                try:
                    delivery = await self._earlier_result(reply) or await self._send(reply)
                except TransportDownError as error:
                    health.problem("sending", str(error))
                    raise
                except DeferredError as error:
                    if time.time() - since < self.retry_seconds:
                        headers = record.headers | {_DEFERRED_HEADER: str(since)}
                        deferred.append(replace(record, headers=headers))
                        continue
                    delivery = await self._give_up(reply, error)
                await bus.publish([record_of(topics.DELIVERIES, delivery)])
        health.clear("sending")
        # They go to the back of the queue, so that one full mailbox holds up no other.
        if deferred:
            await asyncio.sleep(min(5, self.retry_seconds / 10))
            await bus.publish(deferred)

    async def _earlier_result(self, reply: Outbound) -> Delivery | None:
        """Returns any stored result. One that a crash left behind is counted and logged now."""
        stored = await self.deliveries.get(reply.approval_id)
        return _count_and_log(stored) if stored and stored.detail == _INTERRUPTED else stored

    async def _send(self, reply: Outbound) -> Delivery:
        """Sends the reply. `unknown` is stored first, so a crash never sends it twice."""
        try:
            async with self._channel(reply).prepare(reply, await self._files(reply)) as send:
                claim = self._delivery(reply, "unknown", _INTERRUPTED)
                if (existing := await self.deliveries.claim(claim)) != claim:
                    return existing
                try:
                    delivery = self._delivery(reply, "sent", await send())
                except AnswerLostError as error:
                    delivery = self._delivery(reply, "unknown", str(error))
                except (UndeliverableError, DeferredError, TransportDownError):
                    await self.deliveries.release(claim)
                    raise
                await self.deliveries.save(delivery)
                return _count_and_log(delivery)
        except UndeliverableError as error:
            return await self._give_up(reply, error)

    async def _files(self, reply: Outbound) -> list[bytes]:
        try:
            return [await asyncio.to_thread(self.blobs.get, f.blob) for f in reply.attachments]
        except FileNotFoundError:
            raise UndeliverableError("An attachment is no longer in the blob store.") from None
        except OSError as error:
            raise TransportDownError(f"cannot read the blob store: {error}") from None

    def _channel(self, reply: Outbound) -> Channel:
        """Returns the channel that the reply's ticket came by."""
        name = origin.help_desk if (origin := origin_of(reply.ticket_id)) else None
        if name and name not in self.channels:
            raise UndeliverableError(f"The gateway has no TRIAGE_{name.upper()}_URL to reply by.")
        return self.channels[name]

    async def _give_up(self, reply: Outbound, error: Exception) -> Delivery:
        return _count_and_log(
            await self.deliveries.claim(self._delivery(reply, "failed", str(error)))
        )

    def _delivery(
        self, reply: Outbound, status: Literal["sent", "failed", "unknown"], detail: str
    ) -> Delivery:
        return Delivery(
            ticket_id=reply.ticket_id,
            request_id=reply.request_id,
            approval_id=reply.approval_id,
            message_id=reply.message_id,
            status=status,
            via=origin.help_desk
            if (origin := origin_of(reply.ticket_id))
            else self._channel(reply).via,
            detail=detail,
            at=datetime.now(UTC),
        )


def _count_and_log(delivery: Delivery) -> Delivery:
    DELIVERIES.labels(delivery.status).inc()
    log.info("delivery", status=delivery.status, via=delivery.via, **ids_of(delivery))
    return delivery
