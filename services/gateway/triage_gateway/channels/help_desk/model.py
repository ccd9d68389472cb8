"""The interface that each help desk connector implements, and the types that it uses."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from triage_gateway.channels.help_desk.api import HelpDeskApi
from triage_schemas.base import Priority
from triage_schemas.delivery import Outbound

# How far the help desk believes that a message is from its author. `typed` is an address that
# someone only entered, and `unknown` is mail on which the help desk gives no verdict.
Trust = Literal["verified", "unknown", "typed", "suspect"]


class Person(NamedTuple):
    address: str
    name: str = ""


class RemoteFile(NamedTuple):
    name: str
    content_type: str
    url: str  # It is empty if the file must not be fetched.


@dataclass(frozen=True)
class HelpDeskComment:
    """A customer's message, an agent's public reply, or a private note."""

    id: int
    kind: Literal["customer", "agent", "note"]
    author: Person
    at: datetime
    text: str = field(repr=False)
    trust: Trust = "unknown"
    files: tuple[RemoteFile, ...] = ()
    by_our_user: bool = False  # The token's user wrote it, by hand or through us.


@dataclass(frozen=True)
class Labels:
    tags: tuple[str, ...] = ()
    priority: Priority | None = None
    team: int | None = None


@dataclass(frozen=True)
class HelpDeskTicket:
    id: int
    subject: str
    requester: Person
    entries: tuple[HelpDeskComment, ...]  # The oldest comes first.
    labels: Labels
    assigned: bool
    solved: bool
    version: str = ""  # A write that names it is refused if the ticket has changed since.
    # These are the values that agents chose in drop-down fields.
    fields: dict[str, str] = field(default_factory=dict)


class ChangedTicket(NamedTuple):
    id: int
    stamp: str  # If the stamp is the same as when the ticket was last read, nothing is new.
    solved_at: datetime | None  # This is the time of its last change, if it is solved.


class ChangePage(NamedTuple):
    changed: list[ChangedTicket]
    cursor: str | None
    is_last: bool


class PublishedArticle(NamedTuple):
    id: int
    suffix: Literal[".html", ".md"]
    title: str
    content: str


class HelpDesk(Protocol):
    """A help desk's client. Every call may raise `HelpDeskError`."""

    name: str
    api: HelpDeskApi

    async def changes(self, cursor: str | None, since: datetime) -> ChangePage:
        """Lists the tickets changed after the cursor, or else since `since`, oldest first."""

    async def conversation(self, number: int) -> HelpDeskTicket: ...

    async def download(self, file: RemoteFile, most: int) -> bytes: ...

    async def teams(self) -> dict[int, str]: ...

    async def choices(self) -> dict[str, tuple[str, dict[str, str]]]:
        """Maps keys of `HelpDeskTicket.fields` to the field's title and its values' names."""

    async def add_note(self, to: HelpDeskTicket, text: str, link: str, new: Labels) -> None:
        """Adds a private note, and applies the tags, priority and team of `new`."""

    async def upload(self, reply: Outbound, files: Sequence[bytes]) -> Sequence[object]:
        """Readies the reply's attachments for `add_reply`, and shows nothing to anyone."""

    async def add_reply(self, to: HelpDeskTicket, reply: Outbound, files: Sequence[object]) -> None:
        """Sends a public reply. No other call shows anything to the customer."""

    def articles(self) -> AsyncIterator[PublishedArticle]:
        """Yields the help centre articles that anyone may read."""
