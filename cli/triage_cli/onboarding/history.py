"""Past tickets: each one's first message, with what the help desk recorded about it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from triage_cli import bootstrap
from triage_cli.display import progress_bar
from triage_cli.inputs import read_inputs
from triage_cli.inputs.comments import is_comment_column
from triage_cli.inputs.exports import is_ticket_field
from triage_cli.inputs.items import ANONYMOUS, AcceptedInput, BadInput, Exported, Item, to_record
from triage_extractor.messages import read_message
from triage_extractor.quota import Lane, Quota
from triage_schemas.inbound import Arrival
from triage_schemas.message import Message, Thread
from triage_shared.errors import UserError
from triage_shared.mail.addresses import read_mailbox
from triage_shared.mail.headers import decode_words, top_headers
from triage_shared.profile.examples import both_ends, unquoted
from triage_shared.profile.locales import Locale
from triage_shared.profile.model import Mail
from triage_shared.runtime.limits import Limits
from triage_shared.text.tables import column_key

MOST_TICKETS = 50_000

_VALUE_KEYS = ("name", "tag", "title", "value")
_PERSON = re.compile(
    r"(?:\w+_)?(?:requester|customer|contact|reporter|author|submitter|agent|assignee|user)"
    r"(?:_(?:display|first|last|full)?_?name|_first|_last)?|(?:full_|first_|last_)?name|from"
)
_RECIPIENT = ("to", "recipient", "to_emails", "support_email", "via_source_to_address")
_GMAIL_OWN = re.compile(r"(?i)inbox|sent|opened|unread|important|archived|starred|category .*")
_NO_SUBJECT = re.compile(r"(?i)\W*(?:no subject)?\W*")
_BLANK = ("", "-", "--", "null", "none", "n/a")


@dataclass(frozen=True)
class PastTicket:
    """`columns` holds the export's other fields, such as its type or tags, each as its values."""

    position: int  # This is its index among the tickets that were read.
    place: str  # This names the ticket's file and line.
    subject: str
    body: str
    columns: Mapping[str, tuple[str, ...]]
    reply: str = ""  # This is the first reply that an agent sent.
    names: tuple[str, ...] = ()  # These are the names of the people on the ticket.
    sender: str = ""
    recipient: str = ""
    thread: Thread = field(default_factory=Thread)
    automated: bool = False
    dated: bool = True

    @property
    def text(self) -> str:
        return f"{self.subject}\n{self.body}".strip()


@dataclass
class History:
    tickets: list[PastTicket] = field(default_factory=list)
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    unread: list[BadInput] = field(default_factory=list)
    address: str = ""  # This is the address that most customers wrote to.


def _message(arrival: Arrival, limits: Limits) -> Message:
    """Extracts the message as the pipeline would, but without its attachments."""
    return read_message(arrival, Quota(limits, Lane(fast=False)), Mail(), None, lambda _: None)


def _values(cell: Any) -> Iterator[str]:
    for value in cell if isinstance(cell, list) else [cell]:
        if isinstance(value, dict):
            value = next((value[key] for key in _VALUE_KEYS if value.get(key)), None)
        if isinstance(value, str | int | float):
            yield " ".join(unquoted(str(value)[:300]).split())


def _columns(cells: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    """Returns the extra columns. Each custom field gets one, and Jira's repeated ones merge."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    for name, cell in cells.items():
        if is_ticket_field(name) or is_comment_column(name) or not name:
            continue
        if name in ("custom_fields", "customfields", "fields") and isinstance(cell, list):
            for custom in (one for one in cell if isinstance(one, dict)):
                key = column_key(str(custom.get("name") or f"custom_field_{custom.get('id')}"))
                found[key] = list(_values(custom.get("text") or custom.get("value")))
        else:
            first = re.sub(r"_\d+$", "", name)
            found[first if first in cells else name] += _values(cell)
    # In a data set's own `label` column, even `none` is a label.
    kept = {
        name: tuple(v for v in values if v and (name == "label" or v.lower() not in _BLANK))
        for name, values in found.items()
    }
    return {name: values for name, values in kept.items() if values}


def _mail_cells(item: AcceptedInput, file: str) -> dict[str, Any]:
    """Returns a mail's recipient, its Gmail labels or IMAP keywords, and its folder."""
    headers, path = top_headers(item.value), Path(file)
    given = decode_words(headers["x-gmail-labels"] or headers["x-keywords"]).split(",")
    folder = path.parent.parent if path.parent.name in ("cur", "new") else path.parent
    whole_file = item.exported is not None and item.exported.line is None
    name = (folder.name if whole_file else path.stem).lstrip(".")
    labels = [label.strip(' "') for label in given]
    return {
        "to": headers["to"],
        "labels": [label for label in labels if not _GMAIL_OWN.fullmatch(label)],
        "folder": "" if _GMAIL_OWN.fullmatch(name) else name,
    }


def _past_ticket(position: int, item: AcceptedInput, limits: Limits) -> PastTicket:
    exported = item.exported or Exported("", None, {})
    cells = _mail_cells(item, exported.file) if item.arrival.raw_mail else exported.cells
    message, reply = _message(item.arrival, limits), exported.reply
    if reply:  # A reply may be HTML, and may end in a signature and quoted text.
        value = json.dumps({"from": ANONYMOUS, "body": reply}).encode()
        reply = _message(to_record(value).arrival, limits).text
    forwarded = "\n".join(one.text for one in message.passages if one.place == "forwarded")
    people = [v for name, cell in cells.items() if _PERSON.fullmatch(name) for v in _values(cell)]
    recipient = next((v for name in _RECIPIENT for v in _values(cells.get(name))), "")
    return PastTicket(
        position=position,
        place=f"line {exported.line}" if exported.line else Path(exported.file).name,
        subject="" if _NO_SUBJECT.fullmatch(message.subject) else unquoted(message.subject[:300]),
        body=both_ends(unquoted(message.text or forwarded)),
        columns=_columns(cells),
        reply=both_ends(reply),
        names=tuple(name for name in (message.sender_name, *people) if name and "@" not in name),
        sender=message.sender,
        recipient=read_mailbox(recipient).address,
        thread=message.thread,
        automated=bool(message.automated),
        dated=item.dated,
    )


def _own_address(tickets: list[PastTicket]) -> str:
    """Returns the address that most first messages were sent to."""
    counts = Counter(
        one.recipient for one in tickets if one.recipient and not one.thread.references
    )
    address, count = counts.most_common(1)[0] if counts else ("", 0)
    return address if count * 3 > counts.total() else ""


def _pair_replies(history: History) -> None:
    """Pairs a mailbox's first messages with the team's replies, which are separate mails."""
    own = history.address

    def ours(mail: PastTicket) -> bool:
        colleague = mail.sender.partition("@")[2] == own.partition("@")[2]
        return (
            bool(own)
            and mail.recipient != own
            and (mail.sender == own or (colleague and bool(mail.thread.references)))
        )

    theirs = {one.thread.message_id for one in history.tickets if not ours(one)}
    replies: dict[str | None, PastTicket] = {}
    firsts = []
    for mail in history.tickets:
        earlier = [name for name in mail.thread.references if name in theirs]
        if not ours(mail) and not earlier:
            firsts.append(mail)
        elif ours(mail) and len(earlier) == 1:
            replies.setdefault(earlier[0], mail)
        else:
            history.left_out["later in a conversation, or sent by the team"].append(mail.place)
    history.tickets = [
        replace(one, reply=sent.body, names=one.names + sent.names)
        if (sent := replies.get(one.thread.message_id))
        else one
        for one in firsts
    ]


def read_history(items: Iterable[Item]) -> History:
    """Reads past tickets, which come from `read_inputs` with `past` or from a help desk's API."""
    history, limits = History(), bootstrap.limits()
    for position, item in enumerate(items):
        if isinstance(item, BadInput):
            history.unread.append(item)
        elif len(history.tickets) == MOST_TICKETS:
            file = item.exported.file if item.exported else "the export"
            history.unread.append(BadInput(file, None, f"only {MOST_TICKETS:,} tickets are read"))
            break
        else:
            history.tickets.append(_past_ticket(position, item, limits))
    history.address = _own_address(history.tickets)
    _pair_replies(history)
    if not history.tickets:
        raise UserError(str(history.unread[0]) if history.unread else "there are no past tickets")
    return history


def read_export(paths: Iterable[Path], locale: Locale | None = None) -> History:
    with progress_bar(what="past tickets read") as advance:

        def counted() -> Iterator[Item]:
            for item in read_inputs(paths, locale, past=True):
                advance()
                yield item

        return read_history(counted())
