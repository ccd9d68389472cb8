"""Takes each decision in exactly once: as a ticket, a later message, a duplicate or a new run."""

from triage_desk.desk import Desk
from triage_desk.intake import messages
from triage_desk.settings import DAY
from triage_desk.storage.store import Change, hashed
from triage_desk.tickets import filing, threads
from triage_desk.tickets.model import Link
from triage_desk.tickets.retriage import again_key
from triage_desk.tickets.work import Work
from triage_schemas.decision import Decision

_DUPLICATE_DAYS = 3
_MOST_LINKS = 50


def seen_key(decision: Decision) -> str:
    """Outlives the ticket, so that a replay cannot bring an erased one back."""
    return f"seen:{hashed(decision.ticket_id, decision.request_id, decision.sender, decision.text)}"


def _run_keys(decision: Decision) -> list[str]:
    """Shared by two runs of the pipeline over one message."""
    ids = decision.ticket_id, decision.received_at
    said = hashed(*ids, decision.sender, decision.subject, decision.text)
    return [f"run:{said}", *([f"run:{hashed(*ids, decision.original)}"] * bool(decision.original))]


def _copy_key(d: Decision) -> str:
    """Shared by two messages that say the same, whatever their ids."""
    said = [" ".join(text.casefold().split()) for text in (d.subject, d.text)]
    files = [(file.blob, file.size) for file in d.attachments]
    read = d.fields, d.priority, [mark.sentence for mark in d.marks]
    thread = d.thread.references, d.thread.case_ref
    return f"copy:{hashed(d.sender, d.sender_auth, d.sender_typed, said, files, read, thread)}"


async def take_decision(
    desk: Desk, decision: Decision, traceparent: str | None = None, *, alone: bool = False
) -> str:
    """Returns the reference of the ticket that holds it. `alone` always makes a new ticket."""

    async def decide(change: Change) -> str:
        keys = seen_key(decision), again_key(decision.request_id), _copy_key(decision)
        seen, *_ = await change.fetch(*keys, *_run_keys(decision))
        if seen:
            await _discard_if_erased(change, seen.decode(), decision)
            return seen.decode()
        work = None if alone else await _place(desk, change, decision)
        work = work or await _open(desk, change, decision)
        if work.ticket.request_id == decision.request_id:
            work.ticket.traceparent = traceparent
        for key in _run_keys(decision):
            filing.remember(work, key)
        work.save()
        change.put(seen_key(decision), work.ticket.ref)
        return work.ticket.ref

    return await desk.store.transact(decide)


async def _discard_if_erased(change: Change, ref: str, decision: Decision) -> None:
    """A replay stores a message's files again, though its ticket is gone."""
    blobs = filing.blobs_of(decision)
    if blobs and not any(await change.fetch(f"ticket:{ref}")):
        change.add("SADD", filing.LOOSE_BLOBS, *blobs)


async def _pointed_at(desk: Desk, change: Change, *keys: str) -> Work | None:
    for ref in await change.fetch(*keys):
        if ref and (work := await Work.load(desk, change, ref.decode())):
            return work
    return None


async def _place(desk: Desk, change: Change, decision: Decision) -> Work | None:
    """Put the decision with what the desk already holds, if it belongs there."""
    work = await _pointed_at(desk, change, again_key(decision.request_id))
    if work and decision.sender in ("", work.ticket.sender):  # a caller may choose a request id
        await _run_again(work, decision, wanted=work.ticket.retriage == decision.request_id)
    elif work := await _pointed_at(desk, change, *_run_keys(decision)):
        await _run_again(work, decision, wanted=await _replaceable(work, decision))
    elif decision.automated:
        sent = map(threads.sent_key, messages.reported_ids(decision)[::-1])
        if work := await _pointed_at(desk, change, *sent):
            messages.report(work, decision)
    elif original := await _original(desk, change, decision):
        work = await _link_duplicate(original, decision)
    elif (ref := await threads.continued(change, decision)) and (
        work := await Work.load(desk, change, ref)
    ):
        await messages.join(work, decision)
        filing.remember(work, _copy_key(decision))
    return work


async def _open(desk: Desk, change: Change, decision: Decision) -> Work:
    work = await filing.open_ticket(desk, change, decision)
    filing.file(work, decision, opens=True)
    if decision.outcome == "no_reply":
        filing.label(work, decision)
        work.move("closed")
    else:
        await filing.adopt(work, decision, supersedes=True)
        filing.remember(work, _copy_key(decision))
    work.log("Received", decision.outcome.replace("_", " "))
    return work


async def _replaceable(work: Work, decision: Decision) -> bool:
    """A replay replaces the decision in force, unless a person has built on that."""
    ticket, reply = work.ticket, work.ticket.reply
    if ticket.state not in ("context_loaded", "draft_ready") or ticket.approval:
        return False
    if ticket.commitments or (reply and (reply.edited or reply.stale)):
        return False
    if any(sent.then != "keep" for sent in ticket.sent):
        return False
    return bool({*_run_keys(await work.decision())} & {*_run_keys(decision)})


async def _run_again(work: Work, decision: Decision, *, wanted: bool) -> None:
    first_reading = bool(decision.sender) and not work.ticket.sender
    if first_reading:
        filing.identify(work, decision)
    filing.file(work, decision, again=not first_reading, opens=first_reading)
    if wanted:
        await filing.adopt(work, decision, supersedes=True)
    work.log("Triaged again" if wanted else "A later run was kept as evidence", news=wanted)


async def _original(desk: Desk, change: Change, decision: Decision) -> Work | None:
    """The same words long after an answer are a new request. The same mail never is."""
    if not decision.sender or not (decision.text or decision.subject):
        return None
    if not (work := await _pointed_at(desk, change, _copy_key(decision))):
        return None
    ticket = work.ticket
    recent = abs(decision.received_at.timestamp() - ticket.received_at) < _DUPLICATE_DAYS * DAY
    unanswered = not (ticket.ended or ticket.sent)
    same_mail = decision.thread.message_id in ticket.references
    return work if recent or unanswered or same_mail else None


async def _link_duplicate(original: Work, decision: Decision) -> Work:
    work = await filing.open_ticket(original.desk, original.change, decision)
    filing.file(work, decision, opens=True)
    filing.label(work, decision)
    work.ticket.links.append(Link(kind="duplicate_of", ref=original.ticket.ref))
    work.ticket.reason = f"A duplicate of {original.ticket.ref}."
    work.move("closed")
    work.log("Linked as a duplicate", original.ticket.ref)
    if len(original.ticket.links) < _MOST_LINKS:
        original.ticket.links.append(Link(kind="duplicate", ref=work.ticket.ref))
        original.log("A duplicate was linked", work.ticket.ref)
        original.save()
    return work
