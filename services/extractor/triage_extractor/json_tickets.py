"""Opens a JSON ticket as a `ParsedMail`."""

from collections.abc import Callable
from contextlib import suppress

from triage_extractor.markup import DATA_URL, without_markup
from triage_extractor.parsed_mail import File, ParsedMail
from triage_extractor.quota import Quota
from triage_schemas.inbound import InboundAttachment
from triage_shared.mail.headers import Headers, decode_words, from_base64
from triage_shared.mail.text import clean, one_line
from triage_shared.runtime.arrivals import json_ticket

_URL_SAFE = bytes.maketrans(b"-_", b"+/")


# This returns a stored file's bytes, or raises `FileNotFoundError` if the file is gone.
LoadBlob = Callable[[str], bytes]


def _content(file: InboundAttachment, quota: Quota, fetch: LoadBlob | None) -> bytes:
    """Returns a file's bytes. A lost stored file is empty, and so is reported as unreadable."""
    if not file.stored_as:
        return from_base64(
            file.content_base64.rpartition("base64,")[2].encode().translate(_URL_SAFE)
        )
    quota.need_slow_lane()
    with suppress(FileNotFoundError):
        return fetch(file.stored_as) if fetch else b""
    return b""


def open_ticket(content: bytes, quota: Quota, fetch: LoadBlob | None = None) -> ParsedMail:
    ticket = json_ticket(content)
    fields = [("from", ticket.sender[:4000])]
    if ticket.message_id:
        fields.append(("message-id", ticket.message_id))
    if ticket.references:
        named = (f"<{one.strip('<> ')}>" for one in ticket.references)
        fields.append(("references", " ".join(named)))
    body, *later = (
        clean(without_markup(quota.clip("body", DATA_URL.sub("", text))))
        for text in (ticket.body, *ticket.later_messages)
    )
    files = [
        File(
            one_line(file.filename),
            _content(file, quota, fetch),
            file.content_type.partition(";")[0].strip().lower(),
        )
        for file in ticket.attachments[: quota.limits.max_attachments + 1]
    ]
    subject = decode_words(quota.clip("body", ticket.subject))
    given = ticket.case_ref, ticket.sender_auth, tuple(later)
    return ParsedMail(
        Headers(fields), subject, body, files, *given, sender_typed=ticket.sender_typed
    )
