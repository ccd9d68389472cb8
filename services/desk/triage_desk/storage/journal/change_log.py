"""The journal's side in Redis: commits changes, and queues them for the topic."""

import hashlib
import secrets
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple, cast

from redis.asyncio import Redis

from triage_desk.storage.journal import scripts
from triage_desk.storage.journal.entries import CHANGE, Entry
from triage_desk.storage.redis_client import RedisBehindError

Argument = str | bytes | int | float
# A command is its name, its one key, and its other arguments.
Command = tuple[str, str, tuple[Argument, ...]]

_PAGE = 500
_COPYING_SECONDS = 60
_markers: ContextVar[list[str] | None] = ContextVar("markers", default=None)


class State(NamedTuple):
    """The journal's state in Redis. The `scripts` module describes the fields."""

    number: int
    published: int
    offset: int
    copied_at: int


def new_id() -> str:
    return secrets.token_hex(10)


class ChangeLog:
    """Changes the keys under one prefix, which callers omit. `redis` must answer in bytes.

    Every write raises `RedisBehindError` once Redis is known to lack changes.
    """

    def __init__(self, redis: Redis, prefix: str) -> None:
        self.redis, self.prefix = redis, prefix
        own = f"{prefix.partition('}')[0]}}}:journal:v1:"
        self.state_key, self._queue = f"{own}state", f"{own}queue"
        self._copying = f"{prefix}checkpoint"  # A rebuild deletes this key too.
        self._script = cache(redis.register_script)

    async def run(self, script: str, keys: Sequence[str | bytes], *arguments: Argument) -> bool:
        return bool(await self._script(script)([self.state_key, self._queue, *keys], arguments))

    async def read(self, key: str) -> bytes | None:
        """Returns a string key's value, without checking it against the journal."""
        return cast("bytes | None", await self.redis.get(self.prefix + key))

    async def commit(
        self,
        commands: Sequence[Command],
        expected: Mapping[str, bytes | None] | None = None,
        transient: Sequence[Command] = (),
    ) -> bool:
        """Runs all the commands, or none if a key no longer has its `expected` value.

        `transient` commands are not journaled. They are for keys that expire.
        """
        name, expected = new_id(), expected or {}
        keys = [f"commit:{name}", *expected]
        arguments: list[Argument] = [name, len(commands), len(expected)]
        arguments += [hashlib.sha1(value or b"").hexdigest() for value in expected.values()]
        for command, key, rest in (*commands, *transient):
            keys.append(key)
            arguments += [command, len(rest), *rest]
        keys = [self.prefix + key for key in keys]
        committed = await self.run(scripts.COMMIT, keys, *arguments)
        if committed and (markers := _markers.get()) is not None:
            markers.append(keys[0])
        return committed

    @contextmanager
    def markers(self) -> Iterator[list[str]]:
        """Collects a short-lived key for each commit in the block, and in the tasks it starts."""
        token = _markers.set(found := list[str]())
        try:
            yield found
        finally:
            _markers.reset(token)

    async def state(self) -> State:
        behind, *values = await self.redis.hmget(self.state_key, ["behind", *State._fields])
        if behind:
            raise RedisBehindError(scripts.BEHIND)
        return State(*(int(value or 0) for value in values))

    async def queued(self) -> list[Entry]:
        """Returns the oldest entries that the topic is not known to hold."""
        entries = []
        for stored in await self.redis.execute_command("LRANGE", self._queue, 0, _PAGE):  # type: ignore[no-untyped-call]
            *head, commands = stored.split(b" ", 4)
            name, number, previous, kind = (word.decode() for word in head)
            entries.append(Entry(name, int(number), previous, kind, commands))
        return entries

    async def confirm(self, start: int, end: int, entries: Sequence[Entry]) -> bool:
        """Compares what the topic holds between these offsets with this Redis's own history."""
        found = [value for entry in entries for value in (entry.number, entry.id)]
        return await self.run(scripts.CONFIRM, [], start, end, *found)

    async def rewind(self, offset: int, end: int) -> None:
        await self.run(scripts.REWIND, [], offset, end)

    async def mark_behind(self) -> None:
        await self.redis.hsetnx(self.state_key, "behind", "1")

    async def pages_of_keys(self, start: str = "") -> AsyncIterator[list[bytes]]:
        cursor = None
        while cursor != 0:
            cursor, keys = await self.redis.scan(cursor or 0, f"{self.prefix}{start}*", _PAGE)
            if keys:
                yield cast("list[bytes]", keys)

    async def claim_checkpoint(self) -> bytes | None:
        """Claims the right to write a checkpoint. Returns None while another replica has it."""
        claim = new_id().encode()
        won = await self.redis.set(self._copying, claim, nx=True, ex=_COPYING_SECONDS)
        return claim if won else None

    async def holds_checkpoint(self, claim: bytes) -> bool:
        return bool(await self.redis.get(self._copying) == claim)

    async def copy(self, keys: Sequence[bytes], kind: str = CHANGE) -> None:
        await self.run(scripts.COPY, keys, new_id(), kind)
        await self.redis.expire(self._copying, _COPYING_SECONDS)

    async def end_checkpoint(self, at: int | None) -> None:
        """Releases the claim on the checkpoint. `at` is when it finished, or None if it did not."""
        if at:
            await self.redis.hset(self.state_key, "copied_at", at)
        await self.redis.delete(self._copying)
