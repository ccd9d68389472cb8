"""A ticket's own record, its messages and its audit trail, whether it is live or archived.

Reading an archived ticket reads its blob. Changing one first brings it back into Redis, in the same
transaction.
"""

import asyncio
import zlib
from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial

from triage_desk.errors import ArchiveError, NotFoundError
from triage_desk.storage import archive, archive_index, files, pointers
from triage_desk.storage.archive import Archive, ArchiveHeader, Stub
from triage_desk.storage.archive_index import IndexEntry
from triage_desk.storage.store import Change, Store, compress, pack, unpack
from triage_desk.tickets.model import (
    ArchivePlaceholder,
    AuditEntry,
    DeskTicket,
    FiledDecision,
    TicketHistory,
)
from triage_schemas.decision import Decision

ARCHIVE_DUE = "archive-due"
_MESSAGES, _AUDIT = "messages", "audit"


def key_of(ref: str) -> str:
    return f"ticket:{ref}"


def list_keys(ref: str) -> tuple[str, str]:
    return f"{_MESSAGES}:{ref}", f"{_AUDIT}:{ref}"


def archives_key(ref: str) -> str:
    """Names the list of the blobs that archiving has written for a ticket that is live."""
    return f"archives:{ref}"


async def _parse(store: Store, ref: str, value: bytes) -> DeskTicket:
    if stub := Stub.decode(value):
        return DeskTicket.model_validate_json((await archive.read(store, ref, stub)).ticket)
    return unpack(DeskTicket, value)


async def _parse_for_list(store: Store, ref: str, value: bytes) -> DeskTicket:
    try:
        return await _parse(store, ref, value)
    except ArchiveError as error:
        subject = "An archived ticket that cannot be read"
        return ArchivePlaceholder(
            ref=ref, ticket_id="", received_at=0, state="closed", subject=subject, reason=str(error)
        )


async def _values(store: Store, refs: Iterable[str]) -> dict[str, bytes]:
    refs = list(refs)
    values = await store.values([*map(key_of, refs)])
    return {ref: value for ref, value in zip(refs, values, strict=True) if value}


async def read_many(store: Store, refs: Iterable[str]) -> list[DeskTicket]:
    """Returns those that exist, in order.

    An archive that cannot be read yields a placeholder that says so. A list therefore still
    shows, and a customer's new mail is still handled, while the blob store is unreachable.
    """
    values = await _values(store, refs)
    parse = partial(_parse_for_list, store)
    stubs = {ref: value for ref, value in values.items() if Stub.decode(value)}
    read = dict(zip(stubs, await asyncio.gather(*map(parse, stubs, stubs.values())), strict=True))
    return [read.get(ref) or unpack(DeskTicket, value) for ref, value in values.items()]


async def archives(store: Store, refs: Iterable[str]) -> dict[str, Archive]:
    """Returns the archives of those tickets that are archived."""
    stubs = {ref: Stub.decode(value) for ref, value in (await _values(store, refs)).items()}
    return {ref: await archive.read(store, ref, stub) for ref, stub in stubs.items() if stub}


async def live_or_automated(store: Store) -> AsyncIterator[DeskTicket]:
    """Yields, at least once, every live ticket and every archived one that machine mail opened."""
    start = len(store.prefix + key_of(""))
    async for keys in store.changes.pages_of_keys(key_of("")):
        for ref, value in (await _values(store, (key.decode()[start:] for key in keys))).items():
            if not (stub := Stub.decode(value)) or stub.automated:
                yield await _parse_for_list(store, ref, value)


async def read(store: Store, ref: str) -> DeskTicket:
    if not (value := await store.call("GET", key_of(ref))):
        raise NotFoundError("There is no such ticket.")
    return await _parse(store, ref, value)


async def exists(change: Change, ref: str) -> bool:
    return any(await change.fetch(key_of(ref)))


async def load(change: Change, ref: str) -> DeskTicket | None:
    (value,) = await change.fetch(key_of(ref))
    if not (stub := Stub.decode(value)):
        return unpack(DeskTicket, value) if value else None
    if ref not in change.archived:
        change.archived[ref] = stub, await archive.read(change.store, ref, stub)
    return DeskTicket.model_validate_json(change.archived[ref][1].ticket)


def save(change: Change, ticket: DeskTicket) -> None:
    _restore(change, ticket.ref)
    change.put(key_of(ticket.ref), ticket)


async def delete(change: Change, ref: str) -> None:
    """Deletes a loaded ticket with its pointers, and marks its archives for deletion."""
    for key in (key_of(ref), *list_keys(ref), archives_key(ref)):
        change.add("DEL", key)
    blobs, archived_pointers = await archive_blobs(change, ref), []
    if taken := _take_from_archive(change, ref):
        blobs, archived_pointers = taken[0].blobs, taken[1].header.pointers
    await pointers.forget(change, ref, archived_pointers)
    for blob in blobs:
        files.mark_for_deletion(change, blob)


async def archive_blobs(change: Change, ref: str) -> list[str]:
    (listed,) = await change.fetch(archives_key(ref))
    return (listed or b"").decode().split()


def index_terms(stub: Stub, header: ArchiveHeader) -> list[str]:
    return [*header.sets, archive_index.team_term(header.team), files.key_of(stub.blobs[0])]


def _take_from_archive(change: Change, ref: str) -> tuple[Stub, Archive] | None:
    """Takes a loaded ticket out of the archive's index. Returns None for a live ticket."""

    async def unindex() -> None:
        entries = [
            IndexEntry(stub.slot, None, index_terms(stub, each.header))
            for stub, each in change.unarchived
        ]
        await archive_index.update(change, entries)

    if taken := change.archived.pop(ref, None):
        change.before_commit += [] if change.unarchived else [unindex]
        change.unarchived.append(taken)
    return taken


def _restore(change: Change, ref: str) -> None:
    """Brings a loaded ticket back from the archive. Its pointers stay in their compact form."""
    if not (taken := _take_from_archive(change, ref)):
        return
    stub, stored = taken
    change.put(key_of(ref), compress(stored.ticket))
    for key, entries in zip(list_keys(ref), (stored.messages, stored.audit), strict=True):
        for entry in entries:
            change.add("RPUSH", key, compress(entry))
    for key in stored.header.sets:
        change.add("SADD", key, ref)
    change.add("APPEND", pointers.list_key(ref), " ".join([*stored.header.pointers, ""]))
    change.put(archives_key(ref), " ".join(stub.blobs))
    change.add("ZADD", ARCHIVE_DUE, DeskTicket.model_validate_json(stored.ticket).updated_at, ref)


async def _entries(store: Store, kind: str, ref: str, first: int, last: int) -> list[bytes]:
    """Returns the JSON of a ticket's messages or audit entries, from `first` through `last`."""
    if not (values := await store.call("LRANGE", f"{kind}:{ref}", first, last)):
        if stored := (await archives(store, [ref])).get(ref):
            entries = stored.messages if kind == _MESSAGES else stored.audit
            return entries[first : last + 1 or None]
        # The ticket may have been restored between the two reads.
        values = await store.call("LRANGE", f"{kind}:{ref}", first, last)
    return [*map(zlib.decompress, values)]


async def messages(store: Store, ref: str, first: int = 0, last: int = -1) -> list[FiledDecision]:
    entries = await _entries(store, _MESSAGES, ref, first, last)
    return [*map(FiledDecision.model_validate_json, entries)]


async def decision(store: Store, ref: str, at: int) -> Decision:
    if not (found := await messages(store, ref, at, at)):
        raise NotFoundError("This ticket has been erased.")
    return found[0].decision


def add_message(change: Change, ref: str, filed: FiledDecision) -> None:
    _restore(change, ref)
    change.add("RPUSH", f"{_MESSAGES}:{ref}", pack(filed))


async def audit(store: Store, ref: str, first: int = 0) -> list[AuditEntry]:
    return [*map(AuditEntry.model_validate_json, await _entries(store, _AUDIT, ref, first, -1))]


def add_audit(change: Change, ref: str, entry: AuditEntry) -> None:
    _restore(change, ref)
    change.add("RPUSH", f"{_AUDIT}:{ref}", pack(entry))


def parse_history(
    ticket: bytes, messages: Sequence[bytes], audit: Sequence[bytes]
) -> TicketHistory:
    return TicketHistory(
        DeskTicket.model_validate_json(ticket),
        [*map(FiledDecision.model_validate_json, messages)],
        [*map(AuditEntry.model_validate_json, audit)],
    )


async def stored_format(store: Store) -> int:
    """Returns the format version that every stored ticket has reached."""
    return int(await store.call("GET", "ticket-format") or 1)


async def mark_format(store: Store, reached: int) -> None:
    await store.apply(lambda change: change.put("ticket-format", str(reached)))
