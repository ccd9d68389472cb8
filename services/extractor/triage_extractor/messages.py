"""Reads an arrival into a `Message`."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass

from triage_extractor.addresses import read_mailbox, within
from triage_extractor.attachments import FileReader, Reading
from triage_extractor.authentication import Verdict, authenticate
from triage_extractor.automated import find_automated
from triage_extractor.budget import Budget
from triage_extractor.chains import Chain, read_chain
from triage_extractor.footers import strip_group_footer
from triage_extractor.headers import message_ids
from triage_extractor.letters import Letter, open_mail, open_ticket
from triage_extractor.senders import Sender, find_sender
from triage_schemas.inbound import Arrival, InboundTicket
from triage_schemas.message import Attachment, Message, Passage, Thread
from triage_shared.profile.model import Mail

_CASE_TAG = re.compile(r"\[case[ :#]{1,3}([^\[\]]{1,200})\]", re.I)
_MOST_REFERENCES = 100

# Stores bytes, and gives their reference where they were kept.
Keep = Callable[[bytes], str | None]


@dataclass(frozen=True)
class Opened:
    letter: Letter
    ticket: InboundTicket | None  # None for an email


def open_arrival(arrival: Arrival, budget: Budget) -> Opened:
    if arrival.raw_mail:
        return Opened(open_mail(arrival.content, budget), None)
    ticket = InboundTicket.model_validate_json(arrival.content)
    return Opened(open_ticket(ticket, budget), ticket)


def _fingerprint(arrival: Arrival, letter: Letter, sender: str, message_id: str | None) -> str:
    """Of the id and the content: forms reuse one id, and each delivery adds its own headers."""
    identity = message_id or letter.headers["date"] or arrival.ticket_id
    words = (identity, sender, letter.subject, letter.body.strip())
    digest = hashlib.sha256("\0".join(words).encode())
    for file in letter.files:
        digest.update(hashlib.sha256(file.content).digest())
    return digest.hexdigest()[:32]


def _attachment(reading: Reading, keep: Keep) -> Attachment:
    return Attachment(
        filename=reading.name,
        content_type=reading.kind,
        size=len(reading.file.content),
        blob=None if reading.quarantined else keep(reading.file.content),
        problem=reading.problem,
        quarantined=reading.quarantined,
    )


def _read_words(letter: Letter, body: str, sender: Sender, mail: Mail) -> tuple[Sender, Chain]:
    if sender.route == "group":
        body = strip_group_footer(body)
    doubted = sender.typed or sender.auth == "fail"
    from_staff = within(sender.mailbox.domain, mail.domains) and not doubted
    chain = read_chain(body, letter.subject, mail.domains, from_staff)
    if chain.customer:  # the verdict was on the colleague, not on the customer
        return Sender(chain.customer, None), chain
    if sender.route == "form" and not chain.text:  # its From and Subject lines are no history
        return sender, Chain(body.strip())
    return sender, chain


def read_message(
    arrival: Arrival, budget: Budget, mail: Mail, files: FileReader | None, keep: Keep
) -> Message:
    """Without `files`, attachments are left out."""
    opened = open_arrival(arrival, budget)
    letter, ticket, headers = opened.letter, opened.ticket, opened.letter.headers
    author = read_mailbox(headers.all("from"))
    auth: Verdict = (
        ticket.sender_auth if ticket else authenticate(headers, mail.auth_host, author.domain)
    )
    carrier = find_sender(letter, author, auth, mail)
    sender, chain = _read_words(letter, letter.body, carrier, mail)
    references = message_ids(f"{headers['references']} {headers['in-reply-to']}")
    references = references[-_MOST_REFERENCES:]
    automated = (
        None if chain.customer else find_automated(letter, author, sender, chain.text, references)
    )

    whole = len(arrival.content) <= budget.limits.max_message_bytes
    readings = files.read(letter.files, whole and not automated) if files else []
    passages = [
        Passage(place="attachment", text=text, name=one.name)
        for one in readings
        if (text := one.text)
    ]
    if files and files.hidden_body:
        if letter.body.strip():
            if files.hidden_body.split() != letter.body.split():
                passages.append(
                    Passage(place="attachment", text=files.hidden_body, name="winmail.dat")
                )
        else:
            sender, chain = _read_words(letter, files.hidden_body, carrier, mail)

    message_id = next(iter(message_ids(headers["message-id"])), None)
    tag = _CASE_TAG.search(letter.subject)
    return Message(
        sender=sender.mailbox.address,
        sender_name=sender.mailbox.name,
        sender_auth=sender.auth,
        sender_typed=sender.typed,
        subject=letter.subject,
        text=chain.text,
        passages=(*chain.passages(), *passages),
        attachments=tuple(_attachment(reading, keep) for reading in readings),
        automated=automated,
        thread=Thread(
            message_id=message_id,
            references=references,
            case_ref=(ticket and ticket.case_ref) or (tag[1].strip() if tag else None),
            fingerprint=_fingerprint(arrival, letter, sender.mailbox.address, message_id),
        ),
        original=keep(arrival.content),
    )
