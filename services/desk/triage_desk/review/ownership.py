"""Changes a ticket's owner or team, and merges two tickets of one customer."""

from triage_desk import storage
from triage_desk.errors import ConflictError, NotFoundError, RefusedError
from triage_desk.review import approvals, cases
from triage_desk.review.notes import keep_note
from triage_desk.tickets import filing, threads
from triage_desk.tickets.model import Link
from triage_desk.tickets.unit_of_work import UnitOfWork
from triage_desk.tickets.wording import describe_action
from triage_schemas.base import PRIORITIES


async def assign(uow: UnitOfWork, to: str | None) -> None:
    ticket, name = uow.ticket, (to or "").lower() or None
    if name and not await storage.access.load_user(uow.change, name):
        raise RefusedError(f"No reviewer is named {name}.")
    ticket.owner, ticket.owned_at = name, uow.now
    uow.log("Taken" if name == uow.who else f"Assigned to {name}" if name else "Unassigned")


def hand_over(uow: UnitOfWork, team: str, note: str) -> None:
    """Makes the ticket an open case of that team, which is paged if the ticket is urgent."""
    ticket = uow.ticket
    if team not in uow.desk.profile.config.teams:
        raise RefusedError("Choose one of the profile's teams.")
    approvals.require_unapproved(uow)
    if ticket.ended or ticket.state == "awaiting_customer":
        uow.send_to_review()
    ticket.team, ticket.owner, ticket.wake_at, ticket.urgent_since = team, None, None, None
    filing.open_case(uow).state = "open"
    keep_note(uow, note, "handover")
    uow.log(f"Handed to {team.replace('_', ' ')}", note, new_version=True)


async def merge(uow: UnitOfWork, into: str) -> None:
    """Moves this ticket's messages and notes to the other, which also gets all its later mail."""
    ticket, ref = uow.ticket, threads.ref_in(into)
    target = (
        await UnitOfWork.load(uow.desk, uow.change, ref, uow.who) if ref != ticket.ref else None
    )
    if not target:
        raise NotFoundError("Name another ticket to merge this one into.")
    if not ticket.sender or target.ticket.sender != ticket.sender:
        raise RefusedError("Only tickets from one address can be merged.")
    if ticket.set_aside or target.ticket.set_aside:
        raise ConflictError("A duplicate, automatic mail or a merged ticket cannot be merged.")
    said = [
        f.decision
        for f in await storage.tickets.messages(uow.desk.store, ticket.ref)
        if f.kind == "message"
    ]
    if any(d.sender_auth == "fail" or d.sender_typed for d in [*said, await target.decision()]):
        raise RefusedError("One of the two may not be from this customer, so they stay apart.")
    approvals.require_unapproved(uow)
    await approvals.cancel(target)
    for decision in said:
        filing.file(target, decision)
    for note in ticket.notes:
        keep_note(target, note.text, note.kind, by=note.by)
        target.log(f"Note by {note.by}", note.text)
    _carry_over(uow, target)
    target.log("Merged in", ticket.ref, new_version=True)
    target.save()
    ticket.links.append(Link(kind="duplicate_of", ref=ref))
    ticket.set_aside, ticket.reason = True, f"Merged into {ref}."
    if not ticket.ended:
        uow.send_to_review()
        cases.close(uow, f"Merged into {ref}")
    uow.log("Merged", ref, new_version=True)


def _carry_over(source: UnitOfWork, target: UnitOfWork) -> None:
    """Carries over to the target whatever was still open on the source."""
    old, kept = source.ticket, target.ticket
    kept.links.append(Link(kind="duplicate", ref=old.ref))
    kept.owner, kept.wake_at = kept.owner or old.owner, None
    if old.ended:
        return
    if kept.reply:
        kept.reply.stale = True
    elif kept.ended or kept.state == "awaiting_customer":
        target.send_to_review()
    if PRIORITIES.index(old.priority) > PRIORITIES.index(kept.priority):
        kept.priority, kept.team, kept.reason, kept.risk = (
            old.priority,
            old.team,
            old.reason,
            old.risk,
        )
        if kept.reply and old.priority == "urgent":
            kept.reply.then = "keep"
    for words in old.alerts:
        target.alert(words)
    for action in old.proposed:
        target.alert(f"The merged ticket {old.ref} proposed a {describe_action(action)}.")
