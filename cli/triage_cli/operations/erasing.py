"""Erases a customer from the desk, and from the copies in the data folder."""

import csv
import mailbox
from collections.abc import Collection
from email.utils import parseaddr
from typing import NamedTuple

from triage_cli import bootstrap
from triage_cli.masking import example_text
from triage_cli.operations.desk import operator, with_store
from triage_cli.operations.kafka import with_bus
from triage_desk import erasure, storage
from triage_desk.errors import ArchiveError
from triage_desk.storage.errors import store_failures_explained
from triage_desk.storage.store import Store
from triage_desk.storage.store_journal import journaled
from triage_desk.tickets.wording import words_of
from triage_shared.kafka.bus import Bus
from triage_shared.profile.examples import write_examples
from triage_shared.runtime.settings import Settings


class Erased(NamedTuple):
    tickets: int
    files: int
    replies: int
    corrections: int


def count_tickets(address: str) -> int:
    return len(with_store(lambda store: erasure.tickets_about(store, store.blobs, address)))


def erase(settings: Settings, address: str) -> Erased:
    """Returns once the journal has the erasure, so that no restore of Redis can undo it."""

    async def work(bus: Bus) -> Erased:
        async with bootstrap.open_store(settings) as store, journaled(store, bus):
            # This comes first, because only the tickets say which copies are this customer's.
            corrections = _erase_copies(settings, await _corrected_texts(store, address))
            try:
                tickets, files = await erasure.erase_customer(store, bus.blobs, address, operator())
            except ArchiveError:  # An unreadable archive must not keep the other copies.
                _erase_replies(settings, address)
                raise
        return Erased(tickets, files, _erase_replies(settings, address), corrections)

    with store_failures_explained():
        return with_bus(work)


def _plain(text: str) -> str:
    """Removes the quote that keeps a spreadsheet from reading a text as a formula."""
    return " ".join(text.lstrip("'").split())


async def _corrected_texts(store: Store, address: str) -> set[str]:
    """Returns each ticket's latest correction, and the messages that an earlier one may hold."""
    texts = set()
    for ticket in await erasure.customer_tickets(store, address):
        if correction := await storage.corrections.read(store, ticket.ref):
            texts.add(correction.text)
            texts |= {
                words_of(f.decision) for f in await storage.tickets.messages(store, ticket.ref)
            }
    # Older copies are not masked, so both forms are returned.
    return set(map(_plain, (*texts, *map(example_text, texts))))


def _erase_copies(settings: Settings, texts: Collection[str]) -> int:
    """Erases these texts from the files of corrections that `triage train` has written."""
    erased = 0
    for path in (settings.data_dir / "corrections").glob(f"{settings.topic_prefix}*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        if len(kept := [row for row in rows if _plain(row["text"]) not in texts]) < len(rows):
            write_examples(path, kept)
            erased += len(rows) - len(kept)
    return erased


def _erase_replies(settings: Settings, address: str) -> int:
    """Erases the customer's replies from the Maildir that is used when no SMTP server is set."""
    folder = bootstrap.gateway_settings().maildir_folder(settings)
    if not folder.is_dir():
        return 0
    replies = mailbox.Maildir(folder)
    theirs = [k for k, m in replies.iteritems() if parseaddr(str(m["To"]))[1].lower() == address]
    for key in theirs:
        replies.discard(key)
    return len(theirs)
