"""The gateway's state in Redis. Everything but a lease is journaled."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import chain
from typing import cast

from triage_desk.storage.journal.change_log import Argument, ChangeLog
from triage_desk.storage.journal.journal import Journal, open_journal
from triage_desk.storage.redis_client import UNAVAILABLE, key_prefix, open_redis
from triage_schemas import topics
from triage_shared.kafka.runtime import Runtime
from triage_shared.runtime.key_values import KeyValues, StoreUnavailableError
from triage_shared.runtime.settings import Settings

_PAGE = 500


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except UNAVAILABLE as error:
        raise StoreUnavailableError(str(error)) from error


class RedisKeyValues:
    """Implements `KeyValues`."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._changes = journal, journal.changes
        self._redis, self._prefix = journal.changes.redis, journal.changes.prefix

    async def _write(self, command: str, key: str, *arguments: Argument) -> None:
        with _outages():
            await self._changes.commit([(command, key, arguments)])

    @asynccontextmanager
    async def durable(self) -> AsyncIterator[None]:
        with _outages():
            async with self._journal.durable():
                yield

    async def get(self, key: str) -> bytes | None:
        with _outages():
            return await self._changes.read(key)

    async def put(self, key: str, value: bytes) -> None:
        await self._write("SET", key, value)

    async def swap(self, key: str, old: bytes | None, new: bytes | None) -> bool:
        command = ("DEL", key, ()) if new is None else ("SET", key, (new,))
        with _outages():
            return await self._changes.commit([command], {key: old})

    async def get_fields(self, key: str, names: Sequence[str]) -> list[str | None]:
        with _outages():
            values = await self._redis.hmget(self._prefix + key, list(names))
        return [value.decode() if value else None for value in cast("list[bytes | None]", values)]

    async def fields(self, key: str) -> AsyncIterator[tuple[str, str]]:
        with _outages():
            async for name, value in self._redis.hscan_iter(self._prefix + key, count=_PAGE):
                yield name.decode(), value.decode()

    async def put_fields(self, key: str, fields: Mapping[str, str]) -> None:
        pairs = list(fields.items())
        for at in range(0, len(pairs), _PAGE):
            await self._write("HSET", key, *chain(*pairs[at : at + _PAGE]))

    async def increment_field(self, key: str, name: str) -> None:
        await self._write("HINCRBY", key, name, 1)

    async def delete_fields(self, key: str, names: Sequence[str]) -> None:
        for at in range(0, len(names), _PAGE):
            await self._write("HDEL", key, *names[at : at + _PAGE])

    async def members(self, key: str) -> set[str]:
        with _outages():
            members = await self._redis.smembers(self._prefix + key)
        return {member.decode() for member in cast(set[bytes], members)}

    async def has_members(self, key: str, members: Sequence[str]) -> list[bool]:
        with _outages():
            return list(map(bool, await self._redis.smismember(self._prefix + key, list(members))))

    async def add_member(self, key: str, member: str) -> None:
        await self._write("SADD", key, member)

    async def lease(self, key: str, seconds: float) -> bool:
        with _outages():
            taken = await self._redis.set(self._prefix + key, 1, nx=True, px=int(seconds * 1000))
        return bool(taken)

    async def release(self, key: str) -> None:
        with _outages():
            await self._redis.delete(self._prefix + key)


@asynccontextmanager
async def open_gateway_store(settings: Settings, runtime: Runtime) -> AsyncIterator[KeyValues]:
    """Publishes the journal in the background. If that fails, the service stops with its error."""
    async with open_redis(settings, text=False) as redis:
        changes = ChangeLog(redis, key_prefix(settings, "gateway"))
        async with open_journal(runtime.bus, topics.GATEWAY_JOURNAL, changes) as journal:
            await journal.check(runtime)
            publishing = asyncio.create_task(journal.run(runtime))
            publishing.add_done_callback(lambda _: runtime.stopping.set())
            try:
                yield RedisKeyValues(journal)
            finally:
                runtime.stopping.set()
                await asyncio.wait([publishing])
            publishing.result()  # If the service itself failed, its own error was raised instead.
