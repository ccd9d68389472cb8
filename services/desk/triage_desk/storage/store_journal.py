"""Copies the store's changes to Kafka, from where `triage rebuild` can restore them."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, suppress

from triage_desk.storage.journal.journal import Journal, open_journal
from triage_desk.storage.store import Store
from triage_schemas import topics
from triage_shared.kafka.bus import Bus, BusError
from triage_shared.kafka.runtime import Runtime

# Reviewers can work while Kafka is down. Nothing is sent or paid until the journal has the change.
_TIMEOUT_SECONDS = 1


class StoreJournal:
    """All that the service and the pages need to know about the store's durability."""

    def __init__(self, journal: Journal, runtime: Runtime) -> None:
        self._journal, self._runtime = journal, runtime

    async def run(self) -> None:
        await self._journal.run(self._runtime)

    async def require_current(self) -> None:
        """Raises `StoreBehindError` if the store has lost changes."""
        await self._journal.require_current()

    def track_commits(self) -> AbstractContextManager[list[str]]:
        return self._journal.changes.markers()

    async def confirm(self, commits: Sequence[str]) -> None:
        """Waits briefly for the journal, and raises if the store has lost one of these commits."""
        with suppress(TimeoutError, BusError):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await self._journal.sync()
        await self._journal.require_held(commits)


@asynccontextmanager
async def open_store_journal(store: Store, runtime: Runtime) -> AsyncIterator[StoreJournal]:
    async with open_journal(runtime.bus, topics.DESK_JOURNAL, store.changes) as journal:
        store.durable = journal.durable
        await journal.check(runtime)
        yield StoreJournal(journal, runtime)


@asynccontextmanager
async def journaled(store: Store, bus: Bus) -> AsyncIterator[None]:
    """Lets a command make durable changes. Raises `StoreBehindError` if the store lost some."""
    async with open_journal(bus, topics.DESK_JOURNAL, store.changes) as journal:
        await journal.sync()
        store.durable = journal.durable
        yield
