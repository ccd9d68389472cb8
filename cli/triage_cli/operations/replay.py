"""Finds the tickets that an outage escalated, and sends them through again."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from triage_cli import bootstrap
from triage_desk import storage
from triage_desk.storage.pointers import Pointer
from triage_desk.storage.store import Store
from triage_schemas import topics
from triage_schemas.decision import Decision
from triage_shared.errors import UndecodableError
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.codec import parse
from triage_shared.kafka.reading import scan
from triage_shared.kafka.reruns import rerun_of, stored_original
from triage_shared.runtime.arrivals import accept, digest
from triage_shared.runtime.records import Record


@dataclass(frozen=True)
class Escalation:
    ticket_id: str
    request_id: str
    decided_at: datetime
    received_at: datetime
    reasons: tuple[str, ...]
    original: str | None
    verified: bool
    seen: Pointer  # This finds its ticket at the desk.


def _replay_id(request_id: str) -> str:
    """Derives an id from the old one, so that replaying twice starts only one run."""
    return f"R-{digest(f'replay of {request_id}'.encode())}"


async def _decisions(bus: Bus, names: Sequence[str]) -> AsyncIterator[tuple[Record, Decision]]:
    async for record in scan(bus, names):
        with suppress(UndecodableError):
            yield record, parse(Decision, record)


async def escalations(
    bus: Bus, reasons: Collection[str], since: datetime | None
) -> list[Escalation]:
    """Finds messages escalated for one of these reasons, unless a later run has cleared them.

    Two messages may share a ticket id, so each is identified by that id and its original. If no
    original was kept, it is identified by the request id that its replay will have.
    """
    found: dict[tuple[str, str], Escalation] = {}
    async for record, decision in _decisions(bus, [topics.HUMAN_QUEUE]):
        codes = tuple(dict.fromkeys(r.code for r in decision.reasons if r.code in reasons))
        if codes and (not since or record.timestamp >= since):
            name = decision.original or _replay_id(decision.request_id)
            found[decision.ticket_id, name] = Escalation(
                decision.ticket_id,
                decision.request_id,
                record.timestamp,
                decision.received_at,
                codes,
                decision.original,
                decision.sender_auth == "pass",
                storage.pointers.seen(decision),
            )
    if found:
        async for record, decision in _decisions(bus, topics.DECISIONS):
            found.pop((decision.ticket_id, decision.request_id), None)
            message = (decision.ticket_id, decision.original or "")
            if (
                (earlier := found.get(message))
                and record.timestamp >= earlier.decided_at
                # A duplicate clears nothing, because the desk keeps the first copy.
                and decision.request_id != earlier.request_id
                and not any(reason.code in reasons for reason in decision.reasons)
            ):
                del found[message]
    return sorted(found.values(), key=lambda escalation: escalation.decided_at)


async def _erased(store: Store, escalation: Escalation) -> bool:
    (ref,) = await storage.pointers.follow(store.view(), escalation.seen)
    return ref is not None and not await storage.tickets.read_many(store, [ref])


async def unstored_originals(bus: Bus, wanted: Sequence[Escalation]) -> dict[Escalation, Record]:
    """Finds on the inbound topic the originals that the blob store failed to keep.

    The topic also holds the originals of erased customers, and those must not be returned.
    """
    found = {}
    if lacking := [each for each in wanted if not each.original]:
        async with bootstrap.open_store(bootstrap.settings()) as store:
            unstored = {
                (e.ticket_id, e.request_id): e for e in lacking if not await _erased(store, e)
            }
        async for record in scan(bus, [topics.INBOUND]):
            with suppress(UndecodableError):
                arrival = accept(record)
                if escalation := unstored.get((arrival.ticket_id, arrival.request_id)):
                    found[escalation] = record
    return found


async def second_run(bus: Bus, escalation: Escalation, first: Record | None) -> Record | None:
    """Returns the ticket as it arrived, or None if its original is gone."""
    original = first.value if first else await stored_original(bus.blobs, escalation.original)
    if not original:
        return None
    ids = escalation.ticket_id, _replay_id(escalation.request_id)
    return rerun_of(original, *ids, escalation.received_at, escalation.verified)
