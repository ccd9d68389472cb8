"""Checks and rebuilds what the desk and the gateway keep in Redis, from their journals."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from triage_desk.storage.journal.change_log import ChangeLog
from triage_desk.storage.journal.journal import Journal, open_journal
from triage_desk.storage.journal.rebuild import accept_loss, is_behind, rebuild
from triage_desk.storage.journal.scripts import BEHIND
from triage_desk.storage.redis_client import key_prefix
from triage_desk.storage.store import Store
from triage_shared.errors import UserError
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.layout import JOURNALS
from triage_shared.runtime.settings import Settings


@asynccontextmanager
async def _journals(
    store: Store, bus: Bus, settings: Settings
) -> AsyncIterator[dict[str, Journal]]:
    journals = {}
    async with AsyncExitStack() as stack:
        for service, topic in JOURNALS.items():
            changes = ChangeLog(store.redis, key_prefix(settings, service))
            journals[service] = await stack.enter_async_context(open_journal(bus, topic, changes))
        yield journals


async def require_current(store: Store, bus: Bus, settings: Settings) -> None:
    async with _journals(store, bus, settings) as journals:
        for journal in journals.values():
            if await is_behind(journal):
                raise UserError(BEHIND)


async def rebuild_all(
    store: Store, bus: Bus, settings: Settings, *, accept: bool, report: Callable[[str], object]
) -> None:
    async with _journals(store, bus, settings) as journals:
        for service, journal in journals.items():
            if not await is_behind(journal):
                report(f"The {service} lacks nothing, and was left as it is.")
            elif accept:
                await accept_loss(journal)
                report(f"The {service} goes on with what Redis holds.")
            else:
                report(f"The {service} is rebuilt from {await rebuild(journal):,} entries.")
