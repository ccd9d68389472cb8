"""Makes atomic changes: it reads, decides in Python, and commits if nothing it read has changed."""

import asyncio
import random
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel
from redis.asyncio import Redis

from triage_desk.errors import RefusedError
from triage_desk.storage.journal.change_log import Argument, ChangeLog, Command
from triage_desk.storage.redis_client import key_prefix, open_redis
from triage_shared.runtime.blobs import Blobs
from triage_shared.runtime.settings import Settings

if TYPE_CHECKING:
    from triage_desk.storage.archive import Archive, Stub

Result = TypeVar("Result")
Stored = TypeVar("Stored", bound=BaseModel)


def compress(json: bytes) -> bytes:
    return zlib.compress(json, 3)


def pack(value: BaseModel) -> bytes:
    return compress(value.model_dump_json().encode())


def unpack(model: type[Stored], value: bytes) -> Stored:
    return model.model_validate_json(zlib.decompress(value))


class Store:
    """The desk's database. Its methods take keys without their prefix, and are for this package.

    Only what a `Change` writes is journaled, and so survives the loss of Redis. A process with
    Kafka sets `durable`, and uses it around every change that an outside effect depends on.
    """

    def __init__(self, redis: Redis, prefix: str, blobs: Blobs) -> None:
        self.redis, self.prefix, self.blobs = redis, prefix, blobs
        self._script = cache(redis.register_script)
        self.clock: Callable[[], float] = time.time
        self.changes = ChangeLog(redis, prefix)
        self.durable: Callable[[], AbstractAsyncContextManager[None]] = nullcontext

    async def call(self, command: str, key: str, *arguments: Argument) -> Any:
        return await self.redis.execute_command(command, self.prefix + key, *arguments)  # type: ignore[no-untyped-call]

    async def run_script(
        self, script: str, keys: Sequence[str], arguments: Sequence[Argument] = ()
    ) -> Any:
        return await self._script(script)([self.prefix + key for key in keys], arguments)

    async def names(self, command: str, key: str, *arguments: Argument) -> list[str]:
        """Runs a command that lists members, and returns them as text."""
        return [name.decode() for name in await self.call(command, key, *arguments)]

    async def due(self, key: str, by: float, limit: int) -> list[str]:
        """Returns the earliest members of a sorted set whose scores are times."""
        return await self.names("ZRANGE", key, "-inf", by, "BYSCORE", "LIMIT", 0, limit)

    async def values(self, keys: Sequence[str]) -> list[Any]:
        return list(await self.redis.mget([self.prefix + key for key in keys])) if keys else []

    async def read(self, model: type[Stored], *keys: str) -> list[Stored]:
        """Returns the values that exist, in order."""
        return [unpack(model, value) for value in await self.values(keys) if value]

    async def sync(self) -> None:
        """Returns once every change so far would survive the loss of Redis."""
        async with self.durable():
            pass

    def view(self) -> "Change":
        """Returns a change that is never committed, for code that pages and transactions share."""
        return Change(self)

    async def apply(self, write: Callable[["Change"], object]) -> None:
        """Commits writes that depend on no read."""

        async def decide(change: Change) -> None:
            write(change)

        await self.transact(decide)

    async def transact(self, decide: Callable[["Change"], Awaitable[Result]]) -> Result:
        """Runs `decide` until its change commits.

        It may run again, so it must have no side effects.
        """
        pause = 0.002
        while True:
            change = Change(self)
            try:
                result = await decide(change)
                for step in change.before_commit:
                    await step()
            except RefusedError:
                # The refusal may be based on reads from both sides of another change.
                if await self.values(list(change.found)) == list(change.found.values()):
                    raise
                continue
            if not (change.commands or change.transient) or await self.changes.commit(
                change.commands, change.found, change.transient
            ):
                for effect in change.on_commit:
                    effect()
                return result
            await asyncio.sleep(random.uniform(0, pause))
            pause = min(pause * 2, 0.1)


class Change:
    """One attempt at a transaction. It sees its own `put`s, and `on_commit` runs if it commits."""

    def __init__(self, store: Store) -> None:
        self.store, self.now = store, store.clock()
        self.found: dict[str, bytes | None] = {}
        self.commands: list[Command] = []
        self.transient: list[Command] = []
        self.on_commit: list[Callable[[], object]] = []
        self.before_commit: list[Callable[[], Awaitable[None]]] = []
        # These are the archived tickets that it has loaded.
        self.archived: dict[str, tuple[Stub, Archive]] = {}
        self.unarchived: list[tuple[Stub, Archive]] = []
        self.compact_pointers: dict[str, bytes | None] = {}
        self._written: dict[str, bytes] = {}

    async def fetch(self, *keys: str) -> list[bytes | None]:
        """Reads keys and guards them: the change commits only if each is still the same."""
        unread = [key for key in keys if key not in self.found]
        self.found.update(zip(unread, await self.store.values(unread), strict=True))
        return [self._written.get(key) or self.found[key] for key in keys]

    async def read(self, model: type[Stored], key: str) -> Stored | None:
        (value,) = await self.fetch(key)
        return unpack(model, value) if value else None

    def put(self, key: str, value: BaseModel | str | bytes) -> None:
        value = value.encode() if isinstance(value, str) else value
        self._written[key] = value if isinstance(value, bytes) else pack(value)
        self.add("SET", key, self._written[key])

    def add(self, command: str, key: str, *arguments: Argument) -> None:
        self.commands.append((command, key, arguments))

    def add_transient(self, command: str, key: str, *arguments: Argument) -> None:
        """Adds a command that is not journaled. Use it for keys that expire and can be lost."""
        self.transient.append((command, key, arguments))


@asynccontextmanager
async def open_store(settings: Settings, blobs: Blobs) -> AsyncIterator[Store]:
    async with open_redis(settings, text=False) as redis:
        yield Store(redis, key_prefix(settings, "desk"), blobs)
