"""Detects mail that a person caused, but that asks nothing of us.

That covers reactions, replies to invitations, and copies of what the business itself sent.
"""

import re

from triage_extractor.footers import is_prose
from triage_extractor.parsed_mail import ParsedMail
from triage_extractor.phrases import REPLY_SUBJECT
from triage_extractor.senders import Sender, is_robot
from triage_schemas.message import Automated
from triage_shared.mail.addresses import Mailbox, addresses_in, within
from triage_shared.mail.text import clean, decode
from triage_shared.profile.model import Mail

_LINK = re.compile(r"[<\[(]?https?://\S+")
# Outlook sets no header on a reaction, but names its picture in English in every language.
_REACTION = re.compile(
    r"\[(?:like|heart|celebrate|laugh|surprised?|sad|0)\]\s++[^\n]{1,120}[:：]"
    r"|(?:\[\w{1,20}\]|[\W\ufe0f]{0,16})\s*+[^\n!?]{1,60} (?:reacted (?:to your message|via gmail)"
    r"|a réagi à votre message|hat auf ihre nachricht reagiert|(?:reaccionó|ha reaccionado) a su"
    r" mensaje) ?[:.]?"
    # Phones word a reaction like this.
    r"|(?:liked|loved|disliked|laughed at|emphasi[sz]ed|reacted \W{1,8} to) “[^“”]++”",
    re.I,
)
_FOLD = re.compile(r"\n[ \t]")
_CALENDAR_REPLY = re.compile(r"^METHOD: ?REPLY\b", re.I | re.M)
_NOTE = re.compile(r'^COMMENT(?:;[^:\n]*+)?:(.*)|X-RESPONSE-COMMENT=("[^"\n]*+"|[^;:\n]*+)', re.M)
_CALENDAR_WORDS = re.compile(
    r".{1,100} (?:has )?(?:(?:tentatively )?accepted|declined|replied \W?maybe\W? to) "
    r"(?:this|your|the) (?:event |meeting )?(?:invitation|event|meeting)\b"
    r"(?:\.|:| to the event.*|$)(?!\s*\w.* )|(?:when|where|location|organi[sz]er):",
    re.I,
)
_SENT_LABELS = {"sent", "draft", "drafts"}
_SCAN_LENGTH = 100_000


def is_reaction(email: ParsedMail, words: str) -> bool:
    """Returns whether the mail is only a reaction. One marked as such may still hold a request."""
    words = (_LINK.sub("", words[:2000]) if "://" in words else words[:2000]).strip()
    if len(words) > 400:
        return False
    spoken = (line for line in words.split("\n") if any(map(str.isalpha, line)))
    marked = email.reaction and all("Gmail" in line and len(line) < 100 for line in spoken)
    return marked or bool(_REACTION.fullmatch(words))


def calendar_note(email: ParsedMail, words: str) -> str | None:
    """Returns the note in a reply to an invitation, which may be empty. Other mail gives None."""
    for file in email.files[:10]:
        if b"BEGIN:VCALENDAR" not in file.content[:100]:
            continue
        answer = _FOLD.sub("", clean(decode(file.content[:_SCAN_LENGTH], file.charset)))
        if not _CALENDAR_REPLY.search(answer):
            continue
        notes = " ".join((one or other).strip('"') for one, other in _NOTE.findall(answer))
        if note := re.sub(r"\\(.)", r"\1", re.sub(r"\\[nN]", " ", notes)).strip():
            return note
        lines = [line for line in words[:_SCAN_LENGTH].split("\n") if is_prose(line)]
        if "PRODID:-//Google" in answer and "calendar/event" in words:
            return ""  # Google generates the whole body, and puts any note in the calendar file.
        return "\n".join(line for line in lines if not _CALENDAR_WORDS.match(line))
    return None


def find_sent(email: ParsedMail, sender: Sender, mail: Mail) -> Automated | None:
    """Detects the business's own replies, which arrive in mailbox exports and as blind copies."""
    headers, author = email.headers, sender.mailbox
    if sender.route != "direct" or sender.auth == "fail":
        return None

    def ours(address: str) -> bool:
        return address in mail.addresses or within(Mailbox(address).domain, mail.domains)

    if not (ours(author.address) or "x-gmail-labels" in headers):
        return None
    from_support = author.address in mail.addresses
    recipients = addresses_in(headers.all("to") if from_support else headers.all("to", "cc"))
    if not recipients or any(map(ours, recipients)):
        return None
    labels = {label.strip().lower() for label in headers["x-gmail-labels"].split(",")}
    answers = email.references or REPLY_SUBJECT.match(email.subject)
    staff = ours(author.address) and answers and not is_robot(author)
    if from_support or staff or (labels & _SENT_LABELS and "inbox" not in labels):
        return Automated(kind="sent", detail="The business itself sent it, to someone outside.")
    return None
