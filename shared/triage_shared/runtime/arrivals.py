"""Accepts a record from `tickets.inbound`. Ids derive from it, so a replay gets the same ones."""

import hashlib
from datetime import datetime
from functools import lru_cache

from pydantic import ValidationError

from triage_schemas import topics
from triage_schemas.inbound import Arrival, InboundTicket, in_utc
from triage_shared.errors import UndecodableError, describe
from triage_shared.runtime.records import Record

_SMALL = 8192


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


@lru_cache(maxsize=512)  # Fewer tickets than this are ever between `accept` and the extractor.
def _small_ticket(content: bytes) -> InboundTicket:
    return InboundTicket.model_validate_json(content)


def json_ticket(content: bytes) -> InboundTicket:
    """Raises `ValidationError`. A small ticket that was just accepted is not parsed again."""
    if len(content) <= _SMALL:
        return _small_ticket(content)
    return InboundTicket.model_validate_json(content)


def accept(record: Record) -> Arrival:
    """Raises `UndecodableError` for what is neither an email nor a JSON ticket."""
    headers = {name.lower(): value for name, value in record.headers.items()}
    raw_mail = headers.get(topics.CONTENT_TYPE_HEADER, "").lower().startswith(topics.RAW_MAIL)
    if not record.value.strip():
        raise UndecodableError("the record is empty")
    given_id = received_at = None
    try:
        if not raw_mail:
            ticket = json_ticket(record.value)
            given_id, received_at = ticket.id, ticket.received_at
        if not received_at and (stamp := headers.get(topics.RECEIVED_AT_HEADER)):
            received_at = in_utc(datetime.fromisoformat(stamp))
    except ValidationError as error:
        raise UndecodableError(describe(error)) from None
    except ValueError:
        raise UndecodableError(f"the {topics.RECEIVED_AT_HEADER} header is no time") from None
    signed = raw_mail and headers.get(topics.SENDER_AUTH_HEADER) == "pass"
    content_id = digest(record.value)
    return Arrival(
        ticket_id=given_id or f"T-{content_id}",
        request_id=headers.get(topics.REQUEST_ID_HEADER) or f"R-{content_id}",
        received_at=received_at or record.timestamp,
        raw_mail=raw_mail,
        content=record.value,
        sender_auth="pass" if signed else None,
    )
