"""Checks the database against its journals, and rebuilds it from them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from triage_cli import bootstrap
from triage_desk import erasure
from triage_desk.storage import rebuilding
from triage_desk.storage.errors import store_failures_explained
from triage_desk.storage.store import Store
from triage_shared.kafka.bus import Bus
from triage_shared.runtime.settings import Settings


@asynccontextmanager
async def _open_store(settings: Settings) -> AsyncIterator[Store]:
    with store_failures_explained(", so run this again once it works"):
        async with bootstrap.open_store(settings) as store:
            yield store


async def require_current(bus: Bus) -> None:
    async with _open_store(settings := bootstrap.settings()) as store:
        await rebuilding.require_current(store, bus, settings)


async def rebuild_all(bus: Bus, *, accept: bool, report: Callable[[str], object]) -> None:
    async with _open_store(settings := bootstrap.settings()) as store:
        await rebuilding.rebuild_all(store, bus, settings, accept=accept, report=report)
        await erasure.erase_files_again(store, bus.blobs)
