"""Decides who wrote a mail: a person, a person through a relay, or a machine."""

import re
from dataclasses import dataclass

from triage_extractor import kinds
from triage_extractor.automated import find_automated, is_report
from triage_extractor.bounces import note_above_report
from triage_extractor.chains import Chain, read_chain
from triage_extractor.footers import strip_footers, strip_group_footer
from triage_extractor.non_requests import calendar_note, find_sent, is_reaction
from triage_extractor.parsed_mail import ParsedMail
from triage_extractor.phrases import REPLY_SUBJECT
from triage_extractor.relays import find_relay
from triage_extractor.senders import NO_REPLY, Sender, find_sender, is_robot
from triage_schemas.message import Automated
from triage_shared.mail.addresses import Mailbox, read_mailbox, within
from triage_shared.mail.authentication import SenderAuth
from triage_shared.profile.model import Mail

_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.M)


@dataclass(frozen=True)
class Authorship:
    sender: Sender
    chain: Chain
    automated: Automated | None = None
    unattended: bool = False  # Nobody would read a reply.
    relayed: bool = False
    notice: bool = False  # It is machine mail that replies to nothing of ours.

    def opens(self, kind: str) -> bool:
        """Returns whether to read files of this kind. An automatic reply only echoes ours."""
        skipped = (*kinds.IMAGES, kinds.AUDIO, kinds.ENCRYPTED)
        return not self.automated or (self.notice and kind not in skipped)


def _without_history(body: str) -> Chain:
    words, signature = strip_footers(body)
    return Chain(words, quoted=[signature])


def _read_words(email: ParsedMail, sender: Sender, mail: Mail) -> Chain:
    body = strip_group_footer(email.body) if sender.route == "group" else email.body
    doubted = sender.typed or sender.auth == "fail" or is_robot(sender.mailbox)
    from_staff = within(sender.mailbox.domain, mail.domains) and not doubted
    # A form's From and Subject lines look like quoted history, but are not.
    if sender.route == "form" and not email.references:
        chain = _without_history(body)
    else:
        chain = read_chain(body, email.subject, mail.domains, sender.mailbox, from_staff)
    for later in email.later_messages:
        chain.extend(read_chain(later, email.subject, mail.domains, sender.mailbox, False))
    return chain


def _reaction_or_calendar_reply(
    email: ParsedMail, sender: Sender, chain: Chain
) -> Authorship | None:
    about = email.references[-1:]
    if is_reaction(email, chain.text):
        automated = Automated(kind="reaction", detail="It is only a reaction.", about=about)
        return Authorship(sender, Chain(chain.text, quoted=chain.quoted), automated)
    note = calendar_note(email, chain.text)
    if note is None:
        return None
    if not note:
        automated = Automated(kind="calendar", detail="It only answers an invitation.", about=about)
        return Authorship(sender, chain, automated)
    chain.text = chain.text or note
    return Authorship(sender, chain)


def _machine(
    email: ParsedMail, author: Mailbox, sender: Sender, chain: Chain, mail: Mail
) -> Authorship:
    automated = find_automated(email, author, sender, chain.text)
    if automated and is_report(email, author):
        return Authorship(sender, chain, automated, unattended=True)
    mailbox = sender.mailbox
    answers = bool(email.references or REPLY_SUBJECT.match(email.subject))
    robot, no_reply = is_robot(mailbox), bool(NO_REPLY.search(mailbox.local))
    ours = within(mailbox.domain, mail.domains)
    relay = find_relay(email, author, bool(automated or robot or ours or sender.typed))
    if relay == "platform" and ours and not (automated or robot):
        relay = None  # A colleague is only describing a customer's message.
    if relay and not (relay == "phone" and sender.typed):
        if not answers:  # A relay presents the person's message as a quote, or below a heading.
            chain = _without_history(_QUOTE_MARKS.sub("", email.body))
        return Authorship(
            sender, chain, unattended=no_reply or robot or relay == "phone", relayed=True
        )
    if relay:
        return Authorship(sender, chain)
    if (automated or no_reply) and not answers:  # A notice may quote the report that it is about.
        chain.doubtful += chain.quoted
    unattended = no_reply or bool(automated)
    return Authorship(sender, chain, automated, unattended, notice=not answers)


def find_authorship(email: ParsedMail, auth: SenderAuth, mail: Mail) -> Authorship:
    author = read_mailbox(email.headers.all("from"))
    sender = find_sender(email, author, auth, mail)
    chain = _read_words(email, sender, mail)
    if chain.customer:
        return Authorship(chain.customer, chain)
    if sender.route == "form":  # A machine sent it, but a person wrote it.
        return Authorship(sender, chain)
    authorship = _machine(email, author, sender, chain, mail)
    if authorship.automated and authorship.automated.kind in ("bounce", "delay"):
        chain.doubtful = [note_above_report(email)]
        return authorship
    if not authorship.relayed and (sent := find_sent(email, sender, mail)):
        return Authorship(sender, chain, sent, unattended=True)
    return _reaction_or_calendar_reply(email, sender, chain) or authorship
