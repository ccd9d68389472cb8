"""Takes the open tickets from a reviewer who has been removed. It needs no profile."""

from functools import partial

from triage_desk import storage
from triage_desk.storage.store import Change, Store
from triage_desk.tickets.model import AuditEntry


async def unassign_all(store: Store, name: str, who: str) -> None:
    """Unassigns a reviewer's open tickets. An ended one keeps the name until it next changes."""
    while refs := await storage.queues.owned_by(store, name, 100):
        for ref in refs:
            await store.transact(partial(_unassign, ref, name, who))


async def _unassign(ref: str, name: str, who: str, change: Change) -> None:
    if not (ticket := await storage.tickets.load(change, ref)) or ticket.owner != name:
        return
    before, ticket.owner = storage.queues.queue_scores(ticket), None
    if ticket.untouched:  # Nobody is handling this urgent ticket now, so its team is paged.
        ticket.page_again_at, ticket.repeats = change.now, 0
    entry = AuditEntry(at=change.now, who=who, what="Unassigned", detail=f"{name} was removed.")
    storage.tickets.add_audit(change, ref, entry)
    storage.tickets.save(change, ticket)
    storage.queues.move(change, ref, before, storage.queues.queue_scores(ticket))
