"""Checks the database against its journals, and rebuilds it from them."""

from collections.abc import Callable

from triage_cli import bootstrap
from triage_desk import erasure
from triage_desk.storage import rebuilding
from triage_desk.storage.errors import store_failures_explained
from triage_shared.kafka.bus import Bus

_ADVICE = ", so run this again once it works"


async def require_current(bus: Bus) -> None:
    settings = bootstrap.settings()
    with store_failures_explained(_ADVICE):
        async with bootstrap.open_store(settings) as store:
            await rebuilding.require_current(store, bus, settings)


async def rebuild_all(bus: Bus, *, accept: bool, report: Callable[[str], object]) -> None:
    settings = bootstrap.settings()
    with store_failures_explained(_ADVICE):
        async with bootstrap.open_store(settings) as store:
            await rebuilding.rebuild_all(store, bus, settings, accept=accept, report=report)
            await erasure.erase_files_again(store, bus.blobs)
