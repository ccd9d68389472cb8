"""Approved replies on their way out, and what became of them."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from triage_schemas.base import Envelope, Model


class OutboundFile(Model):
    """A file that goes with a reply. Its bytes are in the blob store."""

    filename: str
    content_type: str
    size: int
    blob: str


class Outbound(Envelope):
    """The value on `tickets.outbox`: a reply that a person approved."""

    approval_id: str = Field(description="One reply is sent for each, however often it arrives.")
    message_id: str = Field(description="Derived from `approval_id`, with its angle brackets.")
    to: str
    subject: str
    text: str
    references: tuple[str, ...] = Field((), description="The thread; the last is In-Reply-To.")
    cc: tuple[str, ...] = ()
    attachments: tuple[OutboundFile, ...] = ()
    released_at: datetime | None = Field(None, description="The desk knew all that came before.")


class Delivery(Envelope):
    """The value on `tickets.deliveries`. After `unknown`, only a person may send again."""

    approval_id: str
    message_id: str
    status: Literal["sent", "failed", "unknown"]
    via: str = Field(description="`smtp`, `maildir`, or the name of a help desk.")
    detail: str = ""
    at: datetime
