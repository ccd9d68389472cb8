"""Publishes the product signals and account health that have changed."""

import asyncio
from collections.abc import Awaitable, Callable

from pydantic import BaseModel

from triage_desk.storage.outbox import Publish
from triage_desk.storage.store import Change, Store
from triage_desk.tickets.health import TROUBLED_ACCOUNTS, read_health
from triage_desk.tickets.signals import ACTIVE_SIGNALS, CHANGED_SIGNALS, read_signal
from triage_desk.tickets.work import CHANGED_ACCOUNTS
from triage_schemas import topics
from triage_shared.kafka.codec import key_of
from triage_shared.records import Record


def _record(topic: str, key: str, value: BaseModel) -> Record:
    headers = {topics.CONTENT_TYPE_HEADER: "application/json"}
    return Record(topic, value.model_dump_json().encode(), key_of(key), headers)


async def _signal(change: Change, group: str) -> Record | None:
    signal = await read_signal(change.store, group)
    if signal.active:
        change.add("ZADD", ACTIVE_SIGNALS, -signal.tickets, group)
    elif await change.store.call("ZSCORE", ACTIVE_SIGNALS, group) is not None:
        change.add("ZREM", ACTIVE_SIGNALS, group)
    else:
        return None
    return _record(topics.PRODUCT_SIGNALS, group, signal)


async def _account(change: Change, account: str) -> Record:
    health = await read_health(change.store, account)
    if health.status == "healthy":
        change.add("ZREM", TROUBLED_ACCOUNTS, account)
    else:
        weight = health.open_count + 1_000_000 * (health.status == "at_risk")
        change.add("ZADD", TROUBLED_ACCOUNTS, -weight, account)
    return _record(topics.ACCOUNT_HEALTH, account, health)


async def _publish_changed(
    store: Store,
    publish: Publish,
    key: str,
    most: int,
    describe: Callable[[Change, str], Awaitable[Record | None]],
) -> None:
    """`key` counts each name's changes. Only those that were published are taken off."""

    async def decide(change: Change) -> None:  # guards nothing, so it runs once
        names = await store.names("ZRANDMEMBER", key, most)
        counts = await store.call("ZMSCORE", key, *names) if names else []
        records = await asyncio.gather(*(describe(change, name) for name in names))
        if news := [record for record in records if record]:
            await publish(news)
        for name, count in zip(names, counts, strict=True):
            change.add("ZINCRBY", key, -float(count or 0), name)
        if names:
            change.add("ZREMRANGEBYSCORE", key, "-inf", 0)

    await store.transact(decide)


async def changed(store: Store) -> bool:
    return any([await store.call("EXISTS", key) for key in (CHANGED_SIGNALS, CHANGED_ACCOUNTS)])


async def publish_insights(store: Store, publish: Publish) -> None:
    await _publish_changed(store, publish, CHANGED_SIGNALS, 20, _signal)
    await _publish_changed(store, publish, CHANGED_ACCOUNTS, 100, _account)


async def review_signals(store: Store) -> None:
    """Tickets leave the window without any change, so a quiet signal must be looked at again."""
    for group in await store.names("ZRANGE", ACTIVE_SIGNALS, 0, -1):
        published = await store.call("ZSCORE", ACTIVE_SIGNALS, group)
        if -(await read_signal(store, group)).tickets != published:
            await store.call("ZINCRBY", CHANGED_SIGNALS, 1, group)
