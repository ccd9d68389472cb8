"""Writes each of the desk's notes to its help desk once, with the ticket's labels."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import structlog

from triage_gateway.channels.help_desk.api import HelpDeskDownError, HelpDeskError, RejectedError
from triage_gateway.channels.help_desk.model import HelpDesk, HelpDeskTicket, Labels
from triage_gateway.channels.help_desk.poller import run_concurrently
from triage_gateway.channels.help_desk.state import HelpDeskState, OwnLabels
from triage_gateway.channels.help_desk.text import alphanumerics
from triage_gateway.metrics import NOTES
from triage_schemas import topics
from triage_schemas.help_desk import Note, origin_of
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.key_values import StoreUnavailableError
from triage_shared.runtime.records import Record
from triage_shared.telemetry.logs import ids_of
from triage_shared.text.tables import column_key

log = structlog.get_logger()

GROUP = "gateway-notes"
_TEAMS_SECONDS = 300


class NotYetError(Exception):
    """An earlier write of this note may still arrive, so another must wait."""


@dataclass
class NoteWriter:
    """Writes notes. Each ends with its id, so that it can be found if a write's answer is lost."""

    desk: HelpDesk
    state: HelpDeskState
    timeout: float
    _teams: tuple[float, dict[str, int]] = field(default=(-math.inf, {}), init=False)

    async def write(self, note: Note, number: int) -> None:
        """Raises `HelpDeskError` or `NotYetError`."""
        if await self.state.note_is_written(note.note_id):
            return
        team = await self._team(note.team)
        # The claim comes before the read, so that the read sees whatever an earlier claim wrote.
        claimed = await self.state.claim_note(note.note_id, 6 * self.timeout)
        writing = False
        try:
            async with asyncio.timeout(3 * self.timeout):
                conversation = await self.desk.conversation(number)
                if not _holds(conversation, note):
                    if not claimed:
                        raise NotYetError
                    writing = True
                    await self._add(conversation, note, team)
        except TimeoutError:
            raise HelpDeskError(f"{self.desk.api.name} is too slow to take a note") from None
        except HelpDeskError as error:
            if claimed and not (writing and error.in_doubt):
                await self.state.release_note(note.note_id)
            raise
        await self.state.mark_note_written(note.note_id)
        NOTES.labels("written").inc()

    async def _team(self, name: str) -> int | None:
        if time.monotonic() - self._teams[0] > _TEAMS_SECONDS:
            try:
                teams = await self.desk.teams()
            except RejectedError:  # Not every subscription plan has teams.
                teams = {}
            self._teams = time.monotonic(), {column_key(t): number for number, t in teams.items()}
        return self._teams[1].get(column_key(name)) if name else None

    async def _add(self, conversation: HelpDeskTicket, note: Note, team: int | None) -> None:
        own = await self.state.load(OwnLabels, conversation.id)
        new = _labels_to_set(conversation, own, note, team)
        text = f"{note.text}\n\n{_signature(note)}"
        try:
            await self.desk.add_note(conversation, text, note.link, new)
        except RejectedError:
            if new == Labels():
                raise
            new = Labels()  # The account may not allow a label, and the note matters more.
            await self.desk.add_note(conversation, text, note.link, new)
        now = OwnLabels(
            tags=[*own.tags, *new.tags],
            priority=new.priority or own.priority,
            team=new.team or own.team,
        )
        await self.state.save(now, conversation.id)


def _signature(note: Note) -> str:
    return f"Triage note {note.note_id}"


def _holds(conversation: HelpDeskTicket, note: Note) -> bool:
    ours = (entry.text for entry in conversation.entries if entry.kind == "note")
    return any(alphanumerics(_signature(note)) in alphanumerics(text) for text in ours)


def _labels_to_set(
    conversation: HelpDeskTicket, own: OwnLabels, note: Note, team: int | None
) -> Labels:
    """Returns the labels that override nobody's choice. A removed tag is not added again."""
    now = conversation.labels
    wanted = [note.category, *(["urgent"] if note.priority == "urgent" else [])]
    tags = dict.fromkeys(f"triage_{column_key(name)}"[:80] for name in wanted if name)
    team_is_free = now.team == own.team and not conversation.assigned
    return Labels(
        tags=tuple(tag for tag in tags if tag not in (*now.tags, *own.tags)),
        priority=note.priority if own.priority == now.priority != note.priority else None,
        team=team if team_is_free and team != now.team else None,
    )


@dataclass(frozen=True)
class NoteConsumer:
    writers: Mapping[str, NoteWriter]
    runtime: Runtime

    async def run(self) -> None:
        """While a help desk is unavailable, notes wait on their topic."""
        retry_on = (HelpDeskDownError, StoreUnavailableError)
        await self.runtime.consume(
            GROUP, [topics.NOTES], self._handle, retry_on=retry_on, max_records=32
        )

    async def _handle(self, batch: list[Record]) -> None:
        bus, health = self.runtime.bus, self.runtime.health
        tickets: defaultdict[str, list[tuple[Record, Note]]] = defaultdict(list)
        for record, note in await bus.decode(batch, {topics.NOTES: Note}):
            tickets[note.ticket_id].append((record, note))
        deferred: list[Record] = []
        refusals: list[HelpDeskError] = []

        async def write(notes: list[tuple[Record, Note]]) -> None:
            for place, (_, note) in enumerate(notes):
                health.beat(GROUP)
                try:
                    await self._write(note)
                except HelpDeskDownError as error:
                    if error.status != 429:
                        health.problem("notes", str(error))
                    raise
                except (HelpDeskError, NotYetError) as error:
                    if isinstance(error, HelpDeskError) and error.status == 403:
                        refusals.append(error)
                    return deferred.extend(record for record, _ in notes[place:])

        await run_concurrently(partial(write, notes) for notes in tickets.values())
        if refusals:
            health.problem("notes", str(refusals[0]))
        else:
            health.clear("notes")
        if deferred:  # They go to the back of the queue, so that one ticket holds up no other.
            if len(deferred) == len(batch):
                await asyncio.sleep(min(writer.timeout for writer in self.writers.values()) / 4)
            await bus.publish(deferred)

    async def _write(self, note: Note) -> None:
        try:
            origin = origin_of(note.ticket_id)
            if not origin or origin.help_desk not in self.writers:
                raise RejectedError("its help desk is not connected")
            await self.writers[origin.help_desk].write(note, origin.number)
        except RejectedError as error:
            NOTES.labels("dropped").inc()
            log.warning("note_dropped", cause=str(error), **ids_of(note))
