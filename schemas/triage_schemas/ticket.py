"""The envelope between the stages. Each stage fills in its own part."""

from datetime import datetime

from pydantic import Field

from triage_schemas.base import Envelope, Model, Priority, Reason
from triage_schemas.findings import Classification, Receipt
from triage_schemas.message import FieldValue, Message
from triage_schemas.reply import Action, Caution, Draft, Fact


class Verdict(Model):
    """Where the gate sends a ticket. With no reasons, it is drafted."""

    rule: str
    team: str
    priority: Priority
    reply: str = Field(description="The name of the profile's reply to write.")
    reasons: tuple[Reason, ...] = ()
    missing: tuple[str, ...] = ()
    actions: tuple[Action, ...] = ()
    warnings: tuple[Caution, ...] = ()
    next_step: str = ""


class Ticket(Envelope):
    received_at: datetime
    message: Message
    values: tuple[FieldValue, ...] = ()
    failures: tuple[Reason, ...] = Field((), description="What a stage could not finish.")
    classification: Classification | None = None
    receipts: tuple[Receipt, ...] = ()
    verdict: Verdict | None = None
    facts: tuple[Fact, ...] = ()
    drafts: tuple[Draft, ...] = Field((), description="Best first; the gate takes one that passes.")
