"""What passes between the desk and a help desk, such as Zendesk, that a ticket came from."""

import re
from datetime import datetime
from typing import NamedTuple

from pydantic import Field

from triage_schemas.base import Envelope, Priority

# The prefix keeps these apart from the ids that other producers choose, such as `crm:7`.
_TICKET_ID = re.compile(r"helpdesk:([a-z][a-z0-9_]*):([1-9][0-9]{0,18})")


class Origin(NamedTuple):
    """A ticket's place in a help desk. Its `ticket_id` carries this through every stage."""

    help_desk: str  # The connector's folder under `triage_gateway/channels` has this name.
    number: int

    @property
    def ticket_id(self) -> str:
        return f"helpdesk:{self.help_desk}:{self.number}"

    def request_id(self, entry: int) -> str:
        return f"R-{self.help_desk}-{self.number}-{entry}"

    def message_id(self, entry: int) -> str:
        return f"<{entry}.{self.number}@{self.help_desk}.invalid>"

    def __str__(self) -> str:
        return f"{self.help_desk.title()} #{self.number}"


def origin_of(ticket_id: str) -> Origin | None:
    """Returns the help desk that a ticket came from, or None for one that is answered by mail."""
    match = _TICKET_ID.fullmatch(ticket_id)
    return Origin(match[1], int(match[2])) if match else None


class Note(Envelope):
    """The value on `tickets.notes`: a private note for the help desk's agents."""

    note_id: str = Field(description="One note is written for each, however often it arrives.")
    text: str = Field(description="Plain text, which may quote the customer.")
    link: str = Field(description="The ticket's page at the desk.")
    category: str = ""
    priority: Priority | None = None
    team: str = ""


class AgentReply(Envelope):
    """The value on `tickets.agent-replies`: what an agent sent from the help desk itself."""

    follows: tuple[str, ...] = Field(description="Message-IDs of the messages that it answers.")
    agent: str
    text: str
    at: datetime
