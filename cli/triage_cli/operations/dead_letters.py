"""Finds dead letters and puts them back where they came from."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from triage_schemas import topics
from triage_schemas.dead_letter import DeadLetter
from triage_shared.errors import UndecodableError, UserError
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.codec import parse, record_of
from triage_shared.kafka.layout import TOPICS
from triage_shared.kafka.reading import scan
from triage_shared.runtime.records import Record


async def _copies(bus: Bus) -> AsyncIterator[DeadLetter]:
    async for record in scan(bus, [topics.DEAD_LETTER]):
        with suppress(UndecodableError):
            yield parse(DeadLetter, record)


async def waiting(bus: Bus, ids: Sequence[str] = ()) -> AsyncIterator[DeadLetter]:
    """Returns the dead letters with these ids, or else all that have not been replayed."""
    seen: set[str] = set()
    replayed: set[str] = set()
    async for letter in _copies(bus):
        seen.add(letter.ticket_id)
        if letter.replayed_at:
            replayed.add(letter.ticket_id)
    if unknown := set(ids) - seen:
        raise UserError(f"no dead letter has the id {', '.join(sorted(unknown))}")
    wanted = set(ids) or seen - replayed
    async for letter in _copies(bus):
        if letter.ticket_id in wanted:
            wanted.remove(letter.ticket_id)
            yield letter


async def value_of(bus: Bus, letter: DeadLetter) -> bytes:
    try:
        return await asyncio.to_thread(bus.blobs.get, letter.blob) if letter.blob else letter.value
    except FileNotFoundError:
        raise UserError(f"the value of {letter.ticket_id} is not in the blob store") from None


async def replay(bus: Bus, letter: DeadLetter, mended: bytes | None = None) -> None:
    """Publishes the record again, or a corrected value in its place, and marks it as replayed."""
    if letter.topic not in TOPICS:
        raise UserError(f"{letter.ticket_id} came from no topic of Triage")
    headers = dict(letter.headers)
    if mended is not None:
        headers.pop(topics.BLOB_HEADER, None)
    if letter.topic == topics.INBOUND:
        headers.setdefault(topics.RECEIVED_AT_HEADER, letter.at.isoformat())
    value = await value_of(bus, letter) if mended is None else mended
    await bus.publish([Record(letter.topic, value, letter.key, headers)])
    marked = letter.model_copy(update={"replayed_at": datetime.now(UTC)})
    await bus.publish([record_of(topics.DEAD_LETTER, marked)])
