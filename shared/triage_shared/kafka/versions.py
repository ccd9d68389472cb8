"""Keeps a ticket under one version of the profile, from the extractor to its decision.

A rule may rely on a field or a signal that the earlier version never looked for.
"""

from contextlib import suppress
from dataclasses import replace

import structlog

from triage_schemas.base import Envelope, Reason
from triage_schemas.ticket import Ticket
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.reruns import rerun_of, stored_original
from triage_shared.runtime.records import Record
from triage_shared.runtime.stages import failed
from triage_shared.telemetry.logs import ids_of

log = structlog.get_logger()

VERSION_HEADER = "profile-version"
RESTARTS_HEADER = "restarts"
_MOST_RESTARTS = 2  # More restarts would mean that the services themselves run different versions.
_MIXED = Reason(
    code="internal_error",
    detail="The stages read this ticket under different versions of the profile.",
)

Taken = tuple[Record, Envelope]


def _restarts(record: Record) -> int:
    count = record.headers.get(RESTARTS_HEADER, "")
    return int(count) if count in map(str, range(_MOST_RESTARTS + 1)) else 0


def version_headers(record: Record, version: str) -> dict[str, str]:
    """Returns the version headers for the output of the stage that took this record."""
    restarts = {RESTARTS_HEADER: str(count)} if (count := _restarts(record)) else {}
    return {VERSION_HEADER: version, **restarts}


async def restart_outdated(bus: Bus, version: str, batch: list[Taken]) -> list[Taken]:
    """Restarts tickets that were read under another profile version, and returns the others.

    A ticket that cannot be restarted is returned with a failure, so that it goes to a person.
    """
    going: list[Taken] = []
    for record, ticket in batch:
        if not isinstance(ticket, Ticket) or record.headers.get(VERSION_HEADER, version) == version:
            going.append((record, ticket))
        elif again := await _restart(bus, record, ticket):
            # Each is published singly, because an original may be large.
            await bus.publish([again])
            log.info("restarted_for_profile", **ids_of(ticket))
        else:
            going.append((record, ticket if _MIXED in ticket.failures else failed(ticket, _MIXED)))
    return going


async def _restart(bus: Bus, record: Record, ticket: Ticket) -> Record | None:
    message, restarts = ticket.message, _restarts(record)
    original = None
    with suppress(OSError):
        if restarts < _MOST_RESTARTS:
            original = await stored_original(bus.blobs, message.original)
    if not original:
        return None
    ids = ticket.ticket_id, ticket.request_id
    again = rerun_of(original, *ids, ticket.received_at, message.sender_auth == "pass")
    kept = {name: record.headers[name] for name in record.headers.keys() & {"traceparent"}}
    return replace(again, headers=again.headers | kept | {RESTARTS_HEADER: str(restarts + 1)})
