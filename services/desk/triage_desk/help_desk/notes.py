"""Writes the private note that a help desk's agents get about a decision."""

from triage_desk.hashing import hashed
from triage_desk.storage import outbox
from triage_desk.tickets.actions import describe_details
from triage_desk.tickets.filing import first_reason, shortened
from triage_desk.tickets.model import DeskTicket
from triage_desk.tickets.unit_of_work import UnitOfWork
from triage_desk.tickets.wording import describe_action
from triage_schemas import topics
from triage_schemas.decision import Decision
from triage_schemas.help_desk import Note
from triage_shared.kafka.codec import record_of

_MAX_LINES, _LONGEST_LINE, _LONGEST_DRAFT = 8, 400, 8000  # Zendesk cuts a comment at 64 KB.


def _listed(title: str, lines: list[str]) -> str:
    shown = [f"- {shortened(line, _LONGEST_LINE)}" for line in dict.fromkeys(lines)]
    return "\n".join([title, *shown[:_MAX_LINES]]) if shown else ""


def _text(ticket: DeskTicket, decision: Decision) -> str:
    if decision.outcome == "no_reply":
        return f"This looks like automatic mail, which needs no reply. {first_reason(decision)}"
    labels = f"{ticket.category}, {ticket.priority} priority, for {ticket.team}".replace("_", " ")
    verdict = "A person must look" if decision.reasons else "A reply is drafted"
    is_current = ticket.request_id == decision.request_id
    reply = ticket.reply if is_current else None
    warnings = [warning.detail for warning in decision.warnings]
    if decision.sender_typed:
        warnings.append("The address was only typed into a form, so no record was looked up.")
    elif decision.actions and not ticket.verified:
        warnings.append("Nothing proves that the sender owns this address.")
    actions = [
        ": ".join(filter(None, [describe_action(action), describe_details(action)]))
        for action in (reply.actions if reply else ())
    ]
    # The desk's own draft says that its actions are approved, and an agent may copy a note at once.
    draft = reply and (decision.draft if reply.actions else reply.draft)
    cited = {fact for sentence in draft.sentences for fact in sentence.facts} if draft else ()
    parts = [
        f"{'URGENT. ' * (ticket.priority == 'urgent')}{verdict}: {labels}."
        if is_current
        else f"The customer has written again, so the draft at the desk is out of date: {labels}.",
        _listed("Why:", [reason.detail for reason in decision.reasons]),
        _listed("Take care:", warnings),
        _listed("Proposed, and neither approved nor carried out:", actions),
        f"Draft, not sent:\n\n{draft.text[:_LONGEST_DRAFT]}" if draft else "",
        _listed("Facts:", [f"{f.text} ({f.source})" for f in decision.facts if f.id in cited]),
    ]
    return "\n\n".join(filter(None, parts))


def send_note(uow: UnitOfWork, decision: Decision) -> None:
    """Queues the note. Its id derives from the latest message, so a second run adds no note."""
    ticket = uow.ticket
    latest = decision.thread.message_id or "".join(ticket.references[-1:])
    labelled = decision.outcome != "no_reply"
    note = Note(
        ticket_id=decision.ticket_id,
        request_id=decision.request_id,
        note_id=hashed(decision.ticket_id, latest)[:12].upper(),
        text=_text(ticket, decision).strip(),
        link=f"{uow.desk.settings.address}/tickets/{ticket.ref}",
        category=ticket.category if labelled else "",
        priority=ticket.priority if labelled else None,
        team=ticket.team if labelled else "",
    )
    headers = {"traceparent": ticket.traceparent} if ticket.traceparent else {}
    outbox.enqueue(uow.change, ticket.ref, note.note_id, record_of(topics.NOTES, note, headers))
