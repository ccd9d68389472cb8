"""Publishes everything on every topic once more, while all the services run."""

from tests.desk.support import contents, until
from triage_cli.bootstrap import open_bus, open_store
from triage_desk import storage
from triage_shared.kafka.groups import watch_groups
from triage_shared.kafka.layout import TOPICS
from triage_shared.kafka.reading import scan
from triage_shared.runtime.settings import Settings


async def replay_every_topic():
    """Returns the topics that held records, and all of the desk's state before and after."""
    async with (
        open_store(Settings()) as store,
        open_bus(Settings()) as bus,
        watch_groups(bus) as groups,
    ):

        async def at_rest():
            behind = any(state.lag for state in await groups.states())
            return not (
                behind
                or await storage.outbox.pending(store)
                or await storage.insights.any_changed(store)
            )

        await until(at_rest, 120)
        before = await contents(store)
        records = [record async for record in scan(bus, list(TOPICS))]
        await bus.publish(records)
        await until(at_rest, 120)
        return {record.topic for record in records}, before, await contents(store)
