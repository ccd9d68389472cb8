"""Removes tickets: one customer's on request, and everyone's after the retention period.

Only the ledger's amounts and a hash of each message remain, and they identify nobody.
"""

import asyncio

import structlog

from triage_desk import storage
from triage_desk.access.users import record
from triage_desk.desk import DeskContext
from triage_desk.errors import ArchiveError, ConflictError
from triage_desk.intake.dead_letters import addresses_in
from triage_desk.settings import DAY
from triage_desk.storage import outbox
from triage_desk.storage.durability import drop_old_values
from triage_desk.storage.store import Change, Store
from triage_desk.tickets.filing import indexed_under
from triage_desk.tickets.machine_mail import mentioning
from triage_desk.tickets.model import ArchivePlaceholder, DeskTicket, TicketHistory
from triage_shared.runtime.blobs import Blobs

log = structlog.get_logger()


def _has_open_action(ticket: DeskTicket) -> bool:
    return any(commitment.state != "reserved" for commitment in ticket.outstanding)


async def _erase(store: Store, ref: str, *, ended_before: float | None = None) -> bool:
    async def decide(change: Change) -> bool:
        ticket = await storage.tickets.load(change, ref)
        if not ticket or _has_open_action(ticket):
            return False
        over = ticket.ended or ticket.unreadable
        if ended_before is not None and not (over and ticket.updated_at <= ended_before):
            return False
        await storage.tickets.delete(change, ref)
        await _unindex(change, ticket)
        for commitment in ticket.outstanding:
            await storage.ledger.release(change, commitment.pot, commitment.id)
        await outbox.withdraw(change, ref)
        return True

    return await store.transact(decide)


async def _unindex(change: Change, ticket: DeskTicket) -> None:
    ref = ticket.ref
    messages = await storage.tickets.messages(change.store, ref)
    audit = await storage.tickets.audit(change.store, ref)
    indexed = indexed_under(TicketHistory(ticket, messages, audit))
    storage.search.remove(change, ref, indexed.ticket_ids, indexed.words)
    storage.files.release(change, ref, indexed.blobs)
    storage.queues.move(change, ref, storage.queues.queue_scores(ticket), {})
    dead_letter = messages[0].decision if ticket.unreadable and messages else None
    owners = addresses_in(dead_letter.text) if dead_letter else [ticket.sender]
    for address in owners:
        storage.queues.remove_from_customer(change, address, ref)
    for group in ticket.signals:
        storage.insights.leave_group(change, group, ref)
    if ticket.account and not ticket.ended:
        storage.insights.mark_changed(change, "accounts", ticket.account)
    storage.corrections.delete(change, ref)


async def _delete_blobs(store: Store, blobs: Blobs) -> list[str]:
    """Deletes the marked blobs that no ticket holds. A mark survives a crash, so none is missed."""
    deleted, marked = [], await storage.files.marked_for_deletion(store)
    if marked:
        await store.sync()  # Otherwise a rebuild could bring back a ticket without its archive.
    for blob in marked:
        if not await storage.files.is_held(store, blob):
            await asyncio.to_thread(blobs.delete, blob)
            deleted.append(blob)
        await storage.files.unmark_for_deletion(store, blob)
    return deleted


async def erase_files_again(store: Store, blobs: Blobs) -> None:
    """Deletes erased customers' files again, since a restored backup may have brought them back."""
    for blob in await storage.files.erased(store):
        if not await storage.files.is_held(store, blob):
            await asyncio.to_thread(blobs.delete, blob)


async def customer_tickets(store: Store, address: str) -> list[DeskTicket]:
    """Returns the customer's tickets, except those that cannot be read."""
    return _readable(await storage.queues.of_customer(store, address))


def _readable(tickets: list[DeskTicket]) -> list[DeskTicket]:
    return [ticket for ticket in tickets if not isinstance(ticket, ArchivePlaceholder)]


async def tickets_about(store: Store, blobs: Blobs, address: str) -> list[DeskTicket]:
    """Returns the customer's tickets, and the bounces and other machine mail that name them."""
    own = await storage.queues.of_customer(store, address)
    found = {ticket.ref: ticket for ticket in (*own, *await mentioning(store, blobs, address))}
    return list(found.values())


async def erase_customer(store: Store, blobs: Blobs, address: str, who: str) -> tuple[int, int]:
    """Returns how many tickets and blobs it erased. It refuses while an approved action is open.

    If an archive cannot be read, it erases everything else and then raises `ArchiveError`.
    """
    about = await tickets_about(store, blobs, address)
    erased, tickets = 0, _readable(about)
    while tickets:
        if owing := [ticket.ref for ticket in tickets if _has_open_action(ticket)]:
            raise ConflictError(
                f"an approved action is still open on {', '.join(owing)}; "
                "record its receipt at the desk, or that it did not happen, and erase again"
            )
        for ticket in tickets:
            async with store.durable():
                erased += await _erase(store, ticket.ref)
        tickets = await customer_tickets(store, address)
    deleted = await _delete_blobs(store, blobs)

    async def audit(change: Change) -> None:
        record(change, who, f"Erased a customer: {erased} tickets, {len(deleted)} files")
        storage.files.note_erased(change, deleted)

    async with store.durable():
        await store.transact(audit)
    await drop_old_values(store)
    if unread := [ticket for ticket in about if isinstance(ticket, ArchivePlaceholder)]:
        raise ArchiveError(
            f"Erased {erased} tickets, but {len(unread)} more cannot be read and may hold this "
            f"customer's data. {unread[0].reason} Then erase again."
        )
    return erased, len(deleted)


async def expire(desk: DeskContext) -> None:
    """Erases the ended tickets and untouched dead letters that are past the retention period."""
    store = desk.store
    cutoff = store.clock() - desk.settings.desk_retention_days * DAY
    for oldest in (storage.queues.ended_before, storage.queues.dead_before):
        kept = 0
        while refs := await oldest(store, cutoff, kept, 100):
            for ref in refs:
                try:
                    kept += not await _erase(store, ref, ended_before=cutoff)
                except ArchiveError as error:
                    # One lost archive must not stop the other tickets from expiring.
                    kept += 1
                    log.error("ticket_not_expired", cause=str(error))
    await _delete_blobs(store, desk.blobs)
