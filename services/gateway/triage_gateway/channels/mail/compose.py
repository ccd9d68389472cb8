"""Writes an approved reply as an email. Nothing in the reply can add a header or a recipient."""

import binascii
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.header import Header
from email.message import MIMEPart
from email.utils import format_datetime, formataddr

import idna

from triage_gateway.channels.base import UndeliverableError
from triage_schemas.delivery import Outbound, OutboundFile

_LOCAL_PART = re.compile(r'[^\s"(),:;<>@\[\\\]]{1,64}')
_MESSAGE_ID = re.compile(r"<?([!-;=?-~]{1,900})>?")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_CONTENT_TYPE = re.compile(r"(application|audio|image|text|video)/([a-z0-9.+-]{1,100})")
_TEXT_HEADERS = (
    b"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
)
_MOST_REFERENCES = 20


@dataclass(frozen=True)
class OutgoingMail:
    sender: str
    recipient: str
    content: bytes
    cc: tuple[str, ...] = ()


def compose(
    reply: Outbound, business: str, sender: str, contents: Sequence[bytes] = ()
) -> OutgoingMail:
    """Builds the email. `contents` are the bytes of the reply's attachments, in their order."""
    cc = tuple(map(_mailbox, reply.cc))
    sender, recipient = _mailbox(sender), _mailbox(reply.to)
    if not (message_id := _message_id(reply.message_id)):
        raise UndeliverableError("The reply has no valid Message-ID.")
    thread = [found for given in reply.references if (found := _message_id(given.strip()))]
    if len(thread) > _MOST_REFERENCES:
        thread = [thread[0], *thread[1 - _MOST_REFERENCES :]]
    name = _BREAKS.sub(" ", business)
    headers = {
        "From": formataddr((name, sender)) if sender.isascii() else sender,
        "To": recipient,
        "Cc": ",\n ".join(cc),
        "Subject": _subject(reply.subject),
        "Date": format_datetime(datetime.now(UTC)),
        "Message-ID": message_id,
        "In-Reply-To": thread[-1] if thread else "",
        "References": "\n ".join(thread),
        "MIME-Version": "1.0",
    }
    head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
    text = re.sub(r"\r\n?", "\n", reply.text).removesuffix("\n") + "\n"
    body = _TEXT_HEADERS + binascii.b2a_qp(text.encode())
    if files := [_file(*each) for each in zip(reply.attachments, contents, strict=True)]:
        boundary = f"=_{secrets.token_hex(12)}".encode()  # No encoded text can contain "=_".
        parts = b"".join(b"--%b\n%b\n" % (boundary, part) for part in (body, *files))
        body = b'Content-Type: multipart/mixed; boundary="%b"\n\n' % boundary
        body += b"%b--%b--\n" % (parts, boundary)
    return OutgoingMail(sender, recipient, head.encode() + body, cc)


def _file(file: OutboundFile, content: bytes) -> bytes:
    known = _CONTENT_TYPE.fullmatch(file.content_type)
    main, sub = known.groups() if known else ("application", "octet-stream")
    part = MIMEPart()
    part.set_content(content, main, sub, filename=_BREAKS.sub(" ", file.filename))
    return part.as_bytes()


def _mailbox(address: str) -> str:
    local, _, domain = address.rpartition("@")
    try:
        if _LOCAL_PART.fullmatch(local) and local.isprintable():
            return f"{local}@{idna.encode(domain, uts46=True).decode()}"
    except idna.IDNAError:
        pass
    raise UndeliverableError("The address is not one valid mailbox.")


def _message_id(given: str) -> str | None:
    match = _MESSAGE_ID.fullmatch(given)
    return f"<{match[1]}>" if match else None


def _subject(text: str) -> str:
    """Text that looks like an encoded word, or cannot be folded, is encoded too."""
    text = _BREAKS.sub(" ", text).strip()
    plain = text.isascii() and "=?" not in text and len(text) < 900
    return text if plain else Header(text, "utf-8", header_name="Subject").encode()
