"""The journal on real Kafka and Redis. Deleting or replacing its keys stands for a lost Redis."""

import asyncio
import random
from contextlib import AsyncExitStack

import pytest

from triage_desk.storage.journal.change_log import ChangeLog
from triage_desk.storage.journal.journal import open_journal
from triage_desk.storage.journal.rebuild import accept_loss, is_behind, rebuild
from triage_desk.storage.redis_client import (
    RedisBehindError,
    RefusingError,
    key_prefix,
    open_redis,
)
from triage_schemas import topics
from triage_shared.errors import UserError
from triage_shared.runtime.records import Record
from triage_shared.runtime.settings import Settings

READS = {b"string": ["GET"], b"list": ["LRANGE", 0, -1], b"hash": ["HGETALL"]}
READS |= {b"set": ["SORT", "ALPHA"], b"zset": ["ZRANGE", 0, -1, "WITHSCORES"]}


class Site:
    def __init__(self, redis, prefix, journals):
        self.redis, self.prefix, self.journals = redis, prefix, journals
        self.journal, self.changes = journals[0], journals[0].changes

    async def keys(self):
        return await self.redis.keys(f"{self.prefix.partition('}')[0]}*")

    async def set(self, key, value):
        await self.changes.commit([("SET", key, (value,))])

    async def backup(self):
        return {key: await self.redis.dump(key) for key in await self.keys()}

    async def restore(self, backup):
        await self.redis.delete(*await self.keys())
        for key, value in backup.items():
            await self.redis.restore(key, 60_000 if b":commit:" in key else 0, value)

    async def contents(self):
        found = {}
        for key in await self.redis.keys(f"{self.prefix}*"):
            if await self.redis.ttl(key) == -1:
                command, *rest = READS[await self.redis.type(key)]
                name = key.decode().removeprefix(self.prefix)
                found[name] = await self.redis.execute_command(command, key, *rest)
        return found


@pytest.fixture
async def site(runtime):
    prefix = key_prefix(Settings(), "desk")
    async with AsyncExitStack() as stack:
        redis = await stack.enter_async_context(open_redis(Settings(), text=False))
        replicas = [
            await stack.enter_async_context(
                open_journal(runtime.bus, topics.DESK_JOURNAL, ChangeLog(redis, prefix))
            )
            for _ in range(2)
        ]
        yield Site(redis, prefix, replicas)


def any_command(chance):
    key, member = chance.randrange(3), chance.randbytes(1)
    return chance.choice(
        [
            ("SET", f"string:{key}", (chance.randbytes(9),)),
            ("APPEND", f"string:{key}", (member,)),
            ("RPUSH", f"list:{key}", (member,)),
            ("SADD", f"set:{key}", (chance.randrange(4),)),
            ("SREM", f"set:{key}", (chance.randrange(4),)),
            ("ZINCRBY", f"zset:{key}", (chance.random(), chance.randrange(4))),
            ("HSET", f"hash:{key}", (chance.randrange(4), member)),
            ("DEL", f"{chance.choice(['string', 'list', 'zset', 'hash'])}:{key}", ()),
        ]
    )


async def test_any_history_is_rebuilt_from_nothing_or_from_any_backup(site):
    chance, backups = random.Random(3), [{}]
    await site.set("from-before-the-journal", "kept")

    async def write(journal):
        for _ in range(15):
            async with journal.durable():
                await journal.changes.commit([any_command(chance) for _ in range(3)])

    for _ in range(4):
        await asyncio.gather(*map(write, site.journals), site.journal.checkpoint())
        backups.append(await site.backup())
        await write(site.journals[1])
        before = await site.contents()
        await site.restore(backups[chance.randrange(len(backups))])
        await site.set("written-unawares", "dropped")
        assert await is_behind(chance.choice(site.journals))
        with pytest.raises(RedisBehindError, match="triage rebuild"):
            await site.set("refused", "")
        await rebuild(site.journal)
        assert await site.contents() == before and not await is_behind(site.journals[1])


async def test_a_backup_that_has_caught_up_in_number_is_still_noticed(site):
    await site.journal.checkpoint()
    backup = await site.backup()
    await site.set("paid", "once")
    await site.journal.sync()
    await site.restore(backup)
    with pytest.raises(RedisBehindError):
        await site.journal.require_current()
    for _ in range(3):
        await site.set("paid", "twice")
    assert await is_behind(site.journals[1])


async def test_a_change_that_was_lost_before_it_was_published_is_not_called_durable(site):
    await site.journal.checkpoint()
    backup = await site.backup()
    with pytest.raises(RefusingError):
        async with site.journal.durable():
            await site.set("claimed", 1)
            await site.restore(backup)


async def test_a_large_value_and_a_stranger_s_record_do_no_harm(site, runtime):
    await site.set("large", random.Random(1).randbytes(2_000_000))
    await site.journal.checkpoint()
    await runtime.bus.publish([Record(topics.DESK_JOURNAL, b"junk", b"\xff")])
    await site.set("after", 1)
    await site.journal.sync()
    before = await site.contents()
    await site.restore({})
    await rebuild(site.journal)
    assert await site.contents() == before


async def test_a_checkpoint_takes_erased_text_off_the_topic(site):
    async def on_topic():
        topic = site.journal.topic
        parts, _ = await topic.fetch(await topic.first_offset())
        return b"".join(part.entry.commands for part in parts)

    await site.set("ticket", "her words")
    await site.changes.commit([("DEL", "ticket", ())])
    await site.journal.sync()
    assert b"her words" in await on_topic()
    await site.journal.checkpoint()
    assert b"her words" not in await on_topic()


async def test_a_journal_that_kafka_has_lost_is_written_again(site, runtime):
    await site.set("kept", 1)
    await site.journal.checkpoint()
    async with open_journal(runtime.bus, topics.GATEWAY_JOURNAL, site.changes) as empty:
        await empty.check(runtime, checkpoint=True)
        await site.restore({})
        await rebuild(empty)
    assert await site.contents() == {"kept": b"1"}


async def test_without_a_whole_copy_nothing_is_wiped_until_the_loss_is_accepted(site):
    await site.set("old", 1)
    backup = await site.backup()
    await site.set("new", 1)
    await site.journal.sync()
    await site.restore(backup)
    assert await is_behind(site.journal)
    with pytest.raises(UserError, match="--accept-loss"):
        await rebuild(site.journal)
    await accept_loss(site.journal)
    await site.restore({})
    await rebuild(site.journal)
    assert await site.contents() == {"old": b"1"}
