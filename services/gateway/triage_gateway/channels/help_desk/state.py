"""What the gateway remembers of one help desk. It holds no text and no address."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypeVar

from pydantic import BaseModel

from triage_gateway.channels.help_desk.model import HelpDesk, HelpDeskComment, HelpDeskTicket
from triage_gateway.channels.help_desk.text import alphanumerics
from triage_schemas.base import Priority
from triage_shared.runtime.arrivals import digest
from triage_shared.runtime.key_values import KeyValues

Stored = TypeVar("Stored", bound=BaseModel)


class TicketProgress(BaseModel):
    """The comments of a ticket that Kafka has, or that were answered before polling began."""

    ids: list[int] = []
    stamp: str = ""
    at: datetime | None = None  # This is when Kafka last took one.


class OwnLabels(BaseModel):
    """What we last set on a ticket. Any other value there is someone else's choice."""

    tags: list[str] = []
    priority: Priority | None = None
    team: int | None = None


class HelpDeskState:
    def __init__(self, store: KeyValues, desk: HelpDesk) -> None:
        self._store = store
        self._prefix = f"{desk.name}:{digest(str(desk.api.url).encode())}:"

    async def _read(self, key: str) -> str:
        return (await self._store.get(self._prefix + key) or b"").decode()

    async def _write(self, key: str, value: str) -> None:
        await self._store.put(self._prefix + key, value.encode())

    async def began(self) -> datetime:
        """Returns when this help desk was first polled."""
        while not (stored := await self._read("began")):
            now = datetime.now(UTC).isoformat().encode()
            await self._store.swap(f"{self._prefix}began", None, now)
        return datetime.fromisoformat(stored)

    async def claim_poll(self, seconds: float) -> bool:
        """Replicas share one rate limit, so only one of them polls in each period."""
        return await self._store.lease(f"{self._prefix}turn", 0.9 * seconds)

    async def cursor(self) -> str | None:
        return await self._read("cursor") or None

    async def move_cursor(self, cursor: str) -> None:
        if cursor != await self.cursor():
            await self._write("cursor", cursor)

    async def retries(self) -> dict[int, int]:
        """Returns the tickets that could not be read, each with its number of tries."""
        found = self._store.fields(f"{self._prefix}owed")
        return {int(number): int(tries) async for number, tries in found}

    async def retry_later(self, number: int) -> None:
        await self._store.increment_field(f"{self._prefix}owed", str(number))

    async def clear_retry(self, number: int) -> None:
        await self._store.delete_fields(f"{self._prefix}owed", [str(number)])

    async def load(self, model: type[Stored], number: int) -> Stored:
        return model.model_validate_json(await self._read(f"{model.__name__}:{number}") or "{}")

    async def save(self, value: TicketProgress | OwnLabels, number: int) -> None:
        await self._write(f"{type(value).__name__}:{number}", value.model_dump_json())

    async def record_own_reply(self, number: int, text: str) -> None:
        """Records a reply before it is sent, so that it is recognised as ours when it appears."""
        said = alphanumerics(text)
        mark = f"{len(said)}:{digest(said.encode())}"
        await self._store.add_member(f"{self._prefix}replies:{number}", mark)

    async def by_others(self, conversation: HelpDeskTicket) -> Sequence[HelpDeskComment]:
        """Returns all messages and replies except ours, even if a signature was added to ours."""
        marks = await self._store.members(f"{self._prefix}replies:{conversation.id}")
        ours = [mark.split(":") for mark in marks]

        def is_ours(entry: HelpDeskComment) -> bool:
            said = alphanumerics(entry.text) if entry.by_our_user else None
            return said is not None and any(digest(said[: int(n)].encode()) == d for n, d in ours)

        return [e for e in conversation.entries if e.kind != "note" and not is_ours(e)]

    async def note_is_written(self, note_id: str) -> bool:
        return bool(await self._read(f"note:{note_id}"))

    async def mark_note_written(self, note_id: str) -> None:
        await self._write(f"note:{note_id}", "1")

    async def claim_note(self, note_id: str, seconds: float) -> bool:
        """Returns False while an earlier write of this note may still be under way."""
        return await self._store.lease(f"{self._prefix}writing:{note_id}", seconds)

    async def release_note(self, note_id: str) -> None:
        await self._store.release(f"{self._prefix}writing:{note_id}")
