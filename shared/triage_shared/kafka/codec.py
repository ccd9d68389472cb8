"""Converts between envelopes, records and the Kafka client's messages."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from triage_schemas import topics
from triage_schemas.base import Envelope
from triage_shared.errors import UndecodableError, describe
from triage_shared.runtime.arrivals import digest
from triage_shared.runtime.records import Record

Value = TypeVar("Value", bound=BaseModel)

_LONGEST_KEY = 256
_LAST_MILLISECOND = 253_402_214_400_000  # `datetime` cannot go past the year 9999.


def key_of(ticket_id: str) -> bytes:
    key = ticket_id.encode()
    return key if len(key) <= _LONGEST_KEY else digest(key).encode()


def record_of(topic: str, envelope: Envelope, headers: Mapping[str, str] | None = None) -> Record:
    return Record(
        topic,
        envelope.model_dump_json().encode(),
        key_of(envelope.ticket_id),
        {topics.CONTENT_TYPE_HEADER: "application/json", **(headers or {})},
    )


def parse(model: type[Value], record: Record) -> Value:
    try:
        return model.model_validate_json(record.value)
    except ValidationError as error:
        raise UndecodableError(describe(error)) from None


def received(raw: Any, prefix: str) -> Record:
    """Converts any Kafka message to a record without failing. Header names become lower case."""
    return Record(
        topic=raw.topic.removeprefix(prefix),
        value=raw.value or b"",
        key=raw.key,
        headers={
            name.lower(): value.decode(errors="replace") for name, value in raw.headers if value
        },
        timestamp=datetime.fromtimestamp(
            min(max(raw.timestamp or 0, 0), _LAST_MILLISECOND) / 1000, UTC
        ),
        partition=raw.partition,
        offset=raw.offset,
    )
