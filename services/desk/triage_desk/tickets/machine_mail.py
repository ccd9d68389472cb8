"""Finds the machine mail that names a customer, and that no reply ties to their tickets."""

import asyncio
import re
from contextlib import suppress
from email import message_from_bytes

from triage_desk import storage
from triage_desk.storage.store import Store
from triage_desk.tickets.model import ArchivePlaceholder, DeskTicket
from triage_schemas.decision import Decision
from triage_shared.runtime.blobs import Blobs


def _texts(blobs: Blobs, decision: Decision) -> list[str]:
    """Returns all of a mail's text, as a bounce may name an address only in a header or a part."""
    texts = [decision.subject, decision.text]
    with suppress(FileNotFoundError, RecursionError):
        if decision.original:
            original = blobs.get(decision.original)
            texts.append(original.decode(errors="replace"))
            parts = [part.get_payload(decode=True) for part in message_from_bytes(original).walk()]
            texts += [part.decode(errors="replace") for part in parts if isinstance(part, bytes)]
    return texts


async def mentioning(store: Store, blobs: Blobs, address: str) -> list[DeskTicket]:
    """Scans the tickets, since an index would have to hold every address in every newsletter.

    An escalated notice is skipped unless it is a bounce, because it may concern someone else.
    An archive that cannot be read is returned as a placeholder, because it may name the customer.
    """
    whole = re.compile(rf"(?<![\w.+-]){re.escape(address)}(?!\.?[\w-])", re.IGNORECASE)
    found: list[DeskTicket] = []
    async for ticket in storage.tickets.live_or_automated(store):
        if isinstance(ticket, ArchivePlaceholder):
            found.append(ticket)
        if not (ticket.set_aside or ticket.case):
            continue
        for filed in await storage.tickets.messages(store, ticket.ref, 0, 0):
            machine = filed.decision.automated
            if machine and (ticket.set_aside or machine.kind in ("bounce", "delay")):
                texts = await asyncio.to_thread(_texts, blobs, filed.decision)
                found += [ticket] if any(map(whole.search, texts)) else []
    return found
