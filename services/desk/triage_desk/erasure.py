"""Removes tickets: one customer's on request, and everyone's after the retention period.

What stays names no one: the amounts in the ledger, and a hash for each message that was seen.
"""

import asyncio
import contextlib

from redis.exceptions import ResponseError

from triage_desk import ledger
from triage_desk.access.users import record
from triage_desk.corrections import CORRECTIONS
from triage_desk.desk import Desk
from triage_desk.errors import ConflictError
from triage_desk.intake.dead_letters import addresses_in
from triage_desk.settings import DAY
from triage_desk.storage import outbox
from triage_desk.storage.store import Change, Store
from triage_desk.tickets import search
from triage_desk.tickets.filing import LOOSE_BLOBS, blobs_of
from triage_desk.tickets.model import Ticket
from triage_desk.tickets.signals import CHANGED_SIGNALS
from triage_desk.tickets.views import band, places, view_key
from triage_desk.tickets.work import CHANGED_ACCOUNTS, read_messages, read_tickets
from triage_shared.blobs import Blobs


def _owes(ticket: Ticket) -> bool:
    return any(commitment.state != "reserved" for commitment in ticket.outstanding)


async def _erase(store: Store, ref: str, *, ended_before: float | None = None) -> bool:
    async def decide(change: Change) -> bool:
        ticket = await change.read(Ticket, f"ticket:{ref}")
        if not ticket or _owes(ticket):
            return False
        over = ticket.ended or ticket.unreadable
        if ended_before is not None and not (over and ticket.updated_at <= ended_before):
            return False
        for kind in ("ticket", "messages", "audit", "keys"):
            change.add("DEL", f"{kind}:{ref}")
        await _unindex(change, ticket)
        for commitment in ticket.outstanding:
            await ledger.release(change, commitment.pot, commitment.id)
        await outbox.withdraw(change, ref)
        return True

    return await store.transact(decide)


async def _unindex(change: Change, ticket: Ticket) -> None:
    ref = ticket.ref
    decisions = [filed.decision for filed in await read_messages(change.store, ref)]
    (listed,) = await change.fetch(f"keys:{ref}")
    pointers = list(set((listed or b"").decode().split()))
    for key, owner in zip(pointers, await change.fetch(*pointers), strict=True):
        if owner == ref.encode():
            change.add("DEL", key)
    for key in {key for decision in decisions for key in search.sets_of(decision)}:
        change.add("SREM", key, ref)
    for blob in {blob for decision in decisions for blob in blobs_of(decision)}:
        change.add("SREM", f"blob:{blob}", ref)
        change.add("SADD", LOOSE_BLOBS, blob)
    owners = addresses_in(decisions[0].text) if ticket.unreadable and decisions else [ticket.sender]
    for key in [*places(ticket), *map(search.customer_key, owners)]:
        change.add("ZREM", key, ref)
    for group in ticket.signals:
        change.add("ZREM", f"signal:{group}", ref)
        change.add("ZINCRBY", CHANGED_SIGNALS, 1, group)
    if ticket.account and not ticket.ended:
        change.add("ZINCRBY", CHANGED_ACCOUNTS, 1, ticket.account)
    change.add("HDEL", CORRECTIONS, ref)


async def _delete_blobs(store: Store, blobs: Blobs) -> int:
    """Those that no ticket holds any more. The list survives a crash, so none is left behind."""
    deleted = 0
    for blob in await store.names("SMEMBERS", LOOSE_BLOBS):
        if not await store.call("EXISTS", f"blob:{blob}"):
            await asyncio.to_thread(blobs.delete, blob)
            deleted += 1
        await store.call("SREM", LOOSE_BLOBS, blob)
    return deleted


async def customer_tickets(store: Store, address: str) -> list[Ticket]:
    refs = await store.names("ZRANGE", search.customer_key(address), 0, -1)
    return await read_tickets(store, refs)


async def erase_customer(store: Store, blobs: Blobs, address: str, who: str) -> tuple[int, int]:
    """Returns how many tickets and blobs went. Refuses while an approved action is open."""
    erased = 0
    while tickets := await customer_tickets(store, address):
        if owing := [ticket.ref for ticket in tickets if _owes(ticket)]:
            raise ConflictError(
                f"an approved action is still open on {', '.join(owing)}; "
                "record its receipt at the desk, or that it did not happen, and erase again"
            )
        for ticket in tickets:
            erased += await _erase(store, ticket.ref)
    deleted = await _delete_blobs(store, blobs)

    async def audit(change: Change) -> None:
        record(change, who, f"Erased a customer: {erased} tickets, {deleted} files")

    await store.transact(audit)
    # Redis's log holds old values until it is rewritten. A managed Redis does that by itself.
    with contextlib.suppress(ResponseError):
        await store.redis.bgrewriteaof()
    return erased, deleted


async def expire(desk: Desk) -> None:
    """Ended tickets, and dead letters that nobody has touched."""
    store = desk.store
    cutoff = store.clock() - desk.settings.desk_retention_days * DAY
    for old in ((view_key("done"), -cutoff, "+inf"), (view_key("dead"), 0, band("low") + cutoff)):
        kept = 0
        while refs := await store.names("ZRANGE", *old, "BYSCORE", "LIMIT", kept, 100):
            for ref in refs:
                kept += not await _erase(store, ref, ended_before=cutoff)
    await _delete_blobs(store, desk.blobs)
