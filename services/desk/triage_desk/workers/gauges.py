"""Reads the queue's gauges from Redis."""

from triage_desk import metrics
from triage_desk.desk import Desk
from triage_desk.storage.outbox import OUTBOX
from triage_desk.tickets.views import BAND, band, view_key
from triage_schemas.base import PRIORITIES


async def measure(desk: Desk) -> None:
    store = desk.store
    for team in desk.profile.config.teams:
        for priority in PRIORITIES:
            lowest, key = band(priority), view_key("review", team)
            depth = await store.call("ZCOUNT", key, lowest, f"({lowest + BAND}")
            metrics.QUEUE_DEPTH.labels(team, priority).set(depth)
    first = await store.redis.zrange(store.prefix + view_key("review"), 0, 0, withscores=True)
    since = float(first[0][1]) if first else BAND
    metrics.OLDEST_URGENT.set(max(store.clock() - since, 0))  # other priorities score above now
    metrics.OUTBOX_PENDING.set(await store.call("HLEN", OUTBOX))
    metrics.UNRECONCILED.set(await store.call("ZCARD", view_key("actions")))
