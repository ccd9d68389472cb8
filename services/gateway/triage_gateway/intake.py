"""Publishes a message from any channel to `tickets.inbound`, or reports that it could not."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

import structlog

from triage_gateway.channels.mail.signatures import DkimVerifier
from triage_gateway.channels.mail.unverified import mark_unverified
from triage_gateway.metrics import count
from triage_gateway.settings import GatewaySettings
from triage_schemas import topics
from triage_schemas.inbound import Arrival
from triage_shared.errors import UndecodableError
from triage_shared.kafka.bus import Bus, BusError
from triage_shared.kafka.codec import key_of
from triage_shared.mail.authentication import authenticate
from triage_shared.mail.headers import top_headers
from triage_shared.runtime.arrivals import accept
from triage_shared.runtime.records import Record
from triage_shared.telemetry.logs import ids_of
from triage_shared.telemetry.traces import record_span

T = TypeVar("T")
log = structlog.get_logger()

_SMALL = 64 * 1024  # Up to this many bytes are parsed faster than a thread can be woken.


async def _off_loop_if_large(size: int, function: Callable[[], T]) -> T:
    return function() if size <= _SMALL else await asyncio.to_thread(function)


class NotStoredError(Exception):
    """The message is not safely stored, so its sender must try again."""


class Intake:
    def __init__(self, bus: Bus, auth_host: str | None, options: GatewaySettings) -> None:
        self._bus = bus
        self._auth_host = auth_host
        self._seconds = options.intake_seconds
        self._signatures = DkimVerifier(options)

    async def _signed(self, mail: bytes, trusted: bool) -> bool:
        """Returns whether DKIM proves the sender, or False if a trusted server gave a verdict."""
        headers = await _off_loop_if_large(len(mail), partial(top_headers, mail))
        verdict = await _off_loop_if_large(
            len(mail), partial(authenticate, headers, self._auth_host)
        )
        if trusted and verdict:
            return False
        return await self._signatures.prove_sender(mail, headers)

    async def take(
        self,
        door: str,
        content: bytes,
        *,
        trusted: bool,
        content_type: str = topics.RAW_MAIL,
        received_at: datetime | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Arrival:
        """Returns once Kafka has it. Raises `UndecodableError` or `NotStoredError`.

        Nothing that varies goes into the content, so a sender's second try gets the same ids.
        """
        signed = content_type == topics.RAW_MAIL and await self._signed(content, trusted)
        if content_type == topics.RAW_MAIL and self._auth_host and not trusted:
            content = await _off_loop_if_large(
                len(content), partial(mark_unverified, content, self._auth_host)
            )
        ours = {
            topics.CONTENT_TYPE_HEADER: content_type,
            topics.RECEIVED_AT_HEADER: (received_at or datetime.now(UTC)).isoformat(),
        }
        if signed:
            ours[topics.SENDER_AUTH_HEADER] = "pass"
        record = Record(topics.INBOUND, content, headers={**(headers or {}), **ours})
        try:
            arrival = await _off_loop_if_large(len(content), partial(accept, record))
        except UndecodableError:
            count(door, "refused")
            raise
        with record_span("send", record):
            # The bus adds this span's trace headers in place of the caller's.
            kept = ours | {topics.REQUEST_ID_HEADER: arrival.request_id}
            record = replace(record, key=key_of(arrival.ticket_id), headers=kept)
            try:
                await self._bus.publish([record], timeout=self._seconds)
            except (BusError, OSError) as error:  # The blob store raises `OSError`.
                count(door, "deferred")
                log.warning("deferred", door=door, cause=str(error), **ids_of(arrival))
                raise NotStoredError(str(error)) from None
            count(door, "accepted")
            log.info("accepted", door=door, size=len(content), **ids_of(arrival))
        return arrival
